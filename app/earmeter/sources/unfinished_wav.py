"""Finds the audio that runs on past the length that a WAV file states."""

import io
import re
import struct
from typing import Any, BinaryIO

from earmeter.errors import InputError

_CHUNK = struct.Struct("<4sI")
_TAGS = b"ID3", b"TAG", b"APET"
_LOOK = 4096


def require_one_wav(file: BinaryIO) -> None:
    """Refuse WAV files that were joined end to end, of which only the first would be read."""
    file.seek(0)
    name, length = _CHUNK.unpack(file.read(_CHUNK.size).ljust(_CHUNK.size))
    file.seek(_CHUNK.size + length)
    if name == b"RIFF" and re.match(b".?RIFF....WAVE", file.read(13), re.DOTALL):
        raise InputError("it is several WAV files joined end to end; join them in an audio editor")


def unfinished_start(file: BinaryIO) -> int | None:
    """Where its samples start, if they run on past the length that it states."""
    size, place, long_length = file.seek(0, io.SEEK_END), 12, None
    file.seek(0)
    if not re.fullmatch(b"(RIFF|RF64)....WAVE", file.read(12), re.DOTALL):
        return None
    while len(head := file.read(_CHUNK.size)) == _CHUNK.size and head.strip(b"\0"):
        name, length = _CHUNK.unpack(head)
        place += _CHUNK.size
        if name == b"ds64":
            long_length = int.from_bytes(file.read(16)[8:], "little")
        if name == b"data":
            length = length if long_length is None else long_length
            file.seek(min(size, place + length))
            return place if _is_audio(file.read(_LOOK), length, size - place - length) else None
        place = file.seek(place + length + length % 2)
    return None


def _is_audio(after: bytes, length: int, remaining: int) -> bool:
    for start in range(1 + length % 2):  # not every writer pads a chunk of odd length
        if after.startswith(_TAGS, start):
            return False
        named = re.match(rb"[\w ]{4}....", after[start:], re.DOTALL)
        if named and _CHUNK.unpack_from(after, start)[1] < remaining:
            return False
    return bool(after) and (not length or (len(after) == _LOOK and any(after)))


class Tail(io.RawIOBase):
    """A file from some place on."""

    def __init__(self, file: io.BufferedReader, start: int) -> None:
        self._file, self._start = file, start
        file.seek(start)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset + self._start * (whence == io.SEEK_SET), whence) - self._start

    def readinto(self, buffer: Any) -> int:
        return self._file.readinto(buffer)
