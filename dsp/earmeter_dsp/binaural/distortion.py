"""The harm that an SNR does not show: a room smears speech, and a processor flatters its SNR.

`speech` and `noise` are Mel-16 moments, and `dry` is the clean talker's envelopes, (frames, 16).
"""

from typing import NamedTuple

import numpy as np

from earmeter_dsp.binaural.envelopes import SpeechEnvelopes, modulation_transfer
from earmeter_dsp.core import NEPERS, Doubles, Floats
from earmeter_dsp.sii import IMPORTANCE, USEFUL_DB
from earmeter_dsp.spectra import MEL16

UNHARMED = np.ones((2, MEL16.count))
"""The share of its modulation that dry speech keeps in each ear and band."""

_UNNOTICED_LOSS = 0.03  # of the modulation: a head alone takes up to this much
_FALSE_LOSS = 0.01  # times noise over speech: what a path that was fitted in noise seems to lose
# The cost of a loss, its most, and the ceiling in quiet when half is lost. These three were fitted
# to the thresholds in rooms of Jørgensen and Dau (2011, figure 5).
_DB_FOR_LOSS, _MOST_LOSS_DB, _CEILING_DB = 22.0, 6.0, 5.0

# The depth of processing is how far the noise's envelopes follow the speech. By chance, those of
# another talker reach the first of these. From the second on, there is no doubt.
_CHANCE_DEPTH, _SURE_DEPTH = 0.08, 0.25
_TAIL_DEPTH = 0.25  # times the loss: a room's tail beyond the fitted path follows the speech too
# By haste: a path that was fitted to a few seconds leaves some speech in the noise. Simulated, that
# adds up to 0.1 to the depth at -5 dB SNR.
_HASTY_DEPTH = (1, 2, 8), (0, 0.03, 0.1)
_MUTED = 0.05  # the mixture over its speech: an added noise hardly ever cancels so much
# What a depth of 1 takes off the SNR of the waveform, and off that of the envelopes. These two
# were fitted to Jørgensen and Dau's thresholds after spectral subtraction (figure 6).
_WAVEFORM_DB, _ENVELOPE_DB = 20.0, 5.0
_FAINT_DB, _PLAIN_DB = 4.0, 9.0  # the second of those costs fades out between these SNRs
# Envelopes that are this much clearer than the waveform are a vocoder's.
_REMADE_LEAD_DB = 10.0, 14.0
# A vocoder's carriers fluctuate by themselves, which lowers the likeness and does not trouble
# listeners. So the scale is stretched, to put 16 channels near the ceiling and 8 at about 80%.
_CARRIER_STRETCH, _STRETCH_FROM_DB = 0.8, -3.0


def by_ear(moments: Floats) -> Floats:
    """The envelopes in moments: (2 ears, frames, 16)."""
    return moments[:, :, :2].reshape(-1, 2, MEL16.count).swapaxes(0, 1)


def _across_bands(values: Doubles) -> Doubles:
    """Each band averaged with its neighbours, as a few seconds say little of one alone."""
    padded = np.concatenate((values[..., :1], values, values[..., -1:]), axis=-1)
    return np.asarray((padded[..., :-2] + padded[..., 1:-1] + padded[..., 2:]) / 3)


def _long_term_snr(speech: Floats, noise: Floats) -> Doubles:
    wanted, unwanted = (by_ear(stem).mean(axis=1, dtype=float) + 1e-30 for stem in (speech, noise))
    return np.asarray(wanted / unwanted)


def speech_transfer(dry: Floats, speech: Floats, fitted_in: Floats | None = None) -> Doubles:
    """The modulation transfer to each ear, (2, 4, 16).

    If the speech was fitted, give the noise, scaled by how much of it the fit takes up.
    """
    transfer = modulation_transfer(dry, by_ear(speech))
    if fitted_in is not None:
        transfer += np.minimum(_FALSE_LOSS / _long_term_snr(speech, fitted_in), 1)[:, None]
        np.minimum(transfer, 1 + _UNNOTICED_LOSS, out=transfer)
    return transfer


def kept_modulation(transfer: Doubles) -> Doubles:
    """One share for each ear and band."""
    return _across_bands(transfer.mean(axis=1))


def _lost(kept: Doubles) -> Doubles:
    return np.asarray(np.minimum(np.maximum(1 - _UNNOTICED_LOSS - kept, 0), 0.99))


def cost_db(kept: Doubles) -> Floats:
    """What speech loses in any noise when it has kept only this share of its modulation."""
    return np.minimum(_DB_FOR_LOSS * _lost(kept), _MOST_LOSS_DB).astype(np.float32)


