"""Who is speaking: the wearer, someone outside, the earpiece's loudspeaker, or nobody."""

from enum import Enum, auto
from math import tanh
from typing import Any, NamedTuple

import numpy as np

from earmeter_dsp import speech_gate
from earmeter_dsp.backlog import copy
from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.headset.covariance import BINS, INNER, OUTER
from earmeter_dsp.headset.pair_cues import CUES, PairCues, pair_cues
from earmeter_dsp.network import Stack, StackWeights, run_stack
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
def _one_microphone(covariance: Floats) -> bool:
    """Whether the outer channel is a copy of the inner one, or is digital silence."""
    differing = sounding = 0
    for k in range(BINS):
        differing += covariance[INNER, k] != covariance[OUTER, k]
        sounding += covariance[OUTER, k] > _DIGITAL_SILENCE
    return differing == 0 or sounding == 0


@kernel
def _detect(
    voices: tuple[Floats, ...], covariances: Floats, comparing: Any, stack: Any
) -> tuple[Floats, Floats]:
    """`Detection.shares`, and for each hop its first four outputs and `_one_microphone`."""
    x, start = np.empty((len(covariances), INPUTS), np.float32), 0
    for part in (*voices, pair_cues(covariances, comparing)):
        for hop in range(len(x)):
            copy(part[hop], x[hop, start:])
        start += part.shape[1]
    said = run_stack(x, stack)
    shares, findings = np.zeros((len(x), 3, _BANDS), np.float32), np.zeros((len(x), 5), np.float32)
    for hop in range(len(x)):
        if _one_microphone(covariances[hop]):  # it has no leak, and cannot tell voices apart
            shares[hop, VOICE], findings[hop, SWAPPED], findings[hop, -1] = 1, -np.inf, 1
            continue
        copy(said[hop, : SWAPPED + 1], findings[hop])
        for band in range(_BANDS):
            for row in (LEAK, VOICE):
                shares[hop, row, band] = 1 / (1 + np.exp(-said[hop, (row + 1) * _BANDS + band]))
            shares[hop, OUTSIDE, band] = 10 ** min(said[hop, (OUTSIDE + 1) * _BANDS + band], 0)
    return shares, findings


class TalkerDetector:
    """A small network on both microphones. It needs no calibration, and remembers about 4 s."""

    def __init__(self, weights: StackWeights) -> None:
        self._cues, self._stack = PairCues(), Stack(weights)
        self._talker, self._swapped = Talker.NOBODY, 0.0

    def push(self, inner: Voice, outer: Voice, covariances: Floats) -> Detection:
        voices = inner.features, inner.state, outer.features, outer.state
        shares, findings = _detect(voices, covariances, self._cues.state, self._stack.state)
        talkers, verdicts = [], []
        for hop, (wearer, outsider, loudspeaker, swapped, alone) in enumerate(findings.tolist()):
            if alone:
                self._talker = Talker.WEARER if inner.speech[hop] else Talker.NOBODY
            elif wearer > (_GOES_ON if self._talker is Talker.WEARER else _STARTS):
                self._talker = Talker.WEARER
            elif loudspeaker > 0:
                self._talker = Talker.LOUDSPEAKER
            else:
                self._talker = Talker.OUTSIDER if outsider > 0 else Talker.NOBODY
            talkers.append(self._talker)
            self._swapped += _SWAPPED_MEMORY * ((1 + tanh(swapped / 2)) / 2 - self._swapped)
            verdicts.append(self._swapped > _SURELY_SWAPPED)
        return Detection(talkers, shares, verdicts)
