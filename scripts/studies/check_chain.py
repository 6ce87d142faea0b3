"""The default chain by ESTOI against the air microphone, on real devices that it never heard.

Arguments name the devices; by default, all of them. With the variable EARMETER_SOUNDS set to a
folder, what was judged is also written there, for `rate_sounds`.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from pystoi import stoi

import earmeter
from earmeter.sinks.rows import print_table
from earmeter_dsp.alignment import lined_up
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies import real_pairs
from scripts.studies.check_headset import real_voice_in_noise, render, worn
from scripts.studies.corpus import Split, corpus
from scripts.studies.folds import models_without

SNRS_DB = 5, -5
"""At the outer microphone."""

Case = tuple[Floats, Floats]
"""Both microphones (samples, 2), and the clean voice in air."""


def estoi(air: Floats, raw: Floats, sound: Floats) -> float:
    """The reference is lined up with the raw sound, so that a chain which lags gains nothing."""
    return float(stoi(lined_up(raw, air)[1], sound, RATE_HZ, extended=True))


def real_cases(device: str, snr_db: float | None, split: Split, count: int = 12) -> Iterator[Case]:
    """The noise is there from the first word on, so the chain has no pause to learn in."""
    takes, random = real_pairs.takes(device, count), np.random.default_rng(0)
    if snr_db is None:
        return ((take.T, take[1]) for take in takes)
    chosen = (takes[number % len(takes)] for number in range(count))
    return (
        (real_voice_in_noise(t, corpus(split), snr_db, random).sum(axis=0), t[1]) for t in chosen
    )


def simulated_cases(snr_db: float | None, split: Split, count: int = 30) -> Iterator[Case]:
    random = np.random.default_rng(0)
    for _ in range(count):
        stems = render(worn(corpus(split), 10, random, ("any",), True), 10, snr_db=snr_db or 60)
        yield stems.sum(axis=0), stems[0, :, 1]


def figures(cases: Iterator[Case], keep_as: Path | None = None) -> dict[str, float]:
    rows = []
    for number, (pair, air) in enumerate(cases):
        sounds = {
            "raw": pair[:, 0],
            "chain": earmeter.enhance(pair, RATE_HZ),
            "inner only": earmeter.enhance(pair[:, 0], RATE_HZ),
        }
        rows.append([estoi(air, pair[:, 0], sound) for sound in sounds.values()])
        rows[-1].append(estoi(air, pair[:, 1], pair[:, 1]))
        for name, sound in sounds.items() if keep_as else ():
            soundfile.write(
                f"{keep_as}, {name}, {number}.wav", 0.5 * sound / np.abs(sound).max(), RATE_HZ
            )
    raw, chain, alone, outer = np.array(rows).T
    return {
        "raw": float(raw.mean()),
        "outer": float(outer.mean()),
        "chain": float(np.mean(chain - raw)),
        "its worst": float(np.min(chain - raw)),
        "inner only": float(np.mean(alone - raw)),
    }


def main(devices: tuple[str, ...]) -> None:
    split: Split = "test" if set(devices) & set(real_pairs.NEVER_TRAINED) else "validation"
    folder = os.environ.get("EARMETER_SOUNDS")
    rows: list[dict[str, Any]] = []
    for snr_db in (None, *SNRS_DB):
        for device in (*devices, "simulated"):
            noise = "quiet" if snr_db is None else f"{snr_db:+} dB"
            simulated = device == "simulated"
            cases = (
                simulated_cases(snr_db, split) if simulated else real_cases(device, snr_db, split)
            )
            keep_as = Path(folder, f"{device}, {noise}") if folder and not simulated else None
            with models_without(device):
                rows.append({"device": device, "noise": noise, **figures(cases, keep_as)})
    print_table(rows)


if __name__ == "__main__":
    main(tuple(sys.argv[1:]) or real_pairs.DEVICES)
