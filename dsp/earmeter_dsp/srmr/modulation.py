"""The modulation filterbank, and its energy in frames of 256 ms."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import HOP_MS, Doubles, Floats, kernel
from earmeter_dsp.lanes import WIDTH, aligned, fma, load, splat, store
from earmeter_dsp.srmr.envelopes import (
    BANDS,
    COLUMNS,
    ENVELOPE_RATE_HZ,
    POOL,
    UPPER_FIRST_BAND,
    fit_taps,
)

# SRMR-IEM paper, section 2.2, after Falk, Zheng and Chan (2010).
MODULATION_BANDS = 8
FRAME_HOPS = 4
"""Frames of 256 ms, every 64 ms."""
Q = 2.0

_LOWEST_HZ = 4.0
_STEPS = ENVELOPE_RATE_HZ * HOP_MS // 1000
_GROUP = 4  # envelope samples that share one value of the window
_TAPS = 5
# Eight passes take the lower 16 bands through one filter each. The upper eight bands stand twice
# in their vector, so four more passes take them through two filters each.
_PASSES = MODULATION_BANDS + MODULATION_BANDS // 2


def modulation_centres_hz(top_hz: float) -> Doubles:
    """The eight centre frequencies, low to high. SRMRnorm ends them at 40 Hz (section 2.2)."""
    return np.geomspace(_LOWEST_HZ, top_hz, MODULATION_BANDS)


def _filter(centre_hz: float, rate_hz: int) -> Doubles:
    """Three taps on the envelope's first difference, then two feedback taps.

    The definition's filter runs at the audio rate. This one has the same poles at the envelope
    rate, and zeros fitted to the same response, less the droop of pooling.
    """
    warped = np.tan(np.pi * centre_hz / rate_hz)
    b = np.array([1, 0, -1]) * warped / Q
    a = np.array([1 + warped / Q + warped**2, 2 * warped**2 - 2, 1 - warped / Q + warped**2])
    pole = np.roots(a)[0] ** (rate_hz // ENVELOPE_RATE_HZ)
    feedback = np.array([2 * pole.real, -(abs(pole) ** 2)])

    hz = np.geomspace(1, 0.4 * ENVELOPE_RATE_HZ, 100)
    z = np.exp(2j * np.pi * hz / rate_hz)
    delay = np.exp(-2j * np.pi * hz / ENVELOPE_RATE_HZ)
    pooling = sum(delay ** (reading / POOL) for reading in range(POOL))
    # The fit is closest when the output lags as the first difference and the pooling do.
    target = np.polyval(b, z) / np.polyval(a, z) * delay ** (1 / 2 + (POOL - 1) / (2 * POOL))
    shared = pooling * (1 - delay) / (1 - feedback[0] * delay - feedback[1] * delay**2)
    basis = np.stack([shared * delay**lag for lag in range(3)], 1)
    return np.concatenate((fit_taps(basis, target, np.ones_like(hz)), feedback))


class _Design(NamedTuple):
    taps: Floats  # (passes, 5, WIDTH)
    window: Floats  # (groups in a hop, FRAME_HOPS): the squared window, by quarter
    lanes: NDArray[np.intp]  # the lane that holds each (band, modulation band), flattened


@lru_cache(maxsize=32)
def _design(rate_hz: int, top_hz: float, symmetric: bool) -> _Design:
    filters = np.array([_filter(centre, rate_hz) for centre in modulation_centres_hz(top_hz)])
    each = np.arange(MODULATION_BANDS)
    filter_of = np.concatenate((each.repeat(WIDTH), each.repeat(WIDTH // 2)))
    upper = np.arange(UPPER_FIRST_BAND, BANDS)
    band_of = np.concatenate((np.tile(np.arange(WIDTH), each.size), np.tile(upper, each.size)))
    lanes = np.empty((BANDS, MODULATION_BANDS), np.intp)
    lanes[band_of, filter_of] = np.arange(_PASSES * WIDTH)

    length = FRAME_HOPS * rate_hz * HOP_MS // 1000
    hamming = np.hamming(length) if symmetric else np.hamming(length + 1)[:-1]
    window = (hamming**2).reshape(FRAME_HOPS, _STEPS // _GROUP, -1).sum(axis=2).T / _GROUP
    taps = filters[filter_of].reshape(_PASSES, WIDTH, _TAPS).transpose(0, 2, 1)
    return _Design(
        aligned(taps),
        aligned(window),
        lanes.ravel(),
    )


@kernel
def _energies(
    envelopes: Floats,
    steps_left: int,
    taps: Floats,
    window: Floats,
    lanes: NDArray[np.intp],
    state: Floats,
    out: Floats,
) -> None:
    finished = np.empty(_PASSES * WIDTH, np.float32)
    for hop in range(out.shape[0]):
        groups = max(0, min(_STEPS, steps_left - hop * _STEPS)) // _GROUP
        for p in range(_PASSES):
            t, s = p * _TAPS * WIDTH, p * 8 * WIDTH
            b0, b1, b2 = load(taps, t), load(taps, t + WIDTH), load(taps, t + 2 * WIDTH)
            a1, a2 = load(taps, t + 3 * WIDTH), load(taps, t + 4 * WIDTH)
            last, d1, d2 = load(state, s), load(state, s + WIDTH), load(state, s + 2 * WIDTH)
            y1, y2 = load(state, s + 3 * WIDTH), load(state, s + 4 * WIDTH)
            # The four frames that overlap this hop, from the one that it starts to the one it ends.
            e0, e1 = splat(0), load(state, s + 5 * WIDTH)
            e2, e3 = load(state, s + 6 * WIDTH), load(state, s + 7 * WIDTH)
            at = hop * _STEPS * COLUMNS + (0 if p < MODULATION_BANDS else WIDTH)
            for group in range(groups):
                power = splat(0)
                for _ in range(_GROUP):
                    envelope = load(envelopes, at)
                    d0 = envelope - last
                    y0 = fma(a1, y1, fma(a2, y2, fma(b0, d0, fma(b1, d1, b2 * d2))))
                    power = fma(y0, y0, power)
                    last, d1, d2, y1, y2 = envelope, d0, d1, y0, y1
                    at += COLUMNS
                e0 = fma(splat(window[group, 0]), power, e0)
                e1 = fma(splat(window[group, 1]), power, e1)
                e2 = fma(splat(window[group, 2]), power, e2)
                e3 = fma(splat(window[group, 3]), power, e3)
            kept = (last, d1, d2, y1, y2, e0, e1, e2)
            for row in range(len(kept)):
                store(state, s + row * WIDTH, kept[row])
            store(finished, p * WIDTH, e3)
        for place in range(lanes.size):
            out[hop, place] = finished[np.uint64(lanes[place])]


class ModulationEnergy:
    """Turns each hop of envelopes into the frame that ends with it.

    The first three frames reach back before the audio began, so they are incomplete.
    """

    def __init__(self, rate_hz: int, top_hz: float, symmetric_window: bool = False) -> None:
        self._design = _design(rate_hz, top_hz, symmetric_window)
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._state = np.zeros((_PASSES, 8, WIDTH), np.float32)

    def push(self, envelopes: Floats, end_s: float | None = None) -> Floats:
        """Take the output of `Envelopes`; return energies (hops, 23, 8).

        Filter output later than `end_s` into these envelopes counts as zero.
        """
        count = len(envelopes)
        steps = count * _STEPS if end_s is None else round(end_s * ENVELOPE_RATE_HZ) + _GROUP // 2
        out = np.empty((count, BANDS * MODULATION_BANDS), np.float32)
        _energies(envelopes, steps, *self._design, self._state, out)
        return out.reshape(count, BANDS, MODULATION_BANDS)
