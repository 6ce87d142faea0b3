from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from earmeter.cli.common import Force, say
from earmeter.outputs import require_new, require_writable


def report(
    recording: Annotated[Path, Argument(help="The folder of a recording.", readable=False)],
    out: Annotated[
        Path | None, Option(metavar="HTML", help="[default: report.html in that folder]")
    ] = None,
    force: Force = False,
) -> None:
    """Turn a recording into one HTML page, with a summary of each marked stretch."""
    from earmeter.sinks.report import save_report
    from earmeter.sources.recording import Recording

    source = Recording(recording)
    own = source.folder / "report.html"  # the one file that may be written in a recording
    out = out or own
    (require_writable if out.resolve() == source.folder.resolve() / own.name else require_new)(
        out, force
    )
    save_report(source, out)
    say(f"wrote {out}")
