"""The paper's experiment: fit mappings on some noises or listeners, and test them on others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earmeter.errors import InputError
from earmeter.lab.fit import Design, fit
from earmeter.offline.intelligibility import checked_stems, stem_rows_of
from earmeter.sources.file import AudioFile
from earmeter.table import Table, read_table
from earmeter.weights import estimator_weights
from earmeter_dsp.binaural.band_snr import FrontEnd
from earmeter_dsp.binaural.evidence import Evidence
from earmeter_dsp.binaural.listener import CURVES, understood
from earmeter_dsp.binaural.mapping import BandSet, Kind, Model
from earmeter_dsp.binaural.stems import from_stems
from earmeter_dsp.core import Doubles, Flags, Floats
from earmeter_dsp.spectra import RATE_HZ

FRONT_ENDS: tuple[FrontEnd, ...] = ("be", "bbe", "pooled", "mono")
PAPER_BEST: Design = ("dnn", "mel16", "bbe")
LEAST_CASES = 10
_RESAMPLES = 500


def designs(
    kinds: Sequence[Kind], bands: Sequence[BandSet], front_ends: Sequence[FrontEnd]
) -> list[Design]:
    """Every combination; with nothing named, the thirteen of the paper's tables."""
    if not (kinds or bands or front_ends):
        return [
            ("lr", "critical", "mono"),
            *designs(("rf", "dnn"), ("critical", "mel16"), FRONT_ENDS[:3]),
        ]
    return list(
        dict.fromkeys(product(kinds or ("dnn",), bands or ("mel16",), front_ends or ("bbe",)))
    )


def measure(speech: Floats, noise: Floats) -> Evidence:
    """The band SNRs of one case, from stems of shape (2, samples) at 16 kHz."""
    rows = stem_rows_of(speech, noise)
    if not len(rows):
        raise InputError("the speech is silent")
    return from_stems(rows, estimator_weights(), critical=True)


class Manifest:
    """Checked in full before any audio is read."""

    def __init__(self, path: Path, label: str, hold_out: Mapping[str, Sequence[str]]) -> None:
        """A row is held out if, in any column of `hold_out`, it has one of those names."""
        self._table: Table = read_table(path, ["speech", "noise", label], also=list(hold_out))
        if not any(cells[label] for _, cells in self._table.rows):
            raise InputError(
                f"{path}: the column '{label}' is empty; fill in your listeners' scores, "
                "or train on the listener model's with --label listener"
            )
        self.scores = np.array(self._table.shares(label))
        self._stems = list(
            zip(self._table.files("speech"), self._table.files("noise"), strict=True)
        )
        self.held_out: Flags = np.zeros(self.scores.size, bool)
        for column, wanted in hold_out.items():
            written = self._table.texts(column)
            names = [name.casefold() for name in written]
            if unknown := [name for name in wanted if name.casefold() not in names]:
                raise InputError(
                    f"{path} has no {column.partition('_')[0]} '{unknown[0]}'; "
                    f"it has {', '.join(dict.fromkeys(written))}"
                )
            self.held_out |= np.isin(names, [name.casefold() for name in wanted])
        if (left := int(np.sum(~self.held_out))) < LEAST_CASES:
            raise InputError(
                f"{path} leaves {left} rows to train on, and the least is {LEAST_CASES}"
            )

    @property
    def stimuli(self) -> NDArray[np.intp]:
        """A number for each row, which rows of the same stems share."""
        numbers = {stems: n for n, stems in enumerate(dict.fromkeys(self._stems))}
        return np.array([numbers[stems] for stems in self._stems])

    def measured(self) -> Iterator[Evidence]:
        known: dict[tuple[Path, Path], Evidence] = {}
        for (row, _), paths in zip(self._table.rows, self._stems, strict=True):
            try:
                if paths not in known:
                    speech, noise = (AudioFile(path).whole(RATE_HZ) for path in paths)
                    known[paths] = measure(*checked_stems(None, speech, noise, RATE_HZ))
            except InputError as error:
                raise self._table.fault(row, str(error)) from None
            yield known[paths]


@dataclass(frozen=True, eq=False)
class Estimates:
    """Of the cases that were held out."""

    truth: Doubles
    estimated: Doubles

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean((self.estimated - self.truth) ** 2)))

    @property
    def pearson(self) -> float | None:
        varies = np.ptp(self.truth) > 0 and np.ptp(self.estimated) > 0
        return float(np.corrcoef(self.truth, self.estimated)[0, 1]) if varies else None

    def with_intervals(self, stimuli: NDArray[np.intp]) -> dict[str, object]:
        """Both figures with 95% intervals. All rows of a stimulus are resampled together."""
        groups = [np.flatnonzero(stimuli == number) for number in np.unique(stimuli)]
        draws = np.random.default_rng(0).integers(len(groups), size=(_RESAMPLES, len(groups)))
        chosen = (np.concatenate([groups[n] for n in draw]) for draw in draws)
        samples = [Estimates(self.truth[rows], self.estimated[rows]) for rows in chosen]
        row: dict[str, object] = {}
        for name in ("rmse", "pearson"):
            found = [value for one in samples if (value := getattr(one, name)) is not None]
            low, high = np.percentile(found, (2.5, 97.5)).tolist() if found else (None, None)
            row |= {name: getattr(self, name), f"{name}_low": low, f"{name}_high": high}
        return row


@dataclass(frozen=True, eq=False)
class Outcome(Estimates):
    """A model, and how it did."""

    model: Model

    @property
    def design(self) -> Design:
        return self.model.kind, self.model.bands, self.model.front_end


def against_the_baseline(
    outcomes: Sequence[Outcome], cases: Sequence[Evidence], manifest: Manifest
) -> list[dict[str, object]]:
    """A row for the listener model on each of its scales, untrained, and one for each outcome."""
    held_out = manifest.held_out
    effective_db = np.array([case.effective_db[3] for case in cases])[held_out]
    named: dict[str, Estimates] = {
        f"listener, {scale} (untrained)": Estimates(
            manifest.scores[held_out], understood(effective_db, scale)
        )
        for scale in CURVES
    }
    named |= {", ".join(outcome.design): outcome for outcome in outcomes}
    stimuli = manifest.stimuli[held_out]
    return [{"model": name} | one.with_intervals(stimuli) for name, one in named.items()]


def train(
    design: Design,
    cases: Sequence[Evidence],
    scores: Doubles,
    held_out: Flags,
    labels: str,
    seed: int,
) -> Outcome:
    _, bands, front_end = design
    snrs = [case.in_critical_bands() if bands == "critical" else case.snrs for case in cases]
    features = np.array([snr.features(front_end) for snr in snrs])
    model = fit(design, features[~held_out], scores[~held_out], labels, seed)
    return Outcome(scores[held_out], model(features[held_out]), model)


def paper_table(outcomes: Sequence[Outcome], figure: str) -> list[dict[str, object]]:
    """``rmse`` or ``pearson``, with a row for each mapping and bank and a column a front end."""
    rows: dict[tuple[str, str], dict[str, object]] = {}
    for outcome in outcomes:
        kind, bands, front_end = outcome.design
        empty: dict[str, object] = {"mapping": kind, "bands": bands}
        empty.update((name, None) for name in FRONT_ENDS)
        rows.setdefault((kind, bands), empty)[front_end] = getattr(outcome, figure)
    return list(rows.values())
