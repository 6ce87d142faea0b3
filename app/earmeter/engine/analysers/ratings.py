"""Scores on a lab's own rating scale."""

from collections.abc import Iterator, Mapping, Sequence

from earmeter.engine.channel import Analysis
from earmeter.engine.reading import Score
from earmeter.engine.rig import Rig


class Ratings:
    def __init__(self, rig: Rig) -> None:
        self._curves = rig.rated_scores
        self.titles = {f"{key}.rating": f"Rating by {key}" for key in self._curves}

    def step(self, hop: Mapping[str, Analysis], earlier: Sequence[Score]) -> list[Score]:
        scores = {score.key: score for score in earlier}
        rated = ((scores[key], curve) for key, curve in self._curves.items())
        return [
            Score(f"{s.key}.rating", None if s.value is None else curve(s.value), s.reason, s.fill)
            for s, curve in rated
        ]


def analysers(rig: Rig, sample_rate: int) -> Iterator[Ratings]:
    if rig.ratings:
        yield Ratings(rig)
