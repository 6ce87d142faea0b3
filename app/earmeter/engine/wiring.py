"""Names what looks wrong with the channels themselves, and its likely cause."""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import combinations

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
        self._clipped: deque[set[str]] = deque(maxlen=_LASTING)

    def step(self, levels: Sequence[Level], audio: Mapping[str, Floats]) -> tuple[str, ...]:
        """The faults that have lasted a second, and any clipping within the last second."""
        rms_db = {level.role: level.rms_db for level in levels if level.rms_db is not None}
        self._lasted = {
            fault: self._lasted.get(fault, 0) + 1 for fault in self._faults(rms_db, audio)
        }
        self._clipped.append({level.role for level in levels if level.clipped})
        return (
            *(fault for fault, count in self._lasted.items() if count >= _LASTING),
            *(
                f"{self._name(role)} clips: lower its gain"
                for role in sorted(set().union(*self._clipped))
            ),
        )

    def _faults(self, rms_db: dict[str, float], audio: Mapping[str, Floats]) -> list[str]:
        if not rms_db:
            return [
                "every channel is exactly zero: is the input muted, or microphone access denied?"
            ]
        loudest_db = max(rms_db.values())
        better_ear_db = max((rms_db.get(role, -999) for role in self._ears), default=-999)
        faults = [
            f"{self._name(role)} looks dead: check its cable, power and gain"
            for role in self._numbers
            if role != "reference"  # silent whenever the talker is
            and rms_db.get(role, -999)
            < max(
                loudest_db - _DEAD_DB, better_ear_db - _DEAD_EAR_DB if role in self._ears else -999
            )
        ]
        return faults + [
            f"{self._name(a)} and {self._name(b)} are identical: is the input mono?"
            for a, b in self._pairs
            if a in rms_db and rms_db[a] == rms_db.get(b) and np.array_equal(audio[a], audio[b])
        ]

    def _name(self, role: str) -> str:
        return f"channel {self._numbers[role]} ({role})"
