"""How well metrics agree with a listening test."""

import os
from collections.abc import Iterator, Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from earmeter.errors import InputError
from earmeter.lab.agreement import FIGURES, Agreement, agreement
from earmeter.lab.ratings import Rated, read_ratings
from earmeter.measures.measure import REFERENCE, Measure
from earmeter.offline.measured_file import MeasuredFile
from earmeter.settings.catalogue import load_measure, load_measures
from earmeter.sources.recording import scored_column
from earmeter.tuning.opinions import installed_measures
from earmeter_dsp.srmr.ratio import Ratio


def scores_of(path: Path, measures: Sequence[Measure], reference: Path | None) -> dict[str, float]:
    """Of a file's first channel. Speech that cannot be heard gets the bottom of the scale."""
    if not measures:  # the file need not exist
        return {}
    measured, scores = MeasuredFile(path, measures, [scored_column(path)], reference=reference), {}
    for measure in measures:
        result = measured.recording(measure, measured.columns_of(measure)[0]).result(measure)
        if (value := measure.value_of(result)) is None and not isfinite(measure.limits[0]):
            raise InputError(f"{measure.name} has no score for it")
        scores[measure.name] = measure.limits[0] if value is None else value
    return scores


def _result(path: Path, measure: Measure) -> Any:
    column = scored_column(path)
    return MeasuredFile(path, [measure], [column]).recording(measure, column).result(measure)


class Evaluation:
    """With no metric or column named: ours, and PESQ and STOI where they can run."""

    def __init__(
        self,
        path: Path,
        metrics: Sequence[str],
        columns: Sequence[str],
        config: Path | None,
        plugins: Mapping[str, type],
    ) -> None:
        self._table, self.rated = read_ratings(path, columns, config)
        if not metrics and not columns:
            roles = [REFERENCE] * all(item.reference for item in self.rated)
            intrusive = installed_measures(("pesq", "stoi"), roles)
            metrics = ("quality", "srmr-iem", "srmr-norm", *(one.name for one in intrusive))
        self._measures = load_measures(metrics, plugins)
        if both := {measure.name for measure in self._measures} & {*columns}:
            raise InputError(f"'{both.pop()}' is named both as a metric and as a column")
        for item in self.rated if self._measures else ():
            if not os.path.exists(item.file):
                raise self._table.fault(item.row, f"there is no file {item.file}")

    def scored(self) -> Iterator[dict[str, float]]:
        """Every score of each file."""
        for item in self.rated:
            try:
                yield scores_of(item.file, self._measures, item.reference) | item.columns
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
            (f"{i.file.name}, rated {i.rating:.3g}", _result(i.file, load_measure("srmr-norm")))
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
