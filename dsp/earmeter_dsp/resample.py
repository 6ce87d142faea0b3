"""A streaming resampler with little delay and the response of soxr's default."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from math import ceil, gcd

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.fir import BATCH, correlate
from earmeter_dsp.lanes import WIDTH, aligned, fma, load, splat, total

# Flat to 91% of the lower Nyquist frequency and 80 dB down at it. SRMR's top band feels both.
_CUTOFF = 0.9565
_KAISER_BETA = 7.8
_HALF_PERIODS = 56  # of the lower rate: 7 ms at 8 kHz
_PIECE = 65536  # samples at a time, so that the work stays in the processor's cache
_MOST_PHASES = 1024  # odd rates take the nearest earlier phase, a thousandth of a sample away


@lru_cache(maxsize=16)
def _phases(up: int, down: int) -> Floats:
    """The windowed sinc at each fractional position, shape (phases, taps)."""
    stretch = max(1.0, down / up)
    reach = _HALF_PERIODS * stretch
    half = ceil(reach / (WIDTH // 2)) * (WIDTH // 2)
    count = min(up, _MOST_PHASES)
    time = np.arange(1 - half, half + 1) - np.arange(count)[:, None] / count
    inside = np.clip(1 - (time / reach) ** 2, 0, None)
    taps = np.sinc(time * _CUTOFF / stretch) * np.i0(_KAISER_BETA * np.sqrt(inside)) * (inside > 0)
    return aligned(taps / taps.sum(axis=1, keepdims=True))


@kernel
def _interpolate(x: Floats, phases: Floats, position: int, up: int, down: int, out: Floats) -> None:
    """Outputs that lie `up` apart share their taps, so four of them are summed at a time."""
    count, taps = phases.shape
    whole, part = divmod(down, up)
    for first in range(0, out.size, 4 * up):
        start, fraction = first // up * down, position
        for n in range(first, min(first + up, out.size)):
            row, more = fraction * count // up * taps, min(3, (out.size - 1 - n) // up)
            b, c, d = start + min(1, more) * down, start + min(2, more) * down, start + more * down
            s0 = s1 = s2 = s3 = splat(0)
            for k in range(0, taps, WIDTH):
                tap = load(phases, row + k)
                s0, s1 = fma(load(x, start + k), tap, s0), fma(load(x, b + k), tap, s1)
                s2, s3 = fma(load(x, c + k), tap, s2), fma(load(x, d + k), tap, s3)
            sums = total(s0), total(s1), total(s2), total(s3)
            for later in range(more + 1):
                out[n + later * up] = sums[later]
            start, fraction = start + whole, fraction + part
            if fraction >= up:
                start, fraction = start + 1, fraction - up


@kernel
def _decimate(x: Floats, taps: Floats, down: int, out: Floats) -> None:
    """The same sums for a whole ratio, four times as fast, by a polyphase filter."""
    reach, piece = taps.size // down, 4 * BATCH
    polyphase = np.empty((down * WIDTH, reach // WIDTH), np.float32)
    offsets = np.empty(down * WIDTH, np.intp)
    for row in range(offsets.size):
        strand, lane = divmod(row, WIDTH)
        offsets[row] = strand * (piece + reach) + lane
        for j in range(polyphase.shape[1]):
            polyphase[row, j] = taps[(lane + j * WIDTH) * down + strand]
    strands, sums = np.zeros(down * (piece + reach), np.float32), np.empty(piece, np.float32)
    for first in range(0, out.size, piece):
        count = min(piece, out.size - first)
        for strand in range(down):
            source, target = x[first * down + strand :], strands[strand * (piece + reach) :]
            for n in range(count + reach - 1):
                target[n] = source[np.uint64(n * down)]
        correlate(strands, 0, polyphase, offsets, sums[: -(-count // BATCH) * BATCH])
        done = out[first:]
        for n in range(count):
            done[n] = sums[n]


class Resampler:
    """Changes the rate of one channel. Output sample n lies at time n / rate_out: no shift.

    An output is ready once the input has passed it by 56 periods of the lower rate.
    """

    def __init__(self, rate_in: int, rate_out: int) -> None:
        common = gcd(rate_in, rate_out)
        self._up, self._down = rate_out // common, rate_in // common
        self._phases = _phases(self._up, self._down)
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._pending = np.zeros(self._phases.shape[1] // 2 - 1, np.float32)
        self._position = 0  # of the next output past _pending[0], in 1/up input samples

    def push(self, samples: Floats) -> Floats:
        """Take samples of shape (n,) and return those that are now complete."""
        if self._up == self._down:
            return samples
        x = np.concatenate((self._pending, samples))
        room = (x.size - self._phases.shape[1] + 1) * self._up - self._position
        out = np.empty(max(0, -(-room // self._down)), np.float32)
        if self._up == 1:
            _decimate(x, self._phases[0], self._down, out)
        else:
            _interpolate(x, self._phases, self._position, self._up, self._down, out)
        used, self._position = divmod(self._position + out.size * self._down, self._up)
        self._pending = x[used:]
        return out


def resampled_pieces(pieces: Iterable[Floats], rate_in: int, rate_out: int) -> Iterator[Floats]:
    """A recording that comes in pieces (channels, samples), at another rate and to its very end."""
    resamplers, taken, given = list[Resampler](), 0, 0
    for piece in chain(pieces, [None]):
        if piece is None:
            piece = np.zeros((len(resamplers), rate_in // 100), np.float32)
        else:
            resamplers = resamplers or [Resampler(rate_in, rate_out) for _ in piece]
            taken += piece.shape[1]
        rows = zip(resamplers, np.ascontiguousarray(piece, np.float32), strict=True)
        if resamplers:
            out = np.array([r.push(row) for r, row in rows])[
                :, : taken * rate_out // rate_in - given
            ]
            given += out.shape[1]
            yield out


def resampled(channels: Floats, rate_in: int, rate_out: int) -> Floats:
    """A whole recording, shape (channels, samples), at another rate."""
    if rate_in == rate_out:
        return channels
    out, done = np.empty((len(channels), channels.shape[1] * rate_out // rate_in), np.float32), 0
    pieces = (channels[:, start : start + _PIECE] for start in range(0, channels.shape[1], _PIECE))
    for piece in resampled_pieces(pieces, rate_in, rate_out):
        out[:, done : done + piece.shape[1]] = piece
        done += piece.shape[1]
    return out
