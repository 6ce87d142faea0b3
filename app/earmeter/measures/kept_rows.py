"""The rows that a measure made of a whole recording, and which of them count."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from earmeter.spool import Spool, regrouped
from earmeter_dsp.core import Flags, Floats
from earmeter_dsp.window import window_sizes


@dataclass(eq=False, slots=True)
class KeptRows:
    """It can be read several times, and need not fit in memory."""

    spool: Spool
    flags: Flags | None = None
    """Whether each row counts. None means that all do."""

    def __len__(self) -> int:
        return self.spool.size if self.flags is None else int(np.count_nonzero(self.flags))

    @property
    def counted(self) -> Flags:
        return np.ones(self.spool.size, bool) if self.flags is None else self.flags

    def only(self, flags: Flags | None) -> KeptRows:
        """The same rows, of which others count."""
        return KeptRows(self.spool, flags)

    def chunks(self) -> Iterator[Floats]:
        """The rows that count, some at a time."""
        start = 0
        for chunk in self.spool:
            yield chunk if self.flags is None else chunk[self.flags[start : start + len(chunk)]]
            start += len(chunk)

    def windows(self) -> Iterator[Floats]:
        """The rows that count, in windows of about 4 s."""
        return regrouped(self.chunks(), window_sizes(len(self)))

    def array(self) -> Floats:
        """All the rows that count."""
        chunks = list(self.chunks())
        return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)
