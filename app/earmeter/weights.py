"""The trained weights that ship with earmeter, and the file format of all models.

A model is an ``.npz`` file without pickle, so opening one runs no code.
"""

import zipfile
import zlib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmeter.errors import InputError
from earmeter.outputs import note_input, replacing
from earmeter_dsp.binaural.estimator.blind import Weights
from earmeter_dsp.binaural.head import Head
from earmeter_dsp.dense import named
from earmeter_dsp.headset.earpiece import TalkerWeights
from earmeter_dsp.network import StackWeights
from earmeter_dsp.quality.score import QualityWeights

SHIPPED = Path(str(files("earmeter.presets")))
FORMAT = 1
_NETWORKS = "estimator", "extender", "quality", "talker"
_MOST_BYTES = 500_000_000


@cache
def model_versions(*names: str) -> str:
    """The version of each trained network that ships with earmeter, or of those named.

    Scores from different versions do not compare. A version is the checksum of the model's file.

    >>> model_versions("quality").partition("-")[0]
    'quality'
    """
    paths = (SHIPPED / "models" / f"{name}.npz" for name in sorted(set(names or _NETWORKS)))
    return " ".join(f"{path.stem}-{zlib.crc32(path.read_bytes()):08x}" for path in paths)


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
