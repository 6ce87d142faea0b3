"""The evidence of speech and noise that are known apart, as stems or through a reference.

A row holds the moments of both stems in one hop. After them comes what shows harm to the speech:
the envelopes of the mixture and of the dry speech, or else the blind estimator's row of the stem.
"""

from dataclasses import replace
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

Ears = Spectra | list[Spectra]
"""The left ear's spectra, and the right's."""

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


def stem_rows(speech: Ears, noise: Ears, further: Floats) -> Floats:
    """From the spectra of both ears of each stem, and what `further` there is of each hop."""
    parts = (
        moments(speech[0], speech[1], _ALL_BANDS),
        moments(noise[0], noise[1], _ALL_BANDS),
        further,
    )
    return np.concatenate([part.reshape(len(further), prod(part.shape[1:])) for part in parts], 1)


def dry_rows(speech: Ears, noise: Ears, dry: Spectra, haste: float = 1) -> Floats:
    """The same where the dry speech is known, in step with the ears.

    `haste` is how many times more the path errs than one that was fitted to a whole file.
    """
    envelopes = MEL16.power(np.array((speech[0] + noise[0], speech[1] + noise[1], dry)))
    further = np.full((len(dry) // FRAMES_PER_HOP, DRY_ROW - _SPLIT), haste, np.float32)
    further[:, :-1] = envelopes.swapaxes(0, 1).reshape(-1, prod(_ENVELOPES))
    return stem_rows(speech, noise, further)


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
    speech, noise = _mel(_moments(rows))
    kept = kept_by_guess(estimator, rows[:, _SPLIT:].reshape(-1, *ROW))
    return _evidence("stems", rows, speech, noise, effective_snrs_db(speech, noise, kept), critical)


def from_dry(rows: Floats, source: Source, critical: bool) -> Evidence:
    envelopes = _envelopes(rows)
    (speech, noise), dry = _mel(_moments(rows)), envelopes[:, :, 2].reshape(-1, _BANDS)
    haste = rows[:, -1].mean()
    fitted_in = noise * haste if source == "reference" else None
    transfer = distortion.speech_transfer(dry, speech, fitted_in)
    kept = distortion.kept_modulation(transfer)
    mixture = distortion.by_ear(envelopes)
    processing = distortion.find_processing(dry, speech, noise, mixture, kept, float(haste))
    effective_db = effective_snrs_db(speech, noise, np.maximum(kept, _LEAST_KEPT), processing)
    evidence = _evidence(source, rows, speech, noise, effective_db, critical)
    doubt_db = (0, 0) if source == "stems" else _reference_doubt_db(effective_db[3], kept)
    return replace(evidence, doubt_db=doubt_db, transfer=transfer)


def _mel(stems: Floats) -> tuple[Floats, Floats]:
    return stems[:, 0, ..., :_BANDS].copy(), stems[:, 1, ..., :_BANDS].copy()


def _evidence(
    source: Source,
    rows: Floats,
    speech: Floats,
    noise: Floats,
    effective_db: Doubles,
    critical: bool,
) -> Evidence:
    means = np.array([stem.mean(axis=(0, 1), dtype=np.float64) for stem in (speech, noise)])
    left, right, cross, _ = means.sum(axis=(0, 2))
    return Evidence(
        source,
        band_snrs(speech, noise),
        effective_db,
        (0, 0),
        means[:, :2],
        audible=source == "stems" or effective_db[3] > AUDIBLE_DB,
        identical=bool(left + right - 2 * cross < _SAME * (left + right)),
        critical=band_snrs(*_moments(rows)[..., _BANDS:].swapaxes(0, 1)) if critical else None,
    )


def _reference_doubt_db(effective_db: float, kept: Doubles) -> tuple[float, float]:
    """A little beyond the 5th and 95th percentile of the error on the validation split."""
    below, above = (
        np.interp(effective_db, (-9, 0, 9), db) for db in ((1.0, 0.5, 0.25), (1.6, 1.5, 0.9))
    )
    # In a room, the stems alone give only a guess at the harm that a reference measures.
    room_db = distortion.cost_db(kept).mean()
    return float(below + 0.5 * room_db), float(above + 0.8 * room_db)
