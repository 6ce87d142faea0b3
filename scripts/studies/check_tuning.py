"""Whether auto-tune helps by judges that have the clean speech, and whether A/B keeps its nerve."""

import sys
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from pystoi import stoi

import earmeter
from earmeter.engine.enhancers import Values
from earmeter.engine.quality import Measure, load_measure, measure_name
from earmeter.engine.rig_files import load_rig
from earmeter.sinks.rows import print_table
from earmeter.sources.headset import HeadsetSource
from earmeter.tuning import intrusive
from earmeter.tuning.take import Take
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.spectra import CRITICAL25, RATE_HZ, spectra_of
from scripts.studies.check_headset import render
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


def _judges(clean: Floats, sound: Floats) -> list[float]:
    pair = np.stack((clean, sound))[:, _LEAD:]
    by_packages = (intrusive.judge(name, pair, RATE_HZ) for name in ("pesq-wb", "pesq-nb", "stoi"))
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
    """What tuning changes, against the voice at the mouth."""
    rows = []
    for kind, stems in recordings(corpus(split), 10, np.random.default_rng(0)):
        mixture = stems.sum(axis=0)
        tuned = earmeter.tune(mixture, RATE_HZ, values=start, objective=objective)
        before, after = (
            _judges(stems[0, :, 1], earmeter.enhance(mixture, RATE_HZ, values=values))
            for values in (start, tuned.values)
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
            take = Take(np.ascontiguousarray(mixture.T), RATE_HZ, hops(2))
            assessments.append(
                take.assess(take.processed(enhancers, {}), [measure])[measure_name(measure)]
            )
        verdicts.append(earmeter.compare(*assessments).verdict)
    return verdicts.count("cannot tell yet") / len(verdicts)


def main(split: Split = "test") -> None:
    for objective in sys.argv[1:] or ("quality", "srmr-iem"):
        print(objective)
        print_table(rows := gains(objective, split))
        print("mean", np.array([list(row.values())[2:] for row in rows]).mean(axis=0).round(3))
        print(
            "cannot tell, same talker and another:",
            *(undecided(load_measure(objective), split, s) for s in (True, False)),
        )


if __name__ == "__main__":
    main()
