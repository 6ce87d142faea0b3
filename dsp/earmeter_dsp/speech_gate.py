"""Whether one microphone hears speech, from whomever it comes."""

from dataclasses import dataclass
from typing import Any

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.network import Stack, StackWeights, run_stack
from earmeter_dsp.spectra import Spectra
from earmeter_dsp.voice_features import VoiceFeatures, voice_features

STATE = 32
_OPENS, _STAYS_OPEN = 2.0, 0.0  # log odds, chosen on the validation split


@dataclass(eq=False, slots=True)
class Voice:
    """What the speech gate found in whole hops of one channel."""

    spectra: Spectra
    levels: Floats
    """The power, its noise floor and its ceiling in the Mel-16 bands, shape (3, hops, 16)."""
    features: Floats
    """The input of the gate's network, shape (hops, VOICE_FEATURES)."""
    state: Floats
    """The gate's outputs, shape (hops, STATE). The first is the log odds of speech."""
    totals: tuple[float, float]
    """The power and the noise floor, summed over all bands and hops."""
    speech: list[bool]

    @property
    def power(self) -> Floats:
        return self.levels[0]  # type: ignore[no-any-return]

    @property
    def ceiling(self) -> Floats:
        """The greatest power of the last 1.5 s."""
        return self.levels[2]  # type: ignore[no-any-return]


@kernel
def _listen(
    spectra: Spectra, describing: Any, stack: Any
) -> tuple[Floats, Floats, Floats, tuple[float, float]]:
    features, levels = voice_features(spectra, describing)
    power = floor = 0.0
    for hop in range(len(features)):
        for band in range(levels.shape[2]):
            power, floor = power + levels[0, hop, band], floor + levels[1, hop, band]
    return levels, features, run_stack(features, stack), (power, floor)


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
        levels, features, state, totals = _listen(spectra, self._features.state, self._stack.state)
        speech = []
        for hop in range(len(state)):
            self._open = state.item(hop, 0) > (_STAYS_OPEN if self._open else _OPENS)
            speech.append(self._open)
        return Voice(spectra, levels, features, state, totals, speech)
