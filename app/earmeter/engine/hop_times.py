"""Where hops begin and end in a stream, at any sample rate."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from earmeter.audio import PIECE
from earmeter_dsp.core import HOP_MS, Floats

_LOOK_AHEAD_MS = 16
_LEAST_HOPS = 32  # at a time, however high the sample rate


def hop_start(hop: int, sample_rate: int) -> int:
    """The first sample of a hop."""
    return -(-hop * HOP_MS * sample_rate // 1000)


def look_ahead(sample_rate: int) -> int:
    """Every stage has finished a hop once the audio has run this many samples past its end."""
    return -(-sample_rate * _LOOK_AHEAD_MS // 1000)


class Piece(NamedTuple):
    """Audio that completes some hops in every stage. Both arrays are (samples, channels)."""

    hops: int
    fed: Floats
    """From where the last piece's `fed` ended, to the look-ahead of these hops."""
    missing: int
    """How many samples of that look-ahead lie past the end of the recording."""
    own: Floats
    """The samples of these hops, and in the last piece all that follow."""


class HopCutter:
    """Cuts a recording that comes in blocks of any size into pieces of whole hops."""

    def __init__(self, sample_rate: int, most_hops: int = 0) -> None:
        self._rate, self._ahead = sample_rate, look_ahead(sample_rate)
        self.hops = 0
        """How many it has given."""
        self._most = most_hops or max(PIECE * 1000 // (HOP_MS * sample_rate), _LEAST_HOPS)
        self._pending: Floats | None = None

    def push(self, samples: Floats, last: bool = False) -> Iterator[Piece]:
        """Take (samples, channels)."""
        x = samples if self._pending is None else np.concatenate((self._pending, samples))
        rate, ahead = self._rate, self._ahead
        start = hop_start(self.hops, rate)
        end_hop = (start + len(x) - (0 if last else ahead)) * 1000 // (HOP_MS * rate)
        while last or self.hops < end_hop:
            count, fed_from = min(end_hop - self.hops, self._most), ahead if self.hops else 0
            self.hops += count
            size, ends = hop_start(self.hops, rate) - start, last and self.hops == end_hop
            missing = max(size + ahead - max(len(x), fed_from), 0)
            yield Piece(count, x[fed_from : size + ahead], missing, x if ends else x[:size])
            x, start, last = x[size:], start + size, last and not ends
        self._pending = x
