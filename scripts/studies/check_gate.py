"""The speech gate of one channel, on talkers and noises kept from training."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import signal

import earmeter
from earmeter.sinks.rows import print_table
from earmeter.weights import talker_weights
from earmeter_dsp.core import Flags, Floats
from earmeter_dsp.spectra import HOP, RATE_HZ, ShortTimeSpectra
from earmeter_dsp.speech_gate import SpeechGate
from scripts.studies.check_wearer import SCORE, WARM_UP
from scripts.studies.corpus import DATA, Split, corpus, excerpt, read
from scripts.studies.noises import pick, unit
from scripts.studies.real_pairs import NEVER_TRAINED, spoken_hops, takes
from scripts.studies.voices import foreign, shouted, whispered

_SIZE = 8 * RATE_HZ


def _gate(sound: Floats) -> Flags:
    return np.array(SpeechGate(talker_weights().gate).push(ShortTimeSpectra().push(sound)).speech)


def _passed(pairs: Iterable[tuple[Floats, Floats]]) -> dict[str, float]:
    """Shares of the speech, from sounds each beside the clean voice in it."""
    passes, scored = [], []
    for sound, clean in pairs:
        spoken, monitor = spoken_hops(clean), earmeter.Monitor("single", RATE_HZ, quality=())
        values = [r.scores[SCORE] is not None for r in monitor.push(sound) + monitor.finish()]
        passes.append(_gate(sound)[spoken])
        scored.append(np.array(values)[spoken & (spoken.cumsum() > WARM_UP)])
    return {
        "passes": float(np.concatenate(passes).mean()),
        "scored": float(np.concatenate(scored).mean()),
    }


def manners(split: Split) -> dict[str, dict[str, float]]:
    """For each kind of speech in quiet, the share that passes and that has a live score."""
    random = np.random.default_rng(0)
    voices = [unit(excerpt(talker, _SIZE, random)) for talker in corpus(split).talkers[:12]]
    muffle = signal.butter(6, 500, fs=RATE_HZ, output="sos")
    shouts = [shouted(voice, random) for voice in voices]
    kinds = {
        "other languages": [(x, x) for x in foreign(split)],
        "a fifth of the samples clipped": [
            (x.clip(-(most := np.percentile(np.abs(x), 80)), most).astype(np.float32), x)
            for x in voices
        ],
        "muffled above 500 Hz": [(unit(signal.sosfilt(muffle, x)), x) for x in voices],
        "simulated shouts": [(x, x) for x in shouts],
        "simulated whispers": [(whispered(x, random), x) for x in voices],
    }
    if split == "test":
        for manner in ("angry", "whisper"):
            sentence = read(DATA / f"speech/languages/de_m_Thorsten_{manner}.flac")
            kinds[f"a real sentence, {manner}"] = [(np.tile(sentence, 3),) * 2]
        kinds |= {f"{d}, in the ear": [(t[0], t[1]) for t in takes(d)] for d in NEVER_TRAINED}
    return {kind: _passed(pairs) for kind, pairs in kinds.items()}


def main(split: Split) -> None:
    print_table([{"speech": kind, **shares} for kind, shares in manners(split).items()])
    data, random = corpus(split), np.random.default_rng(0)
    rows: list[dict[str, Any]] = []
    for kind, recordings in data.noises.items():
        shares: dict[str, list[float]] = {}
        for _ in range(30):
            speech = unit(excerpt(pick(data.talkers, random), _SIZE, random))
            noise = unit(excerpt(pick(recordings, random), _SIZE, random))
            power = np.mean(speech.reshape(-1, HOP) ** 2, axis=1)
            spoken = power > 10 ** (-27 / 10) * power.max()
            for snr_db in (10, 0, -5):
                found = _gate(speech + noise * np.float32(10 ** (-snr_db / 20)))[spoken]
                shares.setdefault(f"speech found at {snr_db} dB", []).append(float(found.mean()))
            shares.setdefault("noise let in", []).append(float(_gate(noise).mean()))
        rows.append({"noise": kind} | {name: float(np.mean(v)) for name, v in shares.items()})
    means = {name: float(np.mean([row[name] for row in rows])) for name in shares}
    print_table([*rows, {"noise": "mean", **means}])


if __name__ == "__main__":
    main("validation" if sys.argv[1:] == ["validation"] else "test")