def smeared_db(snr_db: Floats, kept: Doubles) -> Floats:
    """The SNR of speech that has kept only this share of its modulation.

    It is lower by some decibels in any noise, and has a ceiling even in quiet.
    """
    if not (lost := _lost(kept).astype(np.float32)).any():
        return snr_db
    floor = (lost / (1 - lost)) ** 3 * np.float32(10 ** (-_CEILING_DB / 10))
    return np.asarray(np.log(np.exp(NEPERS * (cost_db(kept) - snr_db)) + floor) / -NEPERS)


def kept_at_ceiling(snr_db: Doubles) -> Doubles:
    """The share of modulation with which speech in quiet would have this SNR."""
    return np.asarray(1 - _UNNOTICED_LOSS - 1 / (1 + 10 ** ((snr_db - _CEILING_DB) / 30)))


class Processing(NamedTuple):
    flattery_db: Floats
    """By how much each ear's waveform SNR overstates what is understood."""
    envelope_db: Floats
    """The SNR by the envelopes, in each ear and band. What the room does is not in it."""
    doubt_db: Floats
    """For each ear: what to take off that before it may count for more than the waveform's SNR."""
    remade_db: Floats
    """The same for speech whose waveform was made anew. That includes any room."""


def _muted_share(speech: Floats, mixture: Floats) -> Doubles:
    """For each ear, the share of the speech's stronger half that has gone from the mixture.

    A gate that follows a fluctuating noise leaves deep dips, but no speech to be heard in them.
    """
    strong = speech > np.sort(speech, axis=1)[:, (speech.shape[1] - 1) // 2, None]
    muted = 2 * np.mean(strong & (mixture < _MUTED * speech), axis=1)
    return np.asarray(muted @ IMPORTANCE)[:, None]


def find_processing(
    dry: Floats, speech: Floats, noise: Floats, mixture: Floats, kept: Doubles, haste: float = 1
) -> Processing | None:
    """None for a noise that was only added, as that does not follow the speech.

    `speech` is what a fixed path makes of the dry speech, and `noise` all the rest of the mixture,
    whose envelopes are `mixture`, (2, frames, 16). `haste` is how many times more that path errs
    than one that was fitted to a whole file.
    """
    clean, lost = SpeechEnvelopes(dry), _lost(kept)
    depth = np.array([[clean.likeness(ear) @ IMPORTANCE] for ear in by_ear(noise)], float)
    depth -= np.interp(haste, *_HASTY_DEPTH)
    depth = np.maximum(depth - _TAIL_DEPTH * lost.mean(), _muted_share(by_ear(speech), mixture))
    if depth.max() <= _CHANCE_DEPTH:
        return None
    dry_db = np.array([clean.equivalent_snr_db(ear) for ear in mixture])
    own_db = dry_db
    if lost.any():
        # The speech at the ear has the room in it. But it was fitted to this very mixture, so it
        # may do better than the dry speech only by what such a room could explain.
        pairs = zip(by_ear(speech), mixture, strict=True)
        own_db = np.array([SpeechEnvelopes(own).equivalent_snr_db(ear) for own, ear in pairs])
        own_db = np.clip(own_db, dry_db, dry_db + 2 * _DB_FOR_LOSS * lost)
    doubt_db = np.interp(depth, (_CHANCE_DEPTH, _SURE_DEPTH), (USEFUL_DB, 0))
    faint = np.interp(own_db @ IMPORTANCE, (_FAINT_DB, _PLAIN_DB), (1, 0))[:, None]
    wanted, unwanted = (by_ear(stem).sum(axis=(1, 2), dtype=float) for stem in (speech, noise))
    lead_db = dry_db @ IMPORTANCE - 10 * np.log10((wanted + 1e-30) / (unwanted + 1e-30))
    stretch_db = _CARRIER_STRETCH * np.maximum(dry_db @ IMPORTANCE - _STRETCH_FROM_DB, 0)[:, None]
    not_remade_db = np.interp(lead_db, _REMADE_LEAD_DB, (USEFUL_DB, 0))[:, None]
    return Processing(
        (_WAVEFORM_DB * np.maximum(depth[:, 0] - _CHANCE_DEPTH, 0)).astype(np.float32),
        _across_bands(own_db - _ENVELOPE_DB * depth * faint).astype(np.float32),
        doubt_db[:, 0].astype(np.float32),
        _across_bands(dry_db + stretch_db - doubt_db - not_remade_db).astype(np.float32),
    )
