"""Train the bandwidth extender's network, presets/models/extender.npz."""

import multiprocessing
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal
from scipy.ndimage import gaussian_filter

from earmeter.engine.model_files import write_arrays
from earmeter_dsp.core import Floats
from earmeter_dsp.enhance import extender_features as analysis
from earmeter_dsp.enhance.extender import MADE_OFFSET, MOST_LOG_GAIN
from earmeter_dsp.enhance.extender_features import BANDS, CENTRES_HZ, FEATURES, STEP
from earmeter_dsp.headset.simulator import Wearer
from earmeter_dsp.spectra import BIN_HZ, RATE_HZ
from earmeter_dsp.spectrogram import from_cells, to_cells
from scripts.studies import damage, noises
from scripts.studies.corpus import ROOT, Corpus, Split, corpus, excerpt
from scripts.studies.layers import Parameters, descend, halved, matrix, stack
from scripts.studies.noises import log_uniform, pick, unit
from scripts.studies.quality_examples import clean_talkers

SEED, STEPS, EXAMPLES, BATCH = 0, 5000, 14_000, 24
FRAMES = 384
_SIZE = FRAMES * STEP
_SEGMENT = 48  # frames: the 384 ms over which STOI correlates envelopes
_USED = CENTRES_HZ > 400
_WEIGHTS = np.where(CENTRES_HZ < 4200, 1, 0.4)[_USED]
_FLOOR = 1e-6  # of the speech's mean power: errors under it are not heard


class Examples(NamedTuple):
    features: NDArray[Any]  # (frames, FEATURES)
    level: NDArray[Any]  # (frames,): the log of the running level, over the speech's mean power
    target: NDArray[Any]  # (frames, BANDS): the log of the clean power, likewise


def _through_tissue(x: Floats, random: Generator) -> Floats:
    """Unlike a fixed filter, tissue favours nasals and close vowels, and loses fricatives."""
    cells = to_cells(x[None], 512)[0]
    power = np.abs(cells) ** 2 + 1e-9
    murmur = power[:, 3:13].sum(axis=1) / power[:, 3:40].sum(axis=1)
    voiced = power[:, 3:32].sum(axis=1) / power[:, 3:].sum(axis=1)
    gain = murmur ** random.uniform(0, 0.5) * voiced ** random.uniform(0, 1)
    error = gaussian_filter(random.standard_normal((len(cells), 33), np.float32), (3, 1))
    depth = np.interp(BIN_HZ, (0, 1500), (0.4, 1)) * random.uniform(0, 0.7) / error.std()
    wander = np.exp(error.repeat(8, axis=1)[:, : BIN_HZ.size] * depth)
    return unit(from_cells((cells * gaussian_filter(gain, 1)[:, None] * wander)[None])[0])


def _in_ear(x: Floats, random: Generator) -> Floats:
    if random.random() < 0.7:
        x = _through_tissue(x, random)
    if random.random() < 0.9:
        x = signal.oaconvolve(x, Wearer.random(random).paths(0)[0][0])[: x.size]
    corner_hz, order = log_uniform(900, 6000, random), random.uniform(1, 6)
    return damage.filtered(
        x,
        lambda hz: np.asarray(
            noises.colour(hz, random.uniform(0, 5), random.normal(0, 2), random)
            / np.sqrt(1 + (hz / corner_hz) ** (2 * order), dtype=np.float32)
        ),
    )


def _background(data: Corpus, random: Generator) -> Floats:
    """The microphone's own noise, and what a canceller leaves of the leak."""
    floor = noises.steady(data, _SIZE, random) * 10 ** (-random.uniform(22, 65) / 20)
    leak = pick((noises.steady, noises.recorded, noises.recorded), random)(data, _SIZE, random)
    leak = damage.filtered(leak, lambda hz: noises.colour(hz, 3, random.uniform(0, 8), random))
    return np.asarray(floor + unit(leak) * 10 ** (-random.uniform(10, 60) / 20), np.float32)


