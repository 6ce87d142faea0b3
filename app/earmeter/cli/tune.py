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
    progress_bar,
    say,
)
from earmeter.outputs import note_input, require_new, require_picture

if TYPE_CHECKING:
    from earmeter.engine.enhancers import Values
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
        str, Option(metavar="NAME", help="quality, an SRMR metric, pesq, pesq-nb or stoi.")
    ] = "quality",
    reference: Annotated[Path | None, Option(help="The clean speech, for PESQ and STOI.")] = None,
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
    from earmeter.engine.compiling import compilation_note
    from earmeter.engine.rig_files import save_rig
    from earmeter.sources.sounds import read_sound
    from earmeter.tuning.search import objective_for, require_short, search

    audio, rig = open_with_chain(source, track, preset, channels, plugin, values)
    require_short(audio.duration_s)
    clean, cancelled = read_sound(reference) if reference else None, threading.Event()
    if objective.lower().endswith(".toml"):
        note_input(Path(objective))
    require_new(out, force)
    if plot:
        extras.require("tune", "matplotlib")
        require_picture(plot, force)
    with compilation_note(say), progress_bar(trials, "Searching") as advance:
        goal = objective_for(audio.whole(), audio.sample_rate, rig, objective, clean, say)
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

        save_search(tuned, plot)


def _print(tuned: "Tuned", start: "Values") -> None:
    from earmeter.sinks.rows import print_table

    parts = zip(
        ("searched", "held out"), tuned.seconds, (tuned.searched, tuned.held_out), strict=True
    )
    print_table(
        [{tuned.objective: f"{n}, {s:.1f} s", "before": a, "after": b} for n, s, (a, b) in parts]
    )
    print(f"\n{tuned.summary}\n")
    print_table(
        [
            {"parameter": a, "before": start[a], "after": v}
            for a, v in tuned.values.items()
            if v != start[a]
        ]
    )
