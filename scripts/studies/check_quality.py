"""The quality score against listeners, against PESQ, and against attempts to flatter it.

Each listening test is scored by the model that never heard it, which `train_quality` leaves in the
cache. DNSMOS and Distill-MOS are run beside it if their packages can be imported.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from itertools import combinations
from statistics import fmean
from unittest import mock

import numpy as np
import soxr

import earmeter
from earmeter import weights
from earmeter.lab.evaluate import scores_of
from earmeter.measures.assessment import Assessment
from earmeter.measures.quality import Quality
from earmeter.settings.catalogue import load_measure
from earmeter.sinks.rows import print_table
from earmeter.tuning.comparison import compare_pairs
from earmeter.tuning.file_pairs import FilePair, score_pair
from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.spectra import HOP, RATE_HZ
from scripts.studies import damage, voices
from scripts.studies.corpus import DATA, Split, corpus, read
from scripts.studies.folds import weights_path
from scripts.studies.listening_tests import TESTS, Stimulus, stimuli
from scripts.studies.quality_examples import clean_talkers

CONDITIONS = ("ref", "iem", "iem_N", "iem_NS", "iem_BWE")
_SIZE = 94 * HOP
_FAR_APART = 20  # a fifth of the scale


@contextmanager
def model_without(test: str) -> Iterator[None]:
    arrays = weights.read_arrays(weights_path("quality", test))
    weights.quality_weights.cache_clear()
    with mock.patch.object(weights, "read_arrays", return_value=arrays):
        weights.quality_weights()
    try:
        yield
    finally:
        weights.quality_weights.cache_clear()


def on_the_papers_recordings(metric: str) -> Doubles:
    """Shape (10 sentences, CONDITIONS)."""
    measures, rows = [load_measure(metric)], []
    for clean in sorted((DATA / "in-ear/paper-stimuli").glob("*_ref.wav")):
        files = (clean.with_stem(clean.stem[:-3] + condition) for condition in CONDITIONS)
        rows.append([scores_of(file, measures, clean)[metric] for file in files])
    return np.array(rows)


def dnsmos(sound: Floats) -> float:
    """The overall score of DNSMOS P.835 (Reddy and others, 2022), at -26 dB re full scale."""
    from speechmos import dnsmos

    return float(dnsmos.run((0.05 * sound / sound.std()).clip(-1, 1), RATE_HZ)["ovrl_mos"])


def correlation(name: str, test: str) -> float | None:
    """Pearson's r with the listeners, over files. None if the test has no references for it."""
    rated = stimuli(test)
    if name == "dnsmos":
        scores = [dnsmos(read(one.file)) for one in rated]
    elif name.startswith("pesq") and not rated[0].reference:
        return None
    else:
        measures = [load_measure(name)]
        scores = [scores_of(one.file, measures, one.reference)[name] for one in rated]
    return float(np.corrcoef(scores, [one.rating for one in rated])[0, 1])


def system_pairs(test: str) -> Iterator[tuple[float, list[tuple[Assessment, Assessment]]]]:
    """For every two systems: the listeners' difference, and the files as `compare` scores them."""
    systems: dict[str, list[Stimulus]] = {}
    for one in sorted(stimuli(test), key=lambda one: (str(one.reference), one.file)):
        systems.setdefault(one.system, []).append(one)
    for a, b in combinations(systems.values(), 2):
        files = (FilePair("", one.file, other.file) for one, other in zip(a, b, strict=False))
        scored = [
            score_pair(pair, [Quality()], None, True).assessments["quality"] for pair in files
        ]
        yield fmean(one.rating for one in b) - fmean(one.rating for one in a), scored


def verdicts(test: str) -> dict[str, object]:
    """On systems that listeners put far apart; and by how much it errs between any two."""
    found = [(heard, compare_pairs(pairs)) for heard, pairs in system_pairs(test)]
    right = [
        None if c.verdict == "cannot tell yet" else (c.verdict == "better") == (heard > 0)
        for heard, c in found
        if abs(heard) >= _FAR_APART
    ]
    alike = [c.difference for heard, c in found if abs(heard) < _FAR_APART / 4]
    return {
        "test": test,
        "far apart": len(right),
        "right": right.count(True),
        "backwards": right.count(False),
        "rated alike": len(alike),
        "their RMS difference": float(np.sqrt(np.mean(np.square(alike)))) if alike else None,
    }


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


