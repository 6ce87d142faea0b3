"""Whose speech the live monitor scores, on real devices that its models never heard.

Arguments name the devices; by default, all of them.
"""

import sys
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import signal

import earmeter
from earmeter.engine.reading import Reading
from earmeter.measures.score import Reason
from earmeter.settings.rig_files import load_rig
from earmeter.sinks.rows import print_table
from earmeter.sources.headset import HeadsetSource
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.headset_simulator.electronics import Electronics, Faults
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies import noises, real_pairs
from scripts.studies.corpus import DATA, Split, corpus, excerpt
from scripts.studies.folds import models_without
from scripts.studies.noises import pick, unit
from scripts.studies.real_pairs import earbud_paths, spoken_hops

SCORE = "iem.srmr-iem"

_RIG = load_rig(
    "headset", quality=(), metrics={"iem": (load_rig("single").metrics["iem"][0],), "oem": ()}
)
WARM_UP = hops(1.5)  # of speech: a score needs 1 s of it, in whole frames
_SIZE = 10 * RATE_HZ
_WORN = "Person ID 1", "Handling ID 101 ClosedPressed", "Handling ID 102 Closed"


def _through(faults: Faults) -> Callable[[Floats], Floats]:
    return lambda pair: Electronics(faults, (pair[0].std(), pair[1].std())).push(pair[None])[0]


def _clipped(pair: Floats) -> Floats:
    most = np.percentile(np.abs(pair), 95, axis=1, keepdims=True)
    return np.asarray(pair.clip(-most, most), np.float32)


CONDITIONS: dict[str, Callable[[Floats], Floats]] = {
    "as recorded": lambda pair: pair,
    "inner -20 dB": _through(Faults(gain_db=-20)),
    "outer -20 dB": _through(Faults(gain_db=20)),
    "5% clipped": _clipped,
    "inner 15 ms late": _through(Faults(offset_ms=15)),
    "outer 15 ms late": _through(Faults(offset_ms=-15)),
    "inner gain control": _through(Faults(inner_gain_control=1, release_s=0.5)),
    "both gain control": _through(
        Faults(inner_gain_control=1, outer_gain_control=1, release_s=0.5)
    ),
}


def live(pair: Floats) -> list[Reading]:
    monitor = earmeter.Monitor(_RIG, RATE_HZ)
    return monitor.push(pair.T) + monitor.finish()


def wearer_figures(pairs: list[tuple[Floats, Floats]]) -> dict[str, float]:
    """From recordings, each with the wearer's clean voice in air, which says when they speak."""
    scored, fresh, agrees, swapped, misnamed = [], [], [], [], []
    for pair, air in pairs:
        readings, spoken = live(pair), spoken_hops(air)
        counted = [
            r[SCORE]
            for r, warm in zip(readings, spoken & (spoken.cumsum() > WARM_UP), strict=True)
            if warm
        ]
        scored += [score.value is not None for score in counted]
        fresh += [score.reason is None for score in counted]
        agrees += list(spoken == [r.scores["iem.wearer-speaking"] for r in readings])
        swapped += [any("swapped" in w or "seal" in w for w in r.warnings) for r in readings]
        misnamed += [r[SCORE].reason in (Reason.OUTSIDER, Reason.LOUDSPEAKER) for r in readings]
    figures = {"scored": scored, "fresh": fresh, "agrees": agrees}
    figures |= {"false warning": swapped, "misnamed": misnamed}
    return {name: float(np.mean(values)) for name, values in figures.items()}


def on_device(device: str, condition: str, most: int = 12) -> dict[str, float]:
    spoil = CONDITIONS[condition]
    return wearer_figures([(spoil(take), take[1]) for take in real_pairs.takes(device, most)])


def other_voice_figures(pairs: Iterator[Floats], reason: str) -> dict[str, float]:
    scores = [reading[SCORE] for pair in pairs for reading in live(pair)[WARM_UP:]]
    return {
        "fresh": float(np.mean([score.reason is None for score in scores])),
        "named": float(np.mean([score.reason == reason for score in scores])),
    }


def _heard(
    sound: Floats, paths: tuple[Floats, Floats], gain_db: float, random: Generator
) -> Floats:
    pair = np.array([signal.oaconvolve(sound, path)[: sound.size] for path in paths])
    pair += 10 ** (-random.uniform(45, 70) / 20) * random.standard_normal(pair.shape)
    return np.asarray(0.01 * pair * [[10 ** (gain_db / 20)], [1]], np.float32)


