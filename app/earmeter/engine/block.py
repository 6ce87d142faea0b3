"""What a source gives the engine."""

import threading
from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

from earmeter_dsp.core import Floats


@dataclass(frozen=True, eq=False, slots=True)
class Block:
    samples: Floats
    """Shape (samples, channels)."""
    lost: int | None = None
    """Samples missing before these: None if none are, 0 if the number is unknown."""
    caption: str = ""


class Source(Protocol):
    name: str
    sample_rate: int
    channels: int
    live: bool
    """Whether it keeps its own time, as a device does."""

    def blocks(self, stopped: threading.Event) -> Generator[Block, None, None]:
        """Open the source and yield until it ends. One that can wait gives up when `stopped`."""