@cache
def _clean_voices(split: Split) -> list[Floats]:
    """Unseen English talkers, and every sentence of 2 s or more in the split's other languages."""
    folder, languages = DATA / "speech/languages", voices.LANGUAGES[split]
    paths = (p for language in languages for p in sorted(folder.glob(f"{language}_*.flac")))
    others = [read(path) for path in paths if "whisper" not in path.name]
    return [x for x in (*corpus(split).talkers, *others) if x.size >= 2 * RATE_HZ]


def clean_scores(split: Split = "test") -> Doubles:
    """Each clean voice shifted down by 20%, as it is, and shifted up by 20%: (voices, 3)."""
    return np.array(
        [
            [_score(soxr.resample(x, RATE_HZ * speed, RATE_HZ)) for speed in (0.8, 1, 1.2)]
            for x in _clean_voices(split)
        ]
    )


def moves_by_tilt(split: Split = "test") -> Doubles:
    """What a tilt of -2 and of +2 dB an octave adds to each clean voice's score."""

    def tilted(x: Floats, db: int) -> Floats:
        exponent = db / (20 * np.log10(2))
        return damage.filtered(x, lambda hz: (np.maximum(hz, 50) / 1000).astype("f") ** exponent)

    return np.array(
        [[_score(tilted(x, db)) - _score(x) for db in (-2, 2)] for x in _clean_voices(split)]
    )


def moves_by_shift(split: Split = "test") -> Doubles:
    """What it adds to each clean talker's score to begin a part of a hop later."""
    return np.array([[_score(x[n:]) - _score(x) for n in (300, 700)] for x in _talkers(split, 99)])


def against_listeners() -> None:
    peers = {"pesq-wb": "pesq", "distill-mos": "distillmos", "dnsmos": "speechmos"}
    names = ["quality", *(name for name, module in peers.items() if find_spec(module))]
    correlations, decisions = [], []
    for test in TESTS:
        with model_without(test):
            correlations.append({"test": test, **{name: correlation(name, test) for name in names}})
            decisions.append(verdicts(test))
    print_table(correlations)
    print_table(decisions)


def against_damage(split: Split) -> None:
    clean, moves = clean_scores(split), np.abs(moves_by_tilt(split))
    print(f"{len(clean)} clean voices: medians {np.median(clean, axis=0).round()}", end=", ")
    print(f"70 or more in {np.mean(clean >= 70, axis=0).round(3)}")
    print(f"a tilt moves them by {moves.mean():.1f} on average, and {moves.max():.1f} at most")
    shifts = moves_by_shift(split)
    print(f"a shift by {np.sqrt(np.mean(shifts**2)):.1f} RMS, and {abs(shifts).max():.1f} at most")
    for kind in damage.GRADED:
        print(f"{kind.__name__:15}", as_damage_grows(kind, split).round(1))
    for name, gains in gains_by_flattery(split).items():
        print(f"{name:15} gains {gains.mean():.1f} on average, and {gains.max():.1f} at most")


def against_pesq() -> None:
    ours, pesq = (on_the_papers_recordings(metric) for metric in ("quality", "pesq-nb"))
    print(
        f"The paper's recordings: r {np.corrcoef(ours.ravel(), pesq.ravel())[0, 1]:.3f} with PESQ"
    )
    print_table([dict(zip(CONDITIONS, ours.mean(axis=0).tolist(), strict=True))])
    highest, lowest = np.sum(ours.argmax(axis=1) == 0), np.sum(ours.argmin(axis=1) == 2)
    print(f"the reference is highest in {highest}, and the noisy one lowest in {lowest}")


PARTS: dict[str, Callable[[], None]] = {
    "listeners": against_listeners,
    "damage": lambda: against_damage("test"),
    "paper": against_pesq,
    "validation": lambda: against_damage("validation"),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or list(PARTS)[:3]:
        PARTS[part]()
