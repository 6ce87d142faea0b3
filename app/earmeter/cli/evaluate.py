from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from earmeter import extras
from earmeter.cli.common import Force, Plugins, TableFormat, say
from earmeter.cli.progress import compilation_bar, progress
from earmeter.outputs import require_new, require_picture

_Names = list[str] | None


def evaluate(
    table: Annotated[Path, Argument(help="A CSV table of file and rating, or a webMUSHRA export.")],
    metric: Annotated[_Names, Option(metavar="NAME", help="Any measure, or its file.")] = None,
    column: Annotated[_Names, Option(metavar="NAME", help="A score that the table holds.")] = None,
    config: Annotated[Path | None, Option(metavar="YAML", help="The webMUSHRA test.")] = None,
    plot: Annotated[Path | None, Option(metavar="PNG", help="Draw scores against ratings.")] = None,
    spectra: Annotated[Path | None, Option(metavar="PNG", help="Draw modulation spectra.")] = None,
    compare: Annotated[
        _Names, Option(metavar="FILE", help="Whose spectra.  [default: best and worst]")
    ] = None,
    save_curves: Annotated[
        Path | None, Option(metavar="TOML", help="For 'monitor --ratings'.")
    ] = None,
    plugin: Plugins = None,
    style: TableFormat = "table",
    seed: Annotated[int, Option(min=0)] = 0,
    force: Force = False,
) -> None:
    """Compare metrics with a listening test.

    Repeat --metric and --column for more. With neither, it takes quality, srmr-iem and srmr-norm,
    and STOI if every file has a reference. With the pesq extra, PESQ is among them too.
    """
    extras.require("evaluate", "matplotlib", "yaml")
    from earmeter.lab import figures
    from earmeter.lab.evaluate import Evaluation, table_rows
    from earmeter.settings.plugins import load_plugins
    from earmeter.settings.preset_files import write_preset
    from earmeter.sinks.rows import print_rows

    evaluation = Evaluation(table, metric or (), column or (), config, load_plugins(plugin or ()))
    for path in filter(None, (plot, spectra)):
        require_picture(path, force)
    if save_curves:
        require_new(save_curves, force)
    with compilation_bar(say):
        scored = list(progress(evaluation.scored(), len(evaluation.rated), "Scoring"))
    results = evaluation.agreements(scored, seed)
    print_rows(table_rows(results, for_people=style == "table"), style)
    if save_curves:
        # A preset's keys have no letter case. Metrics come first, and so outrank a column.
        curves = {name.lower(): result.curve for name, result in reversed(results.items())}
        write_preset(save_curves, {"curves": dict(reversed(curves.items()))})
    if plot:
        figures.save_agreement(results, evaluation.rated, plot)
    if spectra:
        figures.save_modulation(evaluation.spectra(compare or ()), spectra)
