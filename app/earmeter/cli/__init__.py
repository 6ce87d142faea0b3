"""The command line. Each command imports what it needs when it runs, so that help is quick."""

import gc
import os
import signal
import sys
from io import TextIOWrapper

import typer

from earmeter.cli import (
    compare,
    demo,
    devices,
    enhance,
    evaluate,
    headset,
    intelligibility,
    monitor,
    parameters,
    report,
    score,
    simulate,
    sti,
    train,
    tune,
)
from earmeter.cli.common import say
from earmeter.errors import InputError

_GC_OBJECTS = 100_000

app = typer.Typer(
    help="A real-time speech monitor for headsets and binaural microphones.\n\n"
    "With no command, the window opens as it was left.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.callback(invoke_without_command=True)(monitor.resume)
for command in (
    demo.demo,
    devices.devices,
    monitor.monitor,
    score.score,
    compare.compare,
    headset.headset,
    intelligibility.intelligibility,
    sti.sti,
    parameters.parameters,
    enhance.enhance,
    tune.tune,
    report.report,
    simulate.simulate,
    train.train,
    evaluate.evaluate,
):
    app.command()(command)


def main() -> None:
    # Our matrices are tiny: a pool of BLAS threads would only spin beside the audio.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading numba makes many objects and little garbage; looking for it would slow every start.
    gc.set_threshold(_GC_OBJECTS)
    for number in (signal.SIGINT, signal.SIGTERM):  # a script's background job ignores the first
        signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # Windows would write a pipe or a file in cp1252
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="earmeter")
    except InputError as error:
        say(str(error))
        sys.exit(2)
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(2)
    finally:
        gc.freeze()  # or Python walks them all once more as it ends
