"""A rig: which channel plays which role, and what is measured on it."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from msgspec import Struct, field, structs

from earmeter.audio import MOST_CHANNELS
from earmeter.errors import InputError
from earmeter.measures.earpiece import Attenuation, InEarSnr, WearerSpeaking
from earmeter.measures.intelligibility import (
    INTELLIGIBILITY,
    BlindIntelligibility,
    ReferenceIntelligibility,
)
from earmeter.measures.measure import LEAST_SPEECH_S, REFERENCE, SPEECH, Measure, Placed
from earmeter.measures.quality import Quality
from earmeter.measures.srmr import Srmr
from earmeter.settings.enhancers import BUILT_IN, Enhancers, by_stage
from earmeter.settings.hearing import EARS, Curve, in_bands
from earmeter.settings.plugins import measures_among, processors_among
from earmeter.settings.preset_files import (
    load_metric,
)
from earmeter_dsp.binaural.hearing import Hearing
from earmeter_dsp.binaural.intelligibility import ScoreMapping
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

MOST_WINDOW_S = 600.0
MOST_METRICS = 16
_OTHER_SCORES = {"quality", "snr", "attenuation", "wearer-speaking"}
_USUAL_METRICS = {"iem": ("srmr-iem", "srmr-norm"), "reference": ()}


def outer_of(inner: str) -> str:
    """The role of the outer microphone of the earpiece with this in-ear role."""
    return inner.replace("iem", "oem")


class Rig(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of a `Monitor`; docs/presets.md describes the keys."""

    channels: dict[str, int]
    metrics: dict[str, tuple[Metric, ...]] = field(default_factory=dict)
    quality: tuple[str, ...] = ("iem",)
    calibration: dict[str, float] = field(default_factory=dict)
    matching: dict[str, float] = field(default_factory=dict)
    ratings: dict[str, RatingCurve] = field(default_factory=dict)
    window_s: float = 4.0
    max_age_s: float = 30.0
    gate: bool = True
    intelligibility_at: Literal["in-ear", "outer"] = "in-ear"
    model: Model | None = None
    scale: Scale = "sentences"
    talker_deg: float = 0.0
    audiogram: dict[str, Curve] = field(default_factory=dict)
    protector: Curve = field(default_factory=dict)
    at_eardrum: bool | None = None
    chain: dict[str, dict[str, Any]] = field(default_factory=dict)
    plugins: dict[str, Any] = field(default_factory=dict)
    """The classes of a user's own processors and measures, by name. No file can set this."""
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
        for role, difference_db in self.matching.items():
            if role not in ROLES or outer_of(role) == role:
                raise ValueError(f"matching is for an in-ear role, and not for '{role}'")
            require_range(f"the matching of {role}", difference_db, -100, 100)
        if ("left" in self.channels) != ("right" in self.channels):
            raise ValueError("the roles left and right need each other")
        for role, metrics in self.metrics.items():
            if len(metrics) > MOST_METRICS:
                raise ValueError(
                    f"{role} has {len(metrics)} metrics, and may have at most {MOST_METRICS}"
                )
            if len({metric.name.lower() for metric in metrics} - _OTHER_SCORES) < len(metrics):
                raise ValueError(f"a metric for {role} has the name of another score")
            if toolbox := next((metric for metric in metrics if metric.toolbox), None):
                raise ValueError(f"{toolbox.name} needs a whole file, so it cannot run live")
        others = (
            {m.name.lower() for role in self.channels for m in self.metrics_for(role)}
            if self.plugins
            else set()
        )
        for measure in measures_among(self.plugins):
            if measure.name in others | _OTHER_SCORES | {INTELLIGIBILITY}:
                raise ValueError(f"{measure.name} is a built-in score; rename the plug-in's class")
            if unknown := set(measure.roles) - {SPEECH, *ROLES}:
                raise ValueError(f"{measure.name} needs the unknown role '{unknown.pop()}'")
        if self.enhancers.kinds and not self.tuned:
            raise ValueError("a chain needs an in-ear microphone: give a channel the role iem")

    @property
    def tuned(self) -> tuple[str, ...]:
        """The roles that feed the chain: the first in-ear one, and its outer one if it has one."""
        inner = [role for role in self.channels if role.startswith("iem")][:1]
        return next((pair for pair in self.earpieces if pair[0] in inner), tuple(inner))

    @property
    def enhancers(self) -> Enhancers:
        return Enhancers(self.chain, processors_among(self.plugins), has_outer=len(self.tuned) == 2)

    @property
    def played_roles(self) -> tuple[str, ...]:
        """What a user listens to: the in-ear microphone, both ears, or else the first channel."""
        return self.tuned[:1] or self.ears or tuple(self.channels)[:1]

    @property
    def scored_roles(self) -> list[str]:
        return [*self.channels, *[ENHANCED] * bool(self.enhancers.kinds)]

    @property
    def gains_db(self) -> dict[str, float]:
        """The calibration, in which an earpiece that is only matched has an arbitrary level."""
        gains_db = dict(self.calibration)
        for inner, difference_db in self.matching.items():
            if not {inner, outer_of(inner)} <= gains_db.keys():
                gains_db |= {inner: difference_db, outer_of(inner): 0}
        return gains_db

    def is_calibrated(self, inner: str) -> bool:
        """Whether the two gains of this in-ear role's earpiece are known against each other."""
        return {inner, outer_of(inner)} <= self.gains_db.keys()

    @property
    def matched_channels(self) -> dict[str, float]:
        """The matching by its inner and outer channel, as in ``1,2``."""
        pairs = ((i, f"{self.channels[i]},{self.channels[o]}") for i, o in self.earpieces)
        return {pair: self.matching[inner] for inner, pair in pairs if inner in self.matching}

    def matched(self, by_channels: Mapping[str, float]) -> Rig:
        pairs = ((i, f"{self.channels[i]},{self.channels[o]}") for i, o in self.earpieces)
        known = {inner: by_channels[pair] for inner, pair in pairs if pair in by_channels}
        return structs.replace(self, matching=self.matching | known)

    def calibrated_like(self, other: Rig) -> Rig:
        """With what another rig knows of the same channels."""
        return self.calibrated(other.offsets_db).matched(other.matched_channels)

    def wired_like(self, other: Rig) -> Rig | None:
        """With the channels and the calibration that another rig has for the same microphones.

        None if that rig has no microphone for this one's first role.
        """
        same = dict(zip(("iem", "oem"), other.tuned, strict=False))
        same |= zip(("left", "right"), other.ears or (), strict=False)
        roles = *self.channels, "reference"
        names = {role: role if role in other.channels else same.get(role, role) for role in roles}
        channels = {role: other.channels[n] for role, n in names.items() if n in other.channels}
        if next(iter(self.channels)) not in channels:
            return None
        return structs.replace(self, channels=channels).calibrated_like(other)

    @property
    def offsets_db(self) -> dict[int, float]:
        """The calibration by channel, as it belongs to a microphone whatever its role."""
        return {self.channels[r]: db for r, db in self.calibration.items() if r in self.channels}

    def calibrated(self, offsets_db: Mapping[int, float]) -> Rig:
        known = {role: offsets_db[n] for role, n in self.channels.items() if n in offsets_db}
        return structs.replace(self, calibration=self.calibration | known)

    def with_chain(self) -> Rig:
        """A rig with the built-in chain, unless it has a chain or no in-ear microphone."""
        if self.chain or processors_among(self.plugins) or not self.tuned:
            return self
        return structs.replace(self, chain={name: {} for name in BUILT_IN})

    def with_values(self, values: Mapping[str, float | str]) -> Rig:
        if not isinstance(values, Mapping):
            raise InputError(f"values must be a dict of numbers by address, not {values!r:.40}")
        enhancers = self.enhancers
        checked = dict(enhancers.checked(*item) for item in values.items())
        return structs.replace(self, chain=by_stage(enhancers.values | checked))

    def metrics_for(self, role: str) -> tuple[Metric, ...]:
        """Those named for the role, or for its kind of microphone, or else the usual ones."""
        role = self.tuned[0] if role == ENHANCED else role
        kind = role.partition("-")[0]
        usual = tuple(map(load_metric, _USUAL_METRICS.get(kind, ("srmr-norm",))))
        return self.metrics.get(role, self.metrics.get(kind, usual))

    def measures_for(self, role: str) -> list[Measure]:
        """What is measured on one microphone: its SRMR metrics, its quality, and any plug-ins."""
        with_quality = {*self.quality, *((ENHANCED, self.tuned[0]) if self.enhancers.kinds else ())}
        own = [m for m in measures_among(self.plugins) if m.roles[0] == SPEECH]
        return [
            *map(Srmr, self.metrics_for(role)),
            *[Quality()] * bool({role, role.partition("-")[0]} & with_quality),
            *(m for m in own if role != REFERENCE and set(m.roles[1:]) <= self.channels.keys()),
        ]

    @property
    def microphone_measures(self) -> dict[str, Placed]:
        """Those of every microphone by the key of their score, even if they cannot run live."""
        return {
            f"{role}.{measure.name}": Placed(measure, (role, *measure.roles[1:]))
            for role in self.scored_roles
            for measure in self.measures_for(role)
        }

    @property
    def live_measures(self) -> dict[str, Placed]:
        """Every measure that the monitor runs, by the key of its score."""
        placed = self.microphone_measures
        for inner, outer in self.earpieces:
            known, offsets_db = self.is_calibrated(inner), (0.0, 0.0)
            if known:
                offsets_db = self.gains_db[inner], self.gains_db[outer]
            readings: list[Measure] = [WearerSpeaking(offsets_db), InEarSnr(), Attenuation(known)]
            for measure in readings:
                placed[f"{inner}.{measure.name}"] = Placed(measure, (inner, outer))
        if (ears := self.ears) and REFERENCE in self.channels:
            by_reference = ReferenceIntelligibility(self.mapping)
            placed[INTELLIGIBILITY] = Placed(by_reference, (*ears, REFERENCE))
        elif ears:
            blind = BlindIntelligibility(self.mapping, self.talker_deg)
            placed[INTELLIGIBILITY] = Placed(blind, ears)
        for measure in measures_among(self.plugins):
            if set(measure.roles) <= self.channels.keys():
                placed[measure.name] = Placed(measure, measure.roles)
        return {key: one for key, one in placed.items() if one.measure.runs_live}

    @property
    def rated_scores(self) -> dict[str, RatingCurve]:
        """The curve of each live score that has one, by its key."""
        names = {key: placed.measure.name.lower() for key, placed in self.live_measures.items()}
        return {key: self.ratings[name] for key, name in names.items() if name in self.ratings}

    @property
    def mapping(self) -> ScoreMapping:
        """From band SNRs to intelligibility."""
        return ScoreMapping(self.model, self.scale, self.hearing)

    @property
    def hearing(self) -> Hearing:
        """The listener's. An audiogram or a protector that could not be allowed for is refused."""
        ears = self.ears or EARS
        calibrated = set(ears) <= self.calibration.keys()
        given = "an audiogram" if self.audiogram else "a protector" if self.protector else ""
        if given and not calibrated:
            raise InputError(f"{given} needs sound levels: calibrate {' and '.join(ears)}")
        if given and self.model:
            raise InputError(f"{given} needs the listener model, as a trained one knows only SNRs")
        in_ear = ears[0].startswith("iem")
        if self.protector and in_ear:
            raise InputError(
                "the in-ear microphones are behind a protector already; "
                "to try another, set intelligibility_at to outer"
            )
        return Hearing(
            np.array([self.calibration[ear] for ear in ears]) if calibrated else None,
            np.array([in_bands(self.audiogram.get(ear)) for ear in EARS]),
            in_bands(self.protector),
            in_ear if self.at_eardrum is None else self.at_eardrum,
        )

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
