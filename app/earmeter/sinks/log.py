"""Readings as JSON lines or CSV."""

import csv
import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, TextIO

from earmeter.engine.reading import Reading
from earmeter.text import csv_cell
from earmeter_dsp.binaural.intelligibility import Intelligibility
from earmeter_dsp.headset.seal import Seal

if TYPE_CHECKING:
    from _typeshed import SupportsWrite


def _rounded(value: float | None, digits: int = 6) -> float | None:
    return None if value is None else round(value, digits)


def _intelligibility(reading: Reading) -> Intelligibility | None:
    details = (score.detail for score in reading.results)
    return next((detail for detail in details if isinstance(detail, Intelligibility)), None)


class JsonLog:
    def __init__(self, out: TextIO) -> None:
        self._out = out

    def write(self, reading: Reading) -> None:
        line: dict[str, object] = {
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
        if seals := {s.key: s.detail for s in reading.results if isinstance(s.detail, Seal)}:
            line["octaves_db"] = {
                key: [_rounded(db, 1) for db in seal.attenuation_db] for key, seal in seals.items()
            }
        if (estimate := _intelligibility(reading)) and estimate.interval:
            line["intelligibility"] = {
                "source": estimate.source,
                "interval": [_rounded(end) for end in estimate.interval],
                "note": estimate.note,
            }
        self._out.write(json.dumps(line) + "\n")


class CsvLog:
    """A column for each score and one for its reason. An absent value is an empty cell."""

    def __init__(self, out: "SupportsWrite[str]", keys: Iterable[str]) -> None:
        self._writer = csv.writer(out, lineterminator="\n")
        keys = list(keys)
        self._has_ears = "intelligibility" in keys
        extra = ("low", "high", "note") if self._has_ears else ()
        columns = [name for key in keys for name in (key, f"{key}.reason")]
        columns += [f"intelligibility.{name}" for name in extra]
        self._noted = [place for place, key in enumerate(keys) if key.endswith(".attenuation")]
        columns += [f"{keys[place]}.note" for place in self._noted]
        self._writer.writerow(map(csv_cell, ("time_s", *columns, "dropouts", "warnings")))

    def write(self, reading: Reading) -> None:
        cells: list[object] = [c for s in reading.results for c in (_rounded(s.value), s.reason)]
        if (estimate := _intelligibility(reading)) and estimate.interval:
            cells += [*map(_rounded, estimate.interval), estimate.note]
        elif self._has_ears:
            cells += [None] * 3
        cells += [reading.results[place].note for place in self._noted]
        warnings = csv_cell("; ".join(reading.warnings))
        self._writer.writerow((reading.time_s, *cells, reading.dropouts, warnings))
