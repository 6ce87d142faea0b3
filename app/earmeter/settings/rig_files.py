"""Loads and saves rigs."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from earmeter.errors import InputError
from earmeter.settings.enhancers import by_stage
from earmeter.settings.hearing import load_audiogram, load_protector
from earmeter.settings.model_files import MAPPINGS, load_model, save_model
from earmeter.settings.plugins import load_plugins
from earmeter.settings.preset_files import (
    PresetName,
    convert,
    load_curves,
    load_metric,
    locate,
    read_preset,
    shipped_names,
    write_preset,
)
from earmeter.settings.rig import Rig
from earmeter.weights import SHIPPED


def load_rig(
    preset: PresetName | Rig, channels: Mapping[str, int] | None = None, **settings: Any
) -> Rig:
    """A rig by its name or its file, with these settings in place of its own unless None."""
    given = settings.pop("plugins", None) or ()
    plugins = given if isinstance(given, dict) else load_plugins(_listed(given))
    if isinstance(preset, str) and preset in shipped_names("rig"):
        preset = _shipped_rig(preset)
    rig = preset if isinstance(preset, Rig) else _read_rig(preset, plugins)
    changes = {key: _plain(value) for key, value in settings.items() if value is not None}
    if channels is not None:
        if not isinstance(channels, Mapping) or not all(
            isinstance(number, Integral) for number in channels.values()
        ):
            raise InputError("channels must map roles to numbers, as in {'iem': 1, 'oem': 2}")
        changes["channels"] = {str(role).lower(): int(n) for role, n in channels.items()}
    changes = _resolved(changes, Path()) | {"plugins": rig.plugins | plugins}
    return convert(structs.asdict(rig) | changes, Rig, None)


def _plain(value: Any) -> Any:
    """NumPy's numbers and any mapping, as the types that a file would give."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return value.item() if isinstance(value, np.generic) else value


def _resolved(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The keys of a rig, with the models, metrics, curves and tables that they name loaded."""
    for key in table.keys() & {"scale", "intelligibility_at"}:
        table[key] = str(table[key]).lower()
    if "quality" in table:
        table["quality"] = [str(role).lower() for role in _listed(table["quality"])]
    if "audiogram" in table:
        table["audiogram"] = load_audiogram(table["audiogram"], folder)
    if "protector" in table:
        table["protector"] = load_protector(table["protector"], folder)
    if "model" in table:
        table["model"] = load_model(table["model"], folder)
    if "ratings" in table:
        table["ratings"] = load_curves(table["ratings"], folder)
    if isinstance(metrics := table.get("metrics"), dict):
        table["metrics"] = {
            role: [m if isinstance(m, dict) else load_metric(m, folder) for m in _listed(names)]
            for role, names in metrics.items()
        }
    return table


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


@cache
def _shipped_rig(name: str) -> Rig:
    return _read_rig(name, {})


def _read_rig(preset: PresetName, plugins: Mapping[str, Any]) -> Rig:
    path = locate("rig", preset)
    return rig_from(read_preset(path), path, plugins)


def rig_from(table: dict[str, Any], path: Path, plugins: Mapping[str, Any]) -> Rig:
    """From the keys of the file at `path`."""
    if "plugins" in table:
        raise InputError(f"{path}: a preset never runs code; name a plug-in with --plugin FILE")
    table["plugins"] = dict(plugins)
    with suppress(KeyError, TypeError):  # 0.2.0 saved a threshold that the talker detector replaced
        del table["chain"]["canceller"]["freeze_db"]
    table["origin"] = path.stem if path.is_relative_to(SHIPPED) else str(path.resolve())
    try:
        table = _resolved(table, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return convert(table, Rig, path)


def save_rig(rig: Rig, path: Path) -> None:
    """As a preset that needs no other file, but for a trained model, which is saved beside it."""
    table = {
        k: v for k, v in structs.asdict(rig).items() if k not in ("plugins", "origin", "model")
    }
    table["metrics"] = {
        role: [
            m.name if m.name in shipped_names("metric") and m == load_metric(m.name) else m
            for m in metrics
        ]
        for role, metrics in rig.metrics.items()
    }
    enhancers = rig.enhancers
    table["chain"] = by_stage({a: enhancers.as_written(a, v) for a, v in enhancers.values.items()})
    if rig.model and rig.model.name in MAPPINGS and rig.model is load_model(rig.model.name):
        table["model"] = rig.model.name
    elif rig.model:
        table["model"] = f"{path.stem}-model/{rig.model.name}.npz"
        (path.parent / table["model"]).parent.mkdir(exist_ok=True)
        save_model(rig.model, path.parent / table["model"])
    write_preset(path, {key: value for key, value in table.items() if value not in ({}, None)})
