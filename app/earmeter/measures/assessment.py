"""A score with its interval."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import inf, sqrt
from typing import Any
from uuid import uuid4

import numpy as np

from earmeter.errors import InputError
from earmeter.measures.kept_rows import KeptRows
from earmeter.measures.measure import Measure
from earmeter_dsp.core import Doubles, hops

CONFIDENCE = 0.95
_PART_HOPS = hops(1)  # four frames long, and as long as the quality network's memory
_LEAST_PARTS, _MOST_PARTS = 5, 30


class Assessment:
    """One measure on one stretch of speech.

    Frames overlap, so they are not independent samples. The interval is therefore a jackknife's,
    which leaves out about a second at a time, or a fifth of a short sound. Assessments with an
    equal `speech` are of the very same words at the same times, and can be compared part by part.
    """

    def __init__(
        self, measure: Measure, rows: KeptRows, result: Any, speech: object = None
    ) -> None:
        if (value := measure.value_of(result)) is None:
            raise InputError(getattr(result, "reason", None) or f"{measure.name} has no score here")
        self.metric, self.result, self.score = measure.name, result, value
        self.speech = speech or uuid4()
        self.limits, self.system_error = measure.limits, measure.system_error
        self.higher_is_better, self.models = measure.higher_is_better, measure.models
        self._measure, self._rows = measure, rows

    def __repr__(self) -> str:
        low, high = self.interval
        return f"Assessment({self.metric}: {self.score:.3g}, from {low:.3g} to {high:.3g})"

    def __getstate__(self) -> dict[str, Any]:
        """A pickled one keeps the jackknife's scores, in place of its rows and its measure."""
        kept = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return kept | {"without_each_part": self.without_each_part}

    def drop_rows(self) -> None:
        """Free its memory. Its interval is then unknown, and so as wide as the scale."""
        self.without_each_part = np.array([np.nan])
        del self._rows, self._measure

    @cached_property
    def without_each_part(self) -> Doubles:
        """The parts are equal in time, so that those of two sounds in step are the same words."""
        kept = self._rows
        seconds = kept.spool.size // (self._measure.rows_in_a_hop * _PART_HOPS)
        edges = np.linspace(0, kept.spool.size, min(max(seconds, _LEAST_PARTS), _MOST_PARTS) + 1)
        places = edges.astype(int).tolist()
        if kept.flags is not None:
            places = [int(np.count_nonzero(kept.flags[:place])) for place in places]
        parts = [slice(*ends) for ends in pairwise(places)]
        try:
            return self._measure.without_each_part(kept.array(), parts)
        except Exception as error:
            raise self._measure.failure(error) from error

    @property
    def interval(self) -> tuple[float, float]:
        """Where the score would lie, 19 times in 20, on more of this speech."""
        reach, (least, most) = jackknife_reach(self.without_each_part), self.limits
        return max(self.score - reach, least), min(self.score + reach, most)


def student_reach(standard_error: float, count: int) -> float:
    """Half the width of the interval of a mean of so many values."""
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * standard_error)


def jackknife_reach(partial: Doubles | Sequence[float]) -> float:
    """Half the width of an interval, from the scores that each leave out one part."""
    known = np.asarray(partial)[np.isfinite(partial)]
    if known.size < 2:
        return inf
    return student_reach(sqrt((known.size - 1) * known.var()), known.size)
