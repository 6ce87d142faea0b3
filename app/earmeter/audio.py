"""The one place where audio from outside is checked and turned into float32."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from earmeter.errors import InputError, NothingToHearError
from earmeter_dsp.core import MOST_SIZE, Floats

LEAST_RATE_HZ, MOST_RATE_HZ = 8000, 384_000
MOST_CHANNELS = 64
PIECE = 65536
"""Samples at a time: few enough that the work on them stays in the processor's cache."""
_LEAST_SWING = 1e-7  # the last bit of 24-bit audio


def checked_rate(sample_rate: object) -> int:
    """A sample rate as a whole number of hertz."""
    rate = float(sample_rate) if isinstance(sample_rate, Real) else np.nan
    if not (LEAST_RATE_HZ <= rate <= MOST_RATE_HZ and rate.is_integer()):
        raise InputError(
            f"the sample rate is {sample_rate!r:.40}, but must be a whole number "
            f"from {LEAST_RATE_HZ} to {MOST_RATE_HZ} Hz"
        )
    return int(rate)


def as_columns(audio: ArrayLike) -> Floats:
    """Float or integer PCM as float32 of shape (samples, channels), with full scale at 1."""
    try:
        array = np.asarray(audio)
    except ValueError:
        raise InputError("the audio's rows differ in length") from None
    if array.dtype.kind not in "fiu":
        given = f"{array.dtype} values" if array.ndim else f"a {type(audio).__name__}"
        raise InputError(f"audio must be an array of float or integer PCM samples, not {given}")
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or not 1 <= array.shape[1] <= MOST_CHANNELS:
        hint = "; transpose it" if array.ndim == 2 and 0 < len(array) <= MOST_CHANNELS else ""
        raise InputError(
            f"the audio has shape {array.shape}, but must be (samples,) or (samples, channels) "
            f"with 1 to {MOST_CHANNELS} channels{hint}"
        )
    if array.dtype == np.float32:
        return array
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):  # becomes infinite, which is reported as such
            return array.astype(np.float32)
    # No PCM has 64 bits: such an array is what NumPy makes of a list of 16-bit samples.
    bits = 16 if array.itemsize == 8 else 8 * array.itemsize
    scaled: Floats = np.multiply(array, 2.0 ** (1 - bits), dtype=np.float32)
    return scaled - np.float32(1) if array.dtype.kind == "u" else scaled


def pieces_of(samples: Floats) -> Iterator[Floats]:
    return (samples[start : start + PIECE] for start in range(0, len(samples), PIECE))


def require_channel(number: object, available: int, purpose: str = "") -> int:
    """The column of a channel number, which counts from 1."""
    if not isinstance(number, Integral) or not 1 <= int(number) <= available:
        have = "only channel 1" if available == 1 else f"channels 1 to {available}"
        raise InputError(f"there is no channel {number}{purpose}: the audio has {have}")
    return int(number) - 1


class Inspection:
    """Watches a recording go by, and says what makes it unfit to score."""

    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = sample_rate
        self.samples = 0
        self._least, self._most = np.inf, -np.inf

    def push(self, samples: Floats) -> None:
        """Take the next samples of one channel, shape (n,)."""
        if not samples.size:
            return
        least, most = float(samples.min()), float(samples.max())
        if not -MOST_SIZE <= least <= most <= MOST_SIZE:
            first = int(np.argmin(np.abs(samples) <= MOST_SIZE))
            value = float(samples[first])
            what = "NaN" if np.isnan(value) else "an infinite value"
            what = f"a value too large for audio ({value:.3g})" if np.isfinite(value) else what
            time_s = (self.samples + first) / self.sample_rate
            raise InputError(f"the audio holds {what} at {time_s:.3f} s")
        self._least, self._most = min(self._least, least), max(self._most, most)
        self.samples += samples.size

    def require_length(self, least_ms: int) -> None:
        if not self.samples:
            raise InputError("the audio is empty")
        if self.samples * 1000 < least_ms * self.sample_rate:
            raise NothingToHearError(
                f"the audio is too short: {self.samples * 1000 // self.sample_rate} ms, "
                f"and the minimum is {least_ms} ms ({least_ms / 1000:g} s)"
            )

    def require_sound(self, *others: Self) -> None:
        """Refuse silence, unless one of the recording's other channels has sound."""
        if all(channel._most - channel._least < _LEAST_SWING for channel in (self, *others)):
            raise NothingToHearError("the audio is silent")
