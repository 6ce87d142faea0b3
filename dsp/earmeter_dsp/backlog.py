"""The samples that a streaming kernel holds over from one call to the next."""

import numpy as np

from earmeter_dsp.core import Floats, Integers, kernel

Backlog = tuple[Floats, Integers]
"""Room for samples, and how many of them are held."""

_SPARE = 128  # the widest batch that a filter reads at once


def new_backlog(zeros: int, room: int = 0) -> Backlog:
    """It starts with so many zeros, and never has to hold more than those or its `room`."""
    return np.zeros(max(zeros, room), np.float32), np.array([zeros], np.intp)


@kernel
def copy(source: Floats, target: Floats) -> None:
    """To the start of the target. numba's own assignment to a slice is not vectorised."""
    if source.size > target.size:
        raise ValueError("there is no room for the copy")
    for n in range(source.size):
        target[n] = source[n]


@kernel
def joined(backlog: Backlog, samples: Floats) -> Floats:
    """What is held, and then the samples. Zeros lie past the end, where a last batch may read."""
    room, held = backlog[0], backlog[1][0]
    size = held + samples.size
    x = np.empty(size + _SPARE, np.float32)
    copy(room[:held], x)
    copy(samples, x[held:])
    x[size:] = 0
    return x[:size]


@kernel
def hold(backlog: Backlog, rest: Floats) -> None:
    """Keep these samples for the next call."""
    room, held = backlog
    copy(rest, room)
    held[0] = rest.size


@kernel
def pair_after(earlier: Floats, kept: int, first: Floats, second: Floats) -> Floats:
    """The last `kept` samples of an earlier pair of channels, and then new ones: shape (2, n)."""
    x = np.empty((2, kept + first.size), np.float32)
    for channel in range(2):
        copy(earlier[channel, earlier.shape[1] - kept :], x[channel])
    copy(first, x[0, kept:])
    copy(second, x[1, kept:])
    return x
