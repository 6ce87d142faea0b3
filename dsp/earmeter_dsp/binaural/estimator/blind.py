"""The estimator's networks.

The voice stack hears one channel, and describes the speech in it. The band stack hears both
voice stacks and the interaural cues, and splits each band into speech and noise. It runs once from
each ear's side with the same weights, so swapping the channels swaps the ears exactly. The
harm stack listens over some 4 s for what an SNR misses: a room, a noise reducer, dropouts or other
talkers. The estimates go through the listener model's steps, and the head corrects the outcome and
bounds it.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from earmeter_dsp.backlog import copy
from earmeter_dsp.band_network import BandStack, BandWeights
from earmeter_dsp.binaural.estimator import formulas
from earmeter_dsp.binaural.estimator.pair_features import PairFeatures
from earmeter_dsp.core import Floats, kernel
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
    head: list[Floats]
    """Its hidden and its last layer."""

    @classmethod
    def named(cls, arrays: Mapping[str, Floats]) -> Self:
        voice, harm = (
            StackWeights(*named(arrays, name, StackWeights._fields)) for name in ("voice", "harm")
        )
        return cls(
            voice, BandWeights.named(arrays), harm, named(arrays, "head", ("hidden", "last"))
        )


_HARM, _LEVEL = formulas.HARM, formulas.LEVEL


@kernel
def _rows(said: Floats, harms: tuple[Floats, Floats], powers: tuple[Floats, Floats]) -> Floats:
    """From each ear's band stack, harm stack and band powers."""
    rows = np.empty((said.shape[1], *ROW), np.float32)
    for hop in range(len(rows)):
        for ear in range(2):
            row = rows[hop, ear]
            copy(said[ear, hop].ravel(), row.ravel())
            copy(harms[ear][hop], row[_HARM:].ravel())
            for band in range(row.shape[1]):
                row[_LEVEL, band] = 10 * np.log10(max(powers[ear][hop, band], np.float32(1e-30)))
    return rows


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
        voices, stacks, harms = self._voices, self._stacks, self._harms
        state = np.array((voices[0].push(left.features), voices[1].push(right.features)))
        by_band, shared = formulas.band_inputs(features, state, cues)
        said = np.array([stacks[ear].push(by_band[ear], shared[ear]) for ear in range(2)])
        heard = formulas.harm_inputs(features, cues, said)
        harmed = harms[0].push(heard[0]), harms[1].push(heard[1])
        rows = _rows(said, harmed, (left.power, right.power))
        return rows, formulas.talker_odds(rows.swapaxes(0, 1))


def guess(weights: Weights, rows: Floats) -> formulas.Guess:
    """From the rows of the hops in which the talker was heard."""
    count = len(rows)
    fill = np.array(min(1, count / FULL_WINDOW), np.float32)
    snrs_db, effective_db, x = formulas.summarise(
        rows.swapaxes(0, 1), np.full(count, 1 / count, np.float32), fill
    )
    return formulas.corrected(snrs_db, effective_db, head(x, *weights.head))
