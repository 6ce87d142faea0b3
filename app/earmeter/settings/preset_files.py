"""Finds and reads presets, whether they ship with earmeter or are a user's own TOML files."""

import os
import re
import tomllib
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import msgspec

from earmeter.errors import InputError
from earmeter.outputs import replacing
from earmeter.text_files import decoded, read_bytes
from earmeter.weights import SHIPPED
from earmeter_dsp.rating_curve import RatingCurve
from earmeter_dsp.srmr.metric import Metric

FORMAT = 1
MOST_BYTES = 1_000_000

Kind = Literal["metric", "rig"]
PresetName = str | os.PathLike[str]


@lru_cache
def shipped_names(kind: Kind) -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (SHIPPED / f"{kind}s").glob("*.toml")))


def locate(kind: Kind, name: PresetName, folder: Path = Path()) -> Path:
    """The file of a shipped preset, in any letter case, or else the path that `name` is."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"a {kind} preset is a name or a path, not {name!r:.40}")
    if isinstance(name, str) and name.lower() in shipped_names(kind):
        return SHIPPED / f"{kind}s" / f"{name.lower()}.toml"
    path = folder / os.path.expanduser(name)
    if not os.path.isfile(path):
        raise InputError(
            f"there is no {kind} preset '{name}': give the path of a TOML file, "
            f"or one of {', '.join(shipped_names(kind))}"
        )
    return path


def read_preset(path: Path) -> dict[str, Any]:
    """The keys of a preset file, in lower case, less its format version."""
    data = read_bytes(path, MOST_BYTES)
    text = data.decode() if path.is_relative_to(SHIPPED) else decoded(data)
    try:
        table = _lowered(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
    if str(version := table.pop("format", FORMAT)) != str(FORMAT):
        raise InputError(f"{path}: format is {version!r}, but this earmeter reads format {FORMAT}")
    return table


def _lowered(table: dict[str, Any]) -> dict[str, Any]:
    def inside(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(inside, value)]
        return _lowered(value) if isinstance(value, dict) else value

    lowered = {key.lower(): inside(value) for key, value in table.items()}
    if len(lowered) < len(table):
        raise ValueError("a key is given twice, in different letter case")
    return lowered


def convert[Record: msgspec.Struct](
    table: dict[str, Any], record: type[Record], origin: object
) -> Record:
    """Check a table against a record, and explain what does not fit."""
    try:
        return msgspec.convert(table, record, strict=False)
    except msgspec.ValidationError as error:
        problem = _explain(str(error), record)
        raise InputError(f"{origin}: {problem}" if origin else problem) from None


def _explain(message: str, record: type[msgspec.Struct]) -> str:
    problem, _, place = message.partition(" - at `$.")
    place = place.rstrip("`").removesuffix("[...]")
    info: Any = msgspec.inspect.type_info(record)
    for key in re.findall(r"[a-z_]+", place):
        info = next((f.type for f in getattr(info, "fields", ()) if f.name == key), info)
        info = getattr(info, "types", [info])[0]
    if unknown := re.search("unknown field `(.*)`", problem, re.DOTALL):
        keys = [field.name for field in info.fields]
        close = get_close_matches(unknown[1], keys, 1)
        hint = f"did you mean '{close[0]}'?" if close else f"the keys are {', '.join(keys)}"
        problem = f"unknown key '{unknown[1]}'; {hint}"
    elif missing := re.search("missing required field `(.*)`", problem):
        problem = f"the key '{missing[1]}' is missing"
    elif choices := getattr(info, "values", None):
        problem = f"must be {' or '.join(map(str, choices))}"
    return f"{place}: {problem}" if place else problem


def load_metric(metric: PresetName | Metric, folder: Path = Path()) -> Metric:
    """A metric by its name or its file."""
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, str) and metric in shipped_names("metric"):
        return _shipped_metric(metric)
    return _read_metric(locate("metric", metric, folder))


@lru_cache
def _shipped_metric(name: str) -> Metric:
    return _read_metric(locate("metric", name))


def _read_metric(path: Path) -> Metric:
    return convert({"name": path.stem} | read_preset(path), Metric, path)


class _Curves(msgspec.Struct, forbid_unknown_fields=True):
    curves: dict[str, RatingCurve]


def load_curves(
    curves: PresetName | dict[str, RatingCurve], folder: Path = Path()
) -> dict[str, RatingCurve]:
    """Each metric's curve by its name in lower case, from a file of ``earmeter evaluate``."""
    if isinstance(curves, dict):
        return {str(name).lower(): curve for name, curve in curves.items()}
    if not isinstance(curves, str | os.PathLike):
        raise InputError(f"ratings is the path of a file, not {curves!r:.40}")
    path = folder / os.path.expanduser(curves)
    return convert(read_preset(path), _Curves, path).curves


def write_preset(path: Path, table: dict[str, Any]) -> None:
    import tomli_w

    text = tomli_w.dumps({"format": FORMAT} | _without_none(msgspec.to_builtins(table)))
    with replacing(path) as partial:
        partial.write_text(text, "utf-8")


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [*map(_without_none, value)] if isinstance(value, list | tuple) else value
