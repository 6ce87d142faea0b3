"""Reads a table as spreadsheets save it, and says which row is at fault when it cannot."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path

from earmeter.errors import InputError
from earmeter.outputs import note_input
from earmeter.sheets import Sheet, read_sheets

_HEADER_WITHIN = 50  # rows
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_BRACKETED = re.compile(r"[(\[].*[)\]]")


def _words(name: str) -> str:
    """``Noise name``, ``noise-name`` and ``noise_name`` are one column."""
    return re.sub(r"(?:[^\w+]|_)+", "_", name.casefold()).strip("_")


def _bare(name: str) -> str:
    return _words(_BRACKETED.sub("", name))


def _places(name: str, header: Sequence[str]) -> list[int]:
    """The columns that a name may mean.

    ``score`` also means ``Score (%)``, but ``POLQA (SWB)`` does not mean ``POLQA (NB)``.
    """
    spellings: tuple[Callable[[str], str], ...] = _words, _bare
    for spelt in spellings:
        if found := [n for n, heading in enumerate(header) if spelt(heading) == _words(name)]:
            return found
    return []


@dataclass(frozen=True)
class Table:
    path: Path
    headings: dict[str, str]
    """Each column that was asked for and found, and its name as written."""
    rows: list[tuple[int, dict[str, str]]]
    """Each row's number in the file, and its cells in those columns."""

    def fault(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, row {row}: {problem}")

    def texts(self, column: str) -> list[str]:
        for row, cells in self.rows:
            if not cells[column]:
                raise self.fault(row, f"the column '{column}' is empty")
        return [cells[column] for _, cells in self.rows]

    def located(self, text: str) -> Path:
        """Paths are relative to the table, with either kind of slash."""
        note_input(path := self.path.parent / text.replace("\\", "/"))
        return path

    def files(self, column: str) -> list[Path]:
        paths = list(map(self.located, self.texts(column)))
        for (row, _), path in zip(self.rows, paths, strict=True):
            if not os.path.isfile(path):
                raise self.fault(row, f"there is no file {path}")
        return paths

    def number(self, row: int, column: str, text: str) -> float:
        """With a decimal point or comma. A per cent sign is left for the caller."""
        plain = text.removesuffix("%").strip().replace("\N{MINUS SIGN}", "-")
        if not (_NUMBER.fullmatch(plain) and abs(float(plain.replace(",", "."))) < 1e100):
            raise self.fault(row, f"'{text}' in the column '{column}' is not a number")
        return float(plain.replace(",", "."))

    def numbers(self, column: str) -> list[float]:
        cells = zip(self.rows, self.texts(column), strict=True)
        return [self.number(row, column, text) for (row, _), text in cells]

    def shares(self, column: str) -> list[float]:
        """From 0 to 1, whether written so or in per cent."""
        values = self.numbers(column)
        marked = [text.endswith("%") for text in self.texts(column)]
        heading = self.headings[column].casefold()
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


def _find_header(path: Path, layouts: Sequence[Sequence[str]]) -> tuple[Sequence[str], int, Sheet]:
    """The layout, row and sheet with which the most columns are found."""
    sheets, most = read_sheets(path), 0
    best: list[tuple[Sequence[str], int, Sheet]] = []
    for sheet in sheets:
        for (index, line), layout in product(enumerate(sheet.rows[:_HEADER_WITHIN]), layouts):
            if (found := sum(bool(_places(name, line)) for name in layout)) > most:
                most, best = found, []
            if found == most > 0:
                best.append((layout, index, sheet))
    if len(names := dict.fromkeys(sheet.name for *_, sheet in best)) > 1:
        raise InputError(f"{path}: the sheets {' and '.join(names)} hold such a table; keep one")
    for sheet in [best[0][2]] if best else sheets[:1]:
        if number := sheet.open_quote:
            raise InputError(f"{path}, line {number}: a quotation mark opens and is not closed")
    if not best:
        raise InputError(f"{path}: found no header row with the columns {', '.join(layouts[0])}")
    return best[0]


def read_table(
    path: Path,
    *layouts: Sequence[str],
    also: Sequence[str] = (),
    optional: Sequence[str] = (),
    may_be_empty: bool = False,
) -> Table:
    """It must have the columns of one of the layouts, and `also` these. A title may come first."""
    layout, index, sheet = _find_header(path, layouts)
    header, table, places = [name.strip() for name in sheet.rows[index]], Table(path, {}, []), {}
    for name in (*layout, *also, *optional):
        found = _places(name, header)
        if len(found) > 1:
            which = " and ".join(f"'{header[place]}' in column {place + 1}" for place in found)
            raise table.fault(index + 1, f"the column '{name}' is there twice: {which}")
        if found:
            places[name], table.headings[name] = found[0], header[found[0]]
        elif name in (*layout, *also):
            has = ", ".join(filter(None, header))
            raise table.fault(index + 1, f"the column '{name}' is missing; the header has {has}")
    width = max(place for place, name in enumerate(header) if name) + 1
    for row, line in enumerate(sheet.rows[index + 1 :], index + 2):
        cells = [cell.strip() for cell in line]
        spilt = any(cells[width:]) or (len(cells) > len(header) and _split_number(cells))
        if spilt and not sheet.name:
            raise table.fault(
                row, "it has more cells than the header; is a decimal comma unquoted?"
            )
        if any(cells[:width]) and cells != header:
            cells += [""] * width
            table.rows.append((row, {name: cells[place] for name, place in places.items()}))
    if not (table.rows or may_be_empty):
        raise InputError(f"{path}: there are no rows under the header")
    return table


def _split_number(cells: list[str]) -> bool:
    return any(re.fullmatch(r"-?\d+,\d+%?", f"{a},{b}") for a, b in pairwise(cells))
