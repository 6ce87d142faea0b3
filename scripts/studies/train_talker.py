"""Train the speech gate and the talker detector together, presets/models/talker.npz."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from earmeter_dsp import speech_gate
from earmeter_dsp.headset import talker
from earmeter_dsp.voice_features import VOICE_FEATURES
from scripts.studies import layers
from scripts.studies.folds import Arrays, Recipe, train_folds
from scripts.studies.layers import Parameters
from scripts.studies.talker_examples import FEATURE_STEP, Examples, examples

RECIPE = Recipe("talker", examples, {"": 160, "fyp": 6, "vibration": 8, "bone": 3, "throat": 3}, 32)
STEPS, STEPS_WITH_REAL = 22_000, 1500


def forward(p: Parameters, batch: Examples) -> tuple[Any, Any]:
    """The gate's log odds, (examples, 2, hops), and the detector's outputs."""
    voices, cues = (x.astype(jnp.float32) * FEATURE_STEP for x in (batch.voices, batch.cues))
    gate = layers.stack(p, "gate", voices)
    parts = voices[:, 0], gate[:, 0], voices[:, 1], gate[:, 1], cues
    return gate[..., 0], layers.stack(p, "detector", jnp.concatenate(parts, -1))


def losses(p: Parameters, arrays: Arrays) -> dict[str, Any]:
    batch, entropy = Examples(*arrays), optax.sigmoid_binary_cross_entropy
    gate, said = forward(p, batch)
    speech, talkers, shares, outside_db, swapped = (x.astype(jnp.float32) for x in batch[2:])
    rightly_wired = 1 - swapped[:, None, None]
    wearer, outsider, loudspeaker = entropy(said[..., talker.TALKERS], talkers).mean(axis=(0, 1))
    # The Itakura-Saito divergence, as the estimates are summed as powers. Its steep side is cut.
    short = np.log(10) * (outside_db / 10 - said[..., talker.OUTSIDE_SHARE])
    steep = jnp.minimum(short, 2)
    outside_error = jnp.exp(steep) * (1 + short - steep) - short - 1
    return {
        "gate": 1.5 * entropy(gate, speech).mean(),
        "wearer": 2 * wearer,
        "outsider": 0.5 * outsider,
        "loudspeaker": 0.7 * loudspeaker,
        "swapped": 0.5 * entropy(said[..., talker.SWAPPED], swapped[:, None]).mean(),
        "leak": (rightly_wired * entropy(said[..., talker.LEAK_SHARE], shares[:, :, 0])).mean(),
        "voice": (rightly_wired * entropy(said[..., talker.VOICE_SHARE], shares[:, :, 1])).mean(),
        "outside": 0.5 * (rightly_wired * outside_error).mean(),
    }


def fit(start: Parameters | None, batch: Callable[[], Arrays], held_out: Arrays) -> Parameters:
    random, validate = np.random.default_rng(0), jax.jit(losses)
    p = start or (
        layers.new_stack(random, "gate", VOICE_FEATURES, 64, 5, speech_gate.STATE)
        | layers.new_stack(random, "detector", talker.INPUTS, 96, 6, talker.OUTPUTS)
    )

    def report(p: Parameters) -> str:
        return ", ".join(f"{name} {loss:.4f}" for name, loss in validate(p, held_out).items())

    steps, rate = (STEPS_WITH_REAL, 8e-4) if start else (STEPS, 2.5e-3)
    return layers.halved(
        layers.descend(p, lambda p, b: sum(losses(p, b).values()), batch, steps, 0.1, report, rate)
    )


if __name__ == "__main__":
    train_folds(RECIPE, fit)
