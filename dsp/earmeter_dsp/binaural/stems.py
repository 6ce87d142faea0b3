"""The evidence of speech and noise that are known apart, as stems or through a reference.

A row holds the moments of both stems in one hop. After them comes what shows harm to the speech:
the envelopes of the mixture and of the dry speech, or else the blind estimator's row of the stem.
"""

from math import prod

import numpy as np

from earmeter_dsp.binaural import distortion
from earmeter_dsp.binaural.band_snr import band_snrs, moments
from earmeter_dsp.binaural.estimator.blind import ROW, Weights
from earmeter_dsp.binaural.estimator.rows import kept_by_guess
from earmeter_dsp.binaural.evidence import AUDIBLE_DB, Evidence, Source
from earmeter_dsp.binaural.listener import effective_snrs_db
from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.spectra import CRITICAL25, FRAMES_PER_HOP, MEL16, Bands, Spectra

_SAME = 1e-5
# A room that takes more of the modulation has a tail beyond the fitted path, which already counts
# as noise. The value was fitted to the thresholds in rooms of Jørgensen and Dau (2011, figure 5).
_LEAST_KEPT = 0.73
_BANDS = MEL16.count
_ALL_BANDS = Bands(
    np.append(MEL16.lower_hz, CRITICAL25.lower_hz), np.append(MEL16.upper_hz, CRITICAL25.upper_hz)
)
_MOMENTS = 2, FRAMES_PER_HOP, 4, _ALL_BANDS.count  # speech and noise
_ENVELOPES = FRAMES_PER_HOP, 3, _BANDS  # the mixture at each ear, and the dry speech
_SPLIT = prod(_MOMENTS)

DRY_ROW = _SPLIT + prod(_ENVELOPES) + 1


def stem_rows(speech: list[Spectra], noise: list[Spectra], further: Floats) -> Floats:
    """From the spectra of both ears of each stem, and what `further` there is of each hop."""
    stems = np.stack([moments(left, right, _ALL_BANDS) for left, right in (speech, noise)], axis=1)
    return np.hstack([part.reshape(len(stems), prod(part.shape[1:])) for part in (stems, further)])


def dry_rows(speech: list[Spectra], noise: list[Spectra], dry: Spectra, haste: float = 1) -> Floats:
    """The same where the dry speech is known, in step with the ears.

    `haste` is how many times more the path errs than one that was fitted to a whole file.
    """
    sounds = speech[0] + noise[0], speech[1] + noise[1], dry
    envelopes = np.stack([MEL16.power(sound) for sound in sounds], axis=1)
    by_hop = envelopes.reshape(-1, prod(_ENVELOPES))
    return stem_rows(speech, noise, np.column_stack((by_hop, np.full(len(by_hop), haste, "f"))))


def _moments(rows: Floats) -> Floats:
    return rows[:, :_SPLIT].reshape(-1, *_MOMENTS)


def _envelopes(rows: Floats) -> Floats:
    return rows[:, _SPLIT:-1].reshape(-1, *_ENVELOPES)


def speech_power(rows: Floats) -> Floats:
    """The talker's power in each hop. That of the dry speech counts, so that muting shows."""
    if rows.shape[1] == DRY_ROW:
        return np.asarray(_envelopes(rows)[:, :, 2].sum(axis=(1, 2)))
    return np.asarray(_moments(rows)[:, 0, :, :2].sum(axis=(1, 2, 3)))


def from_stems(rows: Floats, estimator: Weights, critical: bool) -> Evidence:
    """With no dry speech, the `estimator` says what has harmed the speech stem."""
    stems = _moments(rows)
    kept = kept_by_guess(estimator, rows[:, _SPLIT:].reshape(-1, *ROW))
    effective_db = effective_snrs_db(*_mel(stems), kept)
    return _evidence("stems", stems, effective_db, critical, None)


def from_dry(rows: Floats, source: Source, critical: bool) -> Evidence:
    stems, envelopes = _moments(rows), _envelopes(rows)
    (speech, noise), dry = _mel(stems), envelopes[:, :, 2].reshape(-1, _BANDS)
    haste = rows[:, -1].mean()
    fitted_in = noise * haste if source == "reference" else None
    transfer = distortion.speech_transfer(dry, speech, fitted_in)
    kept = distortion.kept_modulation(transfer)
    mixture = distortion.by_ear(envelopes)
    processing = distortion.find_processing(dry, speech, noise, mixture, kept, float(haste))
    effective_db = effective_snrs_db(speech, noise, np.maximum(kept, _LEAST_KEPT), processing)
    return _evidence(source, stems, effective_db, critical, transfer)


def _mel(stems: Floats) -> tuple[Floats, Floats]:
    return stems[:, 0, ..., :_BANDS], stems[:, 1, ..., :_BANDS]


def _evidence(
    source: Source, stems: Floats, effective_db: Doubles, critical: bool, transfer: Doubles | None
) -> Evidence:
    means = stems[..., :_BANDS].mean(axis=(0, 2), dtype=np.float64)
    left, right, cross, _ = means.sum(axis=(0, 2))
    return Evidence(
        source,
        band_snrs(*_mel(stems)),
        effective_db,
        (0, 0) if source == "stems" else _reference_doubt_db(effective_db[3], transfer),
        means[:, :2],
        audible=source == "stems" or effective_db[3] > AUDIBLE_DB,
        identical=bool(left + right - 2 * cross < _SAME * (left + right)),
        critical=band_snrs(*stems[..., _BANDS:].swapaxes(0, 1)) if critical else None,
        transfer=transfer,
    )


def _reference_doubt_db(effective_db: float, transfer: Doubles | None) -> tuple[float, float]:
    """A little beyond the 5th and 95th percentile of the error on the validation split."""
    below, above = (
        np.interp(effective_db, (-9, 0, 9), db) for db in ((1.0, 0.5, 0.25), (1.6, 1.5, 0.9))
    )
    # In a room, the stems alone give only a guess at the harm that a reference measures.
    room_db = 0 if transfer is None else distortion.cost_db(distortion.kept_modulation(transfer))
    return float(below + 0.5 * np.mean(room_db)), float(above + 0.8 * np.mean(room_db))
