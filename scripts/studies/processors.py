"""Other people's noise suppressors, codecs and vocoder, whose real output the quality model hears.

Each takes and returns sound at 16 kHz, which it may delay.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import signal

from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies.corpus import PUBLIC_MODELS
from scripts.studies.noises import pick

Processor = Callable[[Floats, Generator], Floats]

SPEEX_FRAME = 320  # samples, which is also its delay
_RUN_IN = RATE_HZ  # samples that a suppressor hears first, to learn the noise
_CODECS = (  # encoder, sample rate, bits a second
    ("libopus", 16000, (6000, 7000, 9000, 12000, 16000)),
    ("aac", 16000, (10000, 16000, 24000)),
    ("g722", 16000, (64000,)),
    ("g723_1", 8000, (6300,)),
    ("nellymoser", 16000, (32000,)),
)


def _at_speaking_level(x: Floats, random: Generator) -> Floats:
    return np.asarray(x * (random.uniform(0.1, 0.7) / np.abs(x).max()), np.float32)


def _in_pcm_frames(x: Floats, frame: int, process: Callable[[bytes], bytes]) -> Floats:
    pcm = (32767 * np.concatenate((x[-_RUN_IN:], x, np.zeros(-x.size % frame)))).astype(np.int16)
    out = b"".join(process(part.tobytes()) for part in pcm.reshape(-1, frame))
    return np.frombuffer(out, np.int16)[_RUN_IN:][: x.size].astype(np.float32)


def webrtc(x: Floats, random: Generator) -> Floats:
    from webrtc_noise_gain import AudioProcessor

    processor = AudioProcessor(0, int(random.integers(2, 5)))
    return _in_pcm_frames(
        _at_speaking_level(x, random), 160, lambda frame: processor.Process10ms(frame).audio
    )


def speex(x: Floats, random: Generator) -> Floats:
    """SpeexDSP's preprocessor, from the system's library."""
    library = ctypes.CDLL("libspeexdsp.so.1")
    library.speex_preprocess_state_init.restype = ctypes.c_void_p
    state = ctypes.c_void_p(library.speex_preprocess_state_init(SPEEX_FRAME, RATE_HZ))

    def process(frame: bytes) -> bytes:
        library.speex_preprocess_run(state, pcm := ctypes.create_string_buffer(frame, len(frame)))
        return pcm.raw

    out = _in_pcm_frames(_at_speaking_level(x, random), SPEEX_FRAME, process)
    library.speex_preprocess_state_destroy(state)
    return out


def rnnoise(x: Floats, random: Generator) -> Floats:
    """Valin (2018)."""
    from pyrnnoise import rnnoise

    state, wide = rnnoise.create(), resampled(_at_speaking_level(x, random)[None], RATE_HZ, 48000)
    frames = np.split(wide[0], range(480, wide.size, 480))
    out = np.concatenate([rnnoise.process_mono_frame(state, frame)[0] for frame in frames])
    rnnoise.destroy(state)
    return np.asarray(resampled(out[None].astype(np.float32), 48000, RATE_HZ)[0])


class _Streaming:
    """An ONNX model whose first input is a frame, and whose other inputs are its last state."""

    def __init__(self, name: str) -> None:
        self._session = _session(name)
        self._names = [given.name for given in self._session.get_inputs()]
        self._shape, *shapes = (given.shape for given in self._session.get_inputs())
        self._state = [np.zeros(shape, np.float32) for shape in shapes]

    def __call__(self, frame: Any) -> Floats:
        given = (frame.astype(np.float32).reshape(self._shape), *self._state)
        out, *self._state = self._session.run(None, dict(zip(self._names, given, strict=True)))
        return np.asarray(out.ravel())


@cache
def _session(name: str) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(PUBLIC_MODELS / f"{name}.onnx", options)


def dtln(x: Floats, random: Generator) -> Floats:
    """Westhausen and Meyer (2020): a mask on the spectrum, and then one on a learnt basis."""
    mask, refine = _Streaming("dtln-1"), _Streaming("dtln-2")
    frames = sliding_window_view(np.pad(_at_speaking_level(x, random), 384), 512)[::128]
    out = np.zeros(x.size + 768, np.float32)
    for number, spectrum in enumerate(np.fft.rfft(frames)):
        out[128 * number :][:512] += refine(np.fft.irfft(spectrum * mask(np.abs(spectrum))))
    return out[384:-384]


def gtcrn(x: Floats, random: Generator) -> Floats:
    """Rong and others (2024): a complex mask."""
    model = _Streaming("gtcrn")
    transform = signal.ShortTimeFFT(
        np.sqrt(signal.get_window("hann", 512)), 256, RATE_HZ, phase_shift=None
    )
    spectra = np.ascontiguousarray(transform.stft(_at_speaking_level(x, random)).T, np.complex64)
    out = np.array([model(spectrum.view(np.float32)) for spectrum in spectra]).view(np.complex64)
    return np.asarray(transform.istft(out.T, k1=x.size), np.float32)


def coded(x: Floats, random: Generator) -> Floats:
    """Through one of FFmpeg's encoders and back."""
    name, rate, bit_rates = pick(_CODECS, random)
    encoder: Any = av.CodecContext.create(name, "w")
    encoder.sample_rate, encoder.layout, encoder.bit_rate = rate, "mono", pick(bit_rates, random)
    encoder.format = encoder.codec.audio_formats[0]
    frame = av.AudioFrame.from_ndarray(_at_speaking_level(x, random)[None], "flt", "mono")
    frame.sample_rate, frame.pts = RATE_HZ, 0
    packets = encoder.encode(frame) + encoder.encode(None)
    decoder: Any = av.CodecContext.create(name, "r")
    decoder.sample_rate, decoder.layout, decoder.extradata = rate, "mono", encoder.extradata
    back = av.AudioResampler("flt", "mono", RATE_HZ)
    parts = [out for p in packets for heard in decoder.decode(p) for out in back.resample(heard)]
    return np.concatenate([part.to_ndarray()[0] for part in parts]).astype(np.float32)


def vocoded(x: Floats, random: Generator) -> Floats:
    """Through WORLD (Morise, 2016), often with a coarse envelope and pitch as a codec sends."""
    import pyworld

    sound, step_ms = x.astype(np.float64), pick((10.0, 10.0, 20.0), random)
    pitch_hz, times = pyworld.dio(sound, RATE_HZ, frame_period=step_ms, speed=4)
    envelope = pyworld.cheaptrick(sound, pitch_hz, times, RATE_HZ)
    breath = pyworld.d4c(sound, pitch_hz, times, RATE_HZ)
    coarse = pyworld.code_spectral_envelope(envelope, RATE_HZ, pick((12, 20, 40, 60), random))
    envelope = pyworld.decode_spectral_envelope(coarse, RATE_HZ, 2 * (envelope.shape[1] - 1))
    pitch_hz *= np.exp(pick((0, 0, 0.01, 0.04), random) * random.standard_normal(pitch_hz.size))
    return np.asarray(pyworld.synthesize(pitch_hz, envelope, breath, RATE_HZ, step_ms), np.float32)


NEURAL_SUPPRESSORS: tuple[Processor, ...] = dtln, gtcrn, rnnoise
SUPPRESSORS: tuple[Processor, ...] = *NEURAL_SUPPRESSORS, webrtc, speex
