"""Readings as JSON lines or CSV."""

import csv
import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TextIO

from earmeter.engine.monitor import Monitor
from earmeter.engine.reading import Reading
from earmeter.measures.score import Score
from earmeter.text import csv_cell

if TYPE_CHECKING:
    from _typeshed import SupportsWrite


def _rounded(value: float | None, digits: int = 6) -> float | None:
    return None if value is None else round(value, digits)


class JsonLog:
    def __init__(self, out: TextIO, monitor: Monitor) -> None:
        self._out, self._measures = out, monitor.measures

    def write(self, reading: Reading) -> None:
        line: dict[str, Any] = {
            "time_s": reading.time_s,
            "scores": {score.key: _rounded(score.value) for score in reading.results},
            "reasons": reading.reasons,
            "fill": {score.key: round(score.fill, 3) for score in reading.results},
            "levels_db": {level.role: _rounded(level.rms_db, 1) for level in reading.levels},
            "dropouts": reading.dropouts,
            "warnings": reading.warnings,
        }
        if notes := {score.key: score.note for score in reading.results if score.note}:
            line["notes"] = notes
        if reading.events:
            line["events"] = [asdict(event) for event in reading.events]
        if spl := {level.role: round(level.spl_db, 1) for level in reading.levels if level.spl_db}:
            line["levels_db_spl"] = spl
        for score in reading.results:
            if score.value is not None and (measure := self._measures.get(score.key)):
                for name, entries in measure.logged(score).items():
                    line.setdefault(name, {}).update(entries)
        self._out.write(json.dumps(line) + "\n")


def _further(score: Score, column: str) -> object:
    if column == "note":
        return score.note or score.doubt
    if column in ("low", "high"):
        return score.interval and _rounded(score.interval[column == "high"])
    return score.detail and getattr(score.detail, column)


class CsvLog:
    """A column for each score and one for its reason. An absent value is an empty cell."""

    def __init__(self, out: "SupportsWrite[str]", monitor: Monitor) -> None:
        self._writer, keys = csv.writer(out, lineterminator="\n"), list(monitor.titles)
        self._further = [
            (keys.index(key), column)
            for key, measure in monitor.measures.items()
            for column in measure.log_columns
        ]
        columns = [name for key in keys for name in (key, f"{key}.reason")]
        columns += [f"{keys[place]}.{column}" for place, column in self._further]
        self._writer.writerow(map(csv_cell, ("time_s", *columns, "dropouts", "warnings")))

    def write(self, reading: Reading) -> None:
        cells: list[object] = [c for s in reading.results for c in (_rounded(s.value), s.reason)]
        cells += [_further(reading.results[place], column) for place, column in self._further]
        warnings = csv_cell("; ".join(reading.warnings))
        self._writer.writerow((reading.time_s, *cells, reading.dropouts, warnings))
