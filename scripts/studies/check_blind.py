"""Blind and reference estimates against stems, on talkers, noises and heads kept from training."""

import argparse
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

import earmeter
from earmeter.sinks.rows import print_table
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies import noises, rooms
from scripts.studies.corpus import Corpus, Split, corpus, excerpt
from scripts.studies.noises import pick
from scripts.studies.scenes import Field, Place

WINDOW = 4 * RATE_HZ
_LEAD = RATE_HZ // 2  # cut off, so that nothing of the simulation's wrapping is left

Room = Literal["none", "simulated", "measured"]
_CONDITIONS: list[tuple[str, Room]] = [
    ("noise", "none"), ("noise", "simulated"), ("noise", "measured"),
    ("babble", "none"), ("babble", "measured"), ("cafeteria", "simulated"),
    ("talker aside", "none"), ("talker aside", "simulated"), ("talker ahead", "measured"),
]  # fmt: skip


class Case(NamedTuple):
    kind: str
    dry: Floats
    speech: Floats
    noise: Floats


def _place(split: Split, room: Room, random: Generator) -> Place:
    head = pick(corpus(split).heads, random)
    if room == "measured":
        return Place(head, 0, random, rooms.one_room(split, random))
    return Place(head, random.uniform(0.2, 0.5) if room == "simulated" else 0, random)


def cases(split: Split, masker: str, room: Room, count: int, random: Generator) -> Iterator[Case]:
    """4 s windows with the SNR at the sources drawn evenly from -20 to +10 dB."""
    size, data = WINDOW + _LEAD, corpus(split)
    fields: tuple[Field, ...] = ("point", "point", "moving", "diffuse")
    for _ in range(count):
        place = _place(split, room, random)
        talker, *others = (data.talkers[i] for i in random.permutation(len(data.talkers)))
        dry = noises.unit(excerpt(talker, size, random))
        azimuth_deg, kind = pick((0, 0, 0, -45, 45, -90, 90), random), masker
        if masker.startswith("talker"):
            rival = noises.unit(excerpt(others[0], size, random))
            aside_deg = pick((-90, -45, 45, 90), random) * (masker == "talker aside")
            azimuth_deg, noise = 0, place.at(rival, aside_deg, 3)
        elif masker == "babble":
            crowd = Corpus(others, {}, [])
            noise = place.noise(noises.babble(crowd, size, random, 8), pick(fields, random))
        elif masker == "cafeteria":
            six = [noises.unit(excerpt(other, size, random)) for other in others[:6]]
            azimuth_deg, noise = 0, place.crowd(six) / np.float32(np.sqrt(6))
        else:
            kind = pick(list(data.noises), random)
            sound = noises.unit(excerpt(pick(data.noises[kind], random), size, random))
            noise = place.noise(sound, pick(fields, random))
        speech = place.at(dry, azimuth_deg, random.uniform(0, 6))
        gain = np.float32(10 ** (-random.uniform(-20, 10) / 20))
        yield Case(kind, dry[_LEAD:], speech[:, _LEAD:].T, gain * noise[:, _LEAD:].T)


def compare(made: list[Case], with_reference: bool) -> dict[str, object]:
    truths, scores, inside, doubted = [], [], [], []
    for case in made:
        truth = earmeter.intelligibility(None, RATE_HZ, case.speech, case.noise).score or 0
        reference = case.dry if with_reference else None
        result = earmeter.intelligibility(case.speech + case.noise, RATE_HZ, reference=reference)
        truths.append(truth)
        scores.append(result.score or 0)
        if result.interval:
            inside.append(result.interval[0] <= truth <= result.interval[1])
            doubted.append("low confidence" in (result.note or ""))
    errors = np.subtract(scores, truths)
    return {
        "windows": len(made),
        "rms_error": float(np.sqrt(np.mean(errors**2))),
        "bias": float(errors.mean()),
        "r": float(np.corrcoef(scores, truths)[0, 1]),
        "interval_holds": float(np.mean(inside)),
        "no_estimate": 1 - len(inside) / len(made),
        "low_confidence": float(np.mean(doubted)),
    }


def _share_heard(made: list[Case], sound: Callable[[Case], Floats], least: float) -> float:
    scores = [earmeter.intelligibility(sound(case), RATE_HZ).score or 0 for case in made]
    return float(np.mean(np.array(scores) > least))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("validation", "test"), default="test")
    parser.add_argument("--windows", type=int, default=300)
    parser.add_argument("--sources", nargs="+", default=["blind", "reference"])
    options = parser.parse_args()
    rows, sanity = [], []
    for masker, room in _CONDITIONS:
        count = options.windows if masker == "noise" else options.windows // 2
        made = list(cases(options.split, masker, room, count, np.random.default_rng(len(room))))
        for source in options.sources:
            by_reference = source == "reference"
            row = {"source": source, "masker": masker, "room": room}
            rows.append(row | compare(made[: count // 3] if by_reference else made, by_reference))
        if masker in ("noise", "babble"):
            sanity.append(
                {
                    "masker": masker,
                    "room": room,
                    "noise_alone_is_scored": _share_heard(made, lambda case: case.noise, 0),
                    "noise_alone_over_0.5": _share_heard(made, lambda case: case.noise, 0.5),
                    "clean_over_0.95": _share_heard(made, lambda case: case.speech, 0.95),
                }
            )
    print_table(sorted(rows, key=lambda row: str(row["source"])))
    print_table(sanity)


if __name__ == "__main__":
    main()
