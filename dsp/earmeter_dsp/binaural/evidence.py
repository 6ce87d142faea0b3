"""What each of the three sources knows of a window of speech."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from earmeter_dsp.binaural.band_snr import SNR_LIMIT_DB, BandSnrs, band_snrs, moments, speech_hops
from earmeter_dsp.binaural.listener import effective_snrs_db
from earmeter_dsp.core import Doubles, Floats, hops
from earmeter_dsp.estimator.blind import PairListener, Weights, guess
from earmeter_dsp.estimator.formulas import PRESENCE
from earmeter_dsp.spectra import CRITICAL25, FRAMES_PER_HOP, MEL16, Bands, Spectra
from earmeter_dsp.speech_gate import Voice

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
        """Measured if it can be, and otherwise read off the Mel bands."""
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


class BlindRows:
    """The pair listener, with a watch on what it was not trained for: a dead or doubled channel."""

    def __init__(self, weights: Weights, steering: Spectra | None) -> None:
        self._listener = PairListener(weights, steering)

    def push(self, left: Voice, right: Voice) -> tuple[Floats, Floats]:
        """Return a row for each hop, and the log odds that the talker is heard in it."""
        left_power, right_power = float(left.power.sum()), float(right.power.sum())
        identical = left_power == right_power and np.array_equal(left.spectra, right.spectra)
        wiring = [identical, left_power < _DEAD * right_power, right_power < _DEAD * left_power]
        if wiring[1] or wiring[2]:
            left = right = right if wiring[1] else left
        rows, odds = self._listener.push(left, right)
        # In a place that has done its work.
        rows[:, 0, PRESENCE, :3], rows[:, 0, PRESENCE, 3] = wiring, odds
        return rows, odds


def _least_audible_db(mean_odds: float, count: int) -> float:
    """What noise alone passes off as speech is unsure, and either brief or faint."""
    if mean_odds > 1.5:
        return _AUDIBLE_DB
    return -6 if count >= hops(2) else 0


def from_blind(weights: Weights, rows: Floats) -> Evidence:
    said = guess(weights, rows)
    *wiring, odds = (np.add.reduce(rows[:, 0, PRESENCE, :4]) / len(rows)).tolist()
    identical, *dead = (share > 0.9 for share in wiring)
    effective_db, table_db = said.effective_db.astype(np.float64), said.snrs_db.astype(np.float64)
    below, above = (_WIDENING * (said.bounds_db - effective_db[3])).tolist()
    if identical or any(dead):
        effective_db[:], table_db[:] = effective_db[3], table_db[:2].mean(axis=0)
    else:
        np.maximum(table_db[3], table_db[:2].max(axis=0), out=table_db[3])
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