def through_real_earbud(
    split: Split, source: str, gain_db: float, rounds: int = 3
) -> Iterator[Floats]:
    """Real talkers through the measured paths of a worn or blocked earbud, and real rooms."""
    data, random, paths = corpus(split), np.random.default_rng(0), earbud_paths()
    with np.load(DATA / "hrtf/air-rooms/brir.npz") as measured:
        rooms = [
            measured[key][:RATE_HZ, 0]
            for key in measured.files
            if "aula" not in key and measured[key].ndim == 2
        ]
    direct = np.eye(1, 32, 16, dtype=np.float32)[0]
    for _, case, ear in product(range(rounds), _WORN, "LR"):
        sound = unit(excerpt(pick(data.talkers, random), _SIZE, random))
        if source == "loudspeaker":
            both = paths[f"{case} Secondary{ear}"], paths[f"{case} Feedback{ear}"]
        else:
            both = paths[f"{case} Primary{ear}"], direct
        if source == "bystander in a room":
            sound = unit(signal.oaconvolve(sound, pick(rooms, random))[:_SIZE])
        yield _heard(sound, both, gain_db, random)


def simulated(split: Split, count: int, **situation: Any) -> Iterator[tuple[Floats, Floats]]:
    """Any earpiece with any faults, in noise from 0 to 60 dB under the voice; and that voice."""
    data, random = corpus(split), np.random.default_rng(0)
    for _ in range(count):
        speech, other = (excerpt(pick(data.talkers, random), _SIZE, random) for _ in range(2))
        source = HeadsetSource(
            speech, [noises.recorded(data, _SIZE, random)], int(random.integers(1 << 30)),
            earpiece="any", faults=True, bystander=other, playback=other,
        )  # fmt: skip
        source.steer(**{"snr_db": random.uniform(0, 60)} | situation)
        yield source.stems(_SIZE).mixture.T, speech


def without_a_voice(split: Split, count: int) -> Iterator[Floats]:
    """Tones, music and noise, from outside and from the loudspeaker."""
    data, random = corpus(split), np.random.default_rng(0)
    makers = noises.tonal, noises.steady, noises.music, noises.recorded
    for number in range(count):
        sound = makers[number % 4](data, _SIZE, random)
        source = HeadsetSource(sound, [sound], number, earpiece="any", faults=True, playback=sound)
        source.steer(talking=False, **({"snr_db": 0} if number // 4 % 2 else {"playback_db": 0}))
        yield source.stems(_SIZE).mixture.T


def main(devices: tuple[str, ...]) -> None:
    split: Split = "test" if set(devices) & set(real_pairs.NEVER_TRAINED) else "validation"
    rows: list[dict[str, Any]] = []
    for device in devices:
        with models_without(device):
            rows += [{"device": device, "condition": c, **on_device(device, c)} for c in CONDITIONS]
    with models_without(""):
        figures = wearer_figures(list(simulated(split, 100)))
        print_table([*rows, {"device": "simulated", "condition": "any faults", **figures}])
        rows, reasons = (
            [],
            {"bystander": "someone else speaking", "loudspeaker": "loudspeaker playing"},
        )
        for source, gain_db in product(
            ("bystander", "bystander in a room", "loudspeaker"), (-20, 0, 20)
        ):
            pairs = through_real_earbud(split, source, gain_db)
            figures = other_voice_figures(pairs, reasons[source.split()[0]])
            rows.append({"wearer silent": f"{source}, real earbud {gain_db:+} dB", **figures})
        for source, level in (("bystander", "bystander_db"), ("loudspeaker", "playback_db")):
            pairs = (pair for pair, _ in simulated(split, 100, talking=False, **{level: 0}))
            rows.append(
                {
                    "wearer silent": f"{source}, simulated",
                    **other_voice_figures(pairs, reasons[source]),
                }
            )
        figures = other_voice_figures(without_a_voice(split, 96), "no speech")
        print_table([*rows, {"wearer silent": "tones, music and noise, simulated", **figures}])


if __name__ == "__main__":
    main(tuple(sys.argv[1:]) or real_pairs.DEVICES)
