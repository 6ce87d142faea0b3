"""Reads and writes the trained mappings from band SNRs to intelligibility."""

import os
from functools import cache
from pathlib import Path
from typing import Any, get_args

import numpy as np

from earmeter.errors import InputError
from earmeter.settings.preset_files import PresetName
from earmeter.weights import SHIPPED, read_arrays, write_arrays
from earmeter_dsp.binaural.band_snr import FrontEnd
from earmeter_dsp.binaural.mapping import BAND_SETS, Model

MAPPINGS = ("listener", "dnn", "rf")
_DESCRIPTION = ("kind", "bands", "front_end", "labels")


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
