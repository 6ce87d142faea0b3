"""The canceller against what the leak's coherence allows, with real speech and real noise.

An argument names another split than the test one.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import signal

from earmeter.sinks.rows import print_table
from earmeter.weights import talker_weights
from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.enhance.canceller import Canceller
from earmeter_dsp.enhance.leak_filter import LeakFilter
from earmeter_dsp.enhance.lining_up import LiningUp
from earmeter_dsp.headset.earpiece import EarpieceFromSamples
from earmeter_dsp.headset_simulator.electronics import Faults
from earmeter_dsp.spectra import FRAME, RATE_HZ
from scripts.studies import real_pairs
from scripts.studies.check_headset import (
    linear_faults,
    real_noise,
    real_voice_in_noise,
    render,
    worn,
)
from scripts.studies.corpus import Corpus, Split, corpus
from scripts.studies.folds import models_without


class Cancelled:
    """Learns from the mixture, and passes each stem through the same filters."""

    def __init__(self) -> None:
        self._earpiece, self._canceller = EarpieceFromSamples(talker_weights()), Canceller()
        self._stems = [(LiningUp(always_waits=True), LeakFilter()) for _ in range(3)]

    def push(self, stems: Floats) -> tuple[Floats, Floats]:
        """Voice, noise and hiss (3, samples, 2) to the stems before, and the inner ones after."""
        heard = self._earpiece.push(*stems.sum(axis=0).T)
        self._canceller.follow(heard)
        parts = []
        for (lining_up, leak_filter), (inner, outer) in zip(
            self._stems, stems.swapaxes(1, 2), strict=True
        ):
            inner, outer = lining_up.push(inner, outer, heard.lags, heard.ends)
            parts.append(leak_filter.push(inner, outer, self._canceller.responses, heard.ends))
        inner, correction = np.array(parts).swapaxes(0, 1)
        after = (
            inner - self._canceller.gains(inner.sum(axis=0), correction.sum(axis=0)) * correction
        )
        delay = Canceller.delay + lining_up.delay
        return stems[:, :-delay], after[:, delay:]


def _db(above: Floats, below: Floats) -> float:
    return float(10 * np.log10(np.mean(above**2) / np.mean(below**2)))


def allowed_db(noise: Floats) -> float:
    """What one fixed filter could take off this noise, by its coherence in frames of 32 ms."""
    lags = signal.correlate(noise[:, 0], noise[:, 1])[len(noise) - 1 - FRAME : len(noise) + FRAME]
    lag = int(np.abs(signal.hilbert(lags)).argmax()) - FRAME
    inner, outer = noise[FRAME:-FRAME, 0], np.roll(noise[:, 1], lag)[FRAME:-FRAME]
    _, power = signal.welch(inner, nperseg=FRAME, detrend=False)
    _, coherence = signal.coherence(inner, outer, nperseg=FRAME, detrend=False)
    return float(-10 * np.log10(np.average(1 - coherence, weights=power)))


def figures(canceller: Cancelled, stems: Floats) -> tuple[float, float, float]:
    """In dB: off the leak, what its coherence allows, and the fall of all that is not the voice."""
    before, after = canceller.push(stems)
    errors = before[1:, :, 0].sum(axis=0), after.sum(axis=0) - before[0, :, 0]
    return _db(before[1, :, 0], after[1]), allowed_db(before[1]), _db(*errors)


def after_lead(stems: Floats, lead_s: float = 3) -> tuple[float, float, float]:
    canceller, lead = Cancelled(), round(lead_s * RATE_HZ)
    canceller.push(stems[:, :lead])
    return figures(canceller, stems[:, lead:])


def summary(rows: list[tuple[float, float, float]]) -> dict[str, float]:
    off_db, most_db, gain_db = np.array(rows).T
    return {
        "off the leak": float(np.median(off_db)),
        "allowed": float(np.median(most_db)),
        "short by": float(np.median(most_db - off_db)),
        "within 3 dB": float(np.mean(most_db - off_db <= 3)),
        "gain": float(np.median(gain_db)),
        "least gain": float(gain_db.min()),
        "least off": float(off_db.min()),
    }


def simulated(
    data: Corpus, count: int, random: Generator, snr_db: float = -5, faults: bool = False,
    talks: tuple[bool, bool] = (False, True), loss_db: float = 0,
) -> dict[str, float]:  # fmt: skip
    """Over 6 s, after 3 s to learn in. `talks` says whether the wearer does, in each part."""
    rows = []
    for _ in range(count):
        source = worn(data, 20, random, faults=linear_faults(random) if faults else Faults())
        canceller = Cancelled()
        if loss_db:
            canceller.push(
                render(source, 4, snr_db=snr_db, talking=False, seal_loss_db=max(-loss_db, 0))
            )
        canceller.push(
            render(source, 3, snr_db=snr_db, talking=talks[0], seal_loss_db=max(loss_db, 0))
        )
        rows.append(figures(canceller, render(source, 6, talking=talks[1])))
    return summary(rows)


def real_earbud(data: Corpus, random: Generator) -> Iterator[tuple[float, float, float]]:
    """Real noise through a real earbud's measured leak, over microphone noise 30 dB under that."""
    for name, path in real_pairs.earbud_paths().items():
        for _ in range(5) if "Primary" in name and "Open" not in name else ():
            outer = 0.01 * real_noise(data, 9 * RATE_HZ, random)
            noise = np.column_stack((signal.oaconvolve(outer, path)[16 : 16 + outer.size], outer))
            noise += noise.std(axis=0) * 10 ** (-30 / 20) * random.standard_normal(noise.shape)
            yield after_lead(np.array((0 * noise, noise, 0 * noise), np.float32))


