"""The estimator's three parts.

The voice stack hears one channel, and says whether it holds speech. The band stack hears both
voice stacks and the interaural cues, and splits each band into speech and noise. It runs once from
each ear's side with the same weights, so swapping the channels swaps the ears exactly. Those
estimates go through the listener model's steps, and the head corrects the outcome and bounds it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from earmeter_dsp.core import Flags, Floats, decibels
from earmeter_dsp.estimator import formulas
from earmeter_dsp.estimator.band_network import BandStack, BandWeights
from earmeter_dsp.estimator.network import Stack, StackWeights, dense
from earmeter_dsp.estimator.pair_features import PairFeatures
from earmeter_dsp.estimator.voice_features import VoiceFeatures
from earmeter_dsp.lanes import aligned
from earmeter_dsp.spectra import FRAMES_PER_HOP, MEL16, Spectra

ROW = (2, 16, MEL16.count)
"""What the band stack says of a hop: ears, outputs, bands."""


class Weights(NamedTuple):
    voice: StackWeights
    band: BandWeights
    head_hidden: Floats
    head_last: Floats

    @classmethod
    def named(cls, arrays: Mapping[str, Floats]) -> Self:
        voice, band = StackWeights.named(arrays, "voice"), BandWeights.named(arrays, "band")
        return cls(voice, band, aligned(arrays["head_hidden"]), aligned(arrays["head_last"]))


@dataclass(frozen=True, eq=False, slots=True)
class Voice:
    """Whole hops of one channel."""

    spectra: Spectra
    power: Floats
    """Mel-16, shape (hops, 16)."""
    floor: Floats
    """The noise floor under that."""
    features: Floats
    state: Floats
    """The voice stack's output for each hop; the first is the log odds of speech."""

    @property
    def speech(self) -> Flags:
        return self.state[:, 0] > 0


class VoiceFinder:
    """The speech gate of one channel."""

    def __init__(self, weights: Weights) -> None:
        self._features, self._stack = VoiceFeatures(), Stack(weights.voice)

    def push(self, spectra: Spectra) -> Voice:
        power = MEL16.power(spectra)
        features, floor = self._features.push(spectra, power)
        by_hop = np.add.reduce(power.reshape(-1, FRAMES_PER_HOP, MEL16.count), 1) / FRAMES_PER_HOP
        last_floor = floor[FRAMES_PER_HOP - 1 :: FRAMES_PER_HOP]
        return Voice(spectra, by_hop, last_floor, features, self._stack.push(features))


class PairListener:
    """Follows the talker in front. `steering` multiplies the right ear to put another there."""

    def __init__(self, weights: Weights, steering: Spectra | None = None) -> None:
        self._features, self._steering = PairFeatures(), steering
        self._stacks = BandStack(weights.band), BandStack(weights.band)

    def push(self, left: Voice, right: Voice) -> tuple[Floats, Flags]:
        """Return a ROW for each hop, and whether the talker is heard in it."""
        turned = right.spectra if self._steering is None else right.spectra * self._steering
        by_band, shared = formulas.band_inputs(
            np.array((left.features, right.features)),
            np.array((left.state, right.state)),
            self._features.push(left.spectra, turned),
        )
        rows = np.empty((len(left.state), *ROW), np.float32)
        for ear, voice in enumerate((left, right)):
            rows[:, ear] = self._stacks[ear].push(by_band[ear], shared[ear])
            rows[:, ear, formulas.LEVEL] = decibels(voice.power)
        return rows, np.add.reduce(rows[:, :, formulas.PRESENCE], (1, 2)) > 0


def guess(weights: Weights, rows: Floats) -> formulas.Guess:
    """From the rows of the hops in which the talker was heard."""
    count = len(rows)
    fill = np.array(min(1, count / formulas.FULL_WINDOW), np.float32)
    snrs_db, effective_db, x = formulas.summarise(
        rows.swapaxes(0, 1), np.full(count, 1 / count, np.float32), fill
    )
    hidden = np.empty(weights.head_hidden.shape[1], np.float32)
    head = np.empty((2, weights.head_last.shape[1]), np.float32)
    for ear in range(2):
        dense(x[ear], weights.head_hidden, True, hidden)
        dense(hidden, weights.head_last, False, head[ear])
    return formulas.corrected(snrs_db, effective_db, head)
