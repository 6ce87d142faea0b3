"""A ring buffer of the last half minute, so that what was just heard can be saved or looped."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from earmeter.engine.block import Block, Sink
from earmeter.errors import InputError
from earmeter.settings.enhancers import Values
from earmeter_dsp.core import MOST_SIZE, Floats

RECENT_S = 30


class RecentAudio(Sink):
    def __init__(self, sample_rate: int, values: Values) -> None:
        self._blocks: deque[Block] = deque()
        self._room, self._values = RECENT_S * sample_rate, dict(values)

    def block(self, block: Block) -> None:
        self._blocks.append(block)
        self._room -= block.length
        while self._room + self._blocks[0].length <= 0:
            oldest = self._blocks.popleft()
            self._room += oldest.length
            self._values |= {e.name: e.value or 0 for e in oldest.events if e.kind == "set"}

    def last(self, size: int, columns: Sequence[int]) -> Floats:
        """From any thread: up to so many samples of some channels, since the last gap."""
        blocks = list(self._blocks)
        start = max((n for n, block in enumerate(blocks) if block.lost is not None), default=0)
        empty = np.zeros((0, len(columns)), np.float32)
        samples = np.concatenate([empty, *(block.samples[:, columns] for block in blocks[start:])])
        if not np.all(np.abs(samples[-size:]) <= MOST_SIZE):
            raise InputError("the last few seconds hold NaN or infinite samples")
        return samples[-size:]

    def contents(self) -> tuple[Values, list[Block]]:
        """From any thread: the chain's values at its start, and its blocks."""
        return dict(self._values), list(self._blocks)
