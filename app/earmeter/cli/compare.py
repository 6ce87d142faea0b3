import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from earmeter.cli.common import Force, Jobs, Limits, Metrics, Plugins, TableFormat, say
from earmeter.cli.progress import compilation_bar, progress
from earmeter.outputs import note_input, replacing, require_new

if TYPE_CHECKING:
    from earmeter.tuning.systems import SystemComparison

_SYSTEM = "A file, a recording, or a folder of them."


def compare(
    a: Annotated[Path, Argument(metavar="A", help=_SYSTEM, readable=False)],
    b: Annotated[
        Path, Argument(metavar="B", help="Likewise. Folders pair by name.", readable=False)
    ],
    reference: Annotated[
        Path | None, Option(help="The clean speech, or a folder of namesakes.", readable=False)
    ] = None,
    metric: Metrics = None,
    plugin: Plugins = None,
    channel: Annotated[
        int | None, Option(min=1, help="Of each file.  [default: the first]")
    ] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a page with players.")] = None,
    require: Annotated[
        Literal["better", "not-worse"] | None,
        Option(case_sensitive=False, help="Exit with status 3 unless the verdict is so."),
    ] = None,
    max_drop: Annotated[
        Limits, Option(metavar="NAME=VALUE", help="Exit with status 3 if a file loses more.")
    ] = None,
    style: TableFormat = "table",
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Judge system B against system A.

    The first measure gives the verdict, and by default that is quality. ESTOI joins if there is a
    reference, and Distill-MOS if it is installed. Either may withhold the verdict.
    """
    from earmeter.cli.limits import chosen_measures, fail, parse_limits
    from earmeter.offline.batch import in_parallel
    from earmeter.sources.folders import recording_of
    from earmeter.sources.recording import has_reference
    from earmeter.tuning.comparison import LEAST_PAIRS
    from earmeter.tuning.file_pairs import paired, score_pair
    from earmeter.tuning.opinions import OPINIONS, second_opinions
    from earmeter.tuning.systems import SystemComparison

    drops, pairs = parse_limits(max_drop), paired(a, b, reference)
    measures = chosen_measures(metric, plugin, drops, "quality")
    referenced = reference or all(p and has_reference(p) for pair in pairs for p in pair[1:3])
    asked = [measure.name for measure in measures]
    measures += second_opinions(["reference"] if referenced else [], besides=asked)
    if reference and not any("reference" in measure.roles for measure in measures):
        say("the reference is not used, as ESTOI needs the extra named evaluate")
    for path in (path for pair in pairs for path in pair[1:] if path):
        note_input(recording_of(path) or path)
    if html:
        require_new(html, force)
    few = sum(bool(pair.a and pair.b) for pair in pairs) < 2 * LEAST_PAIRS
    with (
        compilation_bar(say),
        in_parallel(lambda pair: score_pair(pair, measures, channel, few), pairs, jobs) as results,
    ):
        systems = SystemComparison(
            list(progress(results, len(pairs), "Scoring")), measures, OPINIONS
        )
    _print(systems, style)
    if html:
        from earmeter.sinks.comparison_page import comparison_page

        with replacing(html) as partial:
            partial.write_text(comparison_page(systems, a, b, channel), "utf-8")
    if lacking := sum(bool(one.reasons.keys() & asked) for one in systems.scored):
        say(f"{lacking} of {len(pairs)} pairs lack a score; each row gives its reason")
    fail(_broken_limits(systems, require, drops))
    raise typer.Exit(1 if lacking else 0)


def _broken_limits(
    systems: SystemComparison, require: str | None, drops: dict[str, float]
) -> list[str]:
    broken = [
        f"{one.pair.name}: {measure.name} is worse by {loss:.4g}, and may be by {most:g}"
        for measure in systems.measures
        if (most := drops.get(measure.name.lower())) is not None
        for one, loss in systems.losses(measure)
        if loss > most
    ]
    verdict = systems.comparison.verdict
    if (require == "better" and verdict != "better") or (require and verdict == "worse"):
        broken.append(f"the verdict is '{verdict}', and must be {require}")
    return broken


def _print(systems: SystemComparison, style: str) -> None:
    from earmeter.sinks.rows import print_rows, print_table

    files = list(systems.file_rows())
    if style == "json":
        print_rows(files, style)
        print(json.dumps(systems.summary()))
    elif style == "csv":
        means = [{"file": "(mean)"} | row for row in systems.mean_rows()]
        columns = dict.fromkeys((*files[0], *means[0]))
        print_rows((columns | row for row in files + means[::-1]), style)
    else:
        print_table(files)
        if len(systems.scored) > 1 and (worst := systems.regressions()):
            print("\nThe worst regressions:")
            print_table(worst)
        print()
        print_table(list(systems.mean_rows()))
        print(f"\n{systems.sentence}")
