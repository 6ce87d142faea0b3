"""The blind estimator on a stream: a row for each hop, and the evidence of a window of rows."""

import numpy as np

from earmeter_dsp.binaural.band_snr import BANDWISE_BETTER_EAR, EARS, SNR_LIMIT_DB, BandSnrs
from earmeter_dsp.binaural.distortion import UNHARMED
from earmeter_dsp.binaural.estimator.blind import PairListener, Weights, guess
from earmeter_dsp.binaural.estimator.formulas import LEVEL, PRESENCE, SHARE
from earmeter_dsp.binaural.evidence import AUDIBLE_DB, Evidence
from earmeter_dsp.core import Doubles, Flags, Floats, hops, kernel
from earmeter_dsp.spectra import Spectra
from earmeter_dsp.speech_gate import Voice
from earmeter_dsp.window import FULL_WINDOW

_DEAD = 1e-5  # an ear 50 dB under the other, which no head can shadow so much
# Noise that is mistaken for speech has low odds and seems faint. Chosen on the validation split.
_SURE_ODDS, _AUDIBLE_IN_DOUBT_DB = 1.5, -9.0
_WIDENING = 1.3  # the network is surer of itself than new talkers and noises bear out

NOTES = ..., 0, PRESENCE, slice(None)
"""Indexes a blind row's notes. The network's PRESENCE outputs are summed into the odds and then no
longer needed, so the left ear's 16 places hold these instead."""
_WIRING, ODDS, POWER, HOP_NUMBER = slice(0, 3), 3, 4, 5
_HOP_NUMBERS = 1 << 20  # they wrap here, so that float32 holds them exactly
CLEAR_ODDS, CLEAR_WORTH = 3.0, 4  # a hop with such odds counts as four, so one clear word will do
LEAST_WORTH = hops(1)


class BlindRows:
    """Runs the blind estimator's networks, and notes a dead or doubled channel.

    The networks never learnt from a dead channel, so they then get the live one twice.
    """

    def __init__(self, weights: Weights, steering: Spectra | None) -> None:
        self._listener, self._hops = PairListener(weights, steering), 0

    def reset(self) -> None:
        """Forget all audio so far."""
        self._listener.reset()

    def push(self, left: Voice, right: Voice) -> Floats:
        """Return a row for each hop, with its `NOTES`."""
        powers = np.add.reduce(left.power, 1), np.add.reduce(right.power, 1)
        left_power, right_power = sum(powers[0].tolist()), sum(powers[1].tolist())
        identical = left_power == right_power and np.array_equal(left.spectra, right.spectra)
        wiring = [identical, left_power < _DEAD * right_power, right_power < _DEAD * left_power]
        if wiring[1] or wiring[2]:
            left = right = right if wiring[1] else left
        rows, odds = self._listener.push(left, right)
        notes = rows[NOTES]
        notes[:, _WIRING], notes[:, ODDS], notes[:, POWER] = wiring, odds, powers[0] + powers[1]
        notes[:, HOP_NUMBER] = np.arange(self._hops, self._hops + len(rows))
        self._hops = (self._hops + len(rows)) % _HOP_NUMBERS
        return rows


@kernel
def talker_hops(notes: Floats) -> Flags:
    """Which rows hold the talker, from their `NOTES` in order of time.

    Stray hops of a long noise must not add up to a talker. So a hop with positive odds counts only
    if some 4 s around it hold a second of such hops, or one clear word.
    """
    found, worth = np.zeros(len(notes), np.bool_), np.zeros(len(notes), np.intp)
    for row in range(len(notes)):
        worth[row] = CLEAR_WORTH if notes[row, ODDS] > CLEAR_ODDS else notes[row, ODDS] > 0
    end = total = marked = 0
    for first in range(len(notes)):
        start = int(notes[first, HOP_NUMBER])
        while (
            end < len(notes) and (int(notes[end, HOP_NUMBER]) - start) % _HOP_NUMBERS < FULL_WINDOW
        ):
            total, end = total + worth[end], end + 1
        if total >= LEAST_WORTH:
            for row in range(max(first, marked), end):
                found[row] = worth[row] > 0
            marked = end
        total -= worth[first]
    return found


def _powers(rows: Floats) -> Doubles:
    """The mean power of speech and of noise, (2, 2 ears, 16)."""
    mixture = np.exp(np.float32(np.log(10) / 10) * rows[:, :, LEVEL])
    odds = np.exp(np.minimum(rows[:, :, SHARE], 30))
    noise = mixture / (1 + odds)
    return np.array((np.add.reduce(noise * odds), np.add.reduce(noise)), np.float64) / len(rows)


def kept_by_guess(weights: Weights, rows: Floats) -> Doubles:
    """The share of its modulation that a speech stem seems to have kept, (2 ears, 16)."""
    heard = rows[talker_hops(rows[NOTES])]
    return guess(weights, heard, hedge=True).kept.astype(np.float64) if len(heard) else UNHARMED


def from_blind(weights: Weights, rows: Floats) -> Evidence:
    said = guess(weights, rows)
    *wiring, odds = (np.add.reduce(rows[NOTES][:, : ODDS + 1]) / len(rows)).tolist()
    identical, *dead = (share > 0.9 for share in wiring)
    effective_db, table_db = said.effective_db.astype(np.float64), said.snrs_db.astype(np.float64)
    below, above = (_WIDENING * (said.bounds_db - effective_db[3])).tolist()
    if identical or any(dead):
        effective_db[:], table_db[:] = effective_db[3], table_db[EARS].mean(axis=0)
    else:
        best_db = table_db[BANDWISE_BETTER_EAR]
        np.maximum(best_db, table_db[EARS].max(axis=0), out=best_db)
    return Evidence(
        "blind",
        BandSnrs(np.minimum(np.maximum(table_db, -SNR_LIMIT_DB), SNR_LIMIT_DB)),
        effective_db,
        (-below, above),
        _powers(rows),
        identical,
        dead_ear=dead.index(True) if any(dead) else None,
        contested=bool(said.contested > 0),
        audible=effective_db[3] > (AUDIBLE_DB if odds > _SURE_ODDS else _AUDIBLE_IN_DOUBT_DB),
    )
