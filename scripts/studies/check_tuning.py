"""Whether auto-tune helps by other measures, and how often a verdict is false.

DNSMOS is among those measures if the speechmos package can be imported.
"""

import sys
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import product

import numpy as np
from numpy.random import Generator
from pystoi import stoi

import earmeter
from earmeter.errors import InputError
from earmeter.measures.intrusive import Pesq, Stoi
from earmeter.measures.measure import Measure
from earmeter.settings.catalogue import load_measure
from earmeter.settings.enhancers import Values
from earmeter.settings.rig_files import load_rig
from earmeter.sinks.rows import print_table
from earmeter.sources.headset import HeadsetSource
from earmeter.tuning.excerpt import Excerpt
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.spectra import CRITICAL25, RATE_HZ, spectra_of
from scripts.studies import check_chain, real_pairs
from scripts.studies.check_headset import render
from scripts.studies.check_quality import dnsmos
from scripts.studies.corpus import Corpus, Split, corpus, excerpt
from scripts.studies.noises import pick

POOR: Values = {
    "canceller.amount": 0.2,
    "canceller.step": 0.5,
    "highpass.corner_hz": 500,
    "extender.gain_db": 8,
    "extender.breath": 0.8,
    "equaliser.treble_db": 6,
}
_LEAD = 2 * RATE_HZ


def weighted_snr_db(pair: Floats) -> float:
    """Hu and Loizou's frequency-weighted segmental SNR."""
    size = np.abs([spectra_of(sound) for sound in pair])[..., :129] + 1e-12
    clean, sound = size / size.sum(axis=2, keepdims=True) @ CRITICAL25.weights[:129, 1:]
    snr_db = 10 * np.log10(clean**2 / ((clean - sound) ** 2 + 1e-20))
    return float(np.average(snr_db, 1, clean**0.2).clip(-10, 35).mean())


def _intrusive(clean: Floats, sound: Floats) -> list[float]:
    pair = np.stack((clean, sound))[:, _LEAD:]
    by_packages = (m.score_sound(pair[1], pair[0]) for m in (Pesq("wb"), Pesq("nb"), Stoi()))
    return [*by_packages, stoi(*pair, RATE_HZ, extended=True), weighted_snr_db(pair)]


def recordings(
    data: Corpus, count: int, random: Generator, seconds: int = 10
) -> Iterator[tuple[str, Floats]]:
    """Each has another talker, and the kinds of noise take turns: 2 s of noise, then speech."""
    talkers = [t for t in data.talkers if t.size >= seconds * RATE_HZ]
    kinds = list(data.noises)
    for number, talker in enumerate(random.permutation(len(talkers))[:count]):
        kind = kinds[number % len(kinds)]
        speech = np.pad(talkers[talker][: seconds * RATE_HZ], (_LEAD, 0))
        noise = excerpt(pick(data.noises[kind], random), speech.size, random)
        source = HeadsetSource(speech, [noise], int(random.integers(1 << 30)))
        yield kind, render(source, speech.size / RATE_HZ, snr_db=-5)


def gains(objective: str, split: Split = "test", start: Values = POOR) -> list[dict[str, object]]:
    """What the best values found change, kept or not, against the voice at the mouth."""
    rows = []
    for kind, stems in recordings(corpus(split), 10, np.random.default_rng(0)):
        mixture = stems.sum(axis=0)
        tuned = earmeter.tune(mixture, RATE_HZ, values=start, objective=objective)
        before, after = (
            _intrusive(stems[0, :, 1], earmeter.enhance(mixture, RATE_HZ, values=values))
            for values in (start, tuned.best)
        )
        names, changes = (
            ("pesq_wb", "pesq_nb", "stoi", "estoi", "fwsnrseg_db"),
            np.subtract(after, before),
        )
        rows.append(
            {"noise": kind, "held": tuned.held, **dict(zip(names, changes.tolist(), strict=True))}
        )
    return rows


def undecided(measure: Measure, split: Split, same_talker: bool, seconds: int = 6) -> float:
    """How often the default setting, against itself on other speech, gets "cannot tell yet"."""
    data, random, enhancers = corpus(split), np.random.default_rng(0), load_rig("tuning").enhancers
    talkers, size = [t for t in data.talkers if t.size >= 2 * seconds * RATE_HZ], seconds * RATE_HZ
    verdicts = []
    for wearer in range(100):
        first = pick(talkers, random)
        second = first if same_talker else pick(talkers, random)
        noise, snr_db = (
            pick(pick(list(data.noises.values()), random), random),
            pick((-5, 10, 40), random),
        )
        assessments = []
        for speech in (first[:size], second[-size:]):
            source = HeadsetSource(
                np.pad(speech, (_LEAD, 0)), [excerpt(noise, _LEAD + size, random)], wearer
            )
            mixture = render(source, (_LEAD + size) / RATE_HZ, snr_db=snr_db).sum(axis=0)
            take = Excerpt({"iem": mixture[:, 0], "oem": mixture[:, 1]}, RATE_HZ, hops(2))
            assessments.append(take.assess([measure], take.processed(enhancers, {}))[measure.name])
        verdicts.append(earmeter.compare(*assessments).verdict)
    return verdicts.count("cannot tell yet") / len(verdicts)


def on_real_pairs(start: Values, split: Split, takes: int = 2) -> list[dict[str, object]]:
    """Real voices with real noise through a simulated leak, tuned with no reference.

    The changes are those of ESTOI against the air microphone and of DNSMOS, over the whole take.
    """
    rows: list[dict[str, object]] = []
    for device, snr_db in product(real_pairs.DEVICES, check_chain.SNRS_DB):
        for pair, air in check_chain.real_cases(device, snr_db, split, takes):
            try:
                tuned = earmeter.tune(pair, RATE_HZ, values=start, trials=100)
            except InputError:  # the wearer says too little
                continue
            sounds = [earmeter.enhance(pair, RATE_HZ, values=v) for v in (start, tuned.values)]
            before, after = (check_chain.estoi(air, pair[:, 0], sound) for sound in sounds)
            rows.append({"device": device, "snr": snr_db, "held": tuned.held})
            rows[-1] |= {"quality": tuned.comparison.difference, "estoi": after - before}
            if find_spec("speechmos"):
                rows[-1]["dnsmos"] = dnsmos(sounds[1]) - dnsmos(sounds[0]) if tuned.held else 0.0
    return rows


def main(split: Split = "test") -> None:
    if sys.argv[1:] in ([], ["real"]):
        for start in ({}, POOR):
            print_table(on_real_pairs(start, split))
    if sys.argv[1:] in ([], ["simulated"]):
        print_table(rows := gains("quality", split))
        print("mean", np.array([list(row.values())[2:] for row in rows]).mean(axis=0).round(3))
        shares = (undecided(load_measure("quality"), split, same) for same in (True, False))
        print("cannot tell, same talker and another:", *shares)


if __name__ == "__main__":
    main()
