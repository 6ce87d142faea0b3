"""The files of a listening test and their mean ratings, from a plain table or from webMUSHRA."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from earmeter.errors import InputError
from earmeter.table import Table, read_table

LEAST_FILES = 4

_PLAIN, _WEBMUSHRA = ("file", "rating"), ("trial_id", "rating_stimulus", "rating_score")
_SUMMARIES = ("total", "sum", "mean", "average")
_MADE_IN_THE_BROWSER = ("anchor35", "anchor70")


@dataclass(frozen=True)
class Rated:
    row: int
    file: Path
    reference: Path | None
    condition: str
    rating: float
    columns: dict[str, float]
    """Scores that were computed elsewhere."""


def read_ratings(
    path: Path, columns: Sequence[str], config: Path | None
) -> tuple[Table, list[Rated]]:
    """Rows for one file, as from several listeners, are averaged. Files are not opened."""
    table = read_table(path, _PLAIN, _WEBMUSHRA, also=columns)
    count = len(table.rows)
    if "rating_score" in table.headings:
        ratings, conditions = table.numbers("rating_score"), table.texts("rating_stimulus")
        pairs = _webmushra_files(table, config)
    else:
        ratings, conditions = (
            table.numbers("rating"),
            [c.get("condition", "") for _, c in table.rows],
        )
        references = [
            table.located(c["reference"]) if c.get("reference") else None for _, c in table.rows
        ]
        pairs = list(zip(map(table.located, table.texts("file")), references, strict=True))
    given = {name: table.numbers(name) for name in columns}
    groups: dict[Path, list[int]] = {}
    for index in range(count):
        if pair := pairs[index]:
            groups.setdefault(pair[0], []).append(index)
    rated = []
    for file, (first, *others) in groups.items():
        if file.name.casefold() in _SUMMARIES:
            raise table.fault(table.rows[first][0], f"'{file.name}' is no file; delete this row")
        rows, pair = (first, *others), pairs[first]
        means = {name: fmean(values[i] for i in rows) for name, values in given.items()}
        rating = fmean(ratings[i] for i in rows)
        rated.append(
            Rated(table.rows[first][0], file, pair and pair[1], conditions[first], rating, means)
        )
    if len(rated) < LEAST_FILES or len({item.rating for item in rated}) < 2:
        raise InputError(f"{path}: it needs at least {LEAST_FILES} files, with ratings that differ")
    return table, rated


def _webmushra_files(table: Table, config: Path | None) -> list[tuple[Path, Path | None] | None]:
    """The file and reference of each row; None for an anchor, which has no file."""
    if config is None:
        raise InputError(
            f"{table.path} is a webMUSHRA export: give the test's YAML file with --config"
        )
    trials = _trials(config)
    pairs: list[tuple[Path, Path | None] | None] = []
    for row, cells in table.rows:
        trial, stimulus = cells["trial_id"], cells["rating_stimulus"]
        if stimulus in _MADE_IN_THE_BROWSER:
            pairs.append(None)
        elif stimulus in trials.get(trial, {}):
            pairs.append((trials[trial][stimulus], trials[trial].get("reference")))
        else:
            raise table.fault(row, f"{config} has no stimulus '{stimulus}' in the trial '{trial}'")
    return pairs


def _trials(config: Path) -> dict[str, dict[str, Path]]:
    import yaml

    def located(name: str) -> Path:
        # webMUSHRA counts from its own folder, in which configs/ lies.
        places = [config.parent / name, config.resolve().parent.parent / name]
        return next((place for place in places if os.path.isfile(place)), places[-1])

    trials: dict[str, dict[str, Path]] = {}
    try:
        waiting: list[Any] = [yaml.load(config.read_bytes(), yaml.BaseLoader)["pages"]]
        for _ in range(100_000):  # aliases can make a small file endless
            page = waiting.pop() if waiting else None
            if isinstance(page, list):  # pages in random order are nested
                waiting += page
            elif isinstance(page, dict) and page.get("type") == "mushra":
                names = {"reference": page["reference"], **page["stimuli"]}
                trials[page["id"]] = {stimulus: located(name) for stimulus, name in names.items()}
    except OSError as error:
        raise InputError(f"{config}: {error.strerror}") from None
    except (yaml.YAMLError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{config}: not a webMUSHRA test ({error!r:.200})") from None
    return trials
