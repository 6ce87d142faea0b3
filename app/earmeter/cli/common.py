"""Options and helpers that several commands share."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from earmeter.cli.progress import compilation_bar, progress
from earmeter.text import printable

Paths = Annotated[list[Path], Argument(help="Audio files, and folders to search.", readable=False)]
TableFormat = Annotated[Literal["table", "json", "csv"], Option("--format", case_sensitive=False)]
LogFormat = Annotated[
    Literal["json", "csv"] | None,
    Option("--format", case_sensitive=False, help="Log every reading, with no window."),
]
Headless = Annotated[bool, Option("--headless", help="Use the terminal instead of the window.")]
Duration = Annotated[float | None, Option(metavar="S", help="Stop after this much audio.")]
Screenshot = Annotated[
    Path | None, Option(metavar="PNG", help="Save a picture of the window at the end, and quit.")
]
Force = Annotated[bool, Option("--force", help="Overwrite existing files.")]
Jobs = Annotated[int | None, Option(min=1, max=256, help="Files at a time.  [default: one a core]")]
Channels = Annotated[str | None, Option(metavar="ROLE=N,...", help="For example iem=1,oem=2.")]
Tracks = Annotated[
    list[Path] | None,
    Option(
        "--track",
        metavar="FILE",
        help="More channels of the same take; repeat for more.",
        readable=False,
    ),
]
ChainPreset = Annotated[
    str | None,
    Option("--preset", metavar="NAME", help="A rig, or its TOML file.  [default: tuning]"),
]
Plugins = Annotated[
    list[str] | None,
    Option("--plugin", metavar="FILE", help="A file of your own processors or measures."),
]
Metrics = Annotated[
    list[str] | None,
    Option(
        "--metric",
        metavar="NAME",
        help="quality, an SRMR metric, estoi, stoi, pesq, distill-mos, or the file of a metric or "
        "a plug-in; repeat for more.",
    ),
]
Limits = list[str] | None
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="ADDRESS=VALUE", help="For example extender.gain_db=-6."),
]
Listen = Annotated[
    Literal["raw", "processed"] | None,
    Option("--listen", case_sensitive=False, help="Play the sound."),
]
Output = Annotated[str, Option("--output", metavar="NAME", help="The device to play on.")]
Present = Annotated[bool, Option("--present", help="Full screen, with large type.")]
Calibration = Annotated[
    str | None,
    Option(metavar="ROLE=DB,...", help="The dB SPL that would read 0 dBFS on each role."),
]
Audiogram = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The listener's: N1 to N7, S1 to S3, left=N2,right=N3, or a table's file.",
    ),
]
Protector = Annotated[
    str | None,
    Option(metavar="DB,...", help="Its attenuation in the octaves from 125 Hz, or a table's file."),
]
AtEardrum = Annotated[
    bool | None,
    Option("--at-eardrum/--in-free-field", help="Where the calibrated microphones are."),
]
ModelName = Annotated[
    str | None,
    Option("--model", metavar="NAME", help="listener (the default), dnn, rf or a trained file."),
]
ScaleName = Annotated[
    Literal["sentences", "words"] | None,
    Option("--scale", case_sensitive=False, help="Keywords in sentences (the default) or words."),
]
Talker = Annotated[
    float | None,
    Option("--talker", metavar="DEG", help="Whom to follow among talkers; positive is right."),
]


def say(message: str) -> None:
    """Messages go to standard error, which leaves standard output to results."""
    print(f"earmeter: {printable(message)}", file=sys.stderr, flush=True)


def run_batch(
    work: Callable[[Path], Sequence[dict[str, object]]],
    paths: list[Path],
    style: str,
    jobs: int | None,
    watch: Callable[[dict[str, object]], None] = lambda _: None,
) -> None:
    """Print the rows of every file in order, and end with status 1 if any has no score."""
    from earmeter.offline.batch import in_parallel
    from earmeter.sinks.rows import print_rows
    from earmeter.sources.folders import files_under, named_as_audio

    files = list(files_under(paths))
    # Notes and tables that lie beside the audio get their row, but are no failure.
    others = {str(f) for f in files if not (f in paths or named_as_audio(f) or f.is_dir())}
    failed: set[object] = set()

    def rows(results: Iterable[Sequence[dict[str, object]]]) -> Iterator[dict[str, object]]:
        # Rows that stream to the terminal are their own progress, and a bar would garble them.
        if sys.stderr.isatty() and (style == "table" or not sys.stdout.isatty()):
            results = progress(results, len(files), "Scoring")
        for result in results:
            failed.update(row["file"] for row in result if row["score"] is None)
            for row in result:
                watch(row)
                yield row

    with compilation_bar(say), in_parallel(work, files, jobs) as results:
        print_rows(rows(results), style)
    if failed := failed - others:
        sys.stdout.flush()
        say(f"{len(failed)} of {len(files)} inputs lack a score; each row gives its reason")
        raise typer.Exit(1)
