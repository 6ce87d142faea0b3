"""The paper's experiment: fit mappings on some noises, and test them on another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from earmeter.errors import InputError
from earmeter.lab.fit import Design, fit
from earmeter.offline.intelligibility import checked_stems, stem_rows_of
from earmeter.sources.file import AudioFile
from earmeter.table import Table, read_table
from earmeter_dsp.binaural.band_snr import FrontEnd
from earmeter_dsp.binaural.evidence import Evidence, from_stems
from earmeter_dsp.binaural.mapping import BandSet, Kind, Model
from earmeter_dsp.core import Doubles, Flags, Floats
from earmeter_dsp.spectra import RATE_HZ

FRONT_ENDS: tuple[FrontEnd, ...] = ("be", "bbe", "pooled", "mono")
PAPER_BEST: Design = ("dnn", "mel16", "bbe")
LEAST_CASES = 10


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
    return from_stems(rows, critical=True)


class Manifest:
    """Checked in full before any audio is read."""

    def __init__(self, path: Path, label: str, hold_out: Sequence[str]) -> None:
        self._table: Table = read_table(path, ["speech", "noise", "noise_name", label])
        if not any(cells[label] for _, cells in self._table.rows):
            raise InputError(
                f"{path}: the column '{label}' is empty; fill in your listeners' scores, "
                "or train on the listener model's with --label listener"
            )
        self.scores = np.array(self._table.shares(label))
        self._stems = list(
            zip(self._table.files("speech"), self._table.files("noise"), strict=True)
        )
        written = self._table.texts("noise_name")
        names = [name.casefold() for name in written]
        if unknown := [name for name in hold_out if name.casefold() not in names]:
            raise InputError(
                f"{path} has no noise '{unknown[0]}'; it has {', '.join(dict.fromkeys(written))}"
            )
        self.held_out: Flags = np.isin(names, [name.casefold() for name in hold_out])
        if (left := int(np.sum(~self.held_out))) < LEAST_CASES:
            raise InputError(
                f"{path} leaves {left} rows to train on, and the least is {LEAST_CASES}"
            )

    def measured(self) -> Iterator[Evidence]:
        for (row, _), paths in zip(self._table.rows, self._stems, strict=True):
            try:
                speech, noise = (AudioFile(path).whole(RATE_HZ) for path in paths)
                yield measure(*checked_stems(None, speech, noise, RATE_HZ))
            except InputError as error:
                raise self._table.fault(row, str(error)) from None


@dataclass(frozen=True, eq=False)
class Outcome:
    """A model, and how it did on the cases held out."""

    model: Model
    truth: Doubles
    estimated: Doubles

    @property
    def design(self) -> Design:
        return self.model.kind, self.model.bands, self.model.front_end

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean((self.estimated - self.truth) ** 2)))

    @property
    def pearson(self) -> float | None:
        varies = np.ptp(self.truth) > 0 and np.ptp(self.estimated) > 0
        return float(np.corrcoef(self.truth, self.estimated)[0, 1]) if varies else None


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
    return Outcome(model, scores[held_out], model(features[held_out]))


def paper_table(outcomes: Sequence[Outcome], figure: str) -> list[dict[str, object]]:
    """``rmse`` or ``pearson``, with a row for each mapping and bank and a column a front end."""
    rows: dict[tuple[str, str], dict[str, object]] = {}
    for outcome in outcomes:
        kind, bands, front_end = outcome.design
        empty: dict[str, object] = {"mapping": kind, "bands": bands}
        empty.update((name, None) for name in FRONT_ENDS)
        rows.setdefault((kind, bands), empty)[front_end] = getattr(outcome, figure)
    return list(rows.values())
