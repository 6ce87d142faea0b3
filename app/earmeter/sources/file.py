"""Audio files, decoded by soundfile."""

import os
import re
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import soundfile

from earmeter.audio import MOST_CHANNELS, checked_rate
from earmeter.engine.block import Block, Source
from earmeter.errors import InputError
from earmeter.sources.unfinished_wav import Tail, unfinished_start
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled

SUFFIXES = frozenset((
    ".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".au",
    ".ogg", ".oga", ".opus", ".mp3",
))  # fmt: skip
# Listed from a folder too, so that they get a row that says why they have no score.
_UNDECODABLE_SUFFIXES = frozenset((".m4a", ".aac", ".wma", ".amr", ".webm"))
_PLAIN_SAMPLES = "PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"
_MOST_MISMATCH_S = 0.1  # between the tracks of one take


def _is_audio(path: Path) -> bool:
    known = path.suffix.lower() in SUFFIXES | _UNDECODABLE_SUFFIXES
    return known and not path.name.startswith(".") and not path.is_dir()


def audio_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Each path, with a folder replaced by the audio files under it, if it has any."""
    for path in paths:
        found = list(filter(_is_audio, sorted(path.rglob("*")) if os.path.isdir(path) else ()))
        yield from found or [path]


def track_order(name: object) -> str:
    """Puts Tr2 before Tr10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name).casefold())


def _tracks(path: Path) -> list[Path]:
    """The audio files in a folder, or else the path itself."""
    return sorted(
        filter(_is_audio, path.glob("*") if os.path.isdir(path) else ()), key=track_order
    ) or [path]


class AudioFile(Source):
    """A file as a source, or to be read in pieces.

    Several files, or a folder of them, are the tracks of one take: their channels side by side.
    """

    duration_s: float

    def __init__(self, path: Path, *others: Path) -> None:
        self.path, self.name = path, " + ".join(map(str, (path, *others)))
        self._paths = [track for given in (path, *others) for track in _tracks(given)]
        formats = []
        for track in self._paths[: MOST_CHANNELS + 1]:
            with _opened(track) as sound:
                formats.append((checked_rate(sound.samplerate), sound.channels, sound.frames))
        rates, channels, lengths = zip(*formats, strict=True)
        self.sample_rate, self.channels = rates[0], sum(channels)
        self.duration_s = min(lengths) / self.sample_rate
        if self.channels > MOST_CHANNELS:
            raise InputError(
                f"{self.name}: it has {self.channels} channels; the most is {MOST_CHANNELS}"
            )
        for track, rate, length in zip(self._paths, rates, lengths, strict=True):
            if rate != rates[0] or abs(length - lengths[0]) > _MOST_MISMATCH_S * rate:
                raise InputError(
                    f"these are not tracks of one take: "
                    f"{track} is {length / rate:g} s at {rate} Hz, "
                    f"and {self._paths[0]} is {lengths[0] / rates[0]:g} s at {rates[0]} Hz"
                )

    def pieces(self, size: int = 65536) -> Iterator[Floats]:
        """The samples in order, each piece of shape (at most `size`, channels)."""
        if len(self._paths) == 1:
            return _pieces(self._paths[0], size)
        together = zip(*(_pieces(track, size) for track in self._paths), strict=False)
        return (np.hstack([p[: min(map(len, parts))] for p in parts]) for parts in together)

    def stretches(self, seconds: int, columns: Sequence[int]) -> Iterator[Floats]:
        """Some of the channels, so many seconds at a time."""
        gathered = []
        for piece in self.pieces(self.sample_rate):
            gathered.append(piece[:, columns])
            if len(gathered) == seconds:
                stretch, gathered = np.concatenate(gathered), []
                yield stretch
        if gathered:
            yield np.concatenate(gathered)

    def whole(self, sample_rate: int | None = None) -> Floats:
        """All the samples, shape (samples, channels), at the file's own rate or another."""
        samples = np.concatenate([np.empty((0, self.channels), np.float32), *self.pieces()])
        return resampled(samples.T, self.sample_rate, sample_rate or self.sample_rate).T

    def blocks(self, stopped: threading.Event) -> Generator[Block, None, None]:
        size, empty = self.sample_rate // 50, True
        for piece in self.pieces(50 * size):
            empty = False
            yield from (Block(piece[start : start + size]) for start in range(0, len(piece), size))
        if empty:
            raise InputError(f"{self.path}: the audio is empty")


def _pieces(path: Path, size: int) -> Iterator[Floats]:
    with _opened(path) as sound:
        while len(piece := sound.read(size, "float32", always_2d=True)):
            yield piece


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        if os.path.isdir(path):
            raise InputError("this is a folder, with no audio file to read")
        if not path.stat().st_size:
            raise InputError("the file is empty")
        with path.open("rb") as raw, ExitStack() as stack:
            start = unfinished_start(raw)
            # By descriptor, so that the contents and not the name decide the format.
            os.lseek(raw.fileno(), 0, os.SEEK_SET)
            sound = stack.enter_context(soundfile.SoundFile(os.dup(raw.fileno())))
            if start and sound.subtype in _PLAIN_SAMPLES:
                layout = sound.samplerate, sound.channels, sound.subtype, "LITTLE", "RAW"
                tail = Tail(stack.enter_context(path.open("rb")), start)
                sound = stack.enter_context(soundfile.SoundFile(tail, "r", *layout))
            yield sound
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{path}: cannot decode it ({error.error_string.rstrip('.')}); "
            "soundfile reads WAV, FLAC, AIFF, Ogg and MP3"
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
