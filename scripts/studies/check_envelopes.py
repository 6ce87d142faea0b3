"""The intelligibility estimates in rooms and after processing, against what people understand."""

import argparse
import csv
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

import earmeter
from earmeter.sinks.rows import print_table
from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.spectra import HOP, RATE_HZ
from scripts.studies import hearing_devices, noises
from scripts.studies.corpus import DATA, Split, corpus
from scripts.studies.rooms import plain_tail

SIZE = 125 * HOP  # 8 s
_FLOOR_DB = -70  # of the microphones, re the mixture

Change = Callable[[Floats, Floats], Floats]
"""From speech and noise to what is heard, each of one channel."""


def talkers(split: Split, count: int) -> list[Floats]:
    return [noises.unit(x[:SIZE]) for x in corpus(split).talkers if x.size >= SIZE][:count]


def noise_like(speech: Floats, random: Generator) -> Floats:
    size = np.abs(fft.rfft(speech))
    return noises.unit(fft.irfft(size * np.exp(2j * np.pi * random.random(size.size))))


def score(sound: Floats, reference: Floats | None) -> float:
    """Of one channel at both ears."""
    floor = np.random.default_rng(0).standard_normal((sound.size, 2), np.float32)
    ears = sound[:, None] + floor * sound.std() * 10 ** (_FLOOR_DB / 20)
    return earmeter.intelligibility(ears, RATE_HZ, reference=reference).score or 0


def threshold_db(speech: Floats, change: Change, with_reference: bool) -> float:
    """The SNR at which half is understood in noise of the talker's spectrum, to 0.2 dB."""
    noise, low_db, high_db = noise_like(speech, np.random.default_rng(0)), -9.0, 15.0
    for _ in range(6):
        snr_db = (low_db + high_db) / 2
        heard = change(speech, noise * np.float32(10 ** (-snr_db / 20)))
        easy = score(heard, speech if with_reference else None) > 0.5
        low_db, high_db = (low_db, snr_db) if easy else (snr_db, high_db)
    return (low_db + high_db) / 2


def in_a_room(rt60_s: float, speech: Floats, noise: Floats) -> Floats:
    tail = plain_tail(rt60_s, np.random.default_rng(1))[0] if rt60_s else np.ones(1, np.float32)
    return np.asarray(signal.oaconvolve(speech + noise, tail)[: speech.size])


def through(gains: hearing_devices.Gains, speech: Floats, noise: Floats) -> Floats:
    return np.asarray(hearing_devices.processed(speech[None], noise[None], gains, 400)[0])


def subtracted(factor: float, speech: Floats, noise: Floats) -> Floats:
    return through(hearing_devices.subtraction(factor), speech, noise)


def shifts_db(
    table: str, voices: Sequence[Floats], with_reference: bool
) -> tuple[Doubles, Doubles]:
    """The changes of threshold in one of Jørgensen and Dau's tables: the model's, and people's."""
    lines = (DATA / f"tables/srt_vs_{table}_joergensen2011.csv").read_text().splitlines()
    _, *rows = csv.reader(line for line in lines if not line.startswith("#"))
    settings, people_db, _ = np.array(rows, float).T
    change = in_a_room if table == "reverberation" else subtracted
    found_db = [
        np.mean([threshold_db(x, partial(change, setting), with_reference) for x in voices])
        for setting in settings
    ]
    return np.array(found_db[1:]) - found_db[0], people_db[1:]


REDUCERS = {
    "subtraction, 1": hearing_devices.subtraction(1, 0.1),
    "subtraction, 8": hearing_devices.subtraction(8),
    "Wiener": hearing_devices.wiener(0.1),
    "log-MMSE (never trained on)": hearing_devices.log_mmse(0.05),
    "ideal mask": hearing_devices.ideal_mask(-10),
}


def gains_by_reducers(
    voices: Sequence[Floats], with_reference: bool, split: Split
) -> dict[str, Doubles]:
    """What each adds to the estimate: (voices, steady noise and babble, -10, -5 and 0 dB)."""
    random, found = np.random.default_rng(0), {name: list[float]() for name in REDUCERS}
    for speech in voices:
        reference = speech if with_reference else None
        for noise in (noise_like(speech, random), noises.babble(corpus(split), SIZE, random, 8)):
            for snr_db in (-10, -5, 0):
                scaled = noise * np.float32(10 ** (-snr_db / 20))
                before = score(speech + scaled, reference)
                for name, gains in REDUCERS.items():
                    found[name].append(score(through(gains, speech, scaled), reference) - before)
    return {name: np.reshape(changes, (len(voices), 2, 3)) for name, changes in found.items()}


def in_quiet(speech: Floats) -> Iterator[tuple[str, float]]:
    random = np.random.default_rng(0)
    hall = signal.oaconvolve(speech[None], plain_tail(8, random, 2), axes=1)[:, : speech.size].T
    for name, dry in (("", None), (" and the dry speech", speech)):
        result = earmeter.intelligibility(None, RATE_HZ, hall, 0 * hall, dry)
        yield f"RT60 8 s, from stems{name}", result.score or 0
    muted = speech * np.resize(np.repeat(np.arange(10) < 3, RATE_HZ // 5), speech.size)
    vocoded = hearing_devices.vocoded(speech, 16, random)
    for name, sound in (("clean", speech), ("70% muted", muted), ("16-channel vocoder", vocoded)):
        yield f"{name}, blind", score(sound, None)
        yield f"{name}, with a reference", score(sound, speech)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("validation", "test"), default="test")
    parser.add_argument("--talkers", type=int, default=4)
    parser.add_argument("--sources", nargs="+", default=["blind", "reference"])
    options = parser.parse_args()
    voices = talkers(options.split, options.talkers)
    for source in options.sources:
        for table in ("reverberation", "spectral_subtraction"):
            ours_db, people_db = shifts_db(table, voices, source == "reference")
            error_db = np.sqrt(np.mean((ours_db - people_db) ** 2))
            print(f"{source}, {table}: {ours_db.round(1)} dB, {error_db:.1f} dB RMS from people")
        gains = gains_by_reducers(voices, source == "reference", options.split)
        print_table(
            [
                {"reducer": name, "mean": x.mean(), "worst case": x.mean(0).max(), "most": x.max()}
                for name, x in gains.items()
            ]
        )
    quiet = [dict(in_quiet(speech)) for speech in voices]
    for name in quiet[0]:
        print(f"{name}: {np.round([scores[name] for scores in quiet], 2)}")


if __name__ == "__main__":
    main()