def endurance(data: Corpus, random: Generator, minutes: int = 60) -> tuple[float, Doubles]:
    """Talk, silence and clipping: the most that 5 s grew, in dB, and its `figures` after that."""
    source, canceller, worst_db = worn(data, 600, random, noises=8), Cancelled(), -np.inf
    for _ in range(12 * minutes):
        situation = {"noise": int(random.integers(8)), "talking": random.random() < 0.6}
        stems = render(source, 5, snr_db=random.uniform(-15, 60), **situation)
        if random.random() < 0.15:  # clipping is no stem's fault, so it goes with the hiss
            mixture = stems.sum(axis=0)
            limit = np.abs(mixture).max(axis=0) * random.uniform(0.1, 0.7)
            stems[2] += mixture.clip(-limit, limit) - mixture
        before, after = canceller.push(stems)
        worst_db = max(worst_db, _db(after.sum(axis=0), before[..., 0].sum(axis=0)))
    canceller.push(render(source, 3, snr_db=-5, talking=False))
    return worst_db, np.array(figures(canceller, render(source, 6, talking=True)))


def main(split: Split) -> None:
    data, random = corpus(split), np.random.default_rng(0)
    rows: list[dict[str, Any]] = []
    for device in real_pairs.DEVICES if split == "test" else real_pairs.TRAINABLE:
        takes = real_pairs.takes(device)
        with models_without(device):
            made = (
                real_voice_in_noise(takes[n % len(takes)], data, -5, random, 3) for n in range(24)
            )
            rows.append({"case": f"{device}'s voice", **summary([*map(after_lead, made)])})
    cases: dict[str, dict[str, Any]] = {
        "in silence": {"talks": (False, False)},
        "in talk": {},
        "no pause to learn in": {"talks": (True, True)},
        "with faults": {"faults": True},
        "after losing 10 dB": {"loss_db": 10},
        "after regaining it": {"loss_db": -10},
        "at +10 dB": {"snr_db": 10},
        "at +30 dB": {"snr_db": 30},
    }
    with models_without(""):
        rows.append({"case": "a real earbud's leak", **summary(list(real_earbud(data, random)))})
        rows += [
            {"case": f"simulated, {name}", **simulated(data, 60, random, **how)}
            for name, how in cases.items()
        ]
        print_table(rows)
        grown_db, then_db = endurance(data, random, 60 if split == "test" else 10)
        print(f"Endurance: it grew by {grown_db:.1f} dB at most, and then gave", then_db.round(1))


if __name__ == "__main__":
    main("validation" if sys.argv[1:] == ["validation"] else "test")
