"""The two-microphone diagnostics: real voices and a real earbud's leak first, then the simulator.

An argument names another split than the test one.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import signal

import earmeter
from earmeter.engine.reading import Reading
from earmeter.settings.rig_files import load_rig
from earmeter.sinks.rows import print_table
from earmeter.sources.headset import HeadsetSource
from earmeter_dsp.core import Doubles, Flags, Floats, segment
from earmeter_dsp.headset.leak import OCTAVES_HZ
from earmeter_dsp.headset.seal import Seal
from earmeter_dsp.headset_simulator.acoustics import Kind
from earmeter_dsp.headset_simulator.electronics import Electronics, Faults
from earmeter_dsp.spectra import HOP, RATE_HZ
from earmeter_dsp.window import FULL_WINDOW
from scripts.studies import real_pairs
from scripts.studies.corpus import Corpus, Split, corpus, excerpt
from scripts.studies.folds import models_without
from scripts.studies.noises import pick, unit

SEALED: tuple[Kind, ...] = "earplug", "deep-plug"
"""The kinds that have 10 dB of seal to lose."""
IN_EAR: tuple[Kind, ...] = *SEALED, "earbud"

_RIG = load_rig("headset", quality=(), metrics={"iem": (), "oem": ()})
_ABOVE_80_HZ = signal.butter(6, 80, "high", fs=RATE_HZ, output="sos")


def live(pair: Floats) -> list[Reading]:
    return earmeter.Monitor(_RIG, RATE_HZ).push(pair)


def real_noise(data: Corpus, size: int, random: Generator) -> Floats:
    sound = excerpt(pick(pick(list(data.noises.values()), random), random), size, random)
    return unit(signal.sosfilt(_ABOVE_80_HZ, sound))


def linear_faults(random: Generator) -> Faults:
    """All but gain control, under which a level no longer says how loud a sound was."""
    return replace(Faults.random(random), inner_gain_control=0, outer_gain_control=0)


def worn(
    data: Corpus, seconds: int, random: Generator, kinds: tuple[Kind, ...] = IN_EAR,
    faults: Faults | bool = False, noises: int = 1,
) -> HeadsetSource:  # fmt: skip
    speech = np.concatenate([pick(data.talkers, random) for _ in range(1 + seconds // 12)])
    sounds = [real_noise(data, min(seconds, 60) * RATE_HZ, random) for _ in range(noises)]
    voice, wearer = unit(signal.sosfilt(_ABOVE_80_HZ, speech)), int(random.integers(1 << 30))
    return HeadsetSource(voice, sounds, wearer, earpiece=pick(kinds, random), faults=faults)


def render(source: HeadsetSource, seconds: float, **situation: object) -> Floats:
    """Voice, noise and hiss, (3, samples, 2)."""
    source.steer(**situation)
    return np.array(source.stems(round(seconds * RATE_HZ)))


def real_voice_in_noise(
    take: Floats, data: Corpus, snr_db: float, random: Generator, lead_s: float = 0
) -> Floats:
    """Stems of a real quiet pair, with real noise at that SNR outside, shape (3, samples, 2).

    The noise leaks in through a simulated earpiece, as far under the voice as it does there.
    """
    lead, size = round(lead_s * RATE_HZ), take.shape[1]
    source = HeadsetSource(
        take[1], [real_noise(data, lead + size, random)], int(random.integers(1 << 30)),
        earpiece=pick(IN_EAR, random),
    )  # fmt: skip
    stems = render(source, (lead + size) / RATE_HZ, snr_db=snr_db)
    levels = signal.sosfilt(_ABOVE_80_HZ, take).std(axis=1)
    stems[1:] *= (levels / stems[0].std(axis=0)).astype(np.float32)
    stems[0] = np.pad(take.T, ((lead, 0), (0, 0)))
    return stems


def _octaves_db(stem: Floats) -> Doubles:
    hz, power = signal.welch(stem, RATE_HZ, nperseg=2048, axis=0)
    inside = [(hz > centre / 2**0.5) & (hz < centre * 2**0.5) for centre in OCTAVES_HZ]
    return np.array([10 * np.log10(power[octave].sum(axis=0)) for octave in inside])


def _last_speech(voice: Floats) -> Flags:
    """The samples of the last 4 s of hops in which the voice outside holds speech."""
    spoken = real_pairs.spoken_hops(segment(voice[:, 1], 0, -(-len(voice) // HOP) * HOP))
    spoken[np.flatnonzero(spoken)[:-FULL_WINDOW]] = False
    return np.asarray(spoken.repeat(HOP)[: len(voice)])


def _errors_db(stems: Floats, faults: Faults, random: Generator) -> tuple[float, Doubles]:
    """Of the in-ear SNR and each octave, for stems that start with 3 s of noise alone."""
    last = _last_speech(stems[0])

    def snr_db(stems: Floats) -> float:
        voice, noise = signal.sosfilt(_ABOVE_80_HZ, stems[:2, :, 0])[:, last]
        return float(20 * np.log10(voice.std() / noise.std()))

    stems[1] *= 10 ** ((snr_db(stems) - random.uniform(-5, 25)) / 20)
    inside, outside = stems[0, last].std(axis=0).tolist()
    stems = Electronics(faults, (inside, outside)).push(stems.swapaxes(1, 2)).swapaxes(1, 2)
    readings = live(stems.sum(axis=0))
    found = readings[min(np.flatnonzero(last)[-1] // HOP, len(readings) - 1)].scores["iem.snr"]
    seal = readings[45]["iem.attenuation"].detail
    truth_db = np.diff(_octaves_db(stems[1, RATE_HZ : 3 * RATE_HZ]))[:, 0]
    return (
        np.nan if found is None else found - snr_db(stems),
        np.array(seal.attenuation_db if isinstance(seal, Seal) else None, float) - truth_db,
    )


def _summary(errors: list[tuple[float, Doubles]]) -> dict[str, float]:
    snr_db, octaves_db = (np.array(column) for column in zip(*errors, strict=True))
    return {
        "snr_rms_db": float(np.sqrt(np.nanmean(snr_db**2))),
        "snr_bias_db": float(np.nanmean(snr_db)),
        "snr_absent": float(np.mean(np.isnan(snr_db))),
        "attenuation_rms_db": float(np.sqrt(np.nanmean(octaves_db**2))),
        "octaves_unjudged": float(np.mean(np.isnan(octaves_db))),
    }


def accuracy(
    data: Corpus, count: int, random: Generator, draw: Any = linear_faults
) -> dict[str, float]:
    """Three seconds of noise, then six of speech at an in-ear SNR from -5 to 25 dB."""
    errors = []
    for _ in range(count):
        source = worn(data, 9, random)
        silence = render(source, 3, snr_db=0, talking=False, seal_loss_db=pick((0, 0, 10), random))
        stems = np.concatenate((silence, render(source, 6, talking=True)), axis=1)
        errors.append(_errors_db(stems, draw(random), random))
    return _summary(errors)


def accuracy_with_real_voices(data: Corpus, device: str, random: Generator) -> dict[str, float]:
    takes = real_pairs.takes(device)
    stems = (real_voice_in_noise(takes[n % len(takes)], data, 0, random, 3) for n in range(24))
    return _summary([_errors_db(each, Faults(), random) for each in stems])


def real_earbud(data: Corpus, random: Generator) -> Iterator[dict[str, Any]]:
    """Real noises through a real earbud's measured leak, with the gains up to 30 dB apart."""
    for name, path in real_pairs.earbud_paths().items():
        errors_db, named = [], []
        for _ in range(10) if "Primary" in name else ():
            outer, gain = real_noise(data, 5 * RATE_HZ, random), 10 ** random.uniform(-1.5, 1.5)
            pair = np.column_stack(
                (gain * signal.oaconvolve(outer, path)[16 : 16 + outer.size], outer)
            )
            report = earmeter.headset(
                1e-3 * (pair + 1e-3 * random.standard_normal(pair.shape) * np.array([gain, 1])),
                RATE_HZ,
            )
            found_db = np.array(list(report.attenuation_db.values()), float)
            errors_db.append(found_db - np.diff(_octaves_db(pair))[:, 0])
            named.append(any("out of the ear" in warning for warning in report.warnings))
        if named:
            rms_db = float(np.sqrt(np.nanmean(np.square(errors_db))))
            yield {
                "case": name,
                "attenuation_rms_db": rms_db,
                "named out of the ear": float(np.mean(named)),
            }


