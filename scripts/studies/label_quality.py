"""Make and label the quality model's examples, in shards that are kept outside the project.

It takes about three quarters of an hour on one core, and goes on from wherever it was stopped.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from earmeter.outputs import replacing
from earmeter_dsp.alignment import lined_up
from earmeter_dsp.core import Floats
from scripts.studies import listening_tests, teachers
from scripts.studies.corpus import CACHE, Split, read
from scripts.studies.quality_examples import group

SHARDS: dict[Split, int] = {"validation": 3, "train": 59}
GROUPS_IN_A_SHARD = 40
LABELS = "distill_mos", "dnsmos_pro", "similarity", "pesq_nb", "pesq_wb", "estoi", "coherence"

_SAME = 1.0, 4.55, 4.64, 1.0, 1.0  # what the intrusive teachers say of the reference itself


def shard_path(name: str) -> Path:
    return CACHE / f"quality-{name}.npz"


def _labels(sounds: list[Floats], dear: bool) -> Iterator[tuple[float, ...]]:
    """`LABELS` for each sound, of which the first is clean. Without `dear`, some are NaN."""
    clean = teachers.embedding(sounds[0]) if dear else None
    for number, sound in enumerate(sounds):
        mos = teachers.distill_mos(sound), teachers.dnsmos_pro(sound) if dear else np.nan
        if number == 0:
            yield *mos, *_SAME
        elif clean is None:
            yield *mos, np.nan, *teachers.intrusive(sounds[0], sound)
        else:
            alike = float(teachers.similarity(clean, teachers.embedding(sound)).mean())
            yield *mos, alike, *teachers.intrusive(sounds[0], sound)


def _shard(split: Split, number: int) -> dict[str, Any]:
    seeds = ((split == "train", number, place) for place in range(GROUPS_IN_A_SHARD))
    kinds, groups = zip(*(group(split, np.random.default_rng(s)) for s in seeds), strict=True)
    dear = split != "train" or number % 3 == 0
    sounds = np.array(groups)
    peaks = np.abs(sounds).max(axis=2, keepdims=True) + 1e-9
    return {
        "kinds": kinds,
        "sounds": np.round(32767 * sounds / peaks).astype(np.int16),
        "labels": [list(_labels(list(versions), dear)) for versions in sounds],
    }


def _rated(test: str) -> dict[str, Any]:
    """Labels of each stimulus and of its reference, which show how far each teacher is right."""
    labels = []
    for stimulus in listening_tests.stimuli(test):
        sound = read(stimulus.file)
        if stimulus.reference:
            labels.append(list(_labels(list(lined_up(read(stimulus.reference), sound)), True)))
        else:
            blind = next(_labels([sound], True))[:2] + (np.nan,) * len(_SAME)
            labels.append([(np.nan,) * len(LABELS), blind])
    return {"labels": labels}


def main() -> None:
    warnings.simplefilter("ignore", RuntimeWarning)  # pystoi's, for sound that is nearly silent
    CACHE.mkdir(parents=True, exist_ok=True)
    jobs: dict[str, tuple[Any, ...]] = {test: (_rated, test) for test in listening_tests.TESTS}
    jobs |= {f"{s}-{n}": (_shard, s, n) for s, count in SHARDS.items() for n in range(count)}
    for name, (make, *arguments) in jobs.items():
        if not shard_path(name).exists():
            arrays = make(*arguments)
            with replacing(shard_path(name)) as partial, partial.open("wb") as file:
                np.savez(file, **arrays)
            print(name, flush=True)


if __name__ == "__main__":
    main()
