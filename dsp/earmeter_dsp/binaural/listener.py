"""The listener model: envelopes, better ear and binaural unmasking, on the scale of human scores.

It assumes normal hearing and speech that is loud enough to hear; `hearing` corrects for that.
"""

from math import log10
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from earmeter_dsp.binaural.band_snr import bandwise_better_ear, frame_snrs_db
from earmeter_dsp.binaural.distortion import UNHARMED, Processing, smeared_db
from earmeter_dsp.core import NEPERS, Doubles, Floats
from earmeter_dsp.sii import IMPORTANCE, USEFUL_DB
from earmeter_dsp.spectra import FRAMES_PER_HOP, MEL16

Scale = Literal["sentences", "words"]


_COHERENCE_HOPS = 5  # 320 ms
_JITTER = (1 + 0.25**2) * np.exp((2 * np.pi * MEL16.centres_hz * 0.000105) ** 2)  # Culling's k
_MOST_MODULATION_MASKING_DB = 6.0


# Midpoint in dB, slope per dB and ceiling, by least squares on scores in speech-shaped noise:
# McCloy's IEEE sentence keywords, and Saddler and McDermott's single words.
CURVES: dict[Scale, tuple[float, float, float]] = {
    "sentences": (-2.942, 0.3229, 1.0),
    "words": (-3.026, 0.4177, 0.8158),
}
OFFSET_DB = 0.7
"""What the model reads above the nominal SNR for speech in noise of its own spectrum."""


def unmasking_db(speech: Floats, noise: Floats) -> Doubles:
    """The binaural masking level difference in each hop and band, from moments."""
    by_hop = noise.sum(axis=1, dtype=np.float64)
    recent = by_hop.copy()
    for shift in range(1, _COHERENCE_HOPS // 2 + 1):
        recent[shift:] += by_hop[:-shift]
        recent[:-shift] += by_hop[shift:]
    left, right, real, imaginary = recent.swapaxes(0, 1)
    coherence = np.minimum(np.sqrt((real**2 + imaginary**2) / (left * right + 1e-60)), 1)
    talker = speech.mean(axis=(0, 1))
    apart = np.arctan2(talker[3], talker[2]) - np.arctan2(imaginary, real)
    return np.asarray(
        np.maximum(10 * np.log10((_JITTER - np.cos(apart)) / (_JITTER - coherence)), 0)
    )


def modulation_masking_db(snr_db: Floats) -> Floats:
    """What a masker costs by fluctuating differently in each band: (..., frames, 16) to (..., 16).

    Averaging in dB credits every dip. Listeners gain from dips that the bands share, but unshared
    ones, as in babble, look like speech and mask its own modulations. So the credit that these
    earned is taken back, and charged once more.
    """
    own = snr_db - (snr_db @ IMPORTANCE)[..., None]
    mean = np.full(own.shape[-2], 1 / own.shape[-2], np.float32)
    credit = mean @ own + np.log(mean @ np.exp(-NEPERS * own)) / NEPERS
    return np.asarray(np.minimum(2 * credit, _MOST_MODULATION_MASKING_DB))


def _binaural_db(ears_db: Floats, gain_db: Floats, kept: Doubles) -> Doubles:
    """From each ear's SNRs (2, frames, 16), the gain by unmasking, and the `kept` (2, 16)."""
    alone = smeared_db(ears_db, kept[:, None])
    unmasked = smeared_db(ears_db + gain_db, kept[:, None])
    together = bandwise_better_ear(*alone), bandwise_better_ear(*unmasked)
    useful = np.stack((*alone, *together)).clip(-USEFUL_DB, USEFUL_DB)
    effective = (useful.mean(axis=1) - modulation_masking_db(useful)) @ IMPORTANCE - OFFSET_DB
    return np.asarray(effective, np.float64)


def effective_snrs_db(
    speech: Floats,
    noise: Floats,
    kept: Doubles = UNHARMED,
    processing: Processing | None = None,
) -> Doubles:
    """The SNR in steady speech-shaped noise that would be as hard, from Mel-16 moments.

    There are four: for the left ear, the right ear, the better ear and both together. `kept`
    is the share of the speech's modulation that reaches each ear and band. After `processing`, the
    listener goes by the waveform or by the envelopes, whichever is clearer.
    """
    ears_db = frame_snrs_db(speech, noise).swapaxes(0, 1)[:2]
    gain_db = unmasking_db(speech, noise).astype(np.float32).repeat(FRAMES_PER_HOP, axis=0)
    effective = _binaural_db(ears_db, gain_db, kept)
    if processing is not None:
        mean_gain_db = gain_db.mean(axis=0, keepdims=True)
        waveform_db = np.minimum(ears_db, USEFUL_DB) - processing.flattery_db[:, None, None]
        envelope_db, doubt_db = processing.envelope_db[:, None], processing.doubt_db[:, None, None]
        effective = np.maximum.reduce(
            (
                _binaural_db(waveform_db, gain_db, kept),
                # An ill-fitting path looks like a processor, but the envelopes bear out its SNR.
                np.minimum(_binaural_db(envelope_db, mean_gain_db, kept), effective),
                _binaural_db(envelope_db - doubt_db, mean_gain_db, kept),
                _binaural_db(processing.remade_db[:, None], 0 * mean_gain_db, UNHARMED),
            )
        )
    # Two ears are never worse than one, as a listener can attend to either.
    effective[2:] = np.maximum.accumulate(effective)[2:]
    return effective


def spatial_release_db(effective_db: Doubles) -> float:
    """Both ears' effective SNR over that with the noise at the talker.

    For the latter stands the two ears' mean, taken on their noise powers. A head shades one ear
    by about as much power as it adds at the other.
    """
    left_db, right_db, _, both_db = effective_db.tolist()
    return max(both_db + 10 * log10((10 ** (-left_db / 10) + 10 ** (-right_db / 10)) / 2), 0.0)


def understood(effective_db: ArrayLike, scale: Scale = "sentences") -> Doubles:
    """The share of sentence keywords, or of single words, understood at an effective SNR."""
    midpoint_db, slope, ceiling = CURVES[scale]
    return np.asarray(ceiling / (1 + np.exp(slope * (midpoint_db - np.asarray(effective_db)))))
