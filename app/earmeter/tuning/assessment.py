"""A score with its interval, and whether another is better."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import hypot, sqrt
from typing import Literal, Protocol

import numpy as np

from earmeter.errors import InputError
from earmeter_dsp.core import Doubles, Floats, hops

CONFIDENCE = 0.95

_PART_HOPS = hops(1)  # four frames long, and as long as the quality network's memory
_NEGLIGIBLE = 0.01  # of the score
_PASSAGES = 0.15  # of the score: passages differ by more than the seconds within one show
_LEAST_PARTS, _MOST_PARTS = 3, 30


class Scored(Protocol):
    @property
    def score(self) -> float: ...


class Assessment:
    """One metric on one stretch of speech.

    Frames overlap, so they are no independent samples. The interval is a jackknife's, which leaves
    out a second of speech at a time.
    """

    def __init__(
        self, metric: str, formula: Callable[[Floats], Scored], rows: Floats, speech: object
    ) -> None:
        self.metric = metric
        self.result = formula(rows)
        self.score = self.result.score
        self.speech = speech
        """Equal for assessments of the very same speech."""
        self._formula, self._rows = formula, rows

    def __repr__(self) -> str:
        return "Assessment({}: {:.3g}, from {:.3g} to {:.3g})".format(
            self.metric, self.score, *self.interval
        )

    @cached_property
    def without_each_part(self) -> Doubles:
        count = min(max(len(self._rows) // _PART_HOPS, _LEAST_PARTS), _MOST_PARTS)
        parts = np.array_split(np.arange(len(self._rows)), count)
        return np.array([self._formula(np.delete(self._rows, part, 0)).score for part in parts])

    @property
    def interval(self) -> tuple[float, float]:
        """Where it would lie, 19 times in 20, on more of this speech."""
        reach = _reach(self.without_each_part)
        most = 100 if self.metric == "quality" else np.inf
        return max(self.score - reach, 0), min(self.score + reach, most)


def _reach(partial: Doubles) -> float:
    from scipy.special import stdtrit

    spread = sqrt((partial.size - 1) * partial.var())
    return float(stdtrit(partial.size - 1, (1 + CONFIDENCE) / 2) * spread)


@dataclass(frozen=True, slots=True)
class Comparison:
    difference: float
    """B less A."""
    interval: tuple[float, float]
    same_speech: bool
    verdict: Literal["better", "worse", "cannot tell yet"]
    """Of B."""


def compare(a: Assessment, b: Assessment) -> Comparison:
    """Judge B against A. On the same speech the comparison is paired, and far sharper."""
    if a.metric != b.metric:
        raise InputError(f"{a.metric} cannot be compared with {b.metric}")
    difference, mean = b.score - a.score, (a.score + b.score) / 2
    if same_speech := a.speech == b.speech:
        reach = _reach(b.without_each_part - a.without_each_part)
    else:
        reach = hypot(_reach(a.without_each_part), _reach(b.without_each_part), _PASSAGES * mean)
    interval = difference - reach, difference + reach
    if abs(difference) <= max(reach, _NEGLIGIBLE * mean):
        return Comparison(difference, interval, same_speech, "cannot tell yet")
    return Comparison(difference, interval, same_speech, "better" if difference > 0 else "worse")
