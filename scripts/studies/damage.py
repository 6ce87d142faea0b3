"""Ways to spoil speech. Each takes unit-power sound at 16 kHz and a severity from 0 to 1."""

import io
from collections.abc import Callable

import numpy as np
import soundfile
from numpy.random import Generator
from scipy import fft, signal
from scipy.ndimage import gaussian_filter, uniform_filter1d

from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.headset_simulator.acoustics import Acoustics
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ, Spectra
from earmeter_dsp.spectrogram import istft, stft
from scripts.studies import noises
from scripts.studies.corpus import Corpus
from scripts.studies.noises import pick, unit

Damage = Callable[[Floats, float, Corpus, Generator], Floats]


def _between(mild: float, severe: float, severity: float) -> float:
    return mild + (severe - mild) * severity


def _gain(db: float) -> float:
    return float(10 ** (db / 20))


def _analysed(x: Floats, size: int) -> Spectra:
    return np.asarray(stft(x[None], size)[0])


def _synthesised(spectra: Spectra) -> Floats:
    return np.asarray(istft(spectra[None])[0], np.float32)


def filtered(x: Floats, gain: Callable[[Doubles], Floats]) -> Floats:
    return np.asarray(fft.irfft(fft.rfft(x) * gain(fft.rfftfreq(x.size, 1 / RATE_HZ))), np.float32)


