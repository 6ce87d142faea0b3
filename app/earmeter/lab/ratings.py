"""The files of a listening test and their mean ratings, from a plain table or from webMUSHRA."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from earmeter.errors import InputError
from earmeter.outputs import note_input
from earmeter.table import Table, read_table
from earmeter.text_files import decoded, read_bytes

LEAST_FILES = 4
_MOST_CONFIG_BYTES = 5_000_000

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
    table = read_table(path, _PLAIN, _WEBMUSHRA, also=columns, optional=("condition", "reference"))
    if "trial_id" in table.headings and "file" not in table.headings:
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
    named = {pair[0]: pair[1] for pair in pairs if pair and pair[1]}  # one row may say it for all
    groups: dict[tuple[Path, Path | None], list[int]] = {}
    for index, pair in enumerate(pairs):
        if pair:
            groups.setdefault((pair[0], pair[1] or named.get(pair[0])), []).append(index)
    rated = []
    for (file, reference), (first, *others) in groups.items():
        if file.name.casefold() in _SUMMARIES:
            raise table.fault(table.rows[first][0], f"'{file.name}' is no file; delete this row")
        rows = first, *others
        means = {name: fmean(values[i] for i in rows) for name, values in given.items()}
        rating = fmean(ratings[i] for i in rows)
        rated.append(Rated(table.rows[first][0], file, reference, conditions[first], rating, means))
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

    class Loader(yaml.BaseLoader):  # type: ignore[misc]
        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            """PyYAML itself keeps the last of two equal keys."""
            keys = [key.value for key, _ in node.value]
            for place, (key, _) in enumerate(node.value):
                if key.value in keys[:place]:
                    line = key.start_mark.line + 1
                    raise InputError(f"{config}, line {line}: '{key.value}' is there twice")
            return super().construct_mapping(node, deep)

    def located(name: str) -> Path:
        # webMUSHRA counts from its own folder, in which configs/ lies.
        places = [config.parent / name, config.resolve().parent.parent / name]
        note_input(found := next((p for p in places if os.path.isfile(p)), places[-1]))
        return found

    trials: dict[str, dict[str, Path]] = {}
    text = decoded(read_bytes(config, _MOST_CONFIG_BYTES))
    try:
        waiting: list[Any] = [yaml.load(text, Loader)["pages"]]
        for _ in range(100_000):  # aliases can make a small file endless
            page = waiting.pop() if waiting else None
            if isinstance(page, list):  # pages in random order are nested
                waiting += page
            elif isinstance(page, dict) and page.get("type") == "mushra":
                names = {**page["stimuli"], "reference": page["reference"]}
                files = {stimulus: located(name) for stimulus, name in names.items()}
                if trials.setdefault(page["id"], files) != files:
                    raise InputError(
                        f"{config}: the page id '{page['id']}' is there twice, "
                        "so the ratings of those pages cannot be told apart"
                    )
    except (yaml.YAMLError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{config}: not a webMUSHRA test ({error!r:.200})") from None
    return trials
