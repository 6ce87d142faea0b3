"""The estimator's networks.

The voice stack hears one channel, and describes the speech in it. The band stack hears both
voice stacks and the interaural cues, and splits each band into speech and noise. It runs once from
each ear's side with the same weights, so swapping the channels swaps the ears exactly. Those
estimates go through the listener model's steps, and the head corrects the outcome and bounds it.

Those parts know speech in noise. The harm stack listens over some 4 s for what they miss: a room,
a noise reducer, dropouts, or other talkers. Its head then corrects their outcome, and else is mute.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from earmeter_dsp.band_network import BandStack, BandWeights
from earmeter_dsp.binaural.estimator import formulas
from earmeter_dsp.binaural.estimator.pair_features import PairFeatures
from earmeter_dsp.core import Floats, decibels
from earmeter_dsp.dense import head, named
from earmeter_dsp.network import Stack, StackWeights
from earmeter_dsp.spectra import MEL16, Spectra
from earmeter_dsp.speech_gate import Voice
from earmeter_dsp.window import FULL_WINDOW

ROW = (2, formulas.OUTPUTS, MEL16.count)
"""What the stacks say of a hop: ears, outputs, bands."""


class Weights(NamedTuple):
    voice: StackWeights
    band: BandWeights
    harm: StackWeights
    heads: tuple[list[Floats], list[Floats]]
    """The hidden and the last layer of the head, and of the harm head."""

    @classmethod
    def named(cls, arrays: Mapping[str, Floats]) -> Self:
        voice, harm = (
            StackWeights(*named(arrays, name, StackWeights._fields)) for name in ("voice", "harm")
        )
        plain_head, harm_head = (
            named(arrays, n, ("hidden", "last")) for n in ("head", "harm_head")
        )
        return cls(voice, BandWeights.named(arrays), harm, (plain_head, harm_head))


class PairListener:
    """Follows the talker in front. `steering` multiplies the right ear to put another there."""

    def __init__(self, weights: Weights, steering: Spectra | None = None) -> None:
        self._features, self._steering = PairFeatures(), steering
        self._voices = Stack(weights.voice), Stack(weights.voice)
        self._stacks = BandStack(weights.band), BandStack(weights.band)
        self._harms = Stack(weights.harm), Stack(weights.harm)

    def reset(self) -> None:
        """Forget all audio so far."""
        for stage in (self._features, *self._voices, *self._stacks, *self._harms):
            stage.reset()

    def push(self, left: Voice, right: Voice) -> tuple[Floats, Floats]:
        """Return a ROW for each hop, and the log odds that the talker is heard in it."""
        turned = right.spectra if self._steering is None else right.spectra * self._steering
        features = np.array((left.features, right.features))
        cues = self._features.push(left.spectra, turned)
        state = np.array([stack.push(x) for stack, x in zip(self._voices, features, strict=True)])
        by_band, shared = formulas.band_inputs(features, state, cues)
        rows = np.empty((2, len(left.state), *ROW[1:]), np.float32)
        said = rows[:, :, : formulas.HARM]
        for ear in range(2):
            said[ear] = self._stacks[ear].push(by_band[ear], shared[ear])
        heard = formulas.harm_inputs(features, cues, said)
        for ear, voice in enumerate((left, right)):
            harm = self._harms[ear].push(heard[ear])
            rows[ear, :, formulas.HARM :] = harm.reshape(len(harm), -1, MEL16.count)
            rows[ear, :, formulas.LEVEL] = decibels(voice.power)
        return np.ascontiguousarray(rows.swapaxes(0, 1)), formulas.talker_odds(rows)


def guess(weights: Weights, rows: Floats, hedge: bool = False) -> formulas.Guess:
    """From the rows of the hops in which the talker was heard."""
    count = len(rows)
    fill = np.array(min(1, count / FULL_WINDOW), np.float32)
    snrs_db, effective_db, x = formulas.summarise(
        rows.swapaxes(0, 1), np.full(count, 1 / count, np.float32), fill
    )
    plain, harm = (head(x, *layers) for layers in weights.heads)
    return formulas.corrected(snrs_db, effective_db, plain, harm, hedge)
