"""Rows that are needed again at the end of a file, kept on disk once they grow large."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from earmeter_dsp.core import Floats

_CHUNK_BYTES = 1 << 20


class Spool:
    def __init__(self, may_spill: bool) -> None:
        self._parts: list[Floats] = []
        self._bytes, self.may_spill = 0, may_spill
        self.size = 0
        """How many rows it holds."""
        self._file: IO[bytes] | None = None
        self._shapes: list[tuple[int, ...]] = []

    def append(self, rows: Floats) -> None:
        self._parts.append(rows)
        self._bytes, self.size = self._bytes + rows.nbytes, self.size + len(rows)
        if self.may_spill and self._bytes > _CHUNK_BYTES:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            chunk = np.ascontiguousarray(np.concatenate(self._parts))
            self._file.write(chunk.data)
            self._shapes.append(chunk.shape)
            self._parts, self._bytes = [], 0

    def __iter__(self) -> Iterator[Floats]:
        """All the rows, in chunks. Only one pass may be under way at a time."""
        if self._file:
            self._file.seek(0)
            for shape in self._shapes:
                yield np.frombuffer(
                    bytearray(self._file.read(4 * int(np.prod(shape)))), np.float32
                ).reshape(shape)
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
        yield from self._parts


def regrouped(chunks: Iterable[Floats], sizes: Iterable[int]) -> Iterator[Floats]:
    """The same rows, in groups of these sizes. If the rows run out, the last group is shorter."""
    chunks, gathered, count = iter(chunks), list[Floats](), 0
    for size in sizes:
        while count < size and (chunk := next(chunks, None)) is not None:
            gathered.append(chunk)
            count += len(chunk)
        if not count:
            return
        rows = gathered[0] if len(gathered) == 1 else np.concatenate(gathered)
        gathered, count = [rows[size:]] * (count > size), max(count - size, 0)
        yield rows[:size]
