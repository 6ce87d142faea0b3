"""Analysers turn each hop of the channels into scores. A new one is a file and a line below."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol, runtime_checkable

from earmeter.engine.analysers import earpiece, intelligibility, microphone, ratings
from earmeter.engine.channel import Analysis
from earmeter.engine.reading import Score
from earmeter.engine.rig import Rig


class Analyser(Protocol):
    titles: dict[str, str]
    """The key of each of its scores, and what people call that score."""

    def step(self, hop: Mapping[str, Analysis], earlier: Sequence[Score]) -> list[Score]:
        """Take one hop of every role, and the scores of the analysers listed before it."""


@runtime_checkable
class Lasting(Protocol):
    """An analyser that keeps some of what it knows across a gap. Any other is made anew."""

    def restart(self) -> None: ...


FACTORIES: list[Callable[[Rig, int], Iterable[Analyser]]] = [
    microphone.analysers,
    earpiece.analysers,
    intelligibility.analysers,
    ratings.analysers,
]
"""Each gives the analysers that a rig has the channels for, at a sample rate."""
