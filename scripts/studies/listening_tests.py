"""The listening tests in the research data, with their ratings on one scale from 0 to 100."""

import csv
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from scripts.studies.corpus import DATA

_FOLDERS = {
    "neural codecs": "codec-mushra",
    "enhancers": "enhancers-p835",
    "noisy codecs": "noisy-codecs-p835",
    "vocoders": "vocoders",
}
_EBEN = {
    "In-ear simulated": "inear", "Audio U-net": "kuleshov", "Hifi-GAN v3": "hifigan",
    "SEANet": "seanet", "Streaming SEANet": "streaming", "EBEN": "eben",
}  # fmt: skip

TESTS = *_FOLDERS, "EBEN"


class Stimulus(NamedTuple):
    file: Path
    reference: Path | None
    system: str
    rating: float


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open() as lines:
        return list(csv.DictReader(lines))


def _from_mos(mos: str) -> float:
    return 25 * (float(mos) - 1)


@cache
def stimuli(test: str) -> list[Stimulus]:
    if test == "EBEN":
        return _eben()
    folder = DATA / "listeners" / _FOLDERS[test]
    return [
        Stimulus(
            folder / row["file"],
            folder / row["reference"] if row["reference"] else None,
            row["condition"],
            float(row["rating"]) if test == "neural codecs" else _from_mos(row["rating"]),
        )
        for row in _rows(folder / "ratings.csv")
    ]


def siblings() -> list[Stimulus]:
    """More files of the noisy codecs' test, each with the mean rating of its condition."""
    folder = DATA / "listeners" / _FOLDERS["noisy codecs"]
    return [
        Stimulus(folder / row["file"], None, row["condition"], _from_mos(row["condition_rating"]))
        for row in _rows(folder / "siblings.csv")
    ]


def _eben() -> list[Stimulus]:
    folder = DATA / "in-ear/eben"
    points = [p for p in _rows(folder / "mushra_points.csv") if p["scale"] == "mushra_quality"]
    return [
        Stimulus(
            folder / f"simulated/008_{stem}.wav",
            folder / "simulated/008_ref.wav",
            system,
            fmean(float(point["score"]) for point in points if point["condition"] == system),
        )
        for system, stem in _EBEN.items()
    ]
