"""The gammatone filterbank and the envelope of each band.

Slaney's four biquads share one pair of poles, so the kernel runs four plain resonators and reads
the band signal off their states, only at the 4 kHz at which the envelope is taken. The envelope
also needs the band's Hilbert transform. For the 16 lower bands that is a second reading of the
same states. The upper bands lie too far from the voice's strong low harmonics for that to hold,
so they are filtered again from a Hilbert transform of the input. All of it fills two vectors.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import HOP_MS, Doubles, Floats, kernel
from earmeter_dsp.fir import correlate
from earmeter_dsp.lanes import WIDTH, aligned, empty, fma, halves, load, splat, sqrt, store

BANDS = 23
"""Gammatone bands (SRMR-IEM paper, section 2.2, after Falk, Zheng and Chan, 2010)."""
ENVELOPE_RATE_HZ = 1000
COLUMNS = 2 * WIDTH
"""Envelopes have bands 0-15 in columns 0-15, and bands 15-22 in both 16-23 and 24-31."""
UPPER_FIRST_BAND = BANDS - WIDTH // 2
POOL = 4
"""Readings of the envelope that are summed into one output sample."""

_EAR_Q, _LEAST_ERB_HZ = 9.26449, 24.7  # Glasberg and Moore
_LOWEST_HZ = 125.0
_HILBERT_REACH = 64  # samples each way
_STATES = 8


def erb_hz(centre_hz: Doubles) -> Doubles:
    """The equivalent rectangular bandwidth of the auditory filter at each frequency."""
    return centre_hz / _EAR_Q + _LEAST_ERB_HZ


def centres_hz(rate_hz: int) -> Doubles:
    """The 23 centre frequencies, low to high."""
    shift = _EAR_Q * _LEAST_ERB_HZ
    return np.geomspace(_LOWEST_HZ + shift, rate_hz / 2 + shift, BANDS + 1)[:-1] - shift


def fit_taps(basis: NDArray[Any], target: NDArray[Any], weight: NDArray[Any]) -> Doubles:
    """Real taps for which responses (frequencies, taps) best add up to a complex target."""
    rows, wanted = basis * weight[:, None], target * weight
    rows, wanted = np.vstack((rows.real, rows.imag)), np.hstack((wanted.real, wanted.imag))
    scale = np.linalg.norm(rows, axis=0)
    return np.asarray(np.linalg.lstsq(rows / scale, wanted, rcond=None)[0] / scale)


def _band(centre_hz: float, rate_hz: int) -> Doubles:
    """Two feedback taps, then five state weights for the band and eight for its quadrature."""
    width_hz = 1.019 * float(erb_hz(np.asarray(centre_hz)))
    pole = np.exp(2 * np.pi * complex(-width_hz, centre_hz) / rate_hz)
    feedback = np.array([2 * pole.real, -(abs(pole) ** 2)], np.float32)

    hz = np.append(np.geomspace(5, rate_hz / 2, 160), centre_hz)
    delay = np.exp(-2j * np.pi * hz / rate_hz)
    # The four biquads multiply out to the real part of a complex one-pole filter, taken four times.
    response = (1 - pole * delay) ** -4 + (1 - pole.conjugate() * delay) ** -4
    response /= abs(response[-1])
    resonator = 1 / (1 - feedback[0] * delay - feedback[1] * delay**2)
    states = np.stack([resonator**stage * delay**lag for stage in range(1, 5) for lag in (0, 1)], 1)
    # In-ear sound is strongest far below the band, so errors there count for more.
    weight = np.sqrt(np.maximum(1, centre_hz / np.maximum(hz, 20)))
    band = fit_taps(states[:, [2, 4, 5, 6, 7]], response, weight)  # exact, with these five
    return np.concatenate((feedback, band, fit_taps(states, -1j * response, weight)))


class _Design(NamedTuple):
    lower: Floats  # (15, WIDTH)
    upper: Floats
    hilbert: Floats  # polyphase taps, as `correlate` takes them
    hilbert_offsets: NDArray[np.intp]
    dither: Floats  # one hop


@lru_cache
def _design(rate_hz: int) -> _Design:
    bands = np.array([_band(centre, rate_hz) for centre in centres_hz(rate_hz)]).T
    odd = np.arange(1 - _HILBERT_REACH, _HILBERT_REACH, 2)
    hilbert = -2 / (np.pi * odd) * np.kaiser(2 * _HILBERT_REACH + 1, 4)[_HILBERT_REACH + odd]
    return _Design(
        aligned(bands[:, :WIDTH]),
        aligned(np.tile(bands[:, UPPER_FIRST_BAND:], 2)),
        aligned(hilbert.reshape(-1, WIDTH // 2).T),
        odd[: WIDTH // 2],
        # Noise 240 dB down keeps every later stage out of the slow denormal range in silence.
        aligned(1e-12 * np.sin(np.arange(rate_hz * HOP_MS // 1000) ** 2.0)),
    )


@kernel
def _resonate(s: Any, x: Any, a1: Any, a2: Any) -> Any:
    """One sample through four resonators; s holds the last two outputs of each."""
    y1 = fma(a1, s[0], fma(a2, s[1], x))
    y2 = fma(a1, s[2], fma(a2, s[3], y1))
    y3 = fma(a1, s[4], fma(a2, s[5], y2))
    y4 = fma(a1, s[6], fma(a2, s[7], y3))
    return y1, s[0], y2, s[2], y3, s[4], y4, s[6]


@kernel
def _band_signal(s: Any, taps: Floats) -> Any:
    w = _rows(taps, 2)
    return fma(s[7], w[4], fma(s[6], w[3], fma(s[5], w[2], fma(s[4], w[1], s[2] * w[0]))))


@kernel
def _quadrature(s: Any, taps: Floats) -> Any:
    w = _rows(taps, 7)
    early = fma(s[3], w[3], fma(s[2], w[2], fma(s[1], w[1], s[0] * w[0])))
    return fma(s[7], w[7], fma(s[6], w[6], fma(s[5], w[5], fma(s[4], w[4], early))))


@kernel
def _rows(a: Floats, first: int) -> Any:
    at = first * WIDTH
    return (
        load(a, at), load(a, at + WIDTH), load(a, at + 2 * WIDTH), load(a, at + 3 * WIDTH),
        load(a, at + 4 * WIDTH), load(a, at + 5 * WIDTH), load(a, at + 6 * WIDTH),
        load(a, at + 7 * WIDTH),
    )  # fmt: skip


@kernel
def _envelopes(
    x: Floats,
    lower: Floats,
    upper: Floats,
    hilbert: Floats,
    hilbert_offsets: NDArray[np.intp],
    dither: Floats,
    state: Floats,
    out: Floats,
) -> None:
    hop_count, steps, _ = out.shape
    stride = dither.size // (steps * POOL)
    plain_x, turned_x = np.empty(dither.size, np.float32), np.empty(dither.size, np.float32)
    low, high = _rows(state, 0), _rows(state, _STATES)
    low_1, low_2 = load(lower, 0), load(lower, WIDTH)
    high_1, high_2 = load(upper, 0), load(upper, WIDTH)
    for hop in range(hop_count):
        start = _HILBERT_REACH + hop * dither.size
        correlate(x, start, hilbert, hilbert_offsets, turned_x)
        for i in range(0, dither.size, WIDTH):
            store(plain_x, i, load(x, start + i) + load(dither, i))
            store(turned_x, i, load(turned_x, i) + load(dither, i))
        n = np.uint64(0)  # unsigned, so that indexing needs no test for wrapping
        for step in range(hop * steps, (hop + 1) * steps):
            low_sum = high_sum = splat(0)
            for _ in range(POOL):
                for _ in range(stride // 2):
                    for _ in range(2):  # in pairs, so that the states need not change registers
                        real = splat(plain_x[n])
                        low = _resonate(low, real, low_1, low_2)
                        high = _resonate(high, halves(real, splat(turned_x[n])), high_1, high_2)
                        n += np.uint64(1)
                band, turned = _band_signal(low, lower), _quadrature(low, lower)
                low_sum = low_sum + sqrt(fma(band, band, turned * turned))
                both = _band_signal(high, upper)
                both = both * both
                high_sum = high_sum + sqrt(both + halves(both, both))
            store(out, step * COLUMNS, low_sum)
            store(out, step * COLUMNS + WIDTH, high_sum)
    for row in range(_STATES):
        store(state, row * WIDTH, low[row])
        store(state, (_STATES + row) * WIDTH, high[row])


class Envelopes:
    """Band envelopes of one channel at 8 or 16 kHz. A hop is ready 64 samples after its end."""

    def __init__(self, rate_hz: int) -> None:
        self._design = _design(rate_hz)
        self._out = np.empty((0, ENVELOPE_RATE_HZ * HOP_MS // 1000, COLUMNS), np.float32)
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._state = np.zeros((2, _STATES, WIDTH), np.float32)
        self._pending = np.zeros(_HILBERT_REACH, np.float32)

    def push(self, samples: Floats) -> Floats:
        """Take samples (n,); return (hops, steps, COLUMNS), which the next call overwrites."""
        x = np.concatenate((self._pending, samples))
        hop = self._design.dither.size
        ready = max(0, (x.size - 2 * _HILBERT_REACH) // hop)
        if ready > len(self._out):
            self._out = empty((ready, *self._out.shape[1:]))
        out = self._out[:ready]
        _envelopes(x, *self._design, self._state, out)
        self._pending = x[ready * hop :]
        return out
