"""Audio files, decoded by soundfile."""

import os
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from earmeter.audio import MOST_CHANNELS, checked_rate
from earmeter.engine.block import Block
from earmeter.errors import InputError
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled

SUFFIXES = frozenset((
    ".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".au",
    ".ogg", ".oga", ".opus", ".mp3",
))  # fmt: skip
# Listed from a folder too, so that they get a row that says why they have no score.
_UNDECODABLE_SUFFIXES = frozenset((".m4a", ".aac", ".wma", ".amr", ".webm"))


def audio_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Each path, with a folder replaced by the audio files under it, if it has any."""
    for path in paths:
        found = [
            file
            for file in (sorted(path.rglob("*")) if os.path.isdir(path) else ())
            if file.suffix.lower() in SUFFIXES | _UNDECODABLE_SUFFIXES
            and not file.name.startswith(".")
            and not file.is_dir()
        ]
        yield from found or [path]


class AudioFile:
    """A file as a source, or to be read in pieces."""

    live = False

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, str(path)
        with self._opened() as sound:
            self.sample_rate, self.channels = checked_rate(sound.samplerate), int(sound.channels)
            if self.channels > MOST_CHANNELS:
                raise InputError(f"it has {self.channels} channels; the most is {MOST_CHANNELS}")

    def pieces(self, size: int = 65536) -> Iterator[Floats]:
        """The samples in order, each piece of shape (at most `size`, channels)."""
        with self._opened() as sound:
            while len(piece := sound.read(size, "float32", always_2d=True)):
                yield piece

    def whole(self, sample_rate: int | None = None) -> Floats:
        """All the samples, shape (samples, channels), at the file's own rate or another."""
        samples = np.concatenate([np.empty((0, self.channels), np.float32), *self.pieces()])
        return resampled(samples.T, self.sample_rate, sample_rate or self.sample_rate).T

    def blocks(self, stopped: threading.Event) -> Generator[Block, None, None]:
        size, empty = self.sample_rate // 50, True
        for piece in self.pieces(100 * size):
            empty = False
            yield from (Block(piece[start : start + size]) for start in range(0, len(piece), size))
        if empty:
            raise InputError(f"{self.path}: the audio is empty")

    @contextmanager
    def _opened(self) -> Iterator[soundfile.SoundFile]:
        try:
            if os.path.isdir(self.path):
                raise InputError("this is a folder, with no audio file to read")
            if not self.path.stat().st_size:
                raise InputError("the file is empty")
            # By descriptor, so that the contents and not the name decide the format.
            with self.path.open("rb") as raw, soundfile.SoundFile(os.dup(raw.fileno())) as sound:
                yield sound
        except FileNotFoundError:
            raise InputError(f"{self.path}: no such file") from None
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
        except soundfile.LibsndfileError as error:
            raise InputError(
                f"{self.path}: cannot decode it ({error.error_string.rstrip('.')}); "
                "soundfile reads WAV, FLAC, AIFF, Ogg and MP3"
            ) from None
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
