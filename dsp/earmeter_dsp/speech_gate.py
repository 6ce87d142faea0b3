"""Whether one microphone hears speech, from whomever it comes."""

from dataclasses import dataclass

from earmeter_dsp.core import Floats
from earmeter_dsp.network import Stack, StackWeights
from earmeter_dsp.spectra import Spectra
from earmeter_dsp.voice_features import VoiceFeatures

STATE = 32
_OPENS, _STAYS_OPEN = 2.0, 0.0  # log odds, chosen on the validation split


@dataclass(eq=False, slots=True)
class Voice:
    """What the speech gate found in whole hops of one channel."""

    spectra: Spectra
    power: Floats
    """The power in the Mel-16 bands, shape (hops, 16)."""
    floor: Floats
    """The noise floor in those bands."""
    ceiling: Floats
    """The greatest power of the last 1.5 s."""
    features: Floats
    """The input of the gate's network, shape (hops, VOICE_FEATURES)."""
    state: Floats
    """The gate's outputs, shape (hops, STATE). The first is the log odds of speech."""
    speech: list[bool]

    @property
    def totals(self) -> tuple[float, float]:
        """The power and the noise floor of the first hop, over all bands."""
        return sum(self.power[0].tolist()), sum(self.floor[0].tolist())


class SpeechGate:
    def __init__(self, weights: StackWeights) -> None:
        self._features, self._stack = VoiceFeatures(), Stack(weights)
        self._open = False

    def reset(self) -> None:
        """Forget all audio so far."""
        self._features.reset()
        self._stack.reset()
        self._open = False

    def push(self, spectra: Spectra) -> Voice:
        features, levels = self._features.push(spectra)
        state, speech = self._stack.push(features), []
        for odds in state[:, 0].tolist():
            self._open = odds > (_STAYS_OPEN if self._open else _OPENS)
            speech.append(self._open)
        return Voice(spectra, levels[0], levels[1], levels[2], features, state, speech)
