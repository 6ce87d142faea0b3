from typing import Annotated

from typer import Option

from earmeter.cli.common import Jobs, Paths, TableFormat, run_batch


def score(
    paths: Paths,
    metric: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="quality, an SRMR metric or its file; repeat for more.  [default: srmr-iem]",
        ),
    ] = None,
    gate: Annotated[bool, Option("--gate", help="Score only the speech, without pauses.")] = False,
    style: TableFormat = "table",
    jobs: Jobs = None,
) -> None:
    """Score recordings, channel by channel."""
    from earmeter.engine.quality import load_measure
    from earmeter.offline.score_rows import score_rows

    metrics = [load_measure(name) for name in metric or ["srmr-iem"]]
    run_batch(lambda path: score_rows(path, metrics, gate), paths, style, jobs)
