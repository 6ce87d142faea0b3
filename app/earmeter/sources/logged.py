"""The readings that a recording holds, read back row by row, as there may be a day of them."""

import csv
import re
from array import array
from dataclasses import dataclass
from math import nan
from pathlib import Path

import numpy as np

from earmeter.errors import InputError
from earmeter.text import from_csv_cell
from earmeter_dsp.core import Doubles

_REASON = ".reason"
_DETAIL = re.compile(r"[\w-]+\.(attenuation\.\d+_hz|dba)")
_MOST = 1e12


@dataclass(frozen=True)
class Logged:
    times_s: Doubles
    fresh: dict[str, Doubles]
    """Each score, with NaN where it was held or absent."""
    warnings: list[tuple[float, str]]
    """Each time that one began."""
    details: dict[str, Doubles]
    """Each column of an octave's attenuation or of a level in dBA, with NaN where it is empty."""


def read_logged(path: Path) -> Logged:
    cells, warnings, earlier = array("d"), list[tuple[float, str]](), set[str]()
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.reader(line for line in file if line.endswith("\n"))  # a crash may cut one
            names = next(rows, [])
            if names[:1] != ["time_s"] or names[-1] != "warnings":
                raise ValueError("its header is not that of earmeter's readings")
            columns = [n for n in range(len(names) - 1) if names[n + 1] == names[n] + _REASON]
            details = [n for n, name in enumerate(names) if _DETAIL.fullmatch(name)]
            for row in filter(any, rows):
                if len(row) != len(names):
                    raise ValueError(f"row {rows.line_num} has {len(row)} cells, not {len(names)}")
                cells.append(time_s := float(row[0]))
                cells.extend(nan if row[n + 1] or not row[n] else float(row[n]) for n in columns)
                cells.extend(float(row[n] or nan) for n in details)
                now = set(filter(None, from_csv_cell(row[-1]).split("; ")))
                warnings += ((time_s, text) for text in sorted(now - earlier))
                earlier = now
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    times_s, *values = table = np.array(cells).reshape(-1, 1 + len(columns) + len(details)).T
    if np.any(np.abs(table) > _MOST) or not np.all(np.diff(times_s, prepend=0) > 0):
        raise InputError(f"{path}: its times do not rise, or a value is impossibly large")
    by_name = [(names[n], v) for n, v in zip((*columns, *details), values, strict=True)]
    return Logged(times_s, dict(by_name[: len(columns)]), warnings, dict(by_name[len(columns) :]))
