"""The one model of an earpiece, on which its diagnostics, its gate and its enhancers rest."""

from typing import NamedTuple

import numpy as np

from earmeter_dsp.core import Floats, Integers
from earmeter_dsp.headset.covariance import covariances
from earmeter_dsp.headset.delay import AlignedSpectra
from earmeter_dsp.headset.leak import Leak, LeakTracker
from earmeter_dsp.headset.talker import Detection, Talker, TalkerDetector
from earmeter_dsp.network import StackWeights
from earmeter_dsp.spectra import HOP, ShortTimeSpectra
from earmeter_dsp.speech_gate import SpeechGate, Voice


class TalkerWeights(NamedTuple):
    gate: StackWeights
    detector: StackWeights


class EarpieceAnalysis(NamedTuple):
    """What the earpiece's model found in the hops that one block of samples completed."""

    ends: Integers
    """Where in that block each hop ended."""
    lags: Integers
    """Samples by which the inner channel was behind the outer one."""
    covariances: Floats
    """Of the two channels in step."""
    detection: Detection
    leak: Leak
    wearer: list[bool]
    """Whether the wearer speaks in each hop."""


class Earpiece:
    """Lines the microphones up, finds who speaks, and learns the leak from what is left."""

    def __init__(self, weights: TalkerWeights) -> None:
        self._aligned, self._leak = AlignedSpectra(), LeakTracker()
        self._detector = TalkerDetector(weights.detector)

    def reset(self) -> None:
        """Begin a new stream after a gap. What is known of the earpiece is kept."""
        self._aligned.reset()

    def push(self, audio: tuple[Floats, Floats], voices: tuple[Voice, Voice]) -> EarpieceAnalysis:
        """Take new samples at 16 kHz and the hops that they complete, inner microphone first."""
        first_end = HOP - self._aligned.waiting
        inner, outer, lags = self._aligned.push(audio, (voices[0].spectra, voices[1].spectra))
        rows = covariances(inner, outer)
        detection = self._detector.push(*voices, rows)
        ends = np.arange(first_end, first_end + lags.size * HOP, HOP)
        leak = self._leak.push(rows, detection.shares, lags)
        wearer = [talker is Talker.WEARER for talker in detection.talkers]
        return EarpieceAnalysis(ends, lags, rows, detection, leak, wearer)


class EarpieceFromSamples:
    """An `Earpiece` with its own spectra and speech gates, for where no monitor has made those."""

    def __init__(self, weights: TalkerWeights) -> None:
        self._earpiece = Earpiece(weights)
        self._channels = [(ShortTimeSpectra(), SpeechGate(weights.gate)) for _ in range(2)]

    def push(self, inner: Floats, outer: Floats) -> EarpieceAnalysis:
        inside, outside = (
            gate.push(spectra.push(samples))
            for (spectra, gate), samples in zip(self._channels, (inner, outer), strict=True)
        )
        return self._earpiece.push((inner, outer), (inside, outside))
