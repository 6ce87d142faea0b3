"""Names what looks wrong with the channels themselves, and its likely cause."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import inf

import numpy as np

from earmeter.engine.reading import Level
from earmeter.settings.rig import Rig
from earmeter_dsp.core import Floats, hops

_LASTING = hops(1)
_DEAD_DB = 60.0  # under the loudest channel: more than any earplug takes off
_DEAD_EAR_DB = 40.0  # under the other ear: more than any head takes off


class WiringCheck:
    """A file may rightly hold one channel twice, so that is only a fault in a `device`."""

    def __init__(self, rig: Rig, device: bool) -> None:
        self._numbers, self._ears = rig.channels, rig.ears or ()
        pairs = combinations(rig.channels, 2) if device else ()
        self._pairs = [(a, b) for a, b in pairs if rig.channels[a] != rig.channels[b]]
        self._lasted: dict[str, int] = {}
        self._clipped_until: dict[str, int] = {}
        self._hop = 0

    def step(self, levels: Sequence[Level], audio: Mapping[str, Floats]) -> tuple[str, ...]:
        """The faults that have lasted a second, and any clipping within the last second."""
        rms_db = {level.role: level.rms_db for level in levels if level.rms_db is not None}
        lasted, self._lasted = self._lasted, {}
        for fault in self._faults(rms_db, audio):
            self._lasted[fault] = lasted.get(fault, 0) + 1
        self._hop += 1
        for level in levels:
            if level.clipped:
                self._clipped_until[level.role] = self._hop + _LASTING
        if not (self._lasted or self._clipped_until):
            return ()
        self._clipped_until = {r: hop for r, hop in self._clipped_until.items() if hop > self._hop}
        return (
            *(fault for fault, count in self._lasted.items() if count >= _LASTING),
            *(f"{self._name(role)} clips: lower its gain" for role in sorted(self._clipped_until)),
        )

    def _faults(self, rms_db: dict[str, float], audio: Mapping[str, Floats]) -> list[str]:
        if not rms_db:
            return [
                "every channel is exactly zero: is the input muted, or microphone access denied?"
            ]
        faults, levels_db = [], rms_db.values()
        if len(rms_db) < len(self._numbers) or max(levels_db) - min(levels_db) > _DEAD_EAR_DB:
            faults += [
                f"{self._name(role)} looks dead: check its cable, power and gain"
                for role in self._numbers
                if role != "reference" and self._is_dead(role, rms_db)  # that is silent in pauses
            ]
        for a, b in self._pairs:
            if a in rms_db and rms_db[a] == rms_db.get(b) and np.array_equal(audio[a], audio[b]):
                faults.append(
                    f"{self._name(a)} and {self._name(b)} are identical: is the input mono?"
                )
        return faults

    def _is_dead(self, role: str, rms_db: Mapping[str, float]) -> bool:
        least_db = max(rms_db.values()) - _DEAD_DB
        if role in self._ears:
            least_db = max(least_db, *(rms_db.get(ear, -inf) - _DEAD_EAR_DB for ear in self._ears))
        return rms_db.get(role, -inf) < least_db

    def _name(self, role: str) -> str:
        return f"channel {self._numbers[role]} ({role})"
