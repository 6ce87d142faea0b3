"""What the monitor would warn of in a recording: wiring, clipping and the seal."""

from collections.abc import Iterable
from itertools import count

import numpy as np

from earmeter.engine.reading import Level
from earmeter.engine.wiring import WiringCheck
from earmeter.measures.hops import Fit
from earmeter.settings.rig import Rig
from earmeter_dsp.core import HOP_MS, Floats
from earmeter_dsp.levels import split_and_measure


class FirstWarnings(dict[str, float]):
    """Each warning, and when it first came, in seconds."""

    def add(self, time_s: float, warnings: Iterable[str | None]) -> None:
        for warning in filter(None, warnings):
            self.setdefault(warning, time_s)

    @property
    def lines(self) -> list[str]:
        in_order = sorted(self.items(), key=lambda item: item[1])
        return [f"At {time_s:.1f} s: {warning}" for warning, time_s in in_order]


class MicrophoneCheck:
    """The monitor's checks, on a recording of a rig's first earpiece."""

    def __init__(self, rig: Rig, rate: int) -> None:
        self.warnings = FirstWarnings()
        self._wiring = WiringCheck(Rig({role: rig.channels[role] for role in rig.tuned}), True)
        self._roles, self._columns = rig.tuned, [rig.channels[role] - 1 for role in rig.tuned]
        self._hop = rate * HOP_MS // 1000
        self._pending = np.zeros((0, len(self._roles)), np.float32)
        self._measured, self._heard = count(1), count(1)

    def push(self, samples: Floats) -> None:
        """Take the next piece of the recording, shape (samples, channels)."""
        x = np.concatenate((self._pending, samples.take(self._columns, axis=1)))
        whole = len(x) // self._hop * self._hop
        self._pending = x[whole:]
        for block in x[:whole].reshape(-1, self._hop, len(self._roles)):
            rows, levels = split_and_measure(block, self._hop)
            audio = dict(zip(self._roles, rows, strict=True))
            measured = zip(self._roles, levels.tolist(), strict=True)
            faults = self._wiring.step([Level.of(role, *level) for role, level in measured], audio)
            self.warnings.add(next(self._measured) * HOP_MS / 1000, faults)

    def follow(self, fits: Iterable[Fit]) -> None:
        """Take the earpiece's fit in the next hops."""
        for fit in fits:
            self.warnings.add(next(self._heard) * HOP_MS / 1000, fit.warnings)
