"""The envelope of each gammatone band, at 1 kHz.

The lower 16 bands run at 8 kHz, and their envelopes are read at 2 kHz. The upper ones run at the
audio's rate, and are read at 4 kHz, as a wider band varies faster.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from earmeter_dsp.backlog import Backlog, new_backlog
from earmeter_dsp.core import HOP_MS, Doubles, Floats, kernel
from earmeter_dsp.fir import PIECE, correlate, deal, decimator, new_strands
from earmeter_dsp.lanes import WIDTH, aligned, filled, fma, load, sqrt, store
from earmeter_dsp.srmr.gammatone import BANDS, STATES, Band, centres_hz

ENVELOPE_RATE_HZ = 1000
COLUMNS = 32
"""Of envelopes: one for each band, and spares to fill the widest register."""
_LOWER = 16
READINGS = np.repeat((2, 4), _LOWER)
"""For each column, how many readings of the envelope are summed into one output sample."""

REACH = 32
"""Samples each way, for every filter that looks ahead."""
_STEPS = ENVELOPE_RATE_HZ * HOP_MS // 1000
# The rows of the weights. Each sum has one for every state.
_FEEDBACK, _BAND, _HILBERT, _REMAINDER = 0, 2, 2 + STATES, 2 + 2 * STATES


def _low_pass(down: int) -> Doubles:
    """It keeps what would alias into the bands 55 dB down. Their weights undo its droop."""
    window = np.pad(np.kaiser(25, 5.5), REACH - 12)
    return np.asarray(np.sinc(np.arange(-REACH, REACH + 1) / down) / down * window)


class _Design(NamedTuple):
    filters: Any
    """To 4 kHz: the even and odd samples of the lower bands' input, and the top one's remainder.

    Each is the taps, offsets and runs of a `Decimator`.
    """
    weights: Floats  # (rows, COLUMNS)
    dither: Floats  # one hop, and the reach on both sides


@lru_cache
def _design(rate_hz: int) -> _Design:
    down, weights = rate_hz // 8000, np.zeros((_REMAINDER + 1, COLUMNS))
    for column, centre_hz in enumerate(centres_hz(rate_hz)):
        band = Band(centre_hz, rate_hz, down if column < _LOWER else 1)
        weights[:_REMAINDER, column] = *band.feedback, *band.weights(_low_pass(band.down)).flat
    weights[_REMAINDER, BANDS - 1] = 1
    remainder = band.hilbert_remainder(weights[_HILBERT:_REMAINDER, BANDS - 1], REACH)
    filters = (
        decimator(np.pad(taps, (2 * down - 1 - early, early)), 2 * down)[:3]
        for taps, early in ((_low_pass(down), down), (_low_pass(down), 0), (remainder, 0))
    )
    # Noise 240 dB down keeps every later stage out of the slow denormal range in silence.
    dither = 1e-12 * np.sin(np.arange(rate_hz * HOP_MS // 1000 + 2 * REACH) ** 2.0)
    return _Design(tuple(filters), aligned(weights), aligned(dither))


@kernel
def _resonate(s: Any, x: float, a1: Any, a2: Any) -> Any:
    """One sample through four resonators; s holds the last two outputs of each."""
    y1 = fma(a1, s[0], fma(a2, s[1], x))
    y2 = fma(a1, s[2], fma(a2, s[3], y1))
    y3 = fma(a1, s[4], fma(a2, s[5], y2))
    y4 = fma(a1, s[6], fma(a2, s[7], y3))
    return y1, s[0], y2, s[2], y3, s[4], y4, s[6]


@kernel
def _rows(a: Floats, at: int) -> Any:
    """One for each state."""
    return (
        load(a, at, WIDTH), load(a, at + COLUMNS, WIDTH),
        load(a, at + 2 * COLUMNS, WIDTH), load(a, at + 3 * COLUMNS, WIDTH),
        load(a, at + 4 * COLUMNS, WIDTH), load(a, at + 5 * COLUMNS, WIDTH),
        load(a, at + 6 * COLUMNS, WIDTH), load(a, at + 7 * COLUMNS, WIDTH),
    )  # fmt: skip


@kernel
def _weighted(s: Any, w: Any, first: Any) -> Any:
    early = fma(s[3], w[3], fma(s[2], w[2], fma(s[1], w[1], fma(s[0], w[0], first))))
    return fma(s[7], w[7], fma(s[6], w[6], fma(s[5], w[5], fma(s[4], w[4], early))))


@kernel
def _some_bands(
    x: Floats, remainder: Floats, weights: Floats, column: int, state: Floats, out: Floats
) -> None:
    """One hop of the bands from `column` on. `x` is at their rate."""
    readings = READINGS[column]
    pairs, s = x.size // (_STEPS * readings * 2), _rows(state, column)
    a1 = load(weights, _FEEDBACK * COLUMNS + column, WIDTH)
    a2 = load(weights, (_FEEDBACK + 1) * COLUMNS + column, WIDTH)
    n = reading = np.uint64(0)  # unsigned, so that indexing needs no test for wrapping
    for step in range(_STEPS):
        envelope = filled(0, WIDTH)
        for _ in range(readings):
            for _ in range(pairs):  # so that the states need not change registers
                s = _resonate(_resonate(s, x[n], a1, a2), x[n + np.uint64(1)], a1, a2)
                n += np.uint64(2)
            rest = remainder[reading] * load(weights, _REMAINDER * COLUMNS + column, WIDTH)
            band = _weighted(s, _rows(weights, _BAND * COLUMNS + column), 0)
            turned = _weighted(s, _rows(weights, _HILBERT * COLUMNS + column), rest)
            envelope = envelope + sqrt(fma(band, band, turned * turned))
            reading += np.uint64(1)
        store(out, step * COLUMNS + column, envelope)
    for row in range(STATES):
        store(state, row * COLUMNS + column, s[row])


@kernel
def envelopes(x: Floats, stage: Any, out: Floats) -> None:
    """Fill (hops, steps, COLUMNS). `x` has those hops, and `REACH` samples on either side."""
    filters, weights, dither, state = stage
    size = dither.size - 2 * REACH
    audio, down = np.empty(dither.size, np.float32), size // PIECE
    strands = new_strands(down, 2 * REACH + down)
    filtered, lower = np.empty((len(filters), PIECE), np.float32), np.empty(2 * PIECE, np.float32)
    upper, remainder = audio[REACH:-REACH], filtered[2]
    for hop in range(len(out)):
        for n in range(0, audio.size, WIDTH):
            store(audio, n, load(x, hop * size + n, WIDTH) + load(dither, n, WIDTH))
        deal(audio, strands)
        for row, (taps, offsets, in_runs) in enumerate(filters):
            correlate(strands, 0, taps, offsets, in_runs, filtered[row])
        for n in range(PIECE):
            lower[2 * n], lower[2 * n + 1] = filtered[0, n], filtered[1, n]
        for column in range(0, BANDS, WIDTH):
            _some_bands(
                lower if column < _LOWER else upper, remainder, weights, column, state, out[hop]
            )


def new_stage(rate_hz: int) -> tuple[Backlog, Any]:
    """For a stream at 8 or 16 kHz: room for an unfinished hop, and the `stage` of `envelopes`."""
    design = _design(rate_hz)
    backlog = new_backlog(REACH, design.dither.size)
    return backlog, (*design, np.zeros((STATES, COLUMNS), np.float32))
