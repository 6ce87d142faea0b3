"""The speech gate of one channel, on talkers and noises kept from training."""

from typing import Any

import numpy as np

from earmeter.engine.channel import Channel
from earmeter.sinks.rows import print_table
from earmeter_dsp.core import Flags, Floats
from earmeter_dsp.spectra import HOP, RATE_HZ
from scripts.studies.corpus import corpus, excerpt
from scripts.studies.noises import pick, unit

_SIZE = 8 * RATE_HZ


def _gate(sound: Floats) -> Flags:
    return np.array(Channel(RATE_HZ).push(sound).voice.speech)


def main() -> None:
    data, random = corpus("test"), np.random.default_rng(0)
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
    main()
