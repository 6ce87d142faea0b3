"""A streaming resampler with little delay and the response of soxr's default."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from math import ceil, gcd
from typing import Any

import numpy as np

from earmeter_dsp.backlog import Backlog, hold, joined, new_backlog
from earmeter_dsp.core import Floats, Integers, kernel
from earmeter_dsp.fir import Decimator, decimate, decimator
from earmeter_dsp.lanes import WIDTH, aligned, filled, fma, load, total

# A filter's cutoff, re the lower Nyquist frequency, and its reach in periods of the lower rate.
_SHARP = 0.9565, 56  # flat to 91%, and 80 dB down at 100%: SRMR's top band feels both
_SHORT = 1.0, 6  # flat to 55%, and 80 dB down from 145%
_LEAST_ROOM = 1.8  # times the final rate, so that the short filter harms nothing that is kept
_KAISER_BETA = 7.8
_PIECE = 65536  # samples at a time, so that the work stays in the processor's cache
_MOST_PHASES = 1024  # odd rates take the nearest earlier phase, a thousandth of a sample away


@lru_cache(maxsize=16)
def _design(
    up: int, down: int, cutoff: float, half_periods: int
) -> tuple[Floats, int, Decimator | None]:
    """The windowed sinc at each fractional position, its taps before the centre, and any decimator.

    The table is (phases + 1, taps). Each row starts with zeros, and the last row is all zeros.
    """
    stretch = max(1.0, down / up)
    reach = half_periods * stretch
    ahead, count = ceil(reach), min(up, _MOST_PHASES)
    behind = ceil((2 * ahead + ceil(down / up)) / 16) * 16 - ahead - 1
    time = np.arange(-behind, ahead + 1) - np.arange(count)[:, None] / count
    inside = np.clip(1 - (time / reach) ** 2, 0, None)
    taps = np.sinc(time * cutoff / stretch) * np.i0(_KAISER_BETA * np.sqrt(inside)) * (inside > 0)
    taps /= taps.sum(axis=1, keepdims=True)
    table = aligned(np.pad(taps, ((0, 1), (0, 0))))
    return table, behind, decimator(taps[0], down) if up == 1 else None


@kernel
def _by_both(samples: Any, taps: Any, sums: Any) -> Any:
    return fma(samples, taps[0], sums[0]), fma(samples, taps[1], sums[1])


@kernel
def _interpolate(x: Floats, phases: Floats, position: int, up: int, down: int, out: Floats) -> None:
    """Eight outputs at a time: two in a row share their samples, and four periods their taps."""
    count, length, zeros = len(phases) - 1, phases.shape[1], filled(0, WIDTH)
    period, stride = (2 * up, 2 * down) if up % 2 else (up, down)
    whole, part = divmod(down, up)
    rows = np.empty(min(period, out.size) + 1, np.intp)
    starts, fraction = np.zeros(rows.size + 1, np.intp), position
    for n in range(rows.size):
        rows[n], fraction = fraction * count // up * length, fraction + part
        starts[n + 1], fraction = starts[n] + whole + (fraction >= up), fraction % up
    for first in range(0, out.size, 4 * period):
        for n in range(0, min(period, out.size - first), 2):
            more = min(3, (out.size - 1 - first - n) // period)
            a, earlier = first // period * stride + starts[n + 1], starts[n + 1] - starts[n]
            b, c, d = a + min(1, more) * stride, a + min(2, more) * stride, a + more * stride
            s0 = s1 = s2 = s3 = zeros, zeros
            for k in range(0, length, WIDTH):
                taps = (
                    load(phases, rows[n] + earlier + k, WIDTH),
                    load(phases, rows[n + 1] + k, WIDTH),
                )
                s0 = _by_both(load(x, a + k, WIDTH), taps, s0)
                s1 = _by_both(load(x, b + k, WIDTH), taps, s1)
                s2 = _by_both(load(x, c + k, WIDTH), taps, s2)
                s3 = _by_both(load(x, d + k, WIDTH), taps, s3)
            for later, sums in enumerate((s0, s1, s2, s3)):
                at = first + n + later * period
                if at < out.size:
                    out[at] = total(sums[0])
                if at + 1 < out.size:
                    out[at + 1] = total(sums[1])


@kernel
def _resampled(
    samples: Floats, up: int, down: int, width: int, phases: Any, filtering: Any, backlog: Backlog,
    position: Integers,
) -> Floats:  # fmt: skip
    """By `phases` or a decimator's `filtering`. numba leaves out the way that is None."""
    x = joined(backlog, samples)
    room = (x.size - width + 1) * up - position[0]
    out = np.empty(max(0, -(-room // down)), np.float32)
    if filtering is not None:
        taps, offsets, in_runs, _, length = filtering
        decimate(x, taps, offsets, in_runs, down, length, out)
    if phases is not None:
        _interpolate(x, phases, position[0], up, down, out)
    used, position[0] = divmod(position[0] + out.size * down, up)
    hold(backlog, x[used:])
    return out


def _new_stage(up: int, down: int, cutoff: float, half_periods: int) -> tuple[Any, ...]:
    """The state that changes the rate by `up` / `down`. Its filter is `_SHARP` or `_SHORT`."""
    common = gcd(up, down)
    up, down = up // common, down // common
    phases, behind, filtering = _design(up, down, cutoff, half_periods)
    way, width = (None, tuple(filtering)) if filtering else (phases, None), phases.shape[1]
    position = np.zeros(1, np.intp)  # of the next output past the backlog's start, in 1/up samples
    return up, down, width, *way, new_backlog(behind, width), position


class Resampler:
    """Changes the rate of one channel. Output sample n lies at time n / rate_out: no shift.

    An output is ready once the input has passed it by some 60 periods of the lower rate. From a
    far higher rate, a short filter first thins the samples out for the long one.
    """

    def __init__(self, rate_in: int, rate_out: int) -> None:
        thinning = max(1, int(rate_in / rate_out / _LEAST_ROOM))
        self._plan: list[tuple[int, int, float, int]] = [(1, thinning, *_SHORT)] * (thinning > 1)
        if rate_in != rate_out:
            self._plan.append((rate_out * thinning, rate_in, *_SHARP))
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._stages = [_new_stage(*stage) for stage in self._plan]

    def push(self, samples: Floats) -> Floats:
        """Take samples of shape (n,) and return those that are now complete."""
        for stage in self._stages:
            samples = _resampled(samples, *stage)
        return samples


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