def recorded_in_noise() -> Iterator[dict[str, Any]]:
    """The only real two-microphone recordings that were made in noise. No truth is known."""
    for device in ("earspeech in noise", "eben in noise"):
        for pair in real_pairs.clips(device):
            report = earmeter.headset(pair.T, RATE_HZ)
            cancelled = earmeter.enhance(pair.T, RATE_HZ, chain={"canceller": {}})
            yield {
                "recording": device,
                "speaking share": report.speaking_share,
                "snr_db": report.reasons.get("snr", report.snr_db),
                "octaves judged": sum(db is not None for db in report.attenuation_db.values()),
                "canceller adds dB": float(20 * np.log10(cancelled.std() / pair[0].std())),
            }


def _alarmed(reading: Reading) -> bool:
    return any("seal" in warning or "swapped" in warning for warning in reading.warnings)


def alarm_delays_s(data: Corpus, count: int, random: Generator) -> Iterator[float]:
    """The seal loses 10 dB while the wearer talks. Time counts from when they stop."""
    for _ in range(count):
        source = worn(data, 20, random, SEALED, linear_faults(random))
        steps = (
            render(source, 5, snr_db=random.uniform(-10, 10), talking=False),
            render(source, 4, talking=True),
            render(source, 3, seal_loss_db=10),
            render(source, 8, talking=False),
        )
        readings = live(np.concatenate(steps, axis=1).sum(axis=0))
        yield next((r.time_s - 12 for r in readings if _alarmed(r)), np.inf)