def _power(x: Floats) -> Floats:
    padded = np.pad(x.astype(np.float32), (STEP + 1, 0))
    return analysis.band_power(analysis.emphasised_spectra(padded))


def example(split: Split, number: int) -> Examples:
    data, random = corpus(split), np.random.default_rng((SEED, split == "train", number))
    clean = excerpt(pick(clean_talkers(split), random), _SIZE, random).copy()
    if random.random() < 0.5:
        clean[: int(random.exponential(0.4) * RATE_HZ) % (_SIZE // 2)] = 0
    speech, talks = unit(_in_ear(unit(clean), random)), random.random() > 0.04
    sound = speech * talks + _background(data, random)
    if random.random() < 0.4:  # recorded at 8 kHz
        sound = damage.filtered(sound, lambda hz: noises.curve(hz, (3700, 4000), (0, -100)))
    level, features = analysis.ExtenderFeatures().push(_power(sound))
    # The treble is to be as loud, against the whole voice, as it was at the mouth.
    target, mean = _power(unit(clean)), _power(speech).sum(axis=1).mean()
    return Examples(
        features.astype(np.float16),
        np.log(level / mean).astype(np.float16),
        np.log(talks * target / mean + _FLOOR).astype(np.float16),
    )


def _made(split: Split, count: int) -> Examples:
    clean_talkers(split)  # loaded once, before the workers fork
    with multiprocessing.get_context("fork").Pool() as pool:
        made = pool.map(partial(example, split), range(count))
    return Examples(*map(np.stack, zip(*made, strict=True)))


def _errors(p: Parameters, batch: Examples) -> tuple[Any, Any]:
    """The mean error in dB, and how far the bands' envelopes are from correlating."""
    features, level, target = (part.astype(jnp.float32) for part in batch)
    said = 3 * stack(p, "stack", features)
    kept = (features[..., :BANDS] - 2) * 4 + jnp.minimum(said[..., :BANDS], MOST_LOG_GAIN)
    made = jnp.minimum(said[..., BANDS:] + MADE_OFFSET, 0)
    out = jnp.logaddexp(jnp.logaddexp(kept, made) + level[..., None], np.log(_FLOOR))[..., _USED]
    target = target[..., _USED]
    error_db = jnp.sqrt(jnp.mean(_WEIGHTS * (4.343 * (out - target)) ** 2, axis=-1) + 1)

    ours, theirs = (
        jnp.exp(x / 2).reshape(len(x), -1, _SEGMENT, x.shape[-1]) for x in (out, target)
    )
    ours, theirs = (x - x.mean(axis=2, keepdims=True) for x in (ours, theirs))
    sizes = jnp.sqrt(((ours**2).sum(axis=2) + 1e-4) * ((theirs**2).sum(axis=2) + 1e-4))
    return error_db.mean(), jnp.mean(_WEIGHTS * (1 - (ours * theirs).sum(axis=2) / sizes))


def train(data: Examples, held_out: Examples, steps: int = STEPS) -> Parameters:
    random = np.random.default_rng(SEED)
    p = {
        "stack_first": matrix(random, FEATURES, 64),
        "stack_mix": matrix(random, 5, 128, 64),
        "stack_back": matrix(random, 5, 64, 64, gain=0.4),
        "stack_last": matrix(random, 64, 2 * BANDS, gain=0.2),
    }

    def loss(p: Parameters, batch: Examples) -> Any:
        error_db, unlikeness = _errors(p, batch)
        return error_db / 4 + 4 * unlikeness

    def batch() -> Examples:
        chosen = random.integers(len(data.level), size=BATCH)
        return Examples(*(part[chosen] for part in data))

    def report(p: Parameters) -> str:
        return "{:.2f} dB, {:.3f} from correlating".format(*jax.jit(_errors)(p, held_out))

    return descend(p, loss, batch, steps, 0.1, report)


if __name__ == "__main__":
    trained = train(_made("train", EXAMPLES), _made("validation", 300))
    write_arrays(ROOT / "presets/models/extender.npz", halved(trained))
