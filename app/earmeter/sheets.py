"""The cells of a CSV file or a workbook, before anything is known of its columns."""

import csv
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from earmeter import extras
from earmeter.errors import InputError
from earmeter.text_files import decoded, read_bytes

MOST_BYTES = 50_000_000
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how xlsx and ods files start, and xls files


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, or a text as one separator divides it."""

    rows: list[list[str]]
    name: str = ""
    """Of a workbook's sheet."""
    open_quote: int | None = None
    """The line of a quotation mark that has swallowed the rows after it."""


def read_sheets(path: Path) -> list[Sheet]:
    data = read_bytes(path, MOST_BYTES)
    if data.startswith(_WORKBOOKS):
        return list(_workbook(path, io.BytesIO(data)))
    lines = io.StringIO(decoded(data), newline=None).readlines()
    return [_divided(lines, separator) for separator in ",;\t|"]


def _divided(lines: list[str], separator: str) -> Sheet:
    # The last line stands for the end of the file: only a cell that is still open takes it in.
    reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=True)
    rows, start = list[list[str]](), 1
    try:
        for cells in reader:
            # A note may run over several lines, but those do not look like rows themselves.
            least = max(len(cells) - 1, 1)
            later = (line for cell in cells for line in cell.split("\n")[1:])
            if start < reader.line_num and (
                reader.line_num > len(lines) or any(n.count(separator) >= least for n in later)
            ):
                return Sheet([*rows, cells], open_quote=start)
            rows.append(cells)
            start = reader.line_num + 1
    except csv.Error:  # a cell longer than any that is meant
        return Sheet(rows, open_quote=start)
    return Sheet(rows)


def _workbook(path: Path, file: io.BytesIO) -> Iterator[Sheet]:
    extras.require("evaluate", "python_calamine")
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        members = zipfile.ZipFile(file).infolist() if zipfile.is_zipfile(file) else ()
        if sum(member.file_size for member in members) > 10 * MOST_BYTES:
            raise InputError(f"{path}: it unpacks to more than {10 * MOST_BYTES:,} bytes")
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            yield Sheet([[_as_text(cell) for cell in row] for row in rows], name)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot read it as a workbook ({error})") from None


def _as_text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
