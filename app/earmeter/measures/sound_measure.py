"""A measure that needs all of a sound at once, and so cannot run live."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from earmeter.errors import InputError
from earmeter.measures.hops import Hops
from earmeter.measures.measure import Measure
from earmeter_dsp.core import HOP_MS, Doubles, Flags, Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ

_LEAST_PARTS = 3


class SoundMeasure(Measure):
    """Subclass this, and write `score_sound`. Its rows are simply the samples, pauses included."""

    needs = ("recorded",)
    runs_live = follows_gate = False
    first_hop = 0
    least_part_s = 0.7
    """The shortest sound that it can score. Its interval comes from such parts."""

    def score_sound(self, *sounds: Any) -> Any:
        """Score float32 samples at 16 kHz. There is an array for each role, all in step."""
        raise NotImplementedError

    @property
    def rows_in_a_hop(self) -> int:
        return self.sample_rate * HOP_MS // 1000

    def rows(self, *channels: Hops) -> Floats:
        return np.column_stack([channel.recorded for channel in channels])

    def counted(self, rows: Floats, *channels: Hops) -> Flags:
        return np.ones(len(rows), bool)

    def score(self, rows: Floats) -> Any:
        return self.score_sound(*resampled(np.ascontiguousarray(rows.T), self.sample_rate, RATE_HZ))

    def without_each_part(self, rows: Floats, parts: Sequence[slice]) -> Doubles:
        """A splice would itself be damage. So each part is scored alone, and left out of a mean."""
        count = min(
            max(int(len(rows) / self.sample_rate / self.least_part_s), _LEAST_PARTS), len(parts)
        )
        scores = np.full(count, np.nan)
        for number, part in enumerate(np.array_split(rows, count)):
            with suppress(InputError):  # it holds too little speech
                scores[number] = self.value_of(self.score(part))
        others = max(np.count_nonzero(np.isfinite(scores)) - 1, 1)
        return np.asarray((np.nansum(scores) - scores) / others)


def pieces_of(sound: Floats, most_s: float) -> list[Floats]:
    """Equal pieces along the last axis, for a formula that has a longest sound."""
    return np.array_split(sound, -(-sound.shape[-1] // round(most_s * RATE_HZ)), axis=-1)
