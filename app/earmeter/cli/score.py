from pathlib import Path
from typing import Annotated

from typer import Option

from earmeter.cli.common import Jobs, Limits, Metrics, Paths, Plugins, TableFormat, run_batch


def score(
    paths: Paths,
    metric: Metrics = None,
    reference: Annotated[
        Path | None, Option(help="The clean speech, or a folder of namesakes.", readable=False)
    ] = None,
    gate: Annotated[bool, Option("--gate", help="Leave pauses out of SRMR too.")] = False,
    plugin: Plugins = None,
    at_least: Annotated[
        Limits, Option(metavar="NAME=VALUE", help="Exit with status 3 if a score is lower.")
    ] = None,
    at_most: Annotated[
        Limits, Option(metavar="NAME=VALUE", help="Exit with status 3 if a score is higher.")
    ] = None,
    style: TableFormat = "table",
    jobs: Jobs = None,
) -> None:
    """Score recordings, channel by channel. The default measure is srmr-iem."""
    from earmeter.cli.limits import Bounds, chosen_measures, parse_limits
    from earmeter.errors import InputError
    from earmeter.measures.measure import REFERENCE
    from earmeter.offline.score_rows import ScoreRows

    least, most = parse_limits(at_least), parse_limits(at_most)
    measures = chosen_measures(metric, plugin, [*least, *most], "srmr-iem")
    if reference and not any(REFERENCE in measure.roles for measure in measures):
        raise InputError("none of these measures takes a reference; add --metric estoi or pesq")
    bounds = Bounds(least, most)
    run_batch(ScoreRows(measures, gate, reference, paths), paths, style, jobs, bounds.watch)
    bounds.enforce()
