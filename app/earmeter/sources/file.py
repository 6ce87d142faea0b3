"""An audio file, or the tracks of one take."""

import threading
from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path

import numpy as np

from earmeter.audio import MOST_CHANNELS, PIECE
from earmeter.engine.block import Block, Source
from earmeter.errors import InputError
from earmeter.outputs import note_input
from earmeter.sources.decoders import decoder
from earmeter.sources.folders import recording_of, tracks_in
from earmeter.spool import regrouped
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled_pieces

_MOST_MISMATCH_S = 0.1  # between the tracks of one take


class AudioFile(Source):
    """A file or a recording's audio, as a source or to be read in pieces.

    Several files, or a folder of them, are the tracks of one take: their channels side by side.
    """

    def __init__(self, path: Path, *others: Path) -> None:
        self.path, self.name = path, " + ".join(map(str, (path, *others)))
        self._paths = [track for given in (path, *others) for track in tracks_in(given)]
        formats = []
        for track in self._paths[: MOST_CHANNELS + 1]:
            note_input(recording_of(track) or track)
            with decoder(track) as sound:
                formats.append((sound.sample_rate, sound.channels))
        rates, channels = zip(*formats, strict=True)
        self.sample_rate, self.channels = rates[0], sum(channels)
        if self.channels > MOST_CHANNELS:
            raise InputError(
                f"{self.name}: it has {self.channels} channels; the most is {MOST_CHANNELS}"
            )
        for number in range(1, len(rates)):
            first_s, own_s = self._durations_s[0], self._durations_s[number]
            if rates[number] != rates[0] or abs(own_s - first_s) > _MOST_MISMATCH_S:
                raise InputError(
                    f"these are not tracks of one take: "
                    f"{self._paths[number]} is {own_s:g} s at {rates[number]} Hz, "
                    f"and {self._paths[0]} is {first_s:g} s at {rates[0]} Hz"
                )

    @property
    def duration_s(self) -> float:
        """A compressed file is decoded once to find this."""
        return min(self._durations_s)

    @cached_property
    def _durations_s(self) -> list[float]:
        durations_s = []
        for track in self._paths:
            with decoder(track) as sound:
                length = sum(map(len, sound.pieces)) if sound.length is None else sound.length
                durations_s.append(length / sound.sample_rate)
        return durations_s

    def pieces(self, size: int = PIECE) -> Iterator[Floats]:
        """The samples in order, each piece but the last of shape (`size`, channels)."""
        if len(self._paths) == 1:
            return _pieces(self._paths[0], size)
        together = zip(*(_pieces(track, size) for track in self._paths), strict=False)
        return (np.hstack([p[: min(map(len, parts))] for p in parts]) for parts in together)

    def stretches(self, seconds: int, columns: Sequence[int]) -> Iterator[Floats]:
        """Some of the channels, so many seconds at a time."""
        return regrouped((p[:, columns] for p in self.pieces()), repeat(seconds * self.sample_rate))

    def whole(self, sample_rate: int | None = None, columns: Sequence[int] | None = None) -> Floats:
        """All the samples, shape (samples, channels), at the file's own rate or another."""
        columns = range(self.channels) if columns is None else columns
        pieces = (piece[:, columns].T for piece in self.pieces())
        at_rate = resampled_pieces(pieces, self.sample_rate, sample_rate or self.sample_rate)
        return np.concatenate([np.empty((len(columns), 0), np.float32), *at_rate], axis=1).T

    def blocks(self, stopped: threading.Event) -> Generator[Block]:
        size, empty = self.sample_rate // 50, True
        for piece in self.pieces(50 * size):
            empty = False
            yield from (Block(piece[start : start + size]) for start in range(0, len(piece), size))
        if empty:
            raise InputError(f"{self.path}: the audio is empty")


def _pieces(path: Path, size: int) -> Iterator[Floats]:
    with decoder(path) as sound:
        yield from regrouped(sound.pieces, repeat(size))
