"""Who is speaking: the wearer, someone outside, the earpiece's loudspeaker, or nobody."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from earmeter_dsp import speech_gate
from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.headset.covariance import BINS, INNER, OUTER
from earmeter_dsp.headset.pair_cues import CUES, PairCues
from earmeter_dsp.network import Stack, StackWeights
from earmeter_dsp.spectra import MEL16
from earmeter_dsp.speech_gate import Voice
from earmeter_dsp.voice_features import VOICE_FEATURES

INPUTS = 2 * (VOICE_FEATURES + speech_gate.STATE) + CUES
OUTPUTS = 64
# The network's outputs. Each is a log odds, but for the last, which is in bels.
TALKERS, SWAPPED = slice(0, 3), 3
LEAK_SHARE, VOICE_SHARE, OUTSIDE_SHARE = slice(16, 32), slice(32, 48), slice(48, 64)

LEAK, VOICE, OUTSIDE = range(3)
"""The rows of `Detection.shares`."""

_BANDS = MEL16.count
# Log odds, chosen on the validation split: the wearer's speech starts at one and ends at the other.
_STARTS, _GOES_ON = 0.5, -0.5
_SWAPPED_MEMORY = 0.04  # the share of each new hop: 1.6 s
_DIGITAL_SILENCE = 1e-20  # -200 dB, far under the last bit of any converter
_SURELY_SWAPPED = 0.8  # the mean probability over that time


class Talker(Enum):
    NOBODY = auto()
    WEARER = auto()
    OUTSIDER = auto()
    LOUDSPEAKER = auto()


class Detection(NamedTuple):
    talkers: list[Talker]
    """Of each hop. While the wearer speaks, others are not named."""
    shares: Floats
    """Shape (hops, 3, 16): in each Mel band, the leak's and the wearer's share of the power inside,
    and the share of the power outside that is not the wearer's."""
    swapped: list[bool]
    """Whether the microphones look the wrong way round, after each hop."""


@kernel
def _shares(said: Floats) -> Floats:
    out = np.empty((len(said), 4, _BANDS), np.float32)
    for hop in range(len(said)):
        for band in range(_BANDS):
            for row in range(3):  # the first row of outputs holds the talkers, and goes last
                out[hop, row - 1, band] = 1 / (1 + np.exp(-said[hop, row * _BANDS + band]))
            out[hop, OUTSIDE, band] = 10 ** min(said[hop, 3 * _BANDS + band], 0)
    return out


@kernel
def _one_microphone(covariance: Floats) -> bool:
    """Whether the outer channel is a copy of the inner one, or is digital silence."""
    differing = sounding = 0
    for k in range(BINS):
        differing += covariance[INNER, k] != covariance[OUTER, k]
        sounding += covariance[OUTER, k] > _DIGITAL_SILENCE
    return differing == 0 or sounding == 0


class TalkerDetector:
    """A small network on both microphones. It needs no calibration, and remembers about 4 s."""

    def __init__(self, weights: StackWeights) -> None:
        self._cues, self._stack = PairCues(), Stack(weights)
        self._talker, self._swapped = Talker.NOBODY, 0.0

    def push(self, inner: Voice, outer: Voice, covariances: Floats) -> Detection:
        parts = inner.features, inner.state, outer.features, outer.state
        said = self._stack.push(np.concatenate((*parts, self._cues.push(covariances)), axis=1))
        shares, talkers, verdicts = _shares(said), [], []
        for hop, (wearer, outsider, loudspeaker) in enumerate(said[:, TALKERS].tolist()):
            if _one_microphone(covariances[hop]):  # it has no leak, and cannot tell voices apart
                self._talker = Talker.WEARER if inner.speech[hop] else Talker.NOBODY
                shares[hop], shares[hop, VOICE] = 0, 1
            elif wearer > (_GOES_ON if self._talker is Talker.WEARER else _STARTS):
                self._talker = Talker.WEARER
            elif loudspeaker > 0:
                self._talker = Talker.LOUDSPEAKER
            else:
                self._talker = Talker.OUTSIDER if outsider > 0 else Talker.NOBODY
            talkers.append(self._talker)
            self._swapped += _SWAPPED_MEMORY * (shares.item(hop, -1, SWAPPED) - self._swapped)
            verdicts.append(self._swapped > _SURELY_SWAPPED)
        return Detection(talkers, shares, verdicts)
