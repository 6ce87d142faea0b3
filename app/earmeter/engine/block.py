"""Blocks of audio, the sources that give them, and the sinks that receive them."""

import threading
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from types import MappingProxyType

from earmeter.engine.reading import Event, Reading
from earmeter.measures.hops import Hops
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter_dsp.core import Floats


@dataclass(frozen=True, eq=False, slots=True)
class Block:
    samples: Floats
    """Shape (samples, channels)."""
    lost: int | None = None
    """Samples missing before these: None if none are, 0 if the number is unknown."""
    caption: str = ""
    events: tuple[Event, ...] = ()
    """Events at the block's first sample. They travel with the audio, so a replay is exact."""
    trouble: str = ""
    """What is wrong with the source just now."""
    late: bool = False
    """The analysis is so far behind that it should skip this."""
    focus: tuple[str, ...] = ()
    """The titles of the panels that the caption speaks of."""
    captured_s: float | None = None
    """When a device took its last sample, by `time.perf_counter`."""

    @property
    def length(self) -> int:
        """In samples, lost ones included."""
        return (self.lost or 0) + len(self.samples)


class Source:
    name: str
    sample_rate: int
    channels: int
    live = False
    """Whether it keeps its own time, as a device does."""
    wired = False
    """Whether its channels come straight from microphones, and so are checked for wiring faults."""
    advice = ""
    """A remark for the user, such as that a Bluetooth headset lowers its rate."""
    known: Mapping[str, float | None] = MappingProxyType({})
    """Scores that a simulation knows for certain, as of its last block."""

    @property
    def duration_s(self) -> float | None:
        """None if it has no end."""
        return None

    def blocks(self, stopped: threading.Event) -> Generator[Block]:
        """Open the source and yield until it ends. One that can wait gives up when `stopped`."""
        raise NotImplementedError

    def usual_rig(self) -> Rig:
        """The rig to start from when the user has named none."""
        return load_rig("single" if self.channels == 1 else "headset")


class Sink:
    """Sees each block before the analysis does, and then the readings that come of it."""

    problem = ""
    """What has gone wrong with it. This is shown among the warnings."""

    def block(self, block: Block) -> None:
        """Called on the session's thread."""

    def analysed(self, hops: Mapping[str, Hops]) -> None:
        """Called on the session's thread with one hop of each role, or with none in a gap."""

    def reading(self, reading: Reading) -> None:
        """Called on the session's thread."""

    def close(self) -> None:
        """Called once, when the session ends or lets it go."""
