"""How well metrics agree with a listening test."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from earmeter.errors import InputError
from earmeter.lab.agreement import FIGURES, Agreement, agreement
from earmeter.lab.measures import audio_of, measure
from earmeter.lab.ratings import Rated, read_ratings
from earmeter.offline.srmr import srmr
from earmeter_dsp.srmr.ratio import Ratio


class Evaluation:
    """With no metric or column named: ours, and PESQ and STOI if every file has a reference."""

    def __init__(
        self, path: Path, metrics: Sequence[str], columns: Sequence[str], config: Path | None
    ) -> None:
        self._table, self.rated = read_ratings(path, columns, config)
        if not metrics and not columns:
            intrusive = ("pesq", "stoi") if all(item.reference for item in self.rated) else ()
            metrics = ("quality", "srmr-iem", "srmr-norm", *intrusive)
        found = {given: measure(given) for given in metrics}
        files = {(own.lower(), Path(given.lower()).resolve()) for given, (own, _) in found.items()}
        shared = {own for own, count in Counter(own for own, _ in files).items() if count > 1}
        # Two files of one name go by their paths.
        self._measures = {
            given if own.lower() in shared else own: score for given, (own, score) in found.items()
        }
        if both := self._measures.keys() & columns:
            raise InputError(f"'{both.pop()}' is named both as a metric and as a column")
        for item in self.rated if self._measures else ():
            if not os.path.exists(item.file):
                raise self._table.fault(item.row, f"there is no file {item.file}")

    def scored(self) -> Iterator[dict[str, float]]:
        """Every score of each file."""
        for item in self.rated:
            try:
                yield {name: score(item) for name, score in self._measures.items()} | item.columns
            except InputError as error:
                raise self._table.fault(item.row, str(error)) from None

    def agreements(self, scored: Sequence[Mapping[str, float]], seed: int) -> dict[str, Agreement]:
        ratings, results = np.array([item.rating for item in self.rated]), {}
        for name in scored[0]:
            scores = np.array([row[name] for row in scored])
            if not np.ptp(scores):
                raise InputError(f"{name} is the same for every file, so it has no correlation")
            results[name] = agreement(scores, ratings, seed)
        return results

    def spectra(self, names: Sequence[str]) -> list[tuple[str, Ratio]]:
        """SRMRnorm's spectra of the files with these names, or of the best and worst rated."""
        ranked = sorted(self.rated, key=lambda item: -item.rating)
        chosen: list[Rated] = [] if names else [ranked[0], ranked[-1]]
        for name in names:
            if not (found := [item for item in ranked if item.file.match(name)]):
                raise InputError(f"the table has no file '{name}' to compare")
            chosen.append(found[0])
        return [
            (f"{i.file.name}, rated {i.rating:.3g}", srmr(*audio_of(i), "srmr-norm", channel=1))
            for i in chosen
        ]


def table_rows(results: Mapping[str, Agreement], for_people: bool) -> Iterator[dict[str, object]]:
    for name, result in results.items():
        row: dict[str, object] = {"metric": name, "files": result.scores.size}
        for figure, value, low, high in zip(
            FIGURES, result.values.tolist(), *result.intervals.tolist(), strict=True
        ):
            if for_people:
                row[figure] = f"{value:.3f} [{low:.2f}, {high:.2f}]"
            else:
                row |= {figure: value, f"{figure}_low": low, f"{figure}_high": high}
        yield row
