"""Finds a measure by its name. A new built-in one is a file in measures/ and a line below."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

from earmeter.errors import InputError
from earmeter.measures.distill_mos import DistillMos
from earmeter.measures.intelligibility import BlindIntelligibility
from earmeter.measures.intrusive import Pesq, Stoi
from earmeter.measures.measure import Measure
from earmeter.measures.quality import Quality
from earmeter.measures.srmr import srmr_measure
from earmeter.settings.plugins import installed, load_plugins, measures_among
from earmeter.settings.preset_files import PresetName, load_metric
from earmeter_dsp.srmr.metric import Metric

MeasureName = PresetName | Metric | Measure | type[Measure]
"""A built-in or installed name, a metric's TOML file, a plug-in's Python file, or the thing."""

BUILT_IN_MEASURES: Mapping[str, Callable[[], Measure]] = {
    "quality": Quality,
    "intelligibility": BlindIntelligibility,
    "distill-mos": DistillMos,
    "pesq": Pesq,
    "pesq-nb": partial(Pesq, "nb"),
    "pesq-wb": partial(Pesq, "wb"),
    "stoi": Stoi,
    "estoi": partial(Stoi, extended=True),
}


def _named(name: MeasureName, plugins: Mapping[str, type]) -> list[Measure]:
    if isinstance(name, Measure) and name.name:
        return [name]
    text = name.lower() if isinstance(name, str) else ""
    if text in BUILT_IN_MEASURES:
        return [BUILT_IN_MEASURES[text]()]
    if text in plugins:
        found = {text: plugins[text]}
    elif isinstance(name, type | Measure) or str(name).lower().endswith(".py"):
        found = load_plugins([type(name) if isinstance(name, Measure) else name])  # type: ignore[list-item]
    else:
        try:
            return [srmr_measure(load_metric(name))]
        except InputError as error:
            if isinstance(name, str | os.PathLike) and os.path.exists(name):
                raise
            if not (kind := installed(text)):
                others = ", ".join((*BUILT_IN_MEASURES, *(m.name for m in measures_among(plugins))))
                raise InputError(f"{error}; or {others}, or a plug-in's Python file") from None
        found = {text: kind}
    if not (measures := measures_among(found)):
        raise InputError(f"{name} has no subclass of earmeter.Measure")
    return measures


def load_measures(
    names: Iterable[MeasureName], plugins: Mapping[str, type] | None = None
) -> list[Measure]:
    """Each once. Two files that give one name go by their paths."""
    found: dict[tuple[str, Path | None], tuple[str, Measure]] = {}
    for name in names:
        is_file = isinstance(name, str | os.PathLike) and os.path.isfile(name)
        for measure in _named(name, plugins or {}):
            origin = Path(str(name)).resolve() if is_file else None
            found.setdefault((measure.name.lower(), origin), (str(name), measure))
    uses = Counter(own for own, _ in found)
    for (own, origin), (given, measure) in found.items():
        if origin and uses[own] > 1:
            measure.name = given
    return [measure for _, measure in found.values()]


def load_measure(name: MeasureName, plugins: Mapping[str, type] | None = None) -> Measure:
    first, *others = load_measures([name], plugins)
    if others:
        raise InputError(
            f"{name} has several measures; give it as a plug-in, and name one, such as {first.name}"
        )
    return first
