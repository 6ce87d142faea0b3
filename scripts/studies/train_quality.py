"""Train the quality model, presets/models/quality.npz."""

import multiprocessing
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

from earmeter.audio import as_columns
from earmeter.engine.channel import Channel
from earmeter.measures.hops import filterbank_of
from earmeter.measures.quality import QUALITY_METRIC
from earmeter.weights import estimator_weights, write_arrays
from earmeter_dsp.core import Doubles
from earmeter_dsp.quality.features import QUALITY_FEATURES, QualityFeatures
from earmeter_dsp.quality.score import ROW, srmr_input
from earmeter_dsp.spectra import RATE_HZ
from earmeter_dsp.srmr.frame_gate import FrameGate
from earmeter_dsp.srmr.ratio import scorer
from scripts.studies.corpus import ROOT, Split
from scripts.studies.layers import Parameters, dense, descend, halved, matrix, stack
from scripts.studies.quality_examples import (
    HOPS,
    Pcm,
    clean_talkers,
    example,
    flattered,
    neural_example,
)

SEED, STEPS = 0, 10_000
EXAMPLES, NEURAL_EXAMPLES, PAIRS = 20_000, 3500, 6000
BATCH, BATCH_PAIRS = 32, 8


class Examples(NamedTuple):
    features: NDArray[Any]  # (hops, n)
    weights: NDArray[Any]  # (hops,): of each hop in the mean
    srmr: NDArray[Any]
    targets: NDArray[Any]  # the label, then its four parts, each from 0 to 1


def targets(verdicts: Doubles) -> Doubles:
    """PESQ barely hears lost bandwidth or a waveform made anew, so those two are charged apart."""
    narrow, wide = ((verdicts[:2] - 1) / (3.55, 3.64)).clip(0, 1)
    kept, coherence = verdicts[2:]
    label = (
        (0.05 + 0.95 * (0.6 * narrow + 0.4 * wide)) * (0.1 + 0.9 * kept) * (0.7 + 0.3 * coherence)
    )
    return np.array([label, narrow, wide, kept, coherence])


def prepared(pcm: Pcm, verdicts: Doubles) -> Examples:
    analysis = Channel(RATE_HZ, [QUALITY_METRIC]).push(as_columns(np.pad(pcm, (0, 128)))[:, 0])
    speech = np.array(list(map(FrameGate().push, analysis.voice.speech)))
    speech = speech if speech.sum() >= 8 else np.arange(HOPS) >= 3
    frames = analysis.frames[filterbank_of(QUALITY_METRIC, RATE_HZ)][speech]
    return Examples(
        QualityFeatures(estimator_weights().voice)
        .push(analysis.audio, analysis.voice)
        .astype(np.float16),
        (speech / speech.sum()).astype(np.float32),
        np.array(srmr_input(scorer(QUALITY_METRIC, RATE_HZ)(frames).score), np.float32),
        targets(verdicts).astype(np.float32),
    )


def _damaged(split: Split, number: int) -> list[Examples]:
    return [prepared(*example(split, (SEED, split == "train", number)))]


def _neural(number: int) -> list[Examples]:
    return [prepared(*neural_example((SEED, 2, number)))]


def _pair(number: int) -> list[Examples]:
    return [prepared(sound, np.zeros(4)) for sound in flattered((SEED, 3, number))]


def _made(*jobs: tuple[Callable[[int], list[Examples]], int]) -> Examples:
    for split in ("train", "validation"):
        clean_talkers(split)  # loaded once, before the workers fork
    with multiprocessing.get_context("fork").Pool() as pool:
        made = [
            one for make, count in jobs for some in pool.map(make, range(count)) for one in some
        ]
    return Examples(*map(np.stack, zip(*made, strict=True)))


def forward(p: Parameters, batch: Examples) -> Any:
    rows = jax.nn.relu(stack(p, "stack", batch.features.astype(jnp.float32)))
    mean = jnp.einsum("bt,btc->bc", batch.weights, rows)
    x = jnp.concatenate((mean, 0 * mean[:, :1], batch.srmr[:, None]), 1)
    return jax.nn.sigmoid(dense(jax.nn.relu(dense(x, p["head_hidden"])), p["head_last"])[:, :5])


def _loss(p: Parameters, batch: Examples) -> Any:
    """Labelled examples come first, and then pairs, of which the second must not score higher."""
    said = forward(p, batch)
    errors = optax.huber_loss(said[:BATCH], batch.targets[:BATCH], delta=0.15).mean(axis=0)
    gains = said[BATCH + 1 :: 2, 0] - said[BATCH::2, 0]
    return 50 * errors @ jnp.array([1, 0.3, 0.3, 0.5, 0.5]) + 25 * jax.nn.relu(gains + 0.015).mean()


def train(data: Examples, pairs: Examples, held_out: Examples, steps: int = STEPS) -> Parameters:
    random = np.random.default_rng(SEED)
    p = {
        "stack_first": matrix(random, QUALITY_FEATURES, 64),
        "stack_mix": matrix(random, 4, 128, 96),
        "stack_back": matrix(random, 4, 96, 64, gain=0.4),
        "stack_last": matrix(random, 64, ROW),
        "head_hidden": matrix(random, ROW + 2, 64),
        "head_last": matrix(random, 64, 32, gain=0.3),
    }

    def batch() -> Examples:
        """Noise on the features, and a share of the hops, keep it from learning its talkers."""
        chosen = random.integers(len(data.srmr), size=BATCH)
        paired = (2 * random.integers(len(pairs.srmr) // 2, size=(BATCH_PAIRS, 1)) + (0, 1)).ravel()
        features, weights, *rest = (
            np.concatenate((a[chosen], b[paired])) for a, b in zip(data, pairs, strict=True)
        )
        weights[:BATCH] *= random.exponential(1, (BATCH, HOPS))
        offsets = 0.2 * random.standard_normal((len(features), 1, QUALITY_FEATURES), np.float32)
        offsets[BATCH + 1 :: 2] = offsets[BATCH::2]
        return Examples(features + offsets, weights / weights.sum(axis=1, keepdims=True), *rest)

    def report(p: Parameters) -> str:
        errors = jax.jit(forward)(p, held_out) - held_out.targets
        return f"RMS errors {np.sqrt(np.mean(errors**2, axis=0)).round(3)}"

    return descend(p, _loss, batch, steps, 0.3, report)


if __name__ == "__main__":
    trained = train(
        _made((partial(_damaged, "train"), EXAMPLES), (_neural, NEURAL_EXAMPLES)),
        _made((_pair, PAIRS)),
        _made((partial(_damaged, "validation"), 800)),
    )
    write_arrays(ROOT / "presets/models/quality.npz", halved(trained))