def noise(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    return x + _gain(-_between(45, -5, severity)) * noises.any_noise(data, x.size, random)


def hiss(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    return x + _gain(-_between(55, 5, severity)) * random.standard_normal(x.size, np.float32)


def low_pass(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    corner_hz, order = (
        np.exp(_between(np.log(7500), np.log(400), severity)),
        pick((2, 3, 4, 8, 40), random),
    )
    return filtered(
        x, lambda hz: np.asarray((1 + (hz / corner_hz) ** (2 * order)) ** -0.5, np.float32)
    )


def high_pass(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    corner_hz = np.exp(_between(np.log(100), np.log(1500), severity))
    return filtered(x, lambda hz: np.asarray((1 + (corner_hz / (hz + 1)) ** 6) ** -0.5, np.float32))


def colouring(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    return filtered(
        x, lambda hz: noises.colour(hz, 12 * severity, random.normal(0, 4 * severity), random)
    )


def in_ear(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    """Through an occluded ear, with a leak that grows with the severity."""
    ear = Acoustics.random(random, "deep-plug")
    leak = ear.leak_path()
    voice = ear.body_path() + leak
    inner = unit(signal.oaconvolve(x, voice)[: x.size])
    if random.random() < 0.6:  # tissue is duller than the measured spectra, which hold noise too
        inner = unit(low_pass(inner, random.uniform(0.35, 0.65), data, random))
    leaked = unit(signal.oaconvolve(noises.any_noise(data, x.size, random), leak)[: x.size])
    floor = noises.steady(data, x.size, random) * _gain(-random.uniform(30, 65))
    return np.asarray(inner + floor + leaked * _gain(-_between(50, -2, severity)))


def clipping(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    limit = np.abs(x).max() * _gain(-_between(2, 32, severity))
    return np.asarray(
        x.clip(-limit, limit) if random.random() < 0.8 else limit * np.tanh(x / limit)
    )


def _gaps(x: Floats, share: float, length_s: float, fade: int, random: Generator) -> Floats:
    size = round(length_s * RATE_HZ)
    lost = random.permutation(count := x.size // size + 1) < max(1, round(share * count))
    return np.asarray(
        x * (1 - uniform_filter1d(lost.repeat(size)[: x.size].astype(np.float32), fade))
    )


def dropouts(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    return _gaps(
        x,
        0.3 * severity**2,
        pick((0.005, 0.01, 0.02, 0.04), random),
        pick((1, 1, 40), random),
        random,
    )


def muting(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    return _gaps(x, 0.5 * severity, random.uniform(0.08, 0.4), pick((1, 80, 400), random), random)


def gating(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    level = uniform_filter1d(x**2, pick((160, 320, 640), random))
    opened = (level > _gain(-_between(40, 0, severity)) ** 2).astype(np.float32)
    return np.asarray(x * uniform_filter1d(opened, pick((1, 80, 320), random)))


def tremolo(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    turns = np.arange(x.size, dtype=np.float32) * (noises.log_uniform(2, 30, random) / RATE_HZ)
    return np.asarray(x * (1 + severity * np.sin(2 * np.pi * (turns + random.random()))))


def reverberation(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    rt60_s = _between(0.15, 1.2, severity)
    tail = random.standard_normal(8000) * 10 ** (-3 * np.arange(8000) / RATE_HZ / rt60_s)
    tail *= _gain(-_between(18, -4, severity)) / np.linalg.norm(tail)
    return np.asarray(x + signal.oaconvolve(x, tail)[: x.size], np.float32)


def masked(x: Floats, sound: Floats, severity: float, random: Generator) -> Floats:
    """The speech in this noise after spectral subtraction, or after a mask like a network's."""
    size = pick((256, 512), random)
    clean, unwanted = _analysed(x, size), _analysed(sound, size)
    mixed = clean + unwanted
    if random.random() < 0.3:
        noise_power = _between(1, 6, severity) * np.mean(np.abs(unwanted) ** 2, axis=0)
        mask = np.sqrt((1 - noise_power / (np.abs(mixed) ** 2 + 1e-12)).clip(0))
    else:
        ideal = np.abs(clean) ** 2 / (np.abs(clean) ** 2 + np.abs(unwanted) ** 2 + 1e-12)
        blurred = gaussian_filter(ideal, random.uniform(0, (1.2, 2.5)))
        mask = blurred ** _between(0.7, 3, severity * random.random())
    if random.random() < 0.25:  # some networks also mend the phase
        mixed = np.abs(mixed) * np.exp(1j * np.angle(clean + random.random() * unwanted))
    return _synthesised(mixed * np.maximum(mask, pick((0, 0, 0.01, 0.1), random)))


def suppression(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    """Ever more noise, and ever more eager removal of it."""
    snr_db = random.uniform(-3, 12) + 20 * (1 - severity)
    return masked(x, noises.any_noise(data, x.size, random) * _gain(-snr_db), severity, random)


def holes(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    """Over-suppression alone: the weakest bins go."""
    spectra = _analysed(x, pick((256, 512), random))
    size = np.abs(spectra) / np.abs(spectra).mean(axis=0) ** random.uniform(0, 1)
    return _synthesised(
        spectra * (size > np.quantile(size[::2], _between(0.3, 0.97, severity**0.6)))
    )


def phase_noise(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    spectra = _analysed(x, pick((128, 256, 512, 1024), random))
    reach = np.linspace(0, 1, spectra.shape[1]) > pick((0, 0, 0.06, 0.12, 0.25), random)
    jitter = gaussian_filter(
        random.standard_normal(spectra.shape, np.float32), (0, pick((0, 1, 3), random))
    )
    return _synthesised(spectra * np.exp(1j * jitter * (reach * 2.2 * severity / jitter.std())))


def rebuilt_phase(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    """A blurred magnitude and Griffin and Lim's phases, as from a poor vocoder."""
    size = pick((256, 512, 1024), random)
    spectra = _analysed(x, size)
    target = gaussian_filter(np.abs(spectra), random.uniform(0, (severity, 2.5 * severity)))
    if random.random() < 0.6:
        spectra = np.exp(2j * np.pi * random.random(spectra.shape, np.float32))
    for _ in range(round(_between(10, 0, severity))):
        spectra = _analysed(_synthesised(target * spectra / (np.abs(spectra) + 1e-9)), size)
    return _synthesised(target * spectra / (np.abs(spectra) + 1e-9))


def wrong_envelope(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    """Errors in the spectral envelope that come and go, as a generative enhancer makes."""
    spectra = _analysed(x, 512)
    error = gaussian_filter(
        random.standard_normal(spectra.shape, np.float32), random.uniform((0.5, 2), (4, 14))
    )
    return _synthesised(spectra * np.exp(error * (1.5 * severity / error.std())))


def warble(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    shift = gaussian_filter(random.standard_normal(x.size // 32), random.uniform(2, 12))
    shift *= 0.06 * severity * 32 / np.diff(shift).std()
    places = np.arange(x.size) + np.interp(np.arange(x.size) / 32, range(shift.size), shift)
    fine = signal.resample_poly(x, 4, 1)
    return np.asarray(np.interp(4 * places, range(fine.size), fine), np.float32)


def regenerated(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    """The treble made anew from the bass, as by a bandwidth extender or a vocoder."""
    corner_hz = np.exp(_between(np.log(5000), np.log(250), severity))
    bass = filtered(x, lambda hz: np.asarray(hz < max(corner_hz, 700), np.float32))
    period = int(random.integers(60, 170))
    sources = (
        np.abs(bass),
        np.sign(bass),
        bass**3,
        bass * np.cos(np.arange(x.size) * random.uniform(0.3, 1.5)),
        random.standard_normal(x.size),
        (np.arange(x.size) % period == 0) + 0.02 * random.standard_normal(x.size),
    )
    spectra, source = _analysed(x, 512), _analysed(unit(sources[random.integers(6)]), 512)
    blur = random.uniform((0, 4), (1.5, 20))
    if random.random() < 0.35:  # the envelope is guessed from the bass as well
        envelope = (
            np.abs(spectra).mean(axis=0)
            * np.abs(spectra[:, :40]).mean(axis=1, keepdims=True)
            / np.abs(spectra[:, :40]).mean()
        )
    else:
        envelope = np.abs(spectra)
    made = source * gaussian_filter(envelope, blur) / (gaussian_filter(np.abs(source), blur) + 1e-9)
    above = np.linspace(0, RATE_HZ / 2, spectra.shape[1]) > corner_hz
    return _synthesised(np.where(above, made * _gain(random.uniform(-10, 4)), spectra))


def quantised(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    """Noise that follows the signal, as a transform codec leaves."""
    spectra = _analysed(x, pick((256, 512), random))
    step = (
        gaussian_filter(np.abs(spectra), (0.5, random.uniform(3, 15))) * _between(0.2, 4, severity)
        + 1e-9
    )
    return _synthesised(np.round(spectra / step) * step)


def codec(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    container, subtype, rate = pick(
        [("OGG", "OPUS", 16000)] * 4
        + [("OGG", "OPUS", 8000), ("MP3", "MPEG_LAYER_III", 16000), ("OGG", "VORBIS", 16000)]
        + [("WAV", "GSM610", 8000), ("WAV", "G721_32", 8000), ("WAV", "IMA_ADPCM", 16000)],
        random,
    )
    level = None if container == "WAV" else _between(0.9, 0.999, severity**0.5)
    return _encoded(x, container, subtype, rate, level)


def opus(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    """From about 26 kbit/s down to 6. Several of the other codecs have only one rate."""
    return _encoded(x, "OGG", "OPUS", RATE_HZ, _between(0.92, 0.999, severity))


def _encoded(x: Floats, container: str, subtype: str, rate: int, level: float | None) -> Floats:
    stored, samples = io.BytesIO(), resampled(x[None] / (1.5 * np.abs(x).max()), RATE_HZ, rate)[0]
    soundfile.write(stored, samples, rate, subtype, format=container, compression_level=level)
    stored.seek(0)
    with soundfile.SoundFile(stored) as file:
        decoded = file.read(samples.size, "float32", fill_value=0)
    return np.asarray(resampled(decoded[None], rate, RATE_HZ)[0])


KINDS: dict[Damage, float] = {
    noise: 3, hiss: 1, low_pass: 2, high_pass: 0.4, colouring: 0.6, in_ear: 4, clipping: 1.2,
    dropouts: 1.2, muting: 0.6, gating: 0.9, tremolo: 0.8, reverberation: 0.8, suppression: 2.5,
    holes: 1, phase_noise: 1.3, rebuilt_phase: 1.5, wrong_envelope: 1.2, warble: 0.8,
    regenerated: 2.2, quantised: 0.8, codec: 1.5,
}  # fmt: skip
"""How often training meets each."""
GRADED: list[Damage] = [opus if kind is codec else kind for kind in KINDS]
"""Those that truly grow with their severity."""
