"""The live view for a terminal. Into a pipe or a file it prints one line a second."""

from collections.abc import Iterable

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from earmeter.engine.reading import Reading, sound_levels
from earmeter.engine.session import Session
from earmeter.measures.score import Score
from earmeter.sinks.recorder import Recorder
from earmeter.text import printable

_METER_RANGE_DB = 80


def _value(score: Score) -> str:
    return "-" if score.value is None else f"{score.value:.2f}"


def _view(session: Session, reading: Reading) -> RenderableType:
    scores = Table("Score", "Value", "Window", "", box=None, header_style="dim")
    for score in reading.results:
        scores.add_row(
            Text(printable(session.monitor.titles[score.key])),
            Text(_value(score), "dim" if score.reason else "bold", justify="right"),
            ProgressBar(1, score.fill, 16, complete_style="cyan", finished_style="cyan"),
            Text(score.status, "yellow"),
        )
    levels = Table("Channel", "dBFS", "", "", box=None, header_style="dim")
    for level in reading.levels:
        height = 0 if level.rms_db is None else max(0, level.rms_db + _METER_RANGE_DB)
        levels.add_row(
            level.role,
            Text("-" if level.rms_db is None else f"{level.rms_db:.0f}", justify="right"),
            ProgressBar(
                _METER_RANGE_DB, height, 32, complete_style="red" if level.clipped else "green"
            ),
            sound_levels(level),
        )
    heading = (
        f"{printable(session.source.name)}   {reading.time_s:.1f} s   dropouts: {reading.dropouts}"
    )
    if Recorder.running_in(session):
        heading += "   ● recording"
    warnings = (Text(printable(warning), "bold red") for warning in reading.warnings)
    return Group(Text(heading, "bold"), Text(session.caption), scores, "", levels, *warnings)


def _line(reading: Reading) -> str:
    scores = (
        f"{printable(s.key)} {_value(s)}" + (f" ({s.status})" if s.status else "")
        for s in reading.results
    )
    dropouts = [f"dropouts {reading.dropouts}"] if reading.dropouts else []
    return "  ".join(
        (f"{reading.time_s:7.2f} s", *scores, *dropouts, *map(printable, reading.warnings))
    )


def show(session: Session, readings: Iterable[Reading]) -> None:
    console = Console()
    if not console.is_terminal:
        second, unprinted = 0, None
        for unprinted in readings:
            if unprinted.time_s >= second + 1:
                second = int(unprinted.time_s)
                print(_line(unprinted), flush=True)
                unprinted = None
        if unprinted:
            print(_line(unprinted))
        return
    latest: list[Reading] = []

    def render() -> RenderableType:
        return _view(session, latest[0]) if latest else Text("Waiting for audio")

    with Live(console=console, refresh_per_second=8, get_renderable=render):
        for reading in readings:
            latest[:] = [reading]