def unchanged_fit(
    data: Corpus, random: Generator, faults: Faults, minutes: int = 10
) -> tuple[int, Doubles]:
    """One wearer talks on and off, and the noise keeps changing.

    Returns how many readings had an alarm, and each fresh attenuation less the median one.
    """
    source = worn(data, 60 * minutes, random, faults=faults, noises=8)
    monitor, alarms, values_db = earmeter.Monitor(_RIG, RATE_HZ), 0, []
    for _ in range(12 * minutes):
        situation = {"noise": int(random.integers(8)), "talking": random.random() < 0.75}
        stems = render(source, 5, snr_db=random.uniform(-15, 45), **situation)
        readings = monitor.push(stems.sum(axis=0))
        alarms += sum(map(_alarmed, readings))
        values_db += [s.value for r in readings if not (s := r["iem.attenuation"]).reason]
    return alarms, np.array(values_db) - np.median(np.array(values_db))


def main(split: Split) -> None:
    data, random = corpus(split), np.random.default_rng(0)
    rows: list[dict[str, Any]] = []
    for device in real_pairs.DEVICES if split == "test" else real_pairs.TRAINABLE:
        with models_without(device):
            rows.append({"voice": device, **accuracy_with_real_voices(data, device, random)})
    with models_without(""):
        for name, draw in (
            ("no faults", lambda _: Faults()),
            ("faults", linear_faults),
            ("gain control too", Faults.random),
        ):
            rows.append({"voice": f"simulated, {name}", **accuracy(data, 200, random, draw)})
        print_table(rows)
        print_table(list(real_earbud(data, random)))
        if split == "test":
            print_table(list(recorded_in_noise()))
        delays_s = np.array(list(alarm_delays_s(data, 100, random)))
        print(
            f"Alarms: {np.sum((delays_s > -3) & (delays_s <= 3))} of 100 in time.",
            "The first, the median and the last four:",
            np.sort(delays_s)[[0, 50, -4, -3, -2, -1]].round(2),
        )
        rows = []
        for _ in range(10):
            alarms, swings_db = unchanged_fit(data, random, linear_faults(random))
            within, worst_db = (
                float(np.mean(np.abs(swings_db) <= 1.5)),
                float(np.abs(swings_db).max()),
            )
            rows.append(
                {"false alarms in 10 min": alarms, "within 1.5 dB": within, "worst_db": worst_db}
            )
        print_table(rows)


if __name__ == "__main__":
    main("validation" if sys.argv[1:] == ["validation"] else "test")
