"""Turns one audio file into samples: plain PCM by soundfile, and all that is compressed by PyAV.

soundfile trusts the length that a file states, which compressed files often lack or get wrong.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from earmeter.audio import PIECE, as_columns, checked_rate
from earmeter.errors import InputError
from earmeter.outputs import note_input
from earmeter.sources.unfinished_wav import Tail, require_one_wav, unfinished_start
from earmeter_dsp.core import Floats

# How WAV in its forms starts, then AIFF, CAF, AU and NIST files.
_UNCOMPRESSED = b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"caff", b".snd", b"dns.", b"NIST"
_PLAIN_SAMPLES = "PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"
# FFmpeg also knows playlists, which would have it open other files and hosts.
_CONTAINERS = "aac,amr,asf,flac,matroska,mov,mp3,ogg,wv"
_TIMED = "flac", "ogg"  # their frames say where they belong, so that a missing one shows
_TAGS = b"ID3", b"TAG"  # which lie between the parts of a joined MP3 file
_FRAMES_PAST_TAG = 8  # that must decode in a row, as a picture in a tag can look like a frame
_MOST_MISSING_S = 0.05
_MOST_MP3_FRAME = 2881  # bytes (ISO 11172-3); FFmpeg passes on what is no frame with the next one
# The order in which Ogg stores channels (Vorbis I, section 4.3.9). FFmpeg changes it to WAV's.
_OGG_ORDER = "FL", "FC", "FR", "SL", "SR", "BL", "BR", "BC", "LFE"


@dataclass(frozen=True)
class Decoder:
    sample_rate: int
    channels: int
    length: int | None
    """In samples, if that is known without decoding."""
    pieces: Iterator[Floats]
    """Each of shape (any number of samples, channels)."""


@contextmanager
def decoder(path: Path) -> Iterator[Decoder]:
    """The contents and not the name decide the format."""
    note_input(path)
    try:
        if os.path.isdir(path):
            raise InputError("this is a folder, with no audio file to read")
        if not path.stat().st_size:
            raise InputError("the file is empty")
        with path.open("rb") as file:
            plain = file.peek().startswith(_UNCOMPRESSED)
            with _uncompressed(file) if plain else _compressed(file) as opened:
                checked_rate(opened.sample_rate)
                yield opened
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _undecodable(cause: str) -> InputError:
    return InputError(
        f"cannot decode it ({cause.rstrip('.')}); earmeter reads WAV, FLAC, AIFF, Ogg, MP3 and MP4"
    )


@contextmanager
def _uncompressed(file: BufferedReader) -> Iterator[Decoder]:
    def pieces() -> Iterator[Floats]:
        while len(piece := sound.read(PIECE, "float32", always_2d=True)):
            yield piece

    require_one_wav(file)
    start = unfinished_start(file)
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    try:
        with ExitStack() as stack:
            sound = stack.enter_context(soundfile.SoundFile(os.dup(file.fileno())))
            if start and sound.subtype in _PLAIN_SAMPLES:
                layout = sound.samplerate, sound.channels, sound.subtype, "LITTLE", "RAW"
                tail = Tail(stack.enter_context(Path(file.name).open("rb")), start)
                sound = stack.enter_context(soundfile.SoundFile(tail, "r", *layout))
            yield Decoder(sound.samplerate, sound.channels, sound.frames, pieces())
    except soundfile.LibsndfileError as error:
        raise _undecodable(error.error_string) from None


@contextmanager
def _compressed(file: BufferedReader) -> Iterator[Decoder]:
    import av  # slow to load

    options = {"format_whitelist": _CONTAINERS}
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    try:
        # By its descriptor, so that FFmpeg does not guess from the name.
        with (
            open(file.fileno(), "rb", closefd=False) as nameless,
            av.open(nameless, "r", options=options) as stored,
        ):
            streams = [stream for stream in stored.streams.audio if stream.codec_context]
            if len(streams) != 1:
                raise InputError(f"it has {len(streams)} audio tracks, and must have one")
            frames = _frames(stored, streams[0])
            if (first := next(frames, None)) is None:
                raise InputError("the audio is empty")
            names = [channel.name for channel in first.layout.channels]
            order = list(range(len(names)))
            if streams[0].codec_context.name in ("vorbis", "opus") and {*names} <= {*_OGG_ORDER}:
                order.sort(key=lambda column: _OGG_ORDER.index(names[column]))
            pieces = (_samples(frame)[:, order] for frame in chain([first], frames))
            yield Decoder(first.sample_rate, len(names), None, pieces)
    except av.error.PatchWelcomeError:
        raise InputError("its parts differ in rate or channels; keep them apart") from None
    except av.FFmpegError as error:
        raise _undecodable(str(error.strerror)) from None


def _samples(frame: Any) -> Floats:
    samples = frame.to_ndarray()
    return as_columns(samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1))


def _frames(stored: Any, stream: Any) -> Iterator[Any]:
    """Every frame. Sound that is missing is an error, as a score would pass for the whole's."""
    import av

    timed, layout, broken = stored.format.name in _TIMED, None, False
    heard_s, due_s, near_tag = 0.0, np.inf, 0
    for packet in stored.demux(stream):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            frames = None
        if frames is None or (stored.format.name == "mp3" and packet.size > _MOST_MP3_FRAME):
            tag = near_tag or any(mark in bytes(packet) for mark in _TAGS)
            broken, near_tag = broken or not (tag or layout is None), _FRAMES_PAST_TAG * bool(tag)
        for frame in frames or ():
            own = frame.sample_rate, frame.layout.nb_channels
            layout, near_tag = layout or own, max(near_tag - 1, 0)
            if own != layout and near_tag:
                continue
            if own != layout:
                raise InputError(f"its rate or channels change at {heard_s:.1f} s; split it there")
            start_s = frame.time if timed and frame.time is not None else due_s
            if broken or start_s > due_s + _MOST_MISSING_S:
                raise InputError(f"it is damaged at {heard_s:.1f} s")
            length_s = frame.samples / frame.sample_rate
            heard_s, due_s = heard_s + length_s, start_s + length_s
            yield frame
    stated_s = float((stream.duration or 0) * stream.time_base)
    if stored.format.name == "flac" and heard_s < stated_s - _MOST_MISSING_S:
        raise InputError(f"it is cut short at {heard_s:.1f} s of {stated_s:.1f} s")
