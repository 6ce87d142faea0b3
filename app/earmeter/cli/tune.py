import json
import signal
import threading
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from earmeter import extras
from earmeter.cli.common import (
    ChainPreset,
    Channels,
    Force,
    Plugins,
    Settings,
    Tracks,
    say,
)
from earmeter.cli.progress import compilation_bar, progress_bar
from earmeter.outputs import require_new, require_picture

if TYPE_CHECKING:
    from earmeter.settings.enhancers import Values
    from earmeter.tuning.search import Tuned


def tune(
    source: Annotated[Path, Argument(metavar="IN", help="A file, or a recording.", readable=False)],
    out: Annotated[Path, Option(metavar="TOML", help="The preset to write.")],
    preset: ChainPreset = None,
    channels: Channels = None,
    track: Tracks = None,
    plugin: Plugins = None,
    values: Settings = None,
    parameter: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="An address or a stage to tune; repeat for more.  [default: all]"
        ),
    ] = None,
    objective: Annotated[
        str, Option(metavar="NAME", help="Any measure of one microphone, or its file.")
    ] = "quality",
    reference: Annotated[
        Path | None, Option(help="The clean speech, for ESTOI and the like.")
    ] = None,
    trials: int = 200,
    seed: int = 0,
    plot: Annotated[Path | None, Option(metavar="PNG", help="Draw the search.")] = None,
    style: Annotated[Literal["table", "json"], Option("--format", case_sensitive=False)] = "table",
    force: Force = False,
) -> None:
    """Search for the chain's best values on a file.

    It searches on the first 60% of the speech, and keeps the starting values unless the gain holds
    on the rest. Ctrl-C ends the search early.
    """
    extras.require("tune", "optuna")
    from earmeter.cli.chain_input import open_with_chain
    from earmeter.settings.catalogue import load_measure
    from earmeter.settings.rig_files import save_rig
    from earmeter.sources.sounds import read_sound
    from earmeter.tuning.objective import Objective
    from earmeter.tuning.search import excerpt_of, require_short, search

    audio, rig = open_with_chain(source, track, preset, channels, plugin, values)
    require_short(audio.duration_s)
    clean, cancelled = read_sound(reference) if reference else None, threading.Event()
    measure = load_measure(objective, rig.plugins)
    require_new(out, force)
    if plot:
        extras.require("tune", "matplotlib")
        require_picture(plot, force)
    aim = "Raising" if measure.higher_is_better else "Lowering"
    with compilation_bar(say), progress_bar(trials, f"{aim} {measure.name}") as advance:
        excerpt = excerpt_of(audio.pieces(), audio.channels, audio.sample_rate, rig, clean, say)
        goal = Objective(measure, excerpt, rig.enhancers)
        signal.signal(signal.SIGINT, lambda *_: cancelled.set())
        start, names = (
            rig.enhancers.values,
            [n.strip() for text in parameter or () for n in text.split(",")],
        )
        tuned = search(
            goal, rig.enhancers, start, names, trials, seed, lambda _: advance(), cancelled
        )
    save_rig(rig.with_values(tuned.values), out)
    if style == "json":
        print(json.dumps(asdict(tuned) | {"trials": len(tuned.trials)}))
    else:
        _print(tuned, start)
    say(f"wrote {out}")
    if plot:
        from earmeter.lab.figures import save_search

        save_search(tuned, measure.higher_is_better, plot)


def _print(tuned: Tuned, start: Values) -> None:
    from earmeter.sinks.rows import print_table

    (searched_s, held_out_s), name = tuned.seconds, tuned.objective
    scores = {
        (name, f"searched, {searched_s:.1f} s"): (tuned.raw[0], *tuned.searched),
        (name, f"held out, {held_out_s:.1f} s"): (tuned.raw[1], *tuned.held_out),
        **{(other, "held out"): values for other, values in tuned.opinions.items()},
    }
    columns = "measure", "speech", "raw", "before", "after"
    print_table([dict(zip(columns, (*what, *v), strict=True)) for what, v in scores.items()])
    print(f"\n{tuned.summary}\n")
    print_table(
        [
            {"parameter": a, "before": start[a], "after": v}
            for a, v in tuned.values.items()
            if v != start[a]
        ]
    )
