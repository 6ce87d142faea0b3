"""Band SNRs and effective SNRs of a window of speech: from stems, by a reference, or blind."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from earmeter_dsp.binaural.band_snr import (
    BANDWISE_BETTER_EAR,
    EARS,
    SNR_LIMIT_DB,
    BandSnrs,
    band_snrs,
    moments,
    speech_hops,
)
from earmeter_dsp.binaural.estimator.blind import PairListener, Weights, guess
from earmeter_dsp.binaural.estimator.formulas import PRESENCE
from earmeter_dsp.binaural.listener import effective_snrs_db
from earmeter_dsp.core import Doubles, Flags, Floats, hops, kernel
from earmeter_dsp.spectra import CRITICAL25, FRAMES_PER_HOP, MEL16, Bands, Spectra
from earmeter_dsp.speech_gate import Voice
from earmeter_dsp.window import FULL_WINDOW

Source = Literal["stems", "reference", "blind"]

_DEAD = 1e-5  # an ear 50 dB under the other, which no head can shadow so much
_SAME = 1e-5
_AUDIBLE_DB = -12.0  # 5% of keywords; fainter speech is not told from noise without stems
_WIDENING = 1.2  # the network is surer of itself than new talkers and noises bear out
_ALL_BANDS = Bands(
    np.append(MEL16.lower_hz, CRITICAL25.lower_hz), np.append(MEL16.upper_hz, CRITICAL25.upper_hz)
)

STEM_ROW = (2, FRAMES_PER_HOP, 4, _ALL_BANDS.count)


@dataclass(frozen=True, eq=False, slots=True)
class Evidence:
    source: Source
    snrs: BandSnrs
    """Mel-16."""
    effective_db: Doubles
    """Left ear, right ear, better ear, both."""
    doubt_db: tuple[float, float]
    """How far below and above the last of those the stems' value may lie, nine times in ten."""
    identical: bool
    """The two channels are the same, so neither ear is better."""
    critical: BandSnrs | None = None
    dead_ear: int | None = None
    contested: bool = False
    audible: bool = True

    def in_critical_bands(self) -> BandSnrs:
        """The SNRs in critical bands: measured from stems, or interpolated from the Mel bands."""
        if self.critical:
            return self.critical
        table = [np.interp(CRITICAL25.centres_hz, MEL16.centres_hz, r) for r in self.snrs.table_db]
        return BandSnrs(np.array(table))


def stem_rows(speech: list[Spectra], noise: list[Spectra]) -> Floats:
    """From the spectra of both ears of each stem: (hops, *STEM_ROW)."""
    return np.stack([moments(left, right, _ALL_BANDS) for left, right in (speech, noise)], axis=1)


def from_stems(rows: Floats, critical: bool, source: Source = "stems") -> Evidence:
    rows = rows[speech_hops(rows[:, 0, ..., : MEL16.count])]
    speech, noise = rows[..., : MEL16.count].swapaxes(0, 1)
    left, right, cross, _ = (speech + noise).sum(axis=(0, 1, 3), dtype=np.float64)
    effective_db = effective_snrs_db(speech, noise)
    return Evidence(
        source,
        band_snrs(speech, noise),
        effective_db,
        (0, 0) if source == "stems" else _reference_doubt_db(effective_db[3]),
        audible=source == "stems" or effective_db[3] > _AUDIBLE_DB,
        identical=bool(left + right - 2 * cross < _SAME * (left + right)),
        critical=band_snrs(*rows[..., MEL16.count :].swapaxes(0, 1)) if critical else None,
    )


def _reference_doubt_db(effective_db: float) -> tuple[float, float]:
    """A little beyond the 5th and 95th percentile of the error on the validation split."""
    below, above = (
        np.interp(effective_db, (-9, 0, 9), db) for db in ((1.0, 0.5, 0.25), (1.6, 1.5, 0.9))
    )
    return float(below), float(above)


NOTES = ..., 0, PRESENCE, slice(None)
"""Indexes a blind row's notes. The network's PRESENCE outputs are summed into the odds and then no
longer needed, so the left ear's 16 places hold these instead."""
_WIRING, ODDS, POWER, HOP_NUMBER = slice(0, 3), 3, 4, 5
_HOP_NUMBERS = 1 << 20  # they wrap here, so that float32 holds them exactly
_CLEAR_ODDS, _CLEAR_WORTH = 3.0, 4  # a hop with such odds counts as four, so one clear word will do
_LEAST_WORTH = hops(1)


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
        worth[row] = _CLEAR_WORTH if notes[row, ODDS] > _CLEAR_ODDS else notes[row, ODDS] > 0
    end = total = marked = 0
    for first in range(len(notes)):
        start = int(notes[first, HOP_NUMBER])
        while (
            end < len(notes) and (int(notes[end, HOP_NUMBER]) - start) % _HOP_NUMBERS < FULL_WINDOW
        ):
            total, end = total + worth[end], end + 1
        if total >= _LEAST_WORTH:
            for row in range(max(first, marked), end):
                found[row] = worth[row] > 0
            marked = end
        total -= worth[first]
    return found


def _least_audible_db(mean_odds: float, count: int) -> float:
    """The least effective SNR that is reported.

    Noise that is mistaken for speech has low odds, and is brief or faint, so those need more.
    """
    if mean_odds > 1.5:
        return _AUDIBLE_DB
    return -6 if count >= hops(2) else 0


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
        identical,
        dead_ear=dead.index(True) if any(dead) else None,
        contested=bool(said.contested > 0),
        audible=effective_db[3] > _least_audible_db(odds, len(rows)),
    )
