"""Readings as JSON lines or CSV."""

import csv
import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TextIO

from earmeter.engine.monitor import Monitor
from earmeter.engine.reading import Reading
from earmeter.measures.measure import Measure
from earmeter.measures.score import Score
from earmeter.text import csv_cell
from earmeter.weights import model_versions

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

_SOUND_LEVELS = {"levels_db_spl": "spl_db", "levels_dba": "dba", "laeq_db": "laeq_db"}


def _rounded(value: float | None, digits: int = 6) -> float | None:
    return None if value is None else round(value, digits)


class JsonLog:
    def __init__(self, out: TextIO, monitor: Monitor) -> None:
        self._out, self._measures, self._models = out, monitor.measures, model_versions()

    def write(self, reading: Reading) -> None:
        line: dict[str, Any] = {
            "time_s": reading.time_s,
            "scores": {score.key: _rounded(score.value) for score in reading.results},
            "reasons": reading.reasons,
            "fill": {score.key: round(score.fill, 3) for score in reading.results},
            "levels_db": {level.role: _rounded(level.rms_db, 1) for level in reading.levels},
            "dropouts": reading.dropouts,
            "warnings": reading.warnings,
            "models": self._models,
        }
        if notes := {score.key: score.note for score in reading.results if score.note}:
            line["notes"] = notes
        if reading.events:
            line["events"] = [asdict(event) for event in reading.events]
        for name, field in _SOUND_LEVELS.items():
            levels_db = ((level.role, getattr(level, field)) for level in reading.levels)
            if known := {role: round(db, 1) for role, db in levels_db if db is not None}:
                line[name] = known
        for score in reading.results:
            if score.value is not None and (measure := self._measures.get(score.key)):
                for name, entries in measure.logged(score).items():
                    line.setdefault(name, {}).update(entries)
        self._out.write(json.dumps(line) + "\n")


def _further(score: Score, measure: Measure, column: str) -> object:
    if column == "note":
        return score.note or score.doubt
    if column in ("low", "high"):
        return score.interval and _rounded(score.interval[column == "high"])
    return score.detail and measure.log_cell(score.detail, column)


class CsvLog:
    """A column for each score and one for its reason. An absent value is an empty cell."""

    def __init__(self, out: SupportsWrite[str], monitor: Monitor) -> None:
        self._writer, keys = csv.writer(out, lineterminator="\n"), list(monitor.titles)
        self._models = model_versions()
        self._further = [
            (keys.index(key), measure, column)
            for key, measure in monitor.measures.items()
            for column in measure.log_columns
        ]
        columns = [name for key in keys for name in (key, f"{key}.reason")]
        columns += [f"{keys[place]}.{column}" for place, _, column in self._further]
        roles = enumerate(monitor.rig.channels)
        self._calibrated = {place: r for place, r in roles if r in monitor.rig.calibration}
        columns += [f"{r}.{name}" for r in self._calibrated.values() for name in ("dba", "laeq_db")]
        self._writer.writerow(map(csv_cell, ("time_s", *columns, "models", "dropouts", "warnings")))

    def write(self, reading: Reading) -> None:
        cells: list[object] = [c for s in reading.results for c in (_rounded(s.value), s.reason)]
        cells += [_further(reading.results[n], m, column) for n, m, column in self._further]
        for level in (reading.levels[place] for place in self._calibrated):
            cells += _rounded(level.dba, 1), _rounded(level.laeq_db, 1)
        warnings = csv_cell("; ".join(reading.warnings))
        self._writer.writerow((reading.time_s, *cells, self._models, reading.dropouts, warnings))
        self._models = ""  # the first row has them
