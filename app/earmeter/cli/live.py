"""Runs a source and a rig in the window, the terminal or a log."""

import os
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from earmeter.cli.common import say
from earmeter.errors import InputError
from earmeter.outputs import require_new

if TYPE_CHECKING:
    from earmeter.engine.rig import Rig
    from earmeter.sources.choice import Choice


def run(
    choice: "Choice",
    rig: "Rig",
    headless: bool = False,
    style: str | None = None,
    duration_s: float | None = None,
    screenshot: Path | None = None,
    force: bool = False,
    resumed: bool = False,
) -> None:
    from earmeter.engine.session import Session
    from earmeter.ui.display import display_problem

    headless = headless or style is not None
    if screenshot:
        if headless:
            raise InputError("--screenshot needs the window, so not --headless or --format")
        require_new(screenshot, force)
    if not headless and (problem := display_problem()):
        if screenshot:
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        else:
            say(f"{problem}, so this is the terminal view; Ctrl-C ends it")
            headless = True
    if not headless:
        from earmeter.ui.launch import launch

        if not resumed:  # a mistake on the command line is answered there
            Session(choice.open(rig), rig, duration_s=duration_s)
        launch(choice, rig, duration_s, screenshot)
        return

    # What has an end and nobody watching goes flat out.
    unwatched = style is not None or not sys.stdout.isatty()
    flat_out = choice.kind == "file" or (duration_s is not None and unwatched)
    session = Session(choice.open(rig), rig, not flat_out, duration_s)
    session.prepare(say)
    with suppress(KeyboardInterrupt), closing(session.readings()) as readings:
        if style is None:
            from earmeter.sinks.terminal import show

            show(session, readings)
            return
        from earmeter.sinks.log import CsvLog, JsonLog

        log = JsonLog(sys.stdout) if style == "json" else CsvLog(sys.stdout, session.monitor.titles)
        for reading in readings:
            log.write(reading)
            if not flat_out or session.source.live:
                sys.stdout.flush()
