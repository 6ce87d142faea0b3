"""Reads a table as spreadsheets save it, and says which row is at fault when it cannot."""

import csv
import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path

from earmeter.errors import InputError

MOST_BYTES = 50_000_000
_HEADER_WITHIN = 50  # rows
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)


def column_key(name: str) -> str:
    """``Noise name``, ``noise-name`` and ``noise_name (dB)`` are one column."""
    return re.sub(r"[\W_]+", "_", re.sub(r"[(\[].*[)\]]", "", name).casefold()).strip("_")


@dataclass(frozen=True)
class Table:
    path: Path
    headings: dict[str, str]
    """Each column's key, and its name as written."""
    rows: list[tuple[int, dict[str, str]]]
    """Each row's number in the file, and its cells by key."""

    def fault(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, row {row}: {problem}")

    def texts(self, column: str) -> list[str]:
        key = column_key(column)
        for row, cells in self.rows:
            if not cells[key]:
                raise self.fault(row, f"the column '{column}' is empty")
        return [cells[key] for _, cells in self.rows]

    def located(self, text: str) -> Path:
        """Paths are relative to the table, with either kind of slash."""
        return self.path.parent / text.replace("\\", "/")

    def files(self, column: str) -> list[Path]:
        paths = list(map(self.located, self.texts(column)))
        for (row, _), path in zip(self.rows, paths, strict=True):
            if not os.path.isfile(path):
                raise self.fault(row, f"there is no file {path}")
        return paths

    def number(self, row: int, column: str, text: str) -> float:
        """With a decimal point or comma. A per cent sign is left for the caller."""
        plain = text.removesuffix("%").strip().replace("\N{MINUS SIGN}", "-")
        if not _NUMBER.fullmatch(plain):
            raise self.fault(row, f"'{text}' in the column '{column}' is not a number")
        return float(plain.replace(",", "."))

    def numbers(self, column: str) -> list[float]:
        cells = zip(self.rows, self.texts(column), strict=True)
        return [self.number(row, column, text) for (row, _), text in cells]

    def shares(self, column: str) -> list[float]:
        """From 0 to 1, whether written so or in per cent."""
        values = self.numbers(column)
        marked = [text.endswith("%") for text in self.texts(column)]
        heading = self.headings[column_key(column)].casefold()
        said = any(mark in heading for mark in ("%", "percent", "per cent"))
        plain = [value for value, mark in zip(values, marked, strict=True) if not mark]
        # Unmarked numbers are per cent only if they cannot be shares, or ratings out of 5 or 10.
        surely = said or (max(plain, default=0) > 10 and not any(0 < value < 1 for value in plain))
        shares = [v / 100 if mark or surely else v for v, mark in zip(values, marked, strict=True)]
        for (row, _), value, share in zip(self.rows, values, shares, strict=True):
            if not 0 <= share <= 1:
                raise self.fault(
                    row,
                    f"{value:g} in the column '{column}' is not a share from 0 to 1; "
                    f"for 0 to 100, name the column '{column} (%)'",
                )
        return shares


def _find_header(
    path: Path, layouts: Sequence[Sequence[str]]
) -> tuple[Sequence[str], int, list[list[str]]]:
    """The layout, row and separator with which the most columns are found."""
    text, most, best = _read_text(path), 0, None
    for separator in ",;\t|":
        try:
            lines = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path}: not a CSV table ({error})") from None
        for (index, line), layout in product(enumerate(lines[:_HEADER_WITHIN]), layouts):
            if (found := len({*map(column_key, layout)} & {*map(column_key, line)})) > most:
                most, best = found, (layout, index, lines)
    if best is None:
        raise InputError(f"{path}: found no header row with the columns {', '.join(layouts[0])}")
    return best


def read_table(
    path: Path, *layouts: Sequence[str], also: Sequence[str] = (), may_be_empty: bool = False
) -> Table:
    """It must have the columns of one of the layouts, and `also` these. A title may come first."""
    layout, index, lines = _find_header(path, layouts)
    required = (*layout, *also)
    wanted = [column_key(name) for name in required]
    keys = [column_key(name) for name in lines[index]]
    table = Table(path, {k: name for k, name in zip(keys, lines[index], strict=True) if k}, [])
    if missing := [name for name in required if column_key(name) not in keys]:
        has = ", ".join(table.headings.values())
        raise table.fault(index + 1, f"the column '{missing[0]}' is missing; the header has {has}")
    if twice := [key for key in wanted if keys.count(key) > 1]:
        raise table.fault(index + 1, f"the column '{twice[0]}' is there twice")
    width = max(place for place, key in enumerate(keys) if key) + 1
    for row, line in enumerate(lines[index + 1 :], index + 2):
        cells = [cell.strip() for cell in line]
        if any(cells[width:]) or (any(cells) and len(cells) > len(keys) and _split_number(cells)):
            raise table.fault(
                row, "it has more cells than the header; is a decimal comma unquoted?"
            )
        if any(cells) and cells != [name.strip() for name in lines[index]]:
            table.rows.append((row, dict(zip(keys, cells + [""] * len(keys), strict=False))))
    if not (table.rows or may_be_empty):
        raise InputError(f"{path}: there are no rows under the header")
    return table


def _split_number(cells: list[str]) -> bool:
    return any(re.fullmatch(r"-?\d+,\d+%?", f"{a},{b}") for a, b in pairwise(cells))


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path}: a table may hold at most {MOST_BYTES:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8'") from None
