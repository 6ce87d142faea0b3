"""Runs a source and a rig in the window, the terminal or a log."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from earmeter.cli.common import say
from earmeter.cli.progress import compilation_bar
from earmeter.errors import InputError
from earmeter.outputs import require_new

if TYPE_CHECKING:
    from earmeter.engine.reading import Reading
    from earmeter.engine.session import Session
    from earmeter.plan import Plan


@dataclass(frozen=True)
class Display:
    headless: bool = False
    style: str | None = None
    screenshot: Path | None = None
    force: bool = False
    present: bool = False

    def in_window(self) -> bool:
        from earmeter.ui.shell.display import display_problem

        if self.headless or self.style:
            if self.screenshot:
                raise InputError("--screenshot needs the window, so not --headless or --format")
            return False
        if self.screenshot:
            require_new(self.screenshot, self.force)
        if not (problem := display_problem()):
            return True
        if self.screenshot:
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
            return True
        say(f"{problem}, so this is the terminal view; Ctrl-C ends it")
        return False


def run(plan: Plan, display: Display) -> None:
    """A mistake on the command line is answered there, before any window opens."""
    from earmeter.engine.session import Session

    source = plan.source or plan.choice.open(plan.rig)
    # A file, or a timed run that nobody watches, is analysed as fast as possible.
    unwatched = display.style is not None or not sys.stdout.isatty()
    flat_out = plan.choice.kind == "file" or (plan.duration_s is not None and unwatched)
    session = Session(
        source, plan.rig, plan.outlets.needs_real_time or not flat_out, plan.duration_s
    )
    if display.in_window():
        from earmeter.ui.shell.launch import launch

        launch(plan, display.screenshot, display.present)
    else:
        run_headless(session, plan, display.style)


def run_headless(session: Session, plan: Plan, style: str | None) -> None:
    from earmeter.sinks.recorder import Recorder

    with compilation_bar(say):
        session.prepare()
    session.hurry_until_s = plan.start_s
    plan.outlets.connect(session)
    plan.outlets.play(session)
    if plan.outlets.record:
        say(f"recording in {plan.outlets.record}")
    recorders, said = [sink for sink in session.sinks if isinstance(sink, Recorder)], set[str]()
    with suppress(KeyboardInterrupt), closing(session), closing(session.readings()) as readings:
        shown = _with_problems(session, readings, plan.start_s, said)
        if style is None:
            from earmeter.sinks.terminal import show

            show(session, shown)
        else:
            _log(session, shown, style)
    for problem in (recorder.problem for recorder in recorders if recorder.problem):
        if problem not in said:
            say(problem)
        raise typer.Exit(2)


def _with_problems(
    session: Session, readings: Iterable[Reading], start_s: float, said: set[str]
) -> Iterator[Reading]:
    """What goes wrong beside the scores is also said once, where a log's reader will see it."""
    for reading in readings:
        if reading.warnings or said:
            problems = {
                session.trouble,
                *session.monitor.faults,
                *(s.problem for s in session.sinks),
            }
            for problem in sorted(problems - said - {""}):
                say(problem)
            said.clear()
            said.update(problems - {""})
        if reading.time_s >= start_s:
            yield reading


def _log(session: Session, readings: Iterable[Reading], style: str) -> None:
    from earmeter.sinks.log import CsvLog, JsonLog

    log = (JsonLog if style == "json" else CsvLog)(sys.stdout, session.monitor)
    for reading in readings:
        log.write(reading)
        if session.in_real_time:
            sys.stdout.flush()
