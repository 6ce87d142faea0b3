"""Spoilt speech for the quality model, labelled by intrusive metrics."""

from functools import cache

import numpy as np
import pesq
from numpy.typing import NDArray
from scipy import signal

from earmeter.lab.ratings import Rated, read_ratings
from earmeter_dsp.alignment import lined_up
from earmeter_dsp.core import Doubles, Floats, decibels, segment
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import HOP, MEL16, RATE_HZ, spectra_of
from scripts.studies import damage, noises
from scripts.studies.corpus import DATA, Corpus, Split, corpus, excerpt, read
from scripts.studies.noises import pick, unit

Pcm = NDArray[np.int16]

HOPS = 52
SIZE = HOPS * HOP

_LEAST_RANGE_DB = 32  # from an utterance's pauses to its vowels; less is audibly noisy


@cache
def clean_talkers(split: Split) -> list[Floats]:
    def range_db(talker: Floats) -> float:
        levels_db = decibels(MEL16.power(spectra_of(talker)).sum(axis=1))
        return float(np.ptp(np.percentile(levels_db, (4, 95))))

    return [talker for talker in corpus(split).talkers if range_db(talker) > _LEAST_RANGE_DB]


def judged(clean: Floats, spoilt: Floats) -> Doubles:
    """Narrow- and wide-band PESQ, the share of the spectrum kept, and that of the waveform."""
    pair = np.stack((unit(clean), unit(spoilt)))
    scores = [
        pesq.pesq(rate, *resampled(pair, RATE_HZ, rate), mode, pesq.PesqError.RETURN_VALUES)
        for rate, mode in ((8000, "nb"), (RATE_HZ, "wb"))
    ]
    x, y = (spectra_of(sound) for sound in pair)
    before, after = (MEL16.power(spectra).mean(axis=0) for spectra in (x, y))
    change_db = decibels(after) - decibels(before)
    change_db -= np.median(change_db[1:6])
    kept = 1 - np.mean(((np.abs(change_db) - 3) / 27).clip(0, 1))
    coherence = signal.coherence(*pair, nperseg=1024)[1][8:256]  # 125 Hz to 4 kHz
    return np.nan_to_num([*scores, kept, np.average(coherence, weights=1 / np.arange(32, 280))])


def _spoilt(clean: Floats, data: Corpus, random: np.random.Generator) -> Floats:
    kinds, often = list(damage.KINDS), np.array(list(damage.KINDS.values()))
    count = random.choice(4, p=(0.05, 0.5, 0.33, 0.12))
    chain = [kinds[i] for i in random.choice(len(kinds), count, False, often / often.sum())]
    chain.sort(key=lambda kind: kind is not damage.in_ear)  # the ear comes before any processing
    sound = clean
    for step, kind in enumerate(chain):
        sound = unit(kind(sound, random.random() ** (1 + 0.7 * step), data, random))
    if random.random() < (0.5 if damage.in_ear in chain else 0.15):
        sound = resampled(resampled(sound[None], RATE_HZ, 8000), 8000, RATE_HZ)[0]
    return sound


def example(split: Split, seed: tuple[int, ...]) -> tuple[Pcm, Doubles]:
    """Sound as 16-bit PCM, and what `judged` says of it."""
    data, random = corpus(split), np.random.default_rng(seed)
    clean = excerpt(pick(clean_talkers(split), random), SIZE, random)
    if random.random() < 0.5:  # another microphone is no damage
        clean = damage.filtered(
            clean, lambda hz: noises.colour(hz, 1.5, random.normal(0, 1), random)
        )
    clean = unit(clean)
    if random.random() < 0.015:
        sound, verdicts = noises.any_noise(data, SIZE, random), np.array([1, 1, 0, 0])
    else:
        sound = _spoilt(clean, data, random)
        verdicts = judged(clean, sound)
    return _as_pcm(sound, random), verdicts


def _as_pcm(sound: Floats, random: np.random.Generator) -> Pcm:
    peak = 32767 * 10 ** (-random.uniform(0, 12) / 20)
    return np.asarray(np.round(sound * (peak / (np.abs(sound).max() + 1e-9))), np.int16)


def codec_test(for_training: bool) -> list[Rated]:
    """Training hears the odd-numbered utterances, without ratings; the rest are for reports."""
    _, rated = read_ratings(DATA / "listeners/codec-mushra/ratings.csv", (), None)
    return [item for item in rated if int(item.file.name[5:7]) % 2 == for_training]


def neural_example(seed: tuple[int, ...]) -> tuple[Pcm, Doubles]:
    """Real neural codecs, whose artefacts no simple damage imitates, beside their references."""
    random = np.random.default_rng(seed)
    item, speed = pick(codec_test(for_training=True), random), random.uniform(0.85, 1.15)
    assert item.reference
    clean = read(item.reference, speed)
    coded = read(item.reference if random.random() < 0.3 else item.file, speed)
    pair = np.tile(lined_up(clean, coded), 2)  # some are shorter than an example
    start = int(random.integers(clean.size))
    gain = noises.colour(np.linspace(0, RATE_HZ / 2, SIZE // 2 + 1), 2, random.normal(0, 1), random)
    clean, coded = (
        unit(damage.filtered(x, lambda _: gain)) for x in segment(pair, start, start + SIZE)
    )
    if random.random() < 0.25:
        coded = _spoilt(coded, corpus("train"), random)
    return _as_pcm(coded, random), judged(clean, coded)


def flattered(seed: tuple[int, ...]) -> tuple[Pcm, Pcm]:
    """Speech, and the same after something that an optimiser might try but that cannot help it."""
    data, random = corpus("train"), np.random.default_rng(seed)
    sound = excerpt(pick(data.talkers, random), SIZE, random)
    sound = unit(
        damage.filtered(sound, lambda hz: noises.colour(hz, 2, random.normal(0, 1), random))
    )
    if random.random() < 0.5:  # the faint faults of a real clean recording
        sound = unit(pick(list(damage.KINDS), random)(sound, 0.2 * random.random(), data, random))
    if random.random() < 0.4:
        floor = pick((damage.hiss, damage.noise), random)
        sound = unit(floor(sound, random.uniform(0.15, 0.55), data, random))
    trick = pick(
        (damage.low_pass,) * 4 + (damage.gating, damage.muting, damage.tremolo, damage.hiss), random
    )
    return _as_pcm(sound, random), _as_pcm(
        trick(sound, 0.4 * random.random() ** 1.5, data, random), random
    )
