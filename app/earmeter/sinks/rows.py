"""Rows of results as a table for people, JSON lines or CSV."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping, Sequence

from rich.cells import cell_len

from earmeter.text import csv_cell, printable

Row = Mapping[str, object]

_FOR_PROGRAMS = ("models",)  # columns that only JSON and CSV have


def shown(value: object, decimals: int = 3) -> str:
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    return "-" if value is None else printable(str(value))


def print_table(rows: Sequence[Row], decimals: int = 3) -> None:
    """Aligned columns that are never cut short. A column with nothing in it is left out."""
    columns = []
    for name in rows[0] if rows else ():
        values = [row[name] for row in rows]
        if name not in _FOR_PROGRAMS and any(value is not None for value in values):
            cells = [name.replace("_", " "), *(shown(value, decimals) for value in values)]
            width, numbers = (
                max(map(cell_len, cells)),
                any(isinstance(v, int | float) for v in values),
            )
            pads = [" " * (width - cell_len(cell)) for cell in cells]
            columns.append([p + c if numbers else c + p for c, p in zip(cells, pads, strict=True)])
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())


def print_rows(rows: Iterable[Row], style: str, decimals: int = 3) -> None:
    """JSON and CSV rows are written as they come."""
    if style == "table":
        print_table(list(rows), decimals)
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for number, row in enumerate(rows):
        if style == "json":
            print(json.dumps(row))
            continue
        if number == 0:
            writer.writerow(row)
        writer.writerow(map(csv_cell, row.values()))
