"""What the monitor would warn of in a recording: wiring, clipping and the seal."""

from collections.abc import Iterable, Iterator

from earmeter.engine.monitor import Monitor
from earmeter.engine.reading import Reading
from earmeter.engine.rig import Rig
from earmeter_dsp.core import Floats


def diagnostic_monitor(rig: Rig, rate: int) -> Monitor:
    """Of the rig's first earpiece, or its only in-ear microphone, with no score of the speech."""
    bare = Rig(
        {role: rig.channels[role] for role in rig.tuned},
        metrics={"iem": (), "oem": ()},
        quality=(),
        calibration=rig.calibration,
    )
    return Monitor(bare, rate)


class FirstWarnings(dict[str, float]):
    """Each warning, and when it first came, in seconds."""

    def add(self, readings: Iterable[Reading]) -> None:
        for reading in readings:
            for warning in reading.warnings:
                self.setdefault(warning, reading.time_s)

    def watching(self, pieces: Iterable[Floats], rate: int, rig: Rig) -> Iterator[Floats]:
        """Pass a recording on, and gather its warnings on the way."""
        monitor = diagnostic_monitor(rig, rate)
        for piece in pieces:
            self.add(monitor.push(piece))
            yield piece

    @property
    def lines(self) -> list[str]:
        return [f"At {time_s:.1f} s: {warning}" for warning, time_s in self.items()]
