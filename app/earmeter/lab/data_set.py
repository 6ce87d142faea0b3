"""Writes simulated recordings and their manifest."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

import soundfile

from earmeter.errors import InputError
from earmeter.text import csv_cell
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ

MOST_CASES = 200_000

Case = tuple[dict[str, Floats], dict[str, object]]
"""Sounds by the name of their folder and column, and the rest of the manifest's row."""


def require_fewer(count: int) -> None:
    if count > MOST_CASES:
        raise InputError(f"that is {count:,} mixtures, and the most is {MOST_CASES:,}")


def write_set(folder: Path, cases: Iterable[Case]) -> Iterator[None]:
    """Yields after each case, so that the caller can show progress."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "manifest.csv").open("w", newline="", encoding="utf-8") as manifest:
        writer = csv.writer(manifest)
        for number, (sounds, facts) in enumerate(cases, 1):
            paths = [f"{name}/{number:05}.wav" for name in sounds]
            for path, audio in zip(paths, sounds.values(), strict=True):
                (folder / path).parent.mkdir(exist_ok=True)
                with (folder / path).open("wb") as file:
                    soundfile.write(file, audio, RATE_HZ, "FLOAT", format="WAV")
            if number == 1:
                writer.writerow((*sounds, *facts))
            writer.writerow(map(csv_cell, (*paths, *facts.values())))
            yield
