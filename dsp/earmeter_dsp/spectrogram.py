"""A spectrogram that can be changed and turned back into sound."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from scipy import fft

from earmeter_dsp.core import Floats, kernel, segment
from earmeter_dsp.spectra import FRAME, STEP, Spectra, windowed_frames

_PIECE = 1024 * STEP


@cache
def _root_hann(size: int) -> Floats:
    return np.sin(np.pi * np.arange(size, dtype=np.float32) / size)


def stft(x: Floats, size: int) -> Spectra:
    """The short-time Fourier transform, in root-Hann frames of `size` that overlap by half.

    It takes (channels, n), with n a multiple of size / 2, and returns (channels, frames, bins).
    """
    padded = segment(x, -size // 2, x.shape[1] + size // 2)
    return np.asarray(fft.rfft(windowed_frames(padded, _root_hann(size))))


@kernel
def _overlapped(frames: Floats, window: Floats) -> Floats:
    half = window.size // 2
    out = np.empty((len(frames), (frames.shape[1] - 1) * half), np.float32)
    for channel in range(len(frames)):
        for frame in range(frames.shape[1] - 1):
            ending, starting = frames[channel, frame, half:], frames[channel, frame + 1]
            target, falling = out[channel, frame * half :], window[half:]
            for n in range(half):
                target[n] = ending[n] * falling[n] + starting[n] * window[n]
    return out


def istft(spectra: Spectra) -> Floats:
    """The inverse of `stft`."""
    frames = np.ascontiguousarray(fft.irfft(spectra), np.float32)
    return _overlapped(frames, _root_hann(frames.shape[2]))


def stft_in_pieces(sound: Floats) -> Iterator[Spectra]:
    """One channel's frames of 32 ms, some at a time, so that a long sound takes little memory."""
    end = -(-sound.size // STEP) * STEP + STEP
    for start in range(0, end, _PIECE):
        yield stft(segment(sound[None], start - STEP, min(start + _PIECE, end)), FRAME)[0, 1:-1]


def with_gains(sound: Floats, gains: Callable[[slice], Floats | Spectra]) -> Floats:
    """One channel with each of those frames scaled. `gains` gives those of a range of frames."""
    out, done, last = np.empty_like(sound), 0, np.zeros((0, STEP + 1), np.complex64)
    for piece in stft_in_pieces(sound):
        frames = np.concatenate((last, piece * gains(slice(done, done + len(piece)))))
        target = out[(done - len(last)) * STEP :][: (len(frames) - 1) * STEP]
        target[:] = istft(frames[None])[0, : target.size]
        done, last = done + len(piece), frames[-1:]
    return out
