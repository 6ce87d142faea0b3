"""Writes a recording as it goes, so that a crash loses a quarter of a second at most."""

import csv
import errno
import os
import shutil
from collections.abc import Callable
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

import numpy as np
from msgspec import structs

from earmeter.engine.block import Block, Sink, Source
from earmeter.engine.monitor import Monitor
from earmeter.engine.reading import Reading
from earmeter.engine.recent_audio import RecentAudio
from earmeter.engine.session import Session
from earmeter.errors import InputError
from earmeter.settings.preset_files import write_preset
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import save_rig
from earmeter.sinks.growing import GrowingFile, GrowingWav
from earmeter.sinks.log import CsvLog
from earmeter.sources.recording import (
    AUDIO,
    EVENT_COLUMNS,
    EVENTS,
    HEADER,
    PRESET,
    READINGS,
    Header,
)
from earmeter.text import csv_cell, printable
from earmeter.weights import model_versions

_FLUSH_S = 0.25


class Recorder(Sink):
    """A failure stops the recording, keeps what was written and sets `problem`. It raises nothing.

    Its readings are those of a monitor that started when it did, which is what a replay gives.
    So unless it is `from_start`, it runs one of its own.
    """

    def __init__(
        self,
        folder: Path,
        source: Source,
        rig: Rig,
        from_start: bool,
        ago_s: float = 0,
        overwrite: bool = False,
    ) -> None:
        self.folder, self.stopped = folder.absolute(), False
        self._source, self._rig, self._ago_s, self._overwrite = source, rig, ago_s, overwrite
        self._monitor = Monitor(rig, source.sample_rate, device=source.wired)
        self._analyses, self._in_gap = not from_start, False
        self._position = self._flushed = 0
        self._files: list[GrowingFile] = []

    @classmethod
    def of(cls, session: Session, folder: Path, overwrite: bool = False) -> Recorder:
        """A recorder of the session from this moment on."""
        rig = session.monitor.rig.with_values(session.monitor.values)
        return cls(
            folder, session.source, rig, from_start=not session.position, overwrite=overwrite
        )

    @classmethod
    def running_in(cls, session: Session) -> Recorder | None:
        return next((s for s in session.sinks if isinstance(s, cls) and not s.stopped), None)

    @property
    def seconds(self) -> float:
        return self._flushed / self._source.sample_rate

    def block(self, block: Block) -> None:
        self._guarded(lambda: self._write(block) if self._files else self._begin(block))

    def reading(self, reading: Reading) -> None:
        if not (self._analyses or self.stopped):
            self._log.write(reading)

    def close(self) -> None:
        if self._files and not self.stopped:
            for reading in self._monitor.finish() if self._analyses else ():
                self._log.write(reading)
            self._guarded(self._flush)
        self._stop()

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            if not self.stopped:
                work()
        except FileExistsError:
            self.problem = printable(
                f"nothing is being recorded: another recording has taken {self.folder}"
            )
            self._stop()
        except OSError as error:
            self.problem = printable(
                f"the recording in {self.folder} stopped after {self.seconds:.1f} s: "
                f"{error.strerror or error}"
            )
            self._stop()

    def _stop(self) -> None:
        self.stopped = True
        while self._files:
            self._files.pop().close()

    def _begin(self, block: Block) -> None:
        """Start the files in a hidden folder, and rename that, which only one program can do.

        A folder that exists is claimed by its first file.
        """
        source, rig, overwrite = self._source, self._rig, self._overwrite
        fresh = os.name == "posix" and not self.folder.exists()  # Windows cannot rename open files
        place = self.folder.with_name(f".earmeter-{uuid4().hex}") if fresh else self.folder
        place.mkdir(parents=True, exist_ok=True)
        try:
            self._files.append(events := GrowingFile(place / EVENTS, overwrite))
            save_rig(rig, place / PRESET)
            self._files.append(
                GrowingWav(place / AUDIO, source.sample_rate, source.channels, overwrite)
            )
            self._files.append(readings := GrowingFile(place / READINGS, overwrite))
            self._events = csv.writer(events, lineterminator="\n")
            self._events.writerow(EVENT_COLUMNS)
            self._log = CsvLog(readings, self._monitor)
            self._write(block, flush=False)
            for file in self._files:
                file.flush()
            started = datetime.now().astimezone() - timedelta(seconds=self._ago_s)
            header = Header(
                version("earmeter"), started.isoformat(timespec="milliseconds"),
                printable(source.name), source.wired, source.sample_rate, source.channels,
                printable(Path(rig.origin).stem), rig.channels, rig.calibration, model_versions(),
            )  # fmt: skip
            write_preset(place / HEADER, structs.asdict(header))
        finally:
            if fresh:
                self._move_in(place)

    def _move_in(self, place: Path) -> None:
        try:
            place.rename(self.folder)
        except OSError as error:
            shutil.rmtree(place, ignore_errors=True)
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                raise FileExistsError(self.folder) from None
            raise

    def _write(self, block: Block, flush: bool = True) -> None:
        audio = self._files[1]
        for event in block.events:
            self._note(event.kind, event.name, event.value)
        if block.lost is not None:
            if not self._in_gap:
                self._note("gap")
            audio.write(bytes(4 * self._source.channels * block.lost))
            self._position, self._in_gap = self._position + block.lost, True
        if self._in_gap and len(block.samples):
            self._note("resume")
            self._in_gap = False
        audio.write(np.asarray(block.samples, "<f4").tobytes())
        self._position += len(block.samples)
        if flush and self._position - self._flushed >= _FLUSH_S * self._source.sample_rate:
            self._flush()
        for step in self._monitor.take(block) if self._analyses else ():
            self._log.write(step.reading)

    def _note(self, kind: str, name: str = "", value: float | None = None) -> None:
        time_s = f"{self._position / self._source.sample_rate:.7f}"
        self._events.writerow((time_s, kind, csv_cell(name), value))

    def _flush(self) -> None:
        for file in self._files:
            file.flush()
        self._flushed = self._position
        if not self._files[1].is_at(self.folder / AUDIO):
            raise OSError(errno.ENOENT, "its folder has been moved or removed")


def save_recent(recent_audio: RecentAudio, session: Session, folder: Path) -> float:
    """Write what was just heard as a recording, and return its length in seconds."""
    (values, blocks), source = recent_audio.contents(), session.source
    if not blocks:
        raise InputError("nothing has been heard yet")
    seconds = sum(block.length for block in blocks) / source.sample_rate
    recorder = Recorder(folder, source, session.monitor.rig.with_values(values), False, seconds)
    for block in blocks:
        recorder.block(Block(block.samples, block.lost, events=block.events))
    recorder.close()
    if recorder.problem:
        raise InputError(recorder.problem)
    return seconds
