"""What the wearer's body does to their voice, and the noise that it makes by itself."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from earmeter_dsp.core import Floats
from earmeter_dsp.filters import shaped_noise
from earmeter_dsp.spectra import BIN_HZ, RATE_HZ, Spectra
from earmeter_dsp.spectrogram import stft_in_pieces, with_gains

_KNOTS_HZ = np.geomspace(300, 300 + RATE_HZ / 2, 20) - 300
_SPREAD = np.array([np.interp(BIN_HZ, _KNOTS_HZ, k) for k in np.eye(_KNOTS_HZ.size)], np.float32)
_TREBLE = np.interp(_KNOTS_HZ, (0, 2000), (1, 1.4)).astype(np.float32)
_TRAITS = 5  # of a speech sound, such as how open the mouth is, that the path depends on
_MOST_NEPERS = 2.5
_FULL_GAIN_DEPTH = 1.2  # beyond this only the phase varies more
_ROOM_FRAMES = 125  # 2 s, in which read speech nearly always pauses
_OVER_ROOM = 8.0, 16.0  # times the least power near by, between which a pause turns into speech
_LOUDEST_PAUSE = 0.05  # of the mean power, so that a steady sound is left whole


def _smoothed(x: Floats) -> Floats:
    """Over three frames, as articulators do not jump."""
    padded = np.pad(x, ((1, 1), (0, 0)), "edge")
    return np.asarray((padded[:-2] + 2 * x + padded[2:]) / 4)


def _band_power(speech: Floats) -> Floats:
    """Around each knot, shape (frames, knots)."""
    return _smoothed(
        np.concatenate([(s.real**2 + s.imag**2) @ _SPREAD.T for s in stft_in_pieces(speech)])
    )


def without_room_noise(speech: Floats) -> Floats:
    """A recorded voice with its pauses silenced.

    They hold the noise of the room that it was recorded in, which reaches an ear only by air.
    Through the body's path it would be a second leak, with another attenuation than the plug's.
    """
    power = _band_power(speech)
    around = np.pad(power, ((_ROOM_FRAMES // 2,) * 2, (0, 0)), "edge")
    room = sliding_window_view(around, _ROOM_FRAMES, axis=0).min(axis=2) + np.float32(1e-30)
    gain = np.interp(np.median(power / room, axis=1), _OVER_ROOM, (0, 1))
    gain[power.sum(axis=1) > _LOUDEST_PAUSE * power.sum(axis=1).mean()] = 1
    gain = _smoothed(gain[:, None]).astype(np.float32)
    return with_gains(speech, gain.__getitem__)


def articulated(speech: Floats, depth: float, random: Generator) -> Floats:
    """The voice as tissue carries it, before the ear's fixed colouring.

    The path depends on the phoneme, so the two microphones are only partly coherent. Here its gain
    and phase are random functions of each frame's spectral shape, with a part that wanders by
    itself. Tissue also evens out formants, and favours nasals and close vowels over other sounds.
    """
    if not depth:
        return speech
    power = _band_power(speech)
    power += np.float32(1e-4) * power.mean(axis=0) + np.float32(1e-20)
    total = power.sum(axis=1, keepdims=True)
    shape = np.log(power / total) / 2
    shape -= np.average(shape, axis=0, weights=np.sqrt(total[:, 0]))
    traits = shape @ random.standard_normal((_KNOTS_HZ.size, _TRAITS), np.float32)
    centre = np.average(traits, axis=0, weights=total[:, 0])
    spread = np.sqrt(np.average((traits - centre) ** 2, axis=0, weights=total[:, 0]))
    traits = np.tanh((traits - centre) / (spread + np.float32(1e-6)))

    def variation() -> Floats:
        of_sound = traits @ random.standard_normal((_TRAITS, _KNOTS_HZ.size), np.float32)
        wander = _smoothed(_smoothed(random.standard_normal(power.shape, np.float32)))
        return np.asarray(
            _TREBLE * (random.uniform(0.3, 0.6) * of_sound + random.random() * wander)
        )

    murmur, voiced = (
        np.log(power[:, hz > _KNOTS_HZ].sum(axis=1, keepdims=True) / total) for hz in (450, 1500)
    )
    favour = random.uniform(0, 0.4) * murmur + random.uniform(0, 0.6) * voiced
    gain = 0.4 * variation() - random.uniform(0, 0.5) * shape.clip(-2, 2) + favour
    gain = (min(depth, _FULL_GAIN_DEPTH) * gain).clip(-2 * _MOST_NEPERS, _MOST_NEPERS)
    gain, turn = gain.astype(np.float32), (depth * variation()).astype(np.float32)

    def path(frames: slice) -> Spectra:
        size, phase = np.exp(gain[frames] @ _SPREAD), turn[frames] @ _SPREAD
        return np.asarray(size * np.cos(phase) + 1j * size * np.sin(phase))

    sound = with_gains(speech, path)
    sound *= speech.std() / (sound.std() + np.float32(1e-20))
    return sound


def body_noise(size: int, random: Generator) -> Floats:
    """Heartbeat and rumble, with a swallow, a step or a rubbing cable now and then; unit power."""
    time_s, seeds = np.arange(size, dtype=np.float32) / RATE_HZ, random.integers(1 << 30, size=2)
    beat = np.exp(-10 * (time_s * np.float32(random.uniform(0.9, 1.8)) % 1))
    sound = shaped_noise((20, 50, 400), (0, 0, -random.uniform(35, 60)), RATE_HZ, size, seeds[0])
    sound *= np.float32(0.3) + 3 * beat
    rustle = shaped_noise((60, 4000), (0, -random.uniform(20, 60)), RATE_HZ, size, seeds[1])
    for start in random.integers(size, size=random.poisson(0.3 * size / RATE_HZ)):
        fading = np.exp(-time_s[: min(size - start, RATE_HZ // 2)] / random.uniform(0.01, 0.12))
        part = slice(start, start + fading.size)
        sound[part] += random.lognormal(0, 0.8) * fading * rustle[part]
    return np.asarray(sound / sound.std(), np.float32)
