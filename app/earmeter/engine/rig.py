"""A rig: which channel plays which role, and what is measured on it."""

from collections.abc import Mapping
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field, structs

from earmeter.audio import MOST_CHANNELS
from earmeter.engine.enhancers import BUILT_IN, Enhancers, Values, by_stage
from earmeter.engine.model_files import MAPPINGS, load_model, save_model
from earmeter.engine.plugins import load_plugins
from earmeter.engine.preset_files import (
    SHIPPED,
    PresetName,
    convert,
    load_curves,
    load_metric,
    locate,
    read_table,
    shipped_names,
    write_preset,
)
from earmeter.errors import InputError
from earmeter_dsp.binaural.listener import CURVES, Scale
from earmeter_dsp.binaural.mapping import Model
from earmeter_dsp.core import require_range
from earmeter_dsp.rating_curve import RatingCurve
from earmeter_dsp.srmr.metric import Metric

ROLES = {
    "iem": "In-ear",
    "oem": "Outer",
    "left": "Left",
    "right": "Right",
    "reference": "Reference",
    "iem-left": "In-ear left",
    "oem-left": "Outer left",
    "iem-right": "In-ear right",
    "oem-right": "Outer right",
}
"""Each role, and what people call it."""

ENHANCED = "enhanced"
"""The output of the chain, which is scored as one more microphone."""

LEAST_SPEECH_S = 1.0
MOST_WINDOW_S = 600.0
MOST_METRICS = 16
_OTHER_SCORES = {"quality", "snr", "attenuation", "wearer-speaking"}
_USUAL_METRICS = {"iem": ("srmr-iem", "srmr-norm"), "reference": ()}


