"""For drawing long traces: min-max decimation, and round ticks."""

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import Doubles, Floats


def thinned(values: Doubles | Floats, group: int) -> tuple[NDArray[np.intp], Doubles]:
    """The least and the greatest of each group, and the places of their groups. NaN is a hole."""
    if group <= 2 or not values.size:
        return np.arange(values.size), values.astype(np.float64)
    starts = np.arange(0, values.size, group)
    ends = np.column_stack((np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)))
    return starts.repeat(2), ends.ravel().astype(np.float64)


def round_step(least: float) -> float:
    """A step for the ticks of an axis: the next that is 1, 2 or 5 times a power of ten."""
    power = 10 ** np.floor(np.log10(least))
    return float(next(m * power for m in (1, 2, 5, 10) if m * power >= least))
