"""Audibility: what the threshold, a hearing loss, a protector and high levels take off.

The SII's procedure says how much each band loses, from the long-term levels of speech and noise.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from earmeter_dsp import sii, sti
from earmeter_dsp.binaural.envelopes import MODULATION_CENTRES_HZ
from earmeter_dsp.binaural.evidence import Evidence
from earmeter_dsp.binaural.listener import OFFSET_DB
from earmeter_dsp.core import Doubles
from earmeter_dsp.sii import IMPORTANCE, THIRDS_HZ, USEFUL_DB
from earmeter_dsp.spectra import BIN_HZ, MEL16, Bands

_NORMAL_SPEECH_SPL = 62.35  # the SII's speech at normal effort
_TINY = 1e-30


def _interpolation(known: Doubles, wanted: Doubles) -> Doubles:
    """The matrix that interpolates values at the `known` frequencies to the `wanted` ones."""
    return np.array([np.interp(np.log(wanted), np.log(known), row) for row in np.eye(known.size)])


_WIDTHS_HZ = MEL16.weights.sum(axis=0, dtype=float) * BIN_HZ[1]
_CENTRES_HZ = MEL16.upper_hz - _WIDTHS_HZ / 2
_TO_THIRDS, _TO_MEL = _interpolation(_CENTRES_HZ, THIRDS_HZ), _interpolation(THIRDS_HZ, _CENTRES_HZ)
_OCTAVES = Bands(sti.OCTAVES_HZ / np.sqrt(2), sti.OCTAVES_HZ * np.sqrt(2))
# The share of each Mel band that lies in each of the STI's octaves.
_IN_OCTAVES = (MEL16.weights / MEL16.weights.sum(axis=0)).T.astype(float) @ _OCTAVES.weights
_TO_MODULATIONS = _interpolation(MODULATION_CENTRES_HZ, sti.MODULATION_HZ)


def on_thirds(hz: Doubles, values_db: Doubles) -> Doubles:
    """An audiogram or an attenuation in the SII's bands. It stays level beyond its ends."""
    return np.asarray(values_db @ _interpolation(hz, THIRDS_HZ))


class Heard(NamedTuple):
    effective_db: Doubles
    """Left ear, right ear, better ear, both."""
    sii: float
    """Of the better ear, as is the STI."""
    sti: float | None


@dataclass(frozen=True, eq=False)
class Hearing:
    """A listener's ears. Without `offsets_db` the speech is taken to be at a normal level."""

    offsets_db: Doubles | None = None
    """The dB SPL that would read 0 dBFS at each ear."""
    loss_db: Doubles = field(default_factory=lambda: np.zeros((2, THIRDS_HZ.size)))
    """Each ear's audiogram in dB HL, `on_thirds`."""
    protector_db: Doubles = field(default_factory=lambda: np.zeros(THIRDS_HZ.size))
    """What a protector takes off speech and noise alike, `on_thirds`."""
    at_eardrum: bool = False
    """Whether the levels were measured in the ear canal, and not in the free field."""

    def of(self, evidence: Evidence) -> Heard:
        powers = evidence.powers + _TINY
        if evidence.dead_ear is not None:
            powers[0, evidence.dead_ear] = _TINY
        if self.offsets_db is None:
            gain_db = _NORMAL_SPEECH_SPL - 10 * np.log10(powers[0].sum(axis=1).max())
        else:
            gain_db = self.offsets_db[:, None] - self.protector_db
            gain_db -= self.at_eardrum * sii.TO_EARDRUM_DB
        speech_db, noise_db = 10 * np.log10(powers / _WIDTHS_HZ) @ _TO_THIRDS + gain_db
        bands = sii.audibility(speech_db, noise_db, self.loss_db)
        effective_db = evidence.effective_db
        if self.offsets_db is not None:
            effective_db = _audible_db(evidence, speech_db, noise_db, bands)
        index = None
        if evidence.transfer is not None:
            known_db = None if self.offsets_db is None else gain_db @ _TO_MEL
            index = _transmission_index(evidence.transfer, powers, known_db)
        return Heard(effective_db, float(sii.index_of(speech_db, bands).max()), index)


def _audible_db(
    evidence: Evidence, speech_db: Doubles, noise_db: Doubles, bands: sii.Audibility
) -> Doubles:
    """The effective SNRs, less what a steady noise at these band SNRs would lose by the SII."""

    def by_ears(snr_db: Doubles, factor: Doubles | float = 1) -> Doubles:
        useful = (snr_db.clip(-USEFUL_DB, USEFUL_DB) + USEFUL_DB) * factor - USEFUL_DB
        return np.asarray(np.vstack((useful, useful.max(axis=0))) @ IMPORTANCE)

    # What the threshold and the spread of masking add to the noise, re the speech.
    added = 10 ** ((bands.disturbance_db - speech_db) / 10) - 10 ** ((noise_db - speech_db) / 10)
    added = 10 ** (np.log10(added.clip(1e-4, 1e6)) @ _TO_MEL)
    plain_db, factor = evidence.snrs.ears_db, bands.level_factor @ _TO_MEL
    noise = 10 ** (-plain_db / 10)
    lost_db = by_ears(plain_db) - by_ears(-10 * np.log10(noise + added), factor)
    in_quiet_db = by_ears(-10 * np.log10(added), factor) - OFFSET_DB
    ears_db = np.minimum(evidence.effective_db[:3] - lost_db, in_quiet_db)
    ears_db = np.maximum(ears_db, -USEFUL_DB - OFFSET_DB)
    # Only a noise that both ears hear can be cancelled between them.
    unmasking_db = np.diff(evidence.effective_db[2:]) * (
        (noise / (noise + added)).min(0) @ IMPORTANCE
    )
    better_db = ears_db.max()
    return np.array([*ears_db[:2], better_db, better_db + unmasking_db[0]])


def _transmission_index(transfer: Doubles, powers: Doubles, gain_db: Doubles | None) -> float:
    """The speech-based STI. Masking and the threshold need the `gain_db` to dB SPL."""
    by_octave = np.minimum(transfer @ (_IN_OCTAVES / _IN_OCTAVES.sum(axis=0)), 1)
    noiseless = by_octave.swapaxes(1, 2) @ _TO_MODULATIONS
    speech, noise = (powers * 10 ** ((0 if gain_db is None else gain_db) / 10)) @ _IN_OCTAVES
    if gain_db is None:
        return max(map(sti.transmission_index, noiseless * (speech / (speech + noise))[..., None]))
    levels = zip(noiseless, 10 * np.log10(speech), 10 * np.log10(noise), strict=True)
    return max(sti.transmission_index(sti.with_levels(*ear)) for ear in levels)
