"""FIR filters that work out a batch of outputs at a time, with or without decimation."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from earmeter_dsp.core import Doubles, Floats, kernel
from earmeter_dsp.lanes import WIDTH, filled, fma, load, store

BATCH = 8 * WIDTH
"""Outputs are computed in whole batches of this many."""
PIECE = 256
"""A decimator's outputs at a time, which is one hop at 4 kHz."""
# Taps that lie one register apart share their loads. AVX-512 has the registers for a longer run.
_RUN = 7 if WIDTH == 16 else 4


def arranged(offsets: NDArray[np.intp]) -> tuple[NDArray[np.intp], int]:
    """The order in which `correlate` takes taps with these offsets, and how many lie in runs."""
    left, runs = {offset: index for index, offset in enumerate(offsets.tolist())}, []
    for first in sorted(left):
        run = range(first, first + _RUN * WIDTH, WIDTH)
        if all(offset in left for offset in run):
            runs += [left.pop(offset) for offset in run]
    return np.array([*runs, *left.values()]), len(runs)


@kernel
def correlate(
    x: Floats, start: int, taps: Floats, offsets: NDArray[np.intp], in_runs: int, out: Floats
) -> None:
    """``out[n] = sum(taps[k] * x[start + n + offsets[k]])``, for taps that are `arranged`."""
    for n in range(0, out.size, BATCH):
        sums = filled(0, BATCH)
        for run in range(in_runs // _RUN):
            at = start + n + offsets[run * _RUN]
            for k in range(_RUN):
                sums = fma(taps[run * _RUN + k], load(x, at + k * WIDTH, BATCH), sums)
        for k in range(np.uint64(in_runs), np.uint64(taps.size)):
            sums = fma(taps[k], load(x, start + n + offsets[k], BATCH), sums)
        store(out, n, sums)


class Decimator(NamedTuple):
    """A filter that `decimate` runs on the input's `down` strands: its polyphase form."""

    taps: Floats
    offsets: NDArray[np.intp]
    in_runs: int
    down: int
    length: int
    """Of the filter, with any taps that are zero."""


def decimator(taps: Doubles, down: int) -> Decimator:
    """For ``out[n] = sum(taps[k] * x[n * down + k])``. Taps that are zero cost nothing."""
    (used,) = np.nonzero(np.abs(taps) > 1e-12)
    offsets = used % down * new_strands(down, taps.size).shape[1] + used // down
    order, in_runs = arranged(offsets)
    return Decimator(taps[used[order]].astype(np.float32), offsets[order], in_runs, down, taps.size)


@register_jitable  # not a kernel, so that designing a filter compiles nothing
def new_strands(down: int, length: int) -> Floats:
    """Room for the input of a `PIECE`, as a `Decimator` of that length reads it."""
    return np.zeros((down, PIECE + -(-length // down)), np.float32)


@kernel
def deal(x: Floats, strands: Floats) -> None:
    """Deal samples out to the strands in turn. LLVM vectorises this only for a fixed number."""
    down = len(strands)
    rounds = x.size // down
    if down == 2:
        for n in range(rounds):
            strands[0, n], strands[1, n] = x[2 * n], x[2 * n + 1]
    elif down == 3:
        for n in range(rounds):
            strands[0, n], strands[1, n], strands[2, n] = x[3 * n], x[3 * n + 1], x[3 * n + 2]
    elif down == 4:
        for n in range(rounds):
            strands[0, n], strands[1, n] = x[4 * n], x[4 * n + 1]
            strands[2, n], strands[3, n] = x[4 * n + 2], x[4 * n + 3]
    else:
        for strand in range(down):
            for n in range(rounds):
                strands[strand, n] = x[np.uint64(n * down + strand)]
    for strand in range(x.size % down):
        strands[strand, rounds] = x[rounds * down + strand]


@kernel
def decimate(
    x: Floats, taps: Floats, offsets: NDArray[np.intp], in_runs: int, down: int, length: int,
    out: Floats,
) -> None:  # fmt: skip
    """Run the fields of a `Decimator` on `x`, which has all the samples that `out` depends on."""
    strands, sums = new_strands(down, length), np.empty(PIECE, np.float32)
    for first in range(0, out.size, PIECE):
        done = out[first : first + PIECE]
        deal(x[first * down : (first + done.size - 1) * down + length], strands)
        correlate(strands, 0, taps, offsets, in_runs, sums[: -(-done.size // BATCH) * BATCH])
        for n in range(done.size):
            done[n] = sums[n]
