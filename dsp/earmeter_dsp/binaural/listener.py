"""The listener model: better ear and binaural unmasking, on the scale of human scores.

It assumes normal hearing and speech that is loud enough to hear.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from earmeter_dsp.binaural.band_snr import bandwise_better_ear, frame_snrs_db
from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.spectra import FRAMES_PER_HOP, MEL16

Scale = Literal["sentences", "words"]

# ANSI S3.5-1997: the edges of its critical bands, and their importance for average speech.
_SII_EDGES_HZ = (100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720, 2000, 2320, 2700,
                 3150, 3700, 4400, 5300, 6400, 7700, 9500)  # fmt: skip
_SII = np.cumsum([0, 0.0103, 0.0261, 0.0419, *[0.0577] * 14, 0.046, 0.0343, 0.0226, 0.011])
_BELOW = np.interp(np.append(MEL16.lower_hz, MEL16.upper_hz[-1]), _SII_EDGES_HZ, _SII)
# The SII's importance of each Mel band.
IMPORTANCE = (np.diff(_BELOW) / _BELOW[-1]).astype(np.float32)

USEFUL_DB = 15.0
"""As in the SII, a band gives nothing at 15 dB under the noise and all at 15 dB over it."""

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
    padded = np.pad(
        noise.sum(axis=1, dtype=np.float64), ((_COHERENCE_HOPS // 2,) * 2, (0, 0), (0, 0))
    )
    recent = np.sum([padded[shift : shift + len(noise)] for shift in range(_COHERENCE_HOPS)], 0)
    left, right, real, imaginary = np.moveaxis(recent, 1, 0)
    coherence = np.minimum(np.hypot(real, imaginary) / np.sqrt(left * right + 1e-60), 1)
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
    credit = own.mean(axis=-2) + 10 * np.log10(
        np.exp(own * np.float32(-np.log(10) / 10)).mean(axis=-2)
    )
    return np.asarray(np.minimum(2 * credit, _MOST_MODULATION_MASKING_DB))


def effective_snrs_db(speech: Floats, noise: Floats) -> Doubles:
    """The SNR in steady speech-shaped noise that would be as hard, from Mel-16 moments.

    There are four: for the left ear, the right ear, the better ear and both together.
    """
    left, right, _ = frame_snrs_db(speech, noise).swapaxes(0, 1)
    better = bandwise_better_ear(left, right)
    both = better + unmasking_db(speech, noise).astype(np.float32).repeat(FRAMES_PER_HOP, axis=0)
    useful = np.stack((left, right, better, both)).clip(-USEFUL_DB, USEFUL_DB)
    effective = (useful.mean(axis=1) - modulation_masking_db(useful)) @ IMPORTANCE - OFFSET_DB
    # Two ears are never worse than one, as a listener can attend to either.
    effective[2:] = np.maximum.accumulate(effective)[2:]
    return np.asarray(effective, np.float64)


def understood(effective_db: ArrayLike, scale: Scale = "sentences") -> Doubles:
    """The share of sentence keywords, or of single words, understood at an effective SNR."""
    midpoint_db, slope, ceiling = CURVES[scale]
    return np.asarray(ceiling / (1 + np.exp(slope * (midpoint_db - np.asarray(effective_db)))))
