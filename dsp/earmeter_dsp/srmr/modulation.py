"""The modulation filterbank, and its energy in frames of 256 ms.

The definition's filters run at the audio rate. These have the same poles at the envelope rate, and
share their zeros, which are applied once to each envelope.
"""

from functools import lru_cache
from sys import maxsize
from typing import Any, NamedTuple

import numpy as np

from earmeter_dsp.backlog import Backlog, hold, joined
from earmeter_dsp.core import HOP_MS, Doubles, Floats, kernel
from earmeter_dsp.lanes import WIDTH, aligned, filled, fma, load, rearranging, store
from earmeter_dsp.srmr.envelopes import (
    COLUMNS,
    ENVELOPE_RATE_HZ,
    REACH,
    READINGS,
    envelopes,
    new_stage,
)
from earmeter_dsp.srmr.gammatone import BANDS, fit_taps

# SRMR-IEM paper, section 2.2, after Falk, Zheng and Chan (2010).
MODULATION_BANDS = 8
FRAME_HOPS = 4
"""Frames of 256 ms, every 64 ms."""
Q = 2.0

_LOWEST_HZ = 4.0
_STEPS = ENVELOPE_RATE_HZ * HOP_MS // 1000
_AT_ONCE = 16  # hops, whose envelopes stay in the processor's cache
_GROUP = 4  # envelope samples that share one value of the window
_USED = BANDS + 1  # columns: whole runs of eight
_CELLS = _USED * MODULATION_BANDS
_PAIR, _LANES = 2 * WIDTH, 4 * WIDTH  # four registers of filters, so that none waits for itself
_BANDS_AT_ONCE = _LANES // MODULATION_BANDS
_for_each_band = rearranging(lane % MODULATION_BANDS for lane in range(_LANES))
_for_each_filter = rearranging(lane // MODULATION_BANDS for lane in range(_LANES))
_FITTED_HZ = np.geomspace(1, 300, 60)
_DELAY = np.exp(-2j * np.pi * _FITTED_HZ / ENVELOPE_RATE_HZ)


def modulation_centres_hz(top_hz: float) -> Doubles:
    """The eight centre frequencies, low to high. SRMRnorm ends them at 40 Hz (section 2.2)."""
    return np.geomspace(_LOWEST_HZ, top_hz, MODULATION_BANDS)


def _filter(centre_hz: float, rate_hz: int) -> tuple[Doubles, Doubles, Doubles]:
    """Two feedback taps; the definition's response; and what those taps on a slope lack of it."""
    warped = np.tan(np.pi * centre_hz / rate_hz)
    b = np.array([1, 0, -1]) * warped / Q
    a = np.array([1 + warped / Q + warped**2, 2 * warped**2 - 2, 1 - warped / Q + warped**2])
    pole = np.roots(a)[0] ** (rate_hz // ENVELOPE_RATE_HZ)
    first, second = 2 * pole.real, -(abs(pole) ** 2)
    z = np.exp(2j * np.pi * _FITTED_HZ / rate_hz)
    wanted = np.abs(np.polyval(b, z) / np.polyval(a, z))
    ours = np.abs((1 - _DELAY) / (1 - first * _DELAY - second * _DELAY**2))
    return np.array([first, second]), wanted, wanted / ours


def _smoothing(readings: int, lacking: Doubles) -> tuple[Doubles, Doubles]:
    """The outer and the middle tap of three, and their response after the summing of `readings`."""
    summing = np.abs(sum(_DELAY ** (reading / readings) for reading in range(readings)))
    basis = np.column_stack((2 * _DELAY.real * summing, summing))
    taps = fit_taps(basis, lacking, np.ones(lacking.size))
    return taps, basis @ taps


class _Design(NamedTuple):
    smoothing: Doubles  # (2, COLUMNS)
    feedback: Doubles  # (2, MODULATION_BANDS)
    gains: Doubles  # (COLUMNS, MODULATION_BANDS)
    window: Doubles  # (groups in a hop, FRAME_HOPS): the squared window, by quarter


def _design(rate_hz: int, top_hz: float, symmetric: bool) -> _Design:
    filters = (_filter(centre_hz, rate_hz) for centre_hz in modulation_centres_hz(top_hz))
    feedback, wanted, lacking = map(np.array, zip(*filters, strict=True))
    # All filters lack nearly the same droop. The top one passes most of what that changes.
    fits = {readings: _smoothing(readings, lacking[-1]) for readings in set(READINGS)}
    smoothing, smoothed = zip(*(fits[readings] for readings in READINGS), strict=True)
    gains = [np.average(lacking / response, 1, wanted**4) ** 2 for response in smoothed]
    length = FRAME_HOPS * rate_hz * HOP_MS // 1000
    hamming = np.hamming(length) if symmetric else np.hamming(length + 1)[:-1]
    window = (hamming**2).reshape(FRAME_HOPS, _STEPS // _GROUP, -1).sum(axis=2) / _GROUP
    return _Design(np.transpose(smoothing), feedback.T, np.array(gains), window.T)


@lru_cache(maxsize=32)
def _designs(rate_hz: int, tops_hz: tuple[float, ...], symmetric: bool) -> tuple[Floats, ...]:
    """The fields of a `_Design`, with the filterbanks on the first axis of each."""
    designs = (_design(rate_hz, top_hz, symmetric) for top_hz in tops_hz)
    return tuple(map(aligned, zip(*designs, strict=True)))


@kernel
def _slopes(hop: Floats, smoothing: Floats, past: Floats, out: Floats) -> None:
    """The smoothed first difference of one hop. `past` has the last envelope and differences."""
    for column in range(0, _USED, 8):
        outer, middle = load(smoothing, column, 8), load(smoothing, COLUMNS + column, 8)
        last = load(past, column, 8)
        d1, d2 = load(past, COLUMNS + column, 8), load(past, 2 * COLUMNS + column, 8)
        for at in range(column, _STEPS * COLUMNS, COLUMNS):
            envelope = load(hop, at, 8)
            d0 = envelope - last
            store(out, at, fma(outer, d0 + d2, middle * d1))
            last, d1, d2 = envelope, d0, d1
        store(past, column, last)
        store(past, COLUMNS + column, d1)
        store(past, 2 * COLUMNS + column, d2)


@kernel
def _powers(slopes: Floats, feedback: Floats, state: Floats, out: Floats) -> None:
    """One hop through the filters: the power in each group of steps, (groups, _CELLS)."""
    a1 = _for_each_band(load(feedback, 0, MODULATION_BANDS))
    a2 = _for_each_band(load(feedback, MODULATION_BANDS, MODULATION_BANDS))
    for column in range(0, _USED, _BANDS_AT_ONCE):
        cell = column * MODULATION_BANDS
        y1, y2 = load(state, cell, _LANES), load(state, _CELLS + cell, _LANES)
        for group in range(_STEPS // _GROUP):
            power = filled(0, _LANES)
            for step in range(_GROUP):
                slope = load(slopes, (group * _GROUP + step) * COLUMNS + column, _BANDS_AT_ONCE)
                y1, y2 = fma(a1, y1, fma(a2, y2, _for_each_filter(slope))), y1
                power = fma(y1, y1, power)
            store(out, group * _CELLS + cell, power)
        store(state, cell, y1)
        store(state, _CELLS + cell, y2)


@kernel
def _windowed(powers: Floats, window: Floats, groups: int, frames: Floats) -> None:
    """Add a hop to the four frames that overlap it, from the one it starts to the one it ends."""
    for cell in range(0, _CELLS, _PAIR):
        e0, e1 = filled(0, _PAIR), load(frames, cell, _PAIR)
        e2, e3 = load(frames, _CELLS + cell, _PAIR), load(frames, 2 * _CELLS + cell, _PAIR)
        for group in range(groups):
            power = load(powers, group * _CELLS + cell, _PAIR)
            e0, e1 = fma(window[group, 0], power, e0), fma(window[group, 1], power, e1)
            e2, e3 = fma(window[group, 2], power, e2), fma(window[group, 3], power, e3)
        for row, energy in enumerate((e0, e1, e2, e3)):
            store(frames, row * _CELLS + cell, energy)


@kernel
def _energies(
    samples: Floats, size: int, steps: int, backlog: Backlog, gammatones: Any, banks: Any
) -> Floats:
    """In hops of `size` samples. Only the first so many `steps` of the envelopes count."""
    smoothing, feedback, gains, windows, past, state, frames = banks
    x = joined(backlog, samples)
    count = max(0, (x.size - 2 * REACH) // size)
    out = np.empty((len(gains), count, BANDS, MODULATION_BANDS), np.float32)
    recent = np.empty((min(count, _AT_ONCE), _STEPS, COLUMNS), np.float32)
    slopes = np.empty((_STEPS, COLUMNS), np.float32)
    powers = np.empty((_STEPS // _GROUP, _CELLS), np.float32)
    for hop in range(count):
        if hop % _AT_ONCE == 0:
            envelopes(x[hop * size :], gammatones, recent[: count - hop])
        groups = min(_STEPS, steps - hop * _STEPS) // _GROUP
        for bank in range(len(out)):
            _slopes(recent[hop % _AT_ONCE], smoothing[bank], past[bank], slopes)
            _powers(slopes, feedback[bank], state[bank], powers)
            _windowed(powers, windows[bank], groups, frames[bank])
            for band in range(BANDS):
                cell = band * MODULATION_BANDS
                energy = load(frames, ((bank + 1) * FRAME_HOPS - 1) * _CELLS + cell, 8)
                gain = load(gains, bank * COLUMNS * MODULATION_BANDS + cell, 8)
                store(out, (bank * count + hop) * BANDS * MODULATION_BANDS + cell, gain * energy)
    hold(backlog, x[count * size :])
    return out


class ModulationEnergy:
    """Turns each hop of one channel at 8 or 16 kHz into the frame that ends with it.

    There is a modulation filterbank for each of `tops_hz`, and they share the envelopes. A hop is
    ready 32 samples after its end. The first three frames reach back before the audio began, so
    they are incomplete.
    """

    def __init__(self, rate_hz: int, *tops_hz: float, symmetric_window: bool = False) -> None:
        self._rate_hz, self._designs = rate_hz, _designs(rate_hz, tops_hz, symmetric_window)
        self._hop = rate_hz * HOP_MS // 1000
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        count, shapes = len(self._designs[0]), ((3, COLUMNS), (2, _CELLS), (FRAME_HOPS, _CELLS))
        memory = (np.zeros((count, *shape), np.float32) for shape in shapes)
        self._state = *new_stage(self._rate_hz), (*self._designs, *memory)

    def push(self, samples: Floats, end_s: float | None = None) -> Floats:
        """Take samples (n,); return energies (filterbanks, hops, 23, 8).

        Filter output later than `end_s` into these hops counts as zero.
        """
        steps = maxsize if end_s is None else round(end_s * ENVELOPE_RATE_HZ) + _GROUP // 2
        return _energies(samples, self._hop, steps, *self._state)
