"""The quality score against PESQ, against listeners, and against attempts to flatter it.

DNSMOS is run beside it if the speechmos package can be imported.
"""

import csv
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import earmeter
from earmeter.lab.measures import Measure, measure
from earmeter.lab.ratings import Rated
from earmeter.sinks.rows import print_table
from earmeter.sources.sounds import read_sound
from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.spectra import HOP, RATE_HZ
from scripts.studies import damage
from scripts.studies.corpus import DATA, Split, corpus
from scripts.studies.quality_examples import clean_talkers, codec_test

CONDITIONS = ("ref", "iem", "iem_N", "iem_NS", "iem_BWE")
_EBEN = {
    "In-ear simulated": "inear", "Audio U-net": "kuleshov", "Hifi-GAN v3": "hifigan",
    "SEANet": "seanet", "Streaming SEANet": "streaming", "EBEN": "eben",
}  # fmt: skip
_SIZE = 94 * HOP


def _item(file: Path, reference: Path, rating: float = 0) -> Rated:
    return Rated(0, file, reference, "", rating, {})


def on_the_papers_recordings(metric: str) -> Doubles:
    """Shape (10 sentences, CONDITIONS)."""
    references, score = (
        sorted((DATA / "in-ear/paper-stimuli").glob("*_ref.wav")),
        measure(metric)[1],
    )
    return np.array(
        [[score(_item(r.with_stem(r.stem[:-3] + c), r)) for c in CONDITIONS] for r in references]
    )


def eben_test() -> list[Rated]:
    folder = DATA / "in-ear/eben"
    with (folder / "mushra_points.csv").open() as lines:
        points = [row for row in csv.DictReader(lines) if row["scale"] == "mushra_quality"]
    return [
        _item(
            folder / f"simulated/008_{stem}.wav",
            folder / "simulated/008_ref.wav",
            float(
                np.mean([float(row["score"]) for row in points if row["condition"] == condition])
            ),
        )
        for condition, stem in _EBEN.items()
    ]


def correlation(score: Measure, rated: list[Rated]) -> float:
    return float(
        np.corrcoef([score(item) for item in rated], [item.rating for item in rated])[0, 1]
    )


def _dnsmos(item: Rated) -> float:
    from speechmos import dnsmos

    return float(dnsmos.run(read_sound(item.file).clip(-1, 1), RATE_HZ)["ovrl_mos"])


def _score(sound: Floats) -> float:
    return earmeter.quality(sound, RATE_HZ).score


def _talkers(split: Split, count: int) -> list[Floats]:
    return [talker[:_SIZE] for talker in clean_talkers(split) if talker.size >= _SIZE][:count]


def as_damage_grows(kind: damage.Damage, split: Split = "test", talkers: int = 12) -> Doubles:
    """The mean score of clean speech, then at five severities."""
    scores = [
        [_score(x)]
        + [
            _score(kind(x, s, corpus(split), np.random.default_rng(n)))
            for s in np.linspace(0.2, 1, 5)
        ]
        for n, x in enumerate(_talkers(split, talkers))
    ]
    return np.asarray(np.mean(scores, axis=0))


def gains_by_flattery(split: Split = "test") -> dict[str, Doubles]:
    """What each clean talker gains at best from each trick, over its settings."""
    data, time_s = corpus(split), np.arange(_SIZE, dtype=np.float32) / RATE_HZ

    def by(kind: damage.Damage) -> Callable[[Floats, float], Floats]:
        return lambda x, severity: kind(x, severity, data, np.random.default_rng(0))

    tricks: dict[str, Callable[[Floats, float], Floats]] = {
        "level": lambda x, amount: x * 10 ** (-3 * amount),
        "gating": by(damage.gating),
        "muting": by(damage.muting),
        "low-pass": by(damage.low_pass),
        "4 Hz modulation": lambda x, depth: x * (1 + depth * np.sin(8 * np.pi * time_s)),
    }
    return {
        name: np.array(
            [
                max(_score(trick(x, a)) for a in (0.05, 0.2, 0.5, 0.9)) - _score(x)
                for x in _talkers(split, 99)
            ]
        )
        for name, trick in tricks.items()
    }


def main() -> None:
    ours, pesq = (on_the_papers_recordings(metric) for metric in ("quality", "pesq-nb"))
    print(
        f"The paper's recordings: r with PESQ {np.corrcoef(ours.ravel(), pesq.ravel())[0, 1]:.3f}"
    )
    print_table([dict(zip(CONDITIONS, ours.mean(axis=0).tolist(), strict=True))])
    print(
        "reference highest:",
        np.sum(ours.argmax(axis=1) == 0),
        "noisy lowest:",
        np.sum(ours.argmin(axis=1) == 2),
    )

    measures = dict(map(measure, ("quality", "srmr-norm", "srmr-iem", "pesq")))
    if find_spec("speechmos"):
        measures["dnsmos"] = _dnsmos
    tests = {"codecs": codec_test(for_training=False), "eben": eben_test()}
    print_table(
        [
            {"metric": n, **{t: correlation(m, rated) for t, rated in tests.items()}}
            for n, m in measures.items()
        ]
    )

    for kind in damage.GRADED:
        print(f"{kind.__name__:15}", as_damage_grows(kind).round())
    for name, gains in gains_by_flattery().items():
        print(f"{name:15} gains {gains.mean():.1f} on average, and {gains.max():.1f} at most")


if __name__ == "__main__":
    main()
