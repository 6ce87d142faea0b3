"""Train the blind estimator on rooms and processors too, as presets/models/harm.npz."""

import argparse
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from earmeter.outputs import replacing
from earmeter.weights import read_arrays, write_arrays
from earmeter_dsp.band_network import NEIGHBOURLY
from earmeter_dsp.binaural.estimator import formulas
from earmeter_dsp.binaural.listener import CURVES, OFFSET_DB
from earmeter_dsp.sii import USEFUL_DB
from earmeter_dsp.voice_features import VOICE_FEATURES
from earmeter_dsp.window import FULL_WINDOW
from scripts.studies import layers
from scripts.studies.corpus import CACHE, ROOT, Split
from scripts.studies.estimator_examples import FEATURE_STEP, Examples, examples
from scripts.studies.layers import Parameters, dense

BATCH = 12
_PLACES_IN_A_SHARD = 10


def shard(split: Split, number: int) -> Examples:
    """Made once, and then read from the cache."""
    path = CACHE / f"estimator-{split}-{number}.npz"
    if not path.exists():
        seeds = ((split == "train", number, place) for place in range(_PLACES_IN_A_SHARD))
        fields = zip(*(examples(split, seed) for seed in seeds), strict=True)
        with replacing(path) as unfinished, unfinished.open("wb") as file:
            np.savez(file, *map(np.concatenate, fields))
    with np.load(path) as stored:
        return Examples(*stored.values())


def simulate(split: Split, shards: int) -> Examples:
    parts = [shard(split, number) for number in range(shards)]
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def initial(random: np.random.Generator) -> Parameters:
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


def forward(p: Parameters, batch: Examples) -> tuple[Any, Any, Any, formulas.Guess, Any]:
    features = batch.features.astype(jnp.float32) * FEATURE_STEP
    voice, cues = features[..., :VOICE_FEATURES], features[..., VOICE_FEATURES:]
    state = layers.stack(p, "voice", voice)
    rows = layers.band_stack(p, *formulas.band_inputs(voice, state, cues))
    rows = rows.at[..., formulas.LEVEL, :].set(batch.level_db.astype(jnp.float32))
    together = formulas.PRESENCE_GAIN * rows[..., formulas.PRESENCE, :].mean(axis=(1, 3))[:, None]
    # A trace of every hop counts, so that a window where nothing was heard still teaches.
    heard = batch.windows * jnp.where(together > 0, 1, 0.001)
    count = heard.sum(axis=2)
    *snrs_db, x = formulas.summarise(rows[:, None], heard / count[..., None], count / FULL_WINDOW)
    head = dense(jax.nn.relu(dense(x, p["head_hidden"])), p["head_last"])
    presence = jnp.concatenate((state[..., 0], together), 1)
    return (
        presence,
        state[..., 16:32],
        rows,
        formulas.corrected(snrs_db[0], snrs_db[1], head),
        count,
    )


def _score(effective_db: Any) -> Any:
    midpoint_db, slope, _ = CURVES["sentences"]
    return jax.nn.sigmoid(slope * (effective_db - midpoint_db))


def losses(p: Parameters, batch: Examples) -> dict[str, Any]:
    presence, voice_share, rows, guess, count = forward(p, batch)
    entropy = optax.sigmoid_binary_cross_entropy
    share, truth_db = batch.share.astype(jnp.float32), batch.effective_db
    weight = jnp.clip(count / 16, 0.1, 1) * batch.weight[:, None]
    error = _score(guess.effective_db) - _score(truth_db)
    # The truth saturates, and a bound that lies beyond it is no error.
    bounds_db = jnp.minimum(guess.bounds_db, jnp.maximum(truth_db[..., 3:], USEFUL_DB - OFFSET_DB))
    miss_db = jnp.stack((batch.least_db, truth_db[..., 3]), axis=-1) - bounds_db
    # After processing no SNR is true, so the network may say whatever gives the right score.
    plain = jnp.where(batch.processed, 0.1, 1)[:, None, None, None]
    pinball = jnp.maximum(jnp.array([0.05, 0.95]) * miss_db, jnp.array([-0.95, -0.05]) * miss_db)
    talking, unmasking_db = batch.presence[:, 2:, :, None], 3 * rows[..., formulas.UNMASKING, :]
    audible = ((count > 8) * weight)[..., None, None]
    kept_weight = (count > 8)[..., None, None] * batch.kept_weight[:, None, None, None]
    return {
        "presence": 2 * entropy(presence, batch.presence.astype(jnp.float32)).mean(),
        "share": 0.7
        * (entropy(voice_share, share) + 2 * entropy(rows[..., formulas.SHARE, :], share)).mean(),
        "noise": 0.08
        * (plain * optax.huber_loss(10 * rows[..., formulas.NOISE, :], batch.noise_db)).mean(),
        "kept": 6 * (kept_weight * jnp.abs(guess.kept - batch.kept)).mean(),
        "unmasking": 0.15
        * (talking * optax.huber_loss(unmasking_db, batch.unmasking_db[:, None])).mean(),
        "score": 30 * (weight * (error**2 @ jnp.array([0.15, 0.15, 0.2, 0.5]))).mean(),
        "effective": 0.08
        * (weight[..., None] * optax.huber_loss(guess.effective_db, truth_db)).mean(),
        "bands": 0.05 * (plain * audible * optax.huber_loss(guess.snrs_db, batch.snrs_db)).mean(),
        "bounds": 0.3 * (audible[..., 0] * pinball).mean(),
        "contested": 0.5
        * (weight * entropy(guess.contested, batch.contested[:, None] * 1.0)).mean(),
    }


@jax.jit
def _validate(p: Parameters, batch: Examples) -> dict[str, Any]:
    *_, guess, count = forward(p, batch)
    truth_db = batch.effective_db[:, :2, 3]
    heard = count[:, :2] >= 16
    error = heard * _score(guess.effective_db[:, :2, 3]) - _score(truth_db)
    inside = (guess.bounds_db[:, :2, 0] <= truth_db) & (truth_db <= guess.bounds_db[:, :2, 1])
    coverage = (inside * heard).sum() / heard.sum()
    return losses(p, batch) | {"squared error": (error**2).mean(), "coverage": coverage}


def train(p: Parameters, data: Examples, held_out: Examples, steps: int) -> Parameters:
    random = np.random.default_rng(0)

    def batch() -> Examples:
        chosen = random.integers(len(data.features), size=BATCH)
        return Examples(*(field[chosen] for field in data))

    def report(p: Parameters) -> str:
        starts = range(0, len(held_out.features), 48)
        parts = [_validate(p, Examples(*(f[s : s + 48] for f in held_out))) for s in starts]
        return ", ".join(f"{k} {np.mean([part[k] for part in parts]):.4f}" for k in parts[0])

    def loss(p: Parameters, examples: Examples) -> Any:
        return sum(losses(p, examples).values())

    return layers.descend(p, loss, batch, steps, 0.03, report, 2e-3, 5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, default=240)
    parser.add_argument("--steps", type=int, default=48_000)
    parser.add_argument("--go-on", action="store_true", help="from the shipped weights")
    options, path = parser.parse_args(), ROOT / "presets/models/harm.npz"
    p = initial(np.random.default_rng(0))
    if options.go_on:
        p = {name: jnp.asarray(w, jnp.float32) for name, w in read_arrays(path).items()}
    p = train(p, simulate("train", options.shards), simulate("validation", 4), options.steps)
    write_arrays(path, layers.halved(p))


if __name__ == "__main__":
    main()
