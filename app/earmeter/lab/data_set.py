"""Writes simulated recordings and their manifest."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import soundfile

from earmeter.errors import InputError
from earmeter.text import csv_cell
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ

MOST_CASES = 200_000

Case = tuple[Iterable[dict[str, Floats]], dict[str, object]]
"""Pieces of sounds by the name of their folder and column, and the rest of the manifest's row."""


def require_fewer(count: int) -> None:
    if count > MOST_CASES:
        raise InputError(f"that is {count:,} mixtures, and the most is {MOST_CASES:,}")


def write_set(folder: Path, cases: Iterable[Case], overwrite: bool) -> Iterator[None]:
    """Yields after each case, so that the caller can show progress."""
    folder.mkdir(parents=True, exist_ok=True)
    # Creating the manifest claims the folder, should another program be starting in it too.
    with (folder / "manifest.csv").open(
        "w" if overwrite else "x", newline="", encoding="utf-8"
    ) as manifest:
        writer = csv.writer(manifest)
        for number, (pieces, facts) in enumerate(cases, 1):
            paths = _write_sounds(folder, f"{number:05}.wav", pieces)
            if number == 1:
                writer.writerow((*paths, *facts))
            writer.writerow(map(csv_cell, (*paths.values(), *facts.values())))
            yield


def _write_sounds(folder: Path, name: str, pieces: Iterable[dict[str, Floats]]) -> dict[str, str]:
    """Returns the path of each sound, from the folder."""
    files: dict[str, soundfile.SoundFile] = {}
    with ExitStack() as stack:
        for sounds in pieces:
            for kind, audio in sounds.items():
                if kind not in files:
                    (folder / kind).mkdir(exist_ok=True)
                    raw, channels = (folder / kind / name).open("wb"), audio.size // len(audio)
                    files[kind] = stack.enter_context(
                        soundfile.SoundFile(
                            stack.enter_context(raw), "w", RATE_HZ, channels, "FLOAT", format="WAV"
                        )
                    )
                files[kind].write(audio)
    return {kind: f"{kind}/{name}" for kind in files}