class Rig(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of a `Monitor`; docs/presets.md describes the keys."""

    channels: dict[str, int]
    metrics: dict[str, tuple[Metric, ...]] = field(default_factory=dict)
    quality: tuple[str, ...] = ("iem",)
    calibration: dict[str, float] = field(default_factory=dict)
    ratings: dict[str, RatingCurve] = field(default_factory=dict)
    window_s: float = 4.0
    max_age_s: float = 30.0
    gate: bool = True
    intelligibility_at: Literal["in-ear", "outer"] = "in-ear"
    model: Model | None = None
    scale: Scale = "sentences"
    talker_deg: float = 0.0
    chain: dict[str, dict[str, Any]] = field(default_factory=dict)
    plugins: dict[str, Any] = field(default_factory=dict)
    """Classes by the names of their stages. No file can set this."""
    origin: str = ""
    """The name or the path that it was loaded by."""

    def __post_init__(self) -> None:
        require_range("window_s", self.window_s, LEAST_SPEECH_S, MOST_WINDOW_S)
        require_range("max_age_s", self.max_age_s, LEAST_SPEECH_S, 10 * MOST_WINDOW_S)
        if self.gate and self.window_s > self.max_age_s:
            raise ValueError(
                f"window_s is {self.window_s:g}, but speech drops out after {self.max_age_s:g} s: "
                "raise max_age_s in the preset, or turn the gate off"
            )
        require_range("talker_deg", self.talker_deg, -180, 180)
        if self.scale not in CURVES:
            raise ValueError(f"scale is '{self.scale}', but must be {' or '.join(CURVES)}")
        if self.model and self.scale != "sentences":
            raise ValueError("a trained model has the scale of its labels, and takes no other")
        if not self.channels:
            raise ValueError("no channel has a role")
        for role in (*self.channels, *self.metrics, *self.quality, *self.calibration):
            if role not in ROLES:
                raise ValueError(f"unknown role '{role}'; the roles are {', '.join(ROLES)}")
        for role, number in self.channels.items():
            require_range(f"the channel for {role}", number, 1, MOST_CHANNELS)
        for role, offset_db in self.calibration.items():
            require_range(f"the calibration of {role}", offset_db, 0, 200)
        if ("left" in self.channels) != ("right" in self.channels):
            raise ValueError("the roles left and right need each other")
        for role, metrics in self.metrics.items():
            if len(metrics) > MOST_METRICS:
                raise ValueError(
                    f"{role} has {len(metrics)} metrics, and may have at most {MOST_METRICS}"
                )
            if len({metric.name for metric in metrics} - _OTHER_SCORES) < len(metrics):
                raise ValueError(f"a metric for {role} has the name of another score")
            if toolbox := next((metric for metric in metrics if metric.toolbox), None):
                raise ValueError(f"{toolbox.name} needs a whole file, so it cannot run live")
        if self.enhancers.kinds and not self.tuned:
            raise ValueError("a chain needs an in-ear microphone: give a channel the role iem")

    @property
    def tuned(self) -> tuple[str, ...]:
        """The roles that feed the chain: the first in-ear one, and its outer one if it has one."""
        inner = [role for role in self.channels if role.startswith("iem")][:1]
        return next((pair for pair in self.earpieces if pair[0] in inner), tuple(inner))

    @property
    def enhancers(self) -> Enhancers:
        return Enhancers(self.chain, self.plugins, has_outer=len(self.tuned) == 2)

    @property
    def scored_roles(self) -> list[str]:
        return [*self.channels, *[ENHANCED] * bool(self.enhancers.kinds)]

    def with_chain(self) -> "Rig":
        """With the usual stages, unless it has some or cannot have any."""
        if self.chain or self.plugins or not self.tuned:
            return self
        return structs.replace(self, chain={name: {} for name in BUILT_IN})

    def with_values(self, values: Values) -> "Rig":
        enhancers = self.enhancers
        checked = dict(enhancers.checked(*item) for item in values.items())
        return structs.replace(self, chain=by_stage(enhancers.values | checked))

    def metrics_for(self, role: str) -> tuple[Metric, ...]:
        """Those named for the role, or for its kind of microphone, or else the usual ones."""
        role = self.tuned[0] if role == ENHANCED else role
        kind = role.partition("-")[0]
        usual = tuple(map(load_metric, _USUAL_METRICS.get(kind, ("srmr-norm",))))
        return self.metrics.get(role, self.metrics.get(kind, usual))

    @property
    def srmr_scores(self) -> dict[str, Metric]:
        """The metric behind the key of each SRMR score."""
        return {f"{role}.{m.name}": m for role in self.scored_roles for m in self.metrics_for(role)}

    @property
    def quality_roles(self) -> list[str]:
        roles = self.scored_roles
        wanted = {*self.quality, *([ENHANCED, self.tuned[0]] if ENHANCED in roles else ())}
        return [role for role in roles if {role, role.partition("-")[0]} & wanted]

    @property
    def ears(self) -> tuple[str, str] | None:
        """The left and right roles at which intelligibility is estimated."""
        earpieces = "iem-" if self.intelligibility_at == "in-ear" else "oem-"
        pairs = [(f"{kind}left", f"{kind}right") for kind in ("", earpieces)]
        return next((pair for pair in pairs if set(pair) <= self.channels.keys()), None)

    @property
    def earpieces(self) -> list[tuple[str, str]]:
        """The in-ear and outer roles of each earpiece that has both."""
        pairs = [(f"iem{side}", f"oem{side}") for side in ("", "-left", "-right")]
        return [pair for pair in pairs if set(pair) <= self.channels.keys()]


def load_rig(
    preset: PresetName | Rig, channels: Mapping[str, int] | None = None, **settings: Any
) -> Rig:
    """A rig by its name or its file, with these settings in place of its own unless None."""
    given = settings.pop("plugins", None) or ()
    listed = given if isinstance(given, list | tuple) else [given]
    plugins = given if isinstance(given, dict) else load_plugins(listed)
    if isinstance(preset, str) and preset in shipped_names("rig"):
        preset = _shipped_rig(preset)
    rig = preset if isinstance(preset, Rig) else _read_rig(preset, plugins)
    changes = {key: value for key, value in settings.items() if value is not None}
    changes["plugins"] = rig.plugins | plugins
    if "model" in changes:
        changes["model"] = load_model(changes["model"])
    if "ratings" in changes:
        changes["ratings"] = load_curves(changes["ratings"])
    if channels is not None:
        if not isinstance(channels, Mapping) or not all(
            isinstance(number, Integral) for number in channels.values()
        ):
            raise InputError("channels must map roles to numbers, as in {'iem': 1, 'oem': 2}")
        changes["channels"] = {str(role).lower(): int(n) for role, n in channels.items()}
    kept: dict[str, Any] = structs.asdict(rig) | {"channels": dict(rig.channels)}
    try:
        return Rig(**kept | changes)
    except (ValueError, TypeError) as error:
        raise InputError(str(error)) from None


@cache
def _shipped_rig(name: str) -> Rig:
    return _read_rig(name, {})


def _read_rig(preset: PresetName, plugins: Mapping[str, Any]) -> Rig:
    path = locate("rig", preset)
    return rig_from(read_table(path), path, plugins)


def rig_from(table: dict[str, Any], path: Path, plugins: Mapping[str, Any]) -> Rig:
    """From the keys of the file at `path`."""
    if "plugins" in table:
        raise InputError(f"{path}: a preset never runs code; name a plug-in with --plugin FILE")
    table["plugins"] = dict(plugins)
    for key in table.keys() & {"scale", "intelligibility_at"}:
        table[key] = str(table[key]).lower()
    table["origin"] = path.stem if path.is_relative_to(SHIPPED) else str(path.resolve())
    try:
        table["model"] = load_model(table.get("model"), path.parent)
        if "ratings" in table:
            table["ratings"] = load_curves(table["ratings"], path.parent)
        if isinstance(metrics := table.get("metrics"), dict):
            for role, names in metrics.items():
                listed = names if isinstance(names, list) else [names]
                metrics[role] = [
                    m if isinstance(m, dict) else load_metric(m, path.parent) for m in listed
                ]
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
    table["chain"] = by_stage(
        {
            a: bool(v) if enhancers.parameters[a].scale == "switch" else v
            for a, v in enhancers.values.items()
        }
    )
    if rig.model and rig.model.name in MAPPINGS and rig.model is load_model(rig.model.name):
        table["model"] = rig.model.name
    elif rig.model:
        table["model"] = f"{path.stem}-model/{rig.model.name}.npz"
        (path.parent / table["model"]).parent.mkdir(exist_ok=True)
        save_model(rig.model, path.parent / table["model"])
    write_preset(path, {key: value for key, value in table.items() if value != {}})
