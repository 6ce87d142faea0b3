from pathlib import Path
from typing import Annotated, get_args

from typer import Argument, Option

from earmeter import extras
from earmeter.cli.common import Force, say
from earmeter.cli.progress import progress
from earmeter.errors import InputError
from earmeter.outputs import require_new, require_picture

_Names = list[str] | None


def train(
    manifest: Annotated[Path, Argument(help="A CSV table: speech, noise, noise_name and score.")],
    hold_out: Annotated[
        _Names, Option(metavar="NOISE", help="Test on this noise, and train on the rest.")
    ] = None,
    hold_out_listener: Annotated[
        _Names, Option(metavar="ID", help="Test on this value of the column listener_id.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="NPZ", help="Save the model, for --model.")] = None,
    plot: Annotated[Path | None, Option(metavar="PNG", help="Draw the scatter plots.")] = None,
    label: Annotated[str, Option(metavar="COLUMN", help="The scores to fit.")] = "score",
    mapping: Annotated[_Names, Option(metavar="NAME", help="lr, svr, rf, dnn or all.")] = None,
    bands: Annotated[_Names, Option(metavar="NAME", help="mel16, critical or all.")] = None,
    front_end: Annotated[
        _Names, Option(metavar="NAME", help="be, bbe, pooled, mono or all.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**31)] = 0,
    force: Force = False,
) -> None:
    """Fit mappings from band SNRs to listening scores.

    With no --mapping, --bands or --front-end it fits the paper's thirteen combinations. Otherwise
    it fits every combination of those given, with dnn, mel16 and bbe for the rest. It saves that
    combination if it was fitted, and otherwise the first.
    """
    extras.require("train", "sklearn", "jax", "optax", "matplotlib")
    from earmeter.lab import train as study
    from earmeter.settings.model_files import save_model
    from earmeter.sinks.rows import print_table
    from earmeter_dsp.binaural.mapping import BAND_SETS, Kind

    columns = {"noise_name": hold_out, "listener_id": hold_out_listener}
    tested = {column: names for column, names in columns.items() if names}
    if not tested and (plot or not out):
        raise InputError(
            "name what to test on with --hold-out or --hold-out-listener, or give --out alone"
        )
    designs = study.designs(
        _chosen("mapping", mapping, get_args(Kind)),
        _chosen("bands", bands, tuple(BAND_SETS)),
        _chosen("front-end", front_end, study.FRONT_ENDS),
    )
    saved = study.PAPER_BEST if study.PAPER_BEST in designs else designs[0]
    table = study.Manifest(manifest, label, tested)
    if plot:
        require_picture(plot, force)
    if out:
        require_new(out, force)
    cases = list(progress(table.measured(), table.scores.size, "Measuring"))
    labels = (
        "model-labelled keywords"
        if label.casefold() == "listener"
        else f"{label} of {manifest.name}"
    )
    designs = designs if tested else [saved]
    outcomes = {
        design: study.train(design, cases, table.scores, table.held_out, labels, seed)
        for design in progress(designs, len(designs), "Fitting")
    }
    if tested:
        say(f"fitted {sum(~table.held_out)} rows, tested {sum(table.held_out)}; labels: {labels}")
        for title, figure in (
            ("Table 1: RMSE", "rmse"),
            ("\nTable 2: Pearson's correlation", "pearson"),
        ):
            print(title)
            print_table(study.paper_table(list(outcomes.values()), figure))
        print("\nBeside the listener model, with 95% intervals")
        print_table(study.against_the_baseline(list(outcomes.values()), cases, table))
    if out:
        save_model(outcomes[saved].model, out)
        say(f"saved {', '.join(saved)} in {out}")
    if plot:
        from earmeter.lab.scatter import save_scatter

        save_scatter(list(outcomes.values()), plot)


def _chosen[Name: str](option: str, given: _Names, allowed: tuple[Name, ...]) -> list[Name]:
    names = [name.strip().lower() for text in given or () for name in text.split(",")]
    if wrong := [name for name in names if name not in (*allowed, "all")]:
        raise InputError(
            f"--{option} is '{wrong[0]}', but must be one of {', '.join(allowed)} or all"
        )
    return [name for name in allowed if name in names or "all" in names]
