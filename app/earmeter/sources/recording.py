"""A recording's folder, and its replay. docs/recordings.md describes the format."""

import threading
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from msgspec import Struct

from earmeter.engine.block import Block, Source
from earmeter.engine.monitor import Monitor
from earmeter.engine.reading import Event
from earmeter.errors import InputError
from earmeter.settings.enhancers import BUILT_IN
from earmeter.settings.plugins import installed
from earmeter.settings.preset_files import convert, read_preset
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig, rig_from
from earmeter.sources.file import AudioFile
from earmeter.sources.folders import RECORDING_AUDIO, RECORDING_HEADER, recording_at, recording_of
from earmeter.table import read_table
from earmeter.text import from_csv_cell

HEADER, AUDIO = RECORDING_HEADER, RECORDING_AUDIO
PRESET, READINGS, EVENTS = "preset.toml", "readings.csv", "events.csv"
EVENT_COLUMNS = "time_s", "kind", "name", "value"

_KINDS = "marker", "set", "snapshot", "wearer", "gap", "resume"


class Header(Struct, frozen=True):
    earmeter: str
    """The version that made it."""
    started: str
    device: str
    wired: bool
    sample_rate: int
    channels: int
    preset: str
    roles: dict[str, int]
    calibration: dict[str, float]
    models: str = ""
    """The versions behind its readings. Release 0.2.0 did not name them."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A row of the events table: an `Event`, or the start or the end of a gap."""

    time_s: float
    kind: Any
    name: str
    value: float | None


def _header(folder: Path) -> Header:
    return convert(read_preset(folder / HEADER), Header, folder / HEADER)


def recorded_wiring(path: Path) -> Rig | None:
    """The roles and the calibration, if the path is a recording or its audio."""
    if not (folder := recording_of(path)):
        return None
    header, preset = _header(folder), read_preset(folder / PRESET)
    known = {key: preset.get(key) for key in ("intelligibility_at", "matching")}
    return load_rig("single", header.roles, calibration=header.calibration, **known)


def has_reference(path: Path) -> bool:
    """Whether the path is a recording with a reference channel."""
    return bool((recorded := recorded_wiring(path)) and "reference" in recorded.channels)


def scored_column(path: Path) -> int:
    """Where one channel of a file is scored: the first, or a recording's first microphone."""
    roles = recorded.channels if (recorded := recorded_wiring(path)) else {}
    return next((number - 1 for role, number in roles.items() if role != "reference"), 0)


def speech_column(path: Path) -> int:
    """A file's first channel, or else a recording's reference or first role."""
    roles = recorded.channels if (recorded := recorded_wiring(path)) else {"first": 1}
    return roles.get("reference", next(iter(roles.values()))) - 1


def as_recorded(path: Path, rig: Rig, channels: Mapping[str, int] | None = None) -> Rig:
    """The rig for a file. A recording gives its calibration, and its roles if none are named."""
    rig, recorded = load_rig(rig, channels), recorded_wiring(path)
    if recorded is None:
        return rig
    if channels:
        return rig.calibrated_like(recorded)
    if wired := rig.wired_like(recorded):
        return wired
    raise InputError(
        f"{path}: it was recorded with the roles {', '.join(recorded.channels)}, and this needs "
        f"{', '.join(rig.channels)}; name those with --channels"
    )


class Recording(Source):
    def __init__(self, path: Path) -> None:
        if not (folder := recording_at(path)):
            raise InputError(f"{path}: not a recording, which is a folder with a {HEADER} in it")
        self.folder, self.name = folder, str(folder)
        self.header = _header(folder)
        self._audio = AudioFile(folder / AUDIO)
        self.sample_rate, self.channels = self._audio.sample_rate, self._audio.channels
        self.wired = self.header.wired
        self.entries = _read_entries(folder / EVENTS)

    @property
    def duration_s(self) -> float:
        return self._audio.duration_s

    def usual_rig(self, plugins: Mapping[str, Any] | None = None) -> Rig:
        """The rig of the recording. A missing plug-in is left out, and named in `advice`."""
        table, plugins = read_preset(self.folder / PRESET), plugins or {}
        if isinstance(chain := table.get("chain"), dict):
            absent = [s for s in chain if not (s in BUILT_IN or s in plugins or installed(s))]
            table["chain"] = {stage: chain[stage] for stage in chain if stage not in absent}
            if absent:
                self.advice = f"this was recorded with {', '.join(absent)}: add it with --plugin"
        return rig_from(table, self.folder / PRESET, plugins)

    def titles(self) -> dict[str, str]:
        return Monitor(self.usual_rig(), self.sample_rate).titles

    @property
    def events(self) -> list[tuple[float, Event]]:
        """With their times."""
        told = (entry for entry in self.entries if entry.kind not in ("gap", "resume"))
        return [(entry.time_s, Event(entry.kind, entry.name, entry.value)) for entry in told]

    def gaps_s(self) -> Iterator[tuple[float, float]]:
        edges = [entry for entry in self.entries if entry.kind in ("gap", "resume")]
        for edge, following in zip_longest(edges, edges[1:]):
            if edge.kind == "gap":
                yield edge.time_s, following.time_s if following else self.duration_s

    def blocks(self, stopped: threading.Event) -> Generator[Block]:
        due = deque((round(entry.time_s * self.sample_rate), entry) for entry in self.entries)
        position, in_gap = 0, False
        for block in self._audio.blocks(stopped):
            samples = block.samples
            while len(samples):
                events, broken = [], in_gap
                while due and due[0][0] <= position:
                    entry = due.popleft()[1]
                    if entry.kind in ("gap", "resume"):
                        in_gap, broken = entry.kind == "gap", True
                    else:
                        events.append(Event(entry.kind, entry.name, entry.value))
                size = min(len(samples), due[0][0] - position) if due else len(samples)
                heard = samples[: 0 if in_gap else size]
                lost = size - len(heard) if broken else None
                yield Block(heard, lost, events=tuple(events), trouble=self.advice)
                samples, position = samples[size:], position + size


def _read_entries(path: Path) -> list[Entry]:
    table, entries = read_table(path, EVENT_COLUMNS, may_be_empty=True), []
    for (row, cells), time_s in zip(table.rows, table.numbers("time_s"), strict=True):
        kind = cells["kind"].lower()
        if kind not in _KINDS:
            raise table.fault(row, f"the kind is '{kind:.40}', but must be {', '.join(_KINDS)}")
        if not 0 <= time_s < 1e9:
            raise table.fault(row, f"time_s is {time_s:g}, but must be from 0 to 1e9")
        value = (
            table.number(row, "value", cells["value"]) if cells["value"] or kind == "set" else None
        )
        entries.append(Entry(time_s, kind, from_csv_cell(cells["name"]), value))
    return sorted(entries, key=lambda entry: entry.time_s)
