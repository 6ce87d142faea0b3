"""The canceller on simulated headsets, with real speech and real noise at -5 dB outside."""

import numpy as np
import pesq
from numpy.random import Generator

from earmeter.engine.model_files import estimator_weights
from earmeter.sources.headset import HeadsetSource
from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.enhance.canceller import Canceller, LeakFilter
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies.check_headset import render, worn
from scripts.studies.corpus import Corpus, Split, corpus

LEAD = Canceller.delay


class Cancelled:
    """Learns from the mixture, and passes the voice and the noise through the same filter."""

    def __init__(self) -> None:
        self._canceller = Canceller(estimator_weights())
        self._filters = LeakFilter(), LeakFilter(), LeakFilter()

    def push(self, stems: Floats) -> tuple[Floats, Floats]:
        """Voice, noise and hiss (3, samples, 2) to the inner stems before and after, lined up."""
        paths = self._canceller.paths(*stems.sum(axis=0).T)
        after = np.array(
            [f.push(s[:, 0], s[:, 1], paths) for f, s in zip(self._filters, stems, strict=True)]
        )
        return stems[:, :-LEAD, 0], after[:, LEAD:]


def _db(above: Floats, below: Floats) -> float:
    return float(10 * np.log10(np.mean(above**2) / np.mean(below**2)))


def through(
    source: HeadsetSource, canceller: Cancelled, **situation: object
) -> tuple[float, float]:
    """After 3 s of silence, 6 s of talk: dB off the leak, and the gain against the clean voice."""
    canceller.push(render(source, 3, talking=False, **situation))
    before, after = canceller.push(render(source, 6, talking=True))
    errors = before[1:].sum(axis=0), after.sum(axis=0) - before[0]
    return _db(before[1], after[1]), _db(*errors)


def convergence(data: Corpus, count: int, random: Generator) -> Doubles:
    """The two figures from a cold start, and again after the plug has lost 10 dB: (count, 4)."""
    rows = []
    for _ in range(count):
        source, canceller = worn(data, 20, random), Cancelled()
        cold = through(source, canceller, snr_db=-5)
        canceller.push(render(source, 1, seal_loss_db=10))
        rows.append((*cold, *through(source, canceller)))
    return np.array(rows)


def costs_in_quiet(data: Corpus, count: int, random: Generator) -> Doubles:
    """PESQ lost against the mouth, in a room that was always quiet and in one that fell so."""
    rows = []
    for _ in range(count):
        source, canceller, row = worn(data, 20, random), Cancelled(), []
        for _ in range(2):
            stems = render(source, 6, snr_db=60, talking=True)
            before, after = (
                pesq.pesq(RATE_HZ, stems[0, :-LEAD, 1], x.sum(axis=0), "nb")
                for x in canceller.push(stems)
            )
            row.append(before - after)
            canceller.push(render(source, 3, snr_db=-5, talking=False))
        rows.append(row)
    return np.array(rows)


def endurance(data: Corpus, random: Generator, minutes: int = 60) -> tuple[float, float]:
    """Talk, silence and clipping: the most that 5 s grew, and what it then takes off, in dB."""
    source, canceller, worst_db = worn(data, 600, random, noises=8), Cancelled(), -np.inf
    for _ in range(12 * minutes):
        situation = {"noise": int(random.integers(8)), "talking": random.random() < 0.6}
        stems = render(source, 5, snr_db=random.uniform(-15, 60), **situation)
        if random.random() < 0.15:  # clipping is no stem's fault, so it goes with the hiss
            mixture = stems.sum(axis=0)
            limit = np.abs(mixture).max(axis=0) * random.uniform(0.1, 0.7)
            stems[2] += mixture.clip(-limit, limit) - mixture
        before, after = canceller.push(stems)
        worst_db = max(worst_db, _db(after.sum(axis=0), before.sum(axis=0)))
    return worst_db, through(source, canceller, snr_db=-5)[0]


def main(split: Split = "test") -> None:
    data, random = corpus(split), np.random.default_rng(0)
    figures = convergence(data, 100, random)
    names = "off the leak", "against the voice", "off the leak, shifted", "against it, shifted"
    for name, column, least in zip(names, figures.T, (15, 4, 15, 4), strict=True):
        spread = np.percentile(column, (0, 5, 50)).round(1)
        print(f"{name}: least, 5% and median {spread} dB; {np.sum(column >= least)} reach {least}")
    costs = costs_in_quiet(data, 30, random)
    print("PESQ lost in quiet, always and after noise:", costs.mean(axis=0), costs.max(axis=0))
    print(
        "An hour: grew by {:.1f} dB at most, then took off {:.1f}".format(*endurance(data, random))
    )


if __name__ == "__main__":
    main()
