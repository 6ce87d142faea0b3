"""Analysers turn each hop of the channels into scores. A new one is a file and a line below."""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from earmeter.engine.analysers import intelligibility, srmr
from earmeter.engine.channel import Analysis
from earmeter.engine.reading import Score
from earmeter.engine.rig import Rig


class Analyser(Protocol):
    titles: dict[str, str]
    """The key of each of its scores, and what people call that score."""

    def step(self, hop: Mapping[str, Analysis]) -> list[Score]:
        """Take one hop of every role."""


FACTORIES: list[Callable[[Rig, int], Iterable[Analyser]]] = [
    srmr.analysers,
    intelligibility.analysers,
]
"""Each gives the analysers that a rig has the channels for, at a sample rate."""
