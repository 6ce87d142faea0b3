"""Scores on a lab's own rating scale."""

from collections.abc import Mapping, Sequence

from earmeter.measures.score import Score
from earmeter_dsp.rating_curve import RatingCurve


class Ratings:
    """`curves` has the curve of each rated score, by its key."""

    def __init__(self, curves: Mapping[str, RatingCurve]) -> None:
        self._curves = curves
        self.titles = {f"{key}.rating": f"Rating by {key}" for key in curves}

    def of(self, scores: Sequence[Score]) -> list[Score]:
        rated = ((s, self._curves[s.key]) for s in scores if s.key in self._curves)
        return [
            Score(f"{s.key}.rating", None if s.value is None else curve(s.value), s.reason, s.fill)
            for s, curve in rated
        ]
