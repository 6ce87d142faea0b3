"""The estimator's three parts.

The voice stack hears one channel, and describes the speech in it. The band stack hears both
voice stacks and the interaural cues, and splits each band into speech and noise. It runs once from
each ear's side with the same weights, so swapping the channels swaps the ears exactly. Those
estimates go through the listener model's steps, and the head corrects the outcome and bounds it.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from earmeter_dsp.band_network import BandStack, BandWeights
from earmeter_dsp.binaural.estimator import formulas
from earmeter_dsp.binaural.estimator.pair_features import PairFeatures
from earmeter_dsp.core import Floats, decibels
from earmeter_dsp.network import Stack, StackWeights, dense, named
from earmeter_dsp.spectra import MEL16, Spectra
from earmeter_dsp.speech_gate import Voice
from earmeter_dsp.window import FULL_WINDOW

_ODDS_SCALE = np.float32(formulas.PRESENCE_GAIN / (2 * MEL16.count))

ROW = (2, 16, MEL16.count)
"""What the band stack says of a hop: ears, outputs, bands."""


class Weights(NamedTuple):
    voice: StackWeights
    band: BandWeights
    head_hidden: Floats
    head_last: Floats

    @classmethod
    def named(cls, arrays: Mapping[str, Floats]) -> Self:
        voice = StackWeights(*named(arrays, "voice", StackWeights._fields))
        band = BandWeights(*named(arrays, "band", BandWeights._fields))
        return cls(voice, band, *named(arrays, "head", ("hidden", "last")))


class PairListener:
    """Follows the talker in front. `steering` multiplies the right ear to put another there."""

    def __init__(self, weights: Weights, steering: Spectra | None = None) -> None:
        self._features, self._steering = PairFeatures(), steering
        self._voices = Stack(weights.voice), Stack(weights.voice)
        self._stacks = BandStack(weights.band), BandStack(weights.band)

    def reset(self) -> None:
        """Forget all audio so far."""
        for stage in (self._features, *self._voices, *self._stacks):
            stage.reset()

    def push(self, left: Voice, right: Voice) -> tuple[Floats, Floats]:
        """Return a ROW for each hop, and the log odds that the talker is heard in it."""
        turned = right.spectra if self._steering is None else right.spectra * self._steering
        by_band, shared = formulas.band_inputs(
            np.array((left.features, right.features)),
            np.array((self._voices[0].push(left.features), self._voices[1].push(right.features))),
            self._features.push(left.spectra, turned),
        )
        rows = np.empty((len(left.state), *ROW), np.float32)
        for ear, voice in enumerate((left, right)):
            rows[:, ear] = self._stacks[ear].push(by_band[ear], shared[ear])
            rows[:, ear, formulas.LEVEL] = decibels(voice.power)
        return rows, np.add.reduce(rows[:, :, formulas.PRESENCE], (1, 2)) * _ODDS_SCALE


def guess(weights: Weights, rows: Floats) -> formulas.Guess:
    """From the rows of the hops in which the talker was heard."""
    count = len(rows)
    fill = np.array(min(1, count / FULL_WINDOW), np.float32)
    snrs_db, effective_db, x = formulas.summarise(
        rows.swapaxes(0, 1), np.full(count, 1 / count, np.float32), fill
    )
    hidden = np.empty(weights.head_hidden.shape[1], np.float32)
    head = np.empty((2, weights.head_last.shape[1]), np.float32)
    for ear in range(2):
        dense(x[ear], weights.head_hidden, True, hidden)
        dense(hidden, weights.head_last, False, head[ear])
    return formulas.corrected(snrs_db, effective_db, head)
