"""The two-microphone diagnostics on simulated headsets, with real speech and real noise."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import signal

import earmeter
from earmeter.engine.reading import Reading
from earmeter.engine.rig_files import load_rig
from earmeter.sources.headset import HeadsetSource
from earmeter_dsp.core import Doubles, Flags, Floats, segment
from earmeter_dsp.headset.leak import OCTAVES_HZ, Seal
from earmeter_dsp.spectra import HOP, RATE_HZ
from earmeter_dsp.window import FULL_WINDOW
from scripts.studies.corpus import Corpus, Split, corpus, excerpt
from scripts.studies.noises import pick, unit

_RIG = load_rig("headset", quality=(), metrics={"iem": (), "oem": ()})
_ABOVE_80_HZ = signal.butter(6, 80, "high", fs=RATE_HZ, output="sos")


def _noise(data: Corpus, seconds: int, random: Generator) -> Floats:
    sound = excerpt(
        pick(pick(list(data.noises.values()), random), random), seconds * RATE_HZ, random
    )
    return unit(signal.sosfilt(_ABOVE_80_HZ, sound))


def worn(data: Corpus, seconds: int, random: Generator, noises: int = 1) -> HeadsetSource:
    speech = np.concatenate([pick(data.talkers, random) for _ in range(1 + seconds // 12)])
    sounds = [_noise(data, min(seconds, 60), random) for _ in range(noises)]
    return HeadsetSource(
        unit(signal.sosfilt(_ABOVE_80_HZ, speech)), sounds, int(random.integers(1 << 30))
    )


def render(source: HeadsetSource, seconds: float, **situation: object) -> Floats:
    """Voice, noise and hiss, (3, samples, 2). The change fades in over the first hop."""
    source.steer(**situation)
    sizes = HOP, round(seconds * RATE_HZ) - HOP
    return np.concatenate([np.array(source.stems(size)) for size in sizes], axis=1)


def _octaves_db(stem: Floats) -> Doubles:
    hz, power = signal.welch(stem, RATE_HZ, nperseg=2048, axis=0)
    return np.array(
        [
            10 * np.log10(power[(hz > c / 2**0.5) & (hz < c * 2**0.5)].sum(axis=0))
            for c in OCTAVES_HZ
        ]
    )


def _last_speech(voice: Floats) -> Flags:
    """The samples of the last 4 s of hops that come within 30 dB of the loudest."""
    power = np.mean(
        segment(voice[:, 1], 0, -(-len(voice) // HOP) * HOP).reshape(-1, HOP) ** 2, axis=1
    )
    spoken = power > 1e-3 * power.max()
    spoken[np.flatnonzero(spoken)[:-FULL_WINDOW]] = False
    return np.asarray(spoken.repeat(HOP)[: len(voice)])


def accuracy(data: Corpus, count: int, random: Generator) -> dict[str, float]:
    """Three seconds of noise, then six of speech at an in-ear SNR from -5 to 25 dB."""
    snr_errors, attenuation_errors = [], []
    for _ in range(count):
        source = worn(data, 9, random)
        silence = render(source, 3, snr_db=0, talking=False, seal_loss_db=pick((0, 0, 10), random))
        voice, noise, hiss = np.concatenate((silence, render(source, 6, talking=True)), axis=1)
        last = _last_speech(voice)
        snr_db = random.uniform(-5, 25)
        noise = noise * (voice[last, 0].std() / noise[last, 0].std() * 10 ** (-snr_db / 20))
        readings = earmeter.Monitor(_RIG, RATE_HZ).push(voice + noise + hiss)
        found = readings[-1].scores["iem.snr"]
        snr_errors.append(np.nan if found is None else found - snr_db)
        seal = readings[45]["iem.attenuation"].detail
        truth_db = np.diff(_octaves_db(noise[RATE_HZ : 3 * RATE_HZ]))[:, 0]
        attenuation_errors.append(
            np.array(seal.attenuation_db if isinstance(seal, Seal) else None, float) - truth_db
        )
    return {
        "snr_rms_db": float(np.sqrt(np.nanmean(np.square(snr_errors)))),
        "snr_absent": float(np.mean(np.isnan(snr_errors))),
        "attenuation_rms_db": float(np.sqrt(np.nanmean(np.square(attenuation_errors)))),
        "attenuation_worst_db": float(np.nanmax(np.abs(attenuation_errors))),
        "octaves_unjudged": float(np.mean(np.isnan(attenuation_errors))),
    }


def _alarmed(reading: Reading) -> bool:
    return any("seal" in warning or "swapped" in warning for warning in reading.warnings)


def alarm_delays_s(data: Corpus, count: int, random: Generator) -> Iterator[float]:
    """The seal loses 10 dB while the wearer talks. Time counts from when they stop."""
    for _ in range(count):
        source = worn(data, 20, random)
        steps = (
            render(source, 5, snr_db=random.uniform(-10, 10), talking=False),
            render(source, 4, talking=True),
            render(source, 3, seal_loss_db=10),
            render(source, 8, talking=False),
        )
        readings = earmeter.Monitor(_RIG, RATE_HZ).push(np.concatenate(steps, axis=1).sum(axis=0))
        yield next((r.time_s - 12 for r in readings if _alarmed(r)), np.inf)


def false_alarms(data: Corpus, random: Generator, minutes: int = 10) -> int:
    """Readings with an alarm while one wearer talks on and off, and the noise keeps changing."""
    source, monitor = (
        worn(data, 60 * minutes, random, noises=8),
        earmeter.Monitor(_RIG, RATE_HZ),
    )
    alarms = 0
    for _ in range(12 * minutes):
        situation = {"noise": int(random.integers(8)), "talking": random.random() < 0.75}
        stems = render(source, 5, snr_db=random.uniform(-15, 45), **situation)
        alarms += sum(map(_alarmed, monitor.push(stems.sum(axis=0))))
    return alarms


def main(split: Split = "test") -> None:
    data, random = corpus(split), np.random.default_rng(0)
    print(accuracy(data, 200, random))
    delays_s = np.array(list(alarm_delays_s(data, 100, random)))
    print(
        f"alarms: {np.mean((delays_s > -3) & (delays_s <= 3)):.0%} in time;",
        "median and worst",
        np.median(delays_s),
        delays_s.max(),
    )
    print(
        "false alarms in each of 6 runs of 10 minutes:",
        [false_alarms(data, random) for _ in range(6)],
    )


if __name__ == "__main__":
    main()
