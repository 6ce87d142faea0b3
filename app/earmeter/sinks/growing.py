"""Files that are whole after every flush, however the program ends."""

import os
import struct
import sys
from contextlib import suppress
from io import FileIO
from pathlib import Path

_WAV = struct.Struct("<4sI4s 4sIQQQI 4sIHHIIHHH 4sII 4sI")
_FLOAT, _TOO_LONG = 3, 0xFFFFFFFF


def _lock(file: FileIO) -> None:
    """Keeps other writers off the file until it is closed."""
    if sys.platform == "win32":
        import msvcrt

        # A locked byte cannot be read there, so it is one that no file reaches.
        file.seek(1 << 42)
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


class GrowingFile:
    """What is written waits in memory until `flush`, which adds all of it or none.

    Raises FileExistsError if the file exists, unless told to `overwrite` it, and even then if
    another program is still writing it.
    """

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        path.touch(exist_ok=overwrite)
        self._file = path.open("r+b", buffering=0)
        try:
            _lock(self._file)
        except BlockingIOError, PermissionError:
            self._file.close()
            raise FileExistsError(path) from None
        except OSError:
            pass  # some network drives have no locks
        self._file.truncate(0)
        self._state: tuple[int, list[bytes]] = 0, []

    def write(self, data: bytes | str) -> None:
        self._state[1].append(data.encode() if isinstance(data, str) else data)

    def flush(self) -> None:
        size, waiting = self._state
        data = b"".join(waiting)
        try:
            self._put(size, data)
        except OSError:
            with suppress(OSError):
                self._file.truncate(size)
            raise
        self._state = size + len(data), []  # one step, so that Ctrl-C cannot split it

    def is_at(self, path: Path) -> bool:
        return os.path.exists(path) and os.path.samestat(os.fstat(self._file.fileno()), path.stat())

    def close(self) -> None:
        with suppress(OSError), self._file:
            os.fsync(self._file.fileno())

    def _put(self, place: int, data: bytes) -> None:
        self._file.seek(place)
        while data:
            data = data[self._file.write(data) :]


class GrowingWav(GrowingFile):
    """32-bit float WAV, which becomes RF64 when it passes 4 GB.

    soundfile states a file's length only when it is closed, which a killed program never does.
    """

    def __init__(
        self, path: Path, sample_rate: int, channels: int, overwrite: bool = False
    ) -> None:
        super().__init__(path, overwrite)
        self._rate, self._channels = sample_rate, channels
        self.write(self.header(0))

    def flush(self) -> None:
        super().flush()
        self._put(0, self.header(self._state[0] - _WAV.size))

    def header(self, data_bytes: int) -> bytes:
        frame, total = 4 * self._channels, data_bytes + _WAV.size - 8
        frames, long = data_bytes // frame, total >= _TOO_LONG
        return _WAV.pack(
            b"RF64" if long else b"RIFF", min(total, _TOO_LONG), b"WAVE",
            b"ds64" if long else b"JUNK", 28, total, data_bytes, frames, 0,
            b"fmt ", 18, _FLOAT, self._channels, self._rate, self._rate * frame, frame, 32, 0,
            b"fact", 4, _TOO_LONG if long else frames,
            b"data", _TOO_LONG if long else data_bytes,
        )  # fmt: skip
