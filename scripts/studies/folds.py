"""Training on simulated headsets, then on real ones with each device left out in turn.

Examples and weights are cached, so a run that was stopped goes on where it was. Delete `CACHE`
after changing how either is made.
"""

import argparse
import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from numpy.typing import NDArray

from earmeter import weights
from earmeter.weights import read_arrays, write_arrays
from scripts.studies.corpus import CACHE, ROOT, Split
from scripts.studies.real_pairs import FOLDS, TRAINABLE

SIMULATED, SHIPPED = "simulated", "all"
"""The models that heard no real device, and every one that training may hear."""

Arrays = tuple[NDArray[Any], ...]
Weights = dict[str, Any]

_BY_FOLD = "talker", "extender"
_SCENES_IN_SHARD = 50
_REAL_SHARE = 0.3  # of each batch, once real devices join


def weights_path(model: str, fold: str) -> Path:
    """The fold is `SIMULATED`, `SHIPPED` or the name of the devices that were left out."""
    shipped = ROOT / "presets/models" / f"{model}.npz"
    return shipped if fold == SHIPPED else CACHE / f"{model}-{fold}.npz"


@contextmanager
def models_without(device: str) -> Iterator[None]:
    """Run the product with the models that never heard a device.

    The variable EARMETER_FOLD names other models, such as `SIMULATED`.
    """
    fold = next((name for name, devices in FOLDS.items() if device in devices), SHIPPED)
    fold = os.environ.get("EARMETER_FOLD", fold)

    def read(path: Path) -> Weights:
        return read_arrays(weights_path(path.stem, fold) if path.stem in _BY_FOLD else path)

    def forget() -> None:
        weights.talker_weights.cache_clear()
        weights.extender_weights.cache_clear()

    forget()
    try:
        with mock.patch.object(weights, "read_arrays", read):
            yield
    finally:
        forget()


class Recipe(NamedTuple):
    model: str
    examples: Callable[[Split, str, int], Iterable[Arrays]]
    """Those of one scene, from a split, a real device or none, and a seed."""
    shards: dict[str, int]
    """How many shards of 50 scenes each device has; the simulator's name is empty."""
    batch: int


def _shard(recipe: Recipe, split: Split, device: str, number: int) -> Path:
    path = CACHE / f"{recipe.model}-{split}-{device or SIMULATED}-{number}.npz"
    if not path.exists():
        seeds = range(number * _SCENES_IN_SHARD, (number + 1) * _SCENES_IN_SHARD)
        made = [example for seed in seeds for example in recipe.examples(split, device, seed)]
        np.savez(
            unfinished := path.with_suffix(".part.npz"), *map(np.stack, zip(*made, strict=True))
        )
        unfinished.rename(path)
    return path


def data_set(recipe: Recipe, split: Split, device: str, shards: int, workers: int) -> Arrays:
    CACHE.mkdir(parents=True, exist_ok=True)
    with multiprocessing.get_context("spawn").Pool(workers) as pool:
        paths = pool.map(partial(_shard, recipe, split, device), range(shards), 1)
    with np.load(paths[0]) as first:
        names = first.files
    return tuple(np.concatenate([np.load(path)[name] for path in paths]) for name in names)


def train_folds(
    recipe: Recipe, fit: Callable[[Weights | None, Callable[[], Arrays], Arrays], Weights]
) -> None:
    """`fit` takes the weights to go on from, if any, a source of batches and validation data."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--folds", nargs="*", default=[SHIPPED, *FOLDS])
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    random, workers = np.random.default_rng(0), options.workers
    held_out = data_set(recipe, "validation", "", 2, workers)
    sets: dict[str, Arrays] = {}

    def batch(devices: list[str]) -> Arrays:
        shards = np.array([recipe.shards[device] for device in devices])
        chances = [1 - _REAL_SHARE, *(_REAL_SHARE * shards / shards.sum())] if devices else [1]
        parts = []
        for device, count in zip(
            ["", *devices], random.multinomial(recipe.batch, chances), strict=True
        ):
            if device not in sets:
                sets[device] = data_set(recipe, "train", device, recipe.shards[device], workers)
            chosen = random.integers(len(sets[device][0]), size=count)
            parts.append([field[chosen] for field in sets[device]])
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    start = weights_path(recipe.model, SIMULATED)
    if not start.exists():
        write_arrays(start, fit(None, partial(batch, []), held_out))
    for fold in options.folds:
        path = weights_path(recipe.model, fold)
        if fold == SHIPPED or not path.exists():
            devices = [device for device in TRAINABLE if device not in FOLDS.get(fold, ())]
            weights = {name: w.astype(np.float32) for name, w in read_arrays(start).items()}
            write_arrays(path, fit(weights, partial(batch, devices), held_out))
