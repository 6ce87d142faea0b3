"""Train the blind estimator: first on speech in noise, and then with its harm stack on all scenes.

Started on all scenes at once, it erred half as much again in plain noise.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from earmeter.outputs import replacing
from earmeter.weights import read_arrays, write_arrays
from earmeter_dsp.band_network import NEIGHBOURLY
from earmeter_dsp.binaural.estimator import formulas
from earmeter_dsp.binaural.estimator.rows import CLEAR_ODDS, CLEAR_WORTH, LEAST_WORTH
from earmeter_dsp.binaural.listener import CURVES, OFFSET_DB
from earmeter_dsp.sii import USEFUL_DB
from earmeter_dsp.voice_features import VOICE_FEATURES
from earmeter_dsp.window import FULL_WINDOW
from scripts.studies import layers
from scripts.studies.corpus import CACHE, Split
from scripts.studies.estimator_examples import FEATURE_STEP, Examples, examples
from scripts.studies.folds import SHIPPED, weights_path
from scripts.studies.layers import Parameters, dense

BATCH = 24
_PLAIN_STEPS = 16_000
_PLACES_IN_A_SHARD = 10
_DRY, _MILD_ROOM = 0.97, 0.85  # of the speech's modulation is kept


def shard(split: Split, number: int) -> Examples:
    """Made once, and then mapped from the cache, so that the shards need not fit in memory."""
    path = CACHE / f"estimator-{split}-{number}.npy"
    if not path.exists():
        seeds = ((split == "train", number, place) for place in range(_PLACES_IN_A_SHARD))
        parts = zip(*(examples(split, seed) for seed in seeds), strict=True)
        fields = [np.concatenate(part) for part in parts]
        layout = [("", field.dtype, field.shape[1:]) for field in fields]
        with replacing(path) as unfinished, unfinished.open("wb") as file:
            np.save(file, np.rec.fromarrays(fields, dtype=np.dtype(layout)))
    stored = np.load(path, mmap_mode="r")
    return Examples(*(stored[name] for name in stored.dtype.names))


def simulate(split: Split, shards: int) -> list[Examples]:
    return [shard(split, number) for number in range(shards)]


def initial_plain(random: np.random.Generator) -> Parameters:
    matrix = partial(layers.matrix, random)
    return {
        "voice_first": matrix(VOICE_FEATURES, 64),
        "voice_mix": matrix(5, 128, 96),
        "voice_back": matrix(5, 96, 64, gain=0.4),
        "voice_last": matrix(64, 64, gain=0.5),
        "band_first": matrix(formulas.BAND_INPUTS + 2 * NEIGHBOURLY, 32),
        "band_context": matrix(128, 32, gain=0.3),
        "band_identity": matrix(31, 16),
        "band_mix": matrix(4, 64, 32),
        "band_across": matrix(4, 32, 32, gain=0.5),
        "band_back": matrix(4, 32, 32, gain=0.4),
        "band_last": matrix(32, 16, gain=0.1),
        "head_hidden": matrix(386, 96),
        "head_last": matrix(96, 96, gain=0.05),
    }


def initial_harm(random: np.random.Generator) -> Parameters:
    """It starts mute."""
    p = layers.new_stack(random, "harm", formulas.HARM_INPUTS, 64, 6, 32)
    p["harm_last"] = p["harm_last"].at[:, 0].set(0)
    return p | {
        "harm_head_hidden": layers.matrix(random, 450, 128),
        "harm_head_last": layers.matrix(random, 128, 96, gain=0),
    }


def _head(p: Parameters, name: str, x: Any) -> Any:
    hidden = p[f"{name}_hidden"]
    return dense(jax.nn.relu(dense(x[..., : len(hidden) - 1], hidden)), p[f"{name}_last"])


class Outcome(NamedTuple):
    presence: Any
    """Log odds, as in `Examples`."""
    voice_share: Any
    rows: Any
    guess: formulas.Guess
    unharmed_db: Any
    """The effective SNRs that it would give with a mute harm head."""
    count: Any
    """Of the hops in each window that hold the talker."""


def forward(p: Parameters, batch: Examples, hedge: bool = True) -> Outcome:
    features = batch.features.astype(jnp.float32) * FEATURE_STEP
    voice, cues = features[..., :VOICE_FEATURES], features[..., VOICE_FEATURES:]
    state = layers.stack(p, "voice", voice)
    said = layers.band_stack(p, *formulas.band_inputs(voice, state, cues))
    harm = layers.stack(p, "harm", formulas.harm_inputs(voice, cues, said))
    said = said.at[..., formulas.LEVEL, :].set(batch.level_db.astype(jnp.float32))
    rows = jnp.concatenate((said, harm.reshape(*said.shape[:-2], -1, said.shape[-1])), -2)
    together = formulas.talker_odds(rows)[:, None]
    # A trace of every hop counts, so that a window where nothing was heard still teaches.
    heard = batch.windows * jnp.where(together > 0, 1, 0.001)
    count = heard.sum(axis=2)
    *snrs_db, x = formulas.summarise(rows[:, None], heard / count[..., None], count / FULL_WINDOW)
    head, harm_head = _head(p, "head", x), _head(p, "harm_head", x)
    guess, plain = (
        formulas.corrected(snrs_db[0], snrs_db[1], head, k * harm_head, hedge) for k in (1, 0)
    )
    presence = jnp.concatenate((state[..., 0], together), 1)
    return Outcome(presence, state[..., 16:32], rows, guess, plain.effective_db, count)


def _score(effective_db: Any) -> Any:
    midpoint_db, slope, _ = CURVES["sentences"]
    return jax.nn.sigmoid(slope * (effective_db - midpoint_db))


def _chance_of_a_score(odds: Any, windows: Any) -> Any:
    """A smooth form of `talker_hops`: whether each window holds enough of a talker."""
    worth = jax.nn.sigmoid(2 * odds) + (CLEAR_WORTH - 1) * jax.nn.sigmoid(2 * (odds - CLEAR_ODDS))
    return jax.nn.sigmoid(((windows * worth).sum(axis=2) - LEAST_WORTH) / 3)


def _is_plain(data: Examples) -> Any:
    return ~data.processed & (data.kept.mean(axis=(1, 2, 3)) > _MILD_ROOM)


def losses(p: Parameters, batch: Examples) -> dict[str, Any]:
    presence, voice_share, rows, guess, unharmed_db, count = forward(p, batch)
    entropy = optax.sigmoid_binary_cross_entropy
    share, truth_db = batch.share.astype(jnp.float32), batch.effective_db
    weight = jnp.clip(count / 16, 0.1, 1) * batch.weight[:, None]
    error = _score(guess.effective_db) - _score(truth_db)
    # To flatter a processor would rank it backwards, so that costs treble.
    cost = error**2 * jnp.where(batch.processed[:, None, None] & (error > 0), 3, 1)
    # In use the harm head is mostly mute, so the rest has to be right without it.
    unaided = (_score(unharmed_db) - _score(truth_db)) ** 2
    cost = jnp.where(batch.processed[:, None, None], 0.6 * cost, 0.6 * cost + 0.7 * unaided)
    # The truth saturates, and a bound that lies beyond it is no error.
    bounds_db = jnp.minimum(guess.bounds_db, jnp.maximum(truth_db[..., 3:], USEFUL_DB - OFFSET_DB))
    miss_db = jnp.stack((batch.least_db, truth_db[..., 3]), axis=-1) - bounds_db
    # After processing no SNR is true, so the network may say whatever gives the right score.
    plain = jnp.where(batch.processed, 0.1, 1)[:, None, None, None]
    pinball = jnp.maximum(jnp.array([0.05, 0.95]) * miss_db, jnp.array([-0.95, -0.05]) * miss_db)
    talking, unmasking_db = batch.presence[:, 2:, :, None], 3 * rows[..., formulas.UNMASKING, :]
    audible = ((count > 8) * weight)[..., None, None]
    # A harm that is wrongly heard in a dry stem would spoil a result that is otherwise exact.
    dry = (batch.kept_weight == 1) & (batch.kept.mean(axis=(1, 2, 3)) > _DRY)
    kept_weight = ((count > 8) * (batch.kept_weight * (1 + 3 * dry))[:, None])[..., None, None]
    meddling = jnp.abs(_score(guess.effective_db) - _score(unharmed_db)).mean(axis=-1)
    # A window that gets no score has erred by all that could be understood in it.
    scored = _chance_of_a_score(presence[:, 2:], batch.windows)[:, :2]
    absent = (batch.presence[:, 2].max(1)[:, None] == 0) & (batch.snrs_db.max((2, 3)) < -34)[:, :2]
    if_scored = jax.lax.stop_gradient(error[:, :2, 3] ** 2) + 0.03 * absent
    missed = scored * if_scored + (1 - scored) * _score(truth_db[:, :2, 3]) ** 2
    return {
        "missed": 30 * (batch.weight[:, None] * missed).mean(),
        "harmed": 0.03 * guess.harmed.mean(),
        # In plain noise the harm head pays for any change, so it speaks only where it is sure.
        "meddling": 3 * (_is_plain(batch)[:, None] * weight * meddling).mean(),
        "presence": 2 * entropy(presence, batch.presence.astype(jnp.float32)).mean(),
        "share": 0.7
        * (entropy(voice_share, share) + 2 * entropy(rows[..., formulas.SHARE, :], share)).mean(),
        "noise": 0.08
        * (plain * optax.huber_loss(10 * rows[..., formulas.NOISE, :], batch.noise_db)).mean(),
        "kept": 6 * (kept_weight * jnp.abs(guess.kept - batch.kept)).mean(),
        "unmasking": 0.15
        * (talking * optax.huber_loss(unmasking_db, batch.unmasking_db[:, None])).mean(),
        "score": 50 * (weight * (cost @ jnp.array([0.15, 0.15, 0.2, 0.5]))).mean(),
        "effective": 0.08
        * (weight[..., None] * optax.huber_loss(guess.effective_db, truth_db)).mean(),
        "bands": 0.05 * (plain * audible * optax.huber_loss(guess.snrs_db, batch.snrs_db)).mean(),
        "bounds": 0.3 * (audible[..., 0] * pinball).mean(),
        "contested": 0.5
        * (weight * entropy(guess.contested, batch.contested[:, None] * 1.0)).mean(),
    }


@jax.jit
def _validate(p: Parameters, batch: Examples) -> dict[str, Any]:
    *_, guess, _, count = forward(p, batch)
    truth_db = batch.effective_db[:, :2, 3]
    heard = count[:, :2] >= 16
    error = heard * _score(guess.effective_db[:, :2, 3]) - _score(truth_db)
    inside = (guess.bounds_db[:, :2, 0] <= truth_db) & (truth_db <= guess.bounds_db[:, :2, 1])
    coverage = (inside * heard).sum() / heard.sum()
    return losses(p, batch) | {"squared error": (error**2).mean(), "coverage": coverage}


def train(
    p: Parameters, data: list[Examples], held_out: list[Examples], steps: int, rate: float
) -> Parameters:
    random = np.random.default_rng(0)
    places = [(part, index) for part in data for index in range(len(part.features))]

    def batch() -> Examples:
        chosen = (places[place] for place in random.integers(len(places), size=BATCH))
        rows = ([field[index] for field in part] for part, index in chosen)
        return Examples(*map(np.stack, zip(*rows, strict=True)))

    def report(p: Parameters) -> str:
        parts = [_validate(p, part) for part in held_out]
        return ", ".join(f"{k} {np.mean([part[k] for part in parts]):.4f}" for k in parts[0])

    return layers.descend(
        p, lambda p, b: sum(losses(p, b).values()), batch, steps, 0.03, report, rate
    )


def _in_plain_noise(data: list[Examples]) -> list[Examples]:
    return [Examples(*(field[_is_plain(part)] for field in part)) for part in data]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, default=540)
    parser.add_argument("--steps", type=int, default=30_000, help="of the second stage")
    parser.add_argument("--start", type=Path, help="weights to go on from, in place of the first")
    options, random = parser.parse_args(), np.random.default_rng(0)
    data, held_out = simulate("train", options.shards), simulate("validation", 10)
    start = options.start or weights_path("estimator", "plain")
    if not (options.start or start.exists()):
        p = initial_plain(random) | initial_harm(random)
        p = train(p, _in_plain_noise(data[:200]), held_out, _PLAIN_STEPS, 2e-3)
        write_arrays(start, layers.halved(p | initial_harm(random)))
    p = {name: jnp.asarray(weights, jnp.float32) for name, weights in read_arrays(start).items()}
    p = train(p, data, held_out, options.steps, 1e-3)
    write_arrays(weights_path("estimator", SHIPPED), layers.halved(p))


if __name__ == "__main__":
    main()
