"""Reads and writes trained models: ``.npz`` files without pickle, so opening one runs no code."""

import os
import zipfile
import zlib
from functools import cache
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from earmeter.engine.preset_files import SHIPPED, PresetName
from earmeter.errors import InputError
from earmeter.outputs import note_input, replacing
from earmeter_dsp.binaural.band_snr import FrontEnd
from earmeter_dsp.binaural.head import Head
from earmeter_dsp.binaural.mapping import BAND_SETS, Model
from earmeter_dsp.estimator.blind import Weights
from earmeter_dsp.estimator.network import StackWeights, named
from earmeter_dsp.headset.earpiece import TalkerWeights
from earmeter_dsp.quality.score import QualityWeights

FORMAT = 1
MAPPINGS = ("listener", "dnn", "rf")
_MOST_BYTES = 500_000_000
_DESCRIPTION = ("kind", "bands", "front_end", "labels")


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    note_input(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError(f"it unpacks to more than {_MOST_BYTES:,} bytes")
        with np.load(path) as stored:
            arrays = {name: np.asarray(stored[name]) for name in stored.files}
        version = arrays.pop("format").item()
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not an earmeter model ({error})") from None
    if version != FORMAT:
        raise InputError(f"{path}: format is {version!r}, but this earmeter reads format {FORMAT}")
    return arrays


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, format=FORMAT, **arrays)


@cache
def estimator_weights() -> Weights:
    return Weights.named(read_arrays(SHIPPED / "models" / "estimator.npz"))


@cache
def quality_weights() -> QualityWeights:
    return QualityWeights.named(read_arrays(SHIPPED / "models" / "quality.npz"))


@cache
def talker_weights() -> TalkerWeights:
    arrays = read_arrays(SHIPPED / "models" / "talker.npz")
    stacks = (named(arrays, name, StackWeights._fields) for name in TalkerWeights._fields)
    return TalkerWeights(*(StackWeights(*stack) for stack in stacks))


@cache
def extender_weights() -> StackWeights:
    arrays = read_arrays(SHIPPED / "models" / "extender.npz")
    return StackWeights(*named(arrays, "stack", StackWeights._fields))


@cache
def kemar() -> Head:
    """MIT's KEMAR, measured by Bill Gardner and Keith Martin in 1994."""
    return Head(**read_arrays(SHIPPED / "demo" / "kemar.npz"))


def load_model(model: PresetName | Model | None, folder: Path = Path()) -> Model | None:
    """A trained mapping by its name or its file. None stands for the listener model."""
    if model is None or isinstance(model, Model):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"a model is a name or a path, not {model!r:.40}")
    if (name := str(model).lower()) in MAPPINGS:
        return None if name == "listener" else _shipped_model(name)
    path = folder / os.path.expanduser(model)
    if not os.path.isfile(path):
        raise InputError(
            f"there is no model '{model}': give a file from 'earmeter train', "
            f"or one of {', '.join(MAPPINGS)}"
        )
    return _read_model(path)


@cache
def _shipped_model(name: str) -> Model:
    return _read_model(SHIPPED / "models" / f"{name}.npz")


def _read_model(path: Path) -> Model:
    arrays = read_arrays(path)
    try:
        description: dict[str, Any] = {name: str(arrays.pop(name)) for name in _DESCRIPTION}
        model = Model(path.stem, arrays=arrays, **description)
        size = BAND_SETS[model.bands].count * (2 if model.front_end == "pooled" else 1)
        with np.errstate(all="ignore"):
            trial = model(np.outer((-35, 0, 35), np.ones(size)))
        if model.front_end not in get_args(FrontEnd) or not np.isfinite(trial).all():
            raise ValueError("it gives no score")
    except (KeyError, ValueError, IndexError, TypeError) as error:
        raise InputError(f"{path}: not an intelligibility model ({error!r})") from None
    return model


def save_model(model: Model, path: Path) -> None:
    write_arrays(path, {name: getattr(model, name) for name in _DESCRIPTION} | dict(model.arrays))
