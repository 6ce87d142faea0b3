from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from earmeter.cli.common import (
    AtEardrum,
    Audiogram,
    Calibration,
    Channels,
    Duration,
    Force,
    Headless,
    Listen,
    LogFormat,
    ModelName,
    Output,
    Plugins,
    Present,
    Protector,
    ScaleName,
    Screenshot,
    Settings,
    Talker,
    Tracks,
)
from earmeter.cli.live import Display, run, run_headless
from earmeter.cli.typed import parse_calibration, parse_channels, parse_values
from earmeter.errors import InputError
from earmeter.outputs import require_new_folder

if TYPE_CHECKING:
    from earmeter.engine.block import Source
    from earmeter.settings.rig import Rig
    from earmeter.sources.choice import Choice


def monitor(
    device: Annotated[
        str | None, Option(metavar="NAME", help="A name, part of one, or a number from 'devices'.")
    ] = None,
    file: Annotated[
        Path | None,
        Option(help="Play a file, a folder of one take's tracks, or a recording.", readable=False),
    ] = None,
    track: Tracks = None,
    start: Annotated[float, Option(metavar="S", min=0, help="Seek to this time in it.")] = 0,
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="headset, binaural, both, single, tuning or a TOML file.  "
            "[default: headset, or single for one channel]",
        ),
    ] = None,
    channels: Channels = None,
    window: Annotated[
        float | None, Option(metavar="S", help="Seconds of speech in a score.")
    ] = None,
    gate: Annotated[bool | None, Option(help="Keep all but speech out of the SRMR window.")] = None,
    model: ModelName = None,
    scale: ScaleName = None,
    talker: Talker = None,
    calibration: Calibration = None,
    audiogram: Audiogram = None,
    protector: Protector = None,
    at_eardrum: AtEardrum = None,
    ratings: Annotated[Path | None, Option(metavar="TOML", help="Curves from 'evaluate'.")] = None,
    rate: Annotated[int | None, Option(metavar="HZ", help="In place of the device's own.")] = None,
    plugin: Plugins = None,
    values: Settings = None,
    listen: Listen = None,
    output: Output = "default",
    record: Annotated[Path | None, Option(metavar="DIR", help="Record in this new folder.")] = None,
    osc_in: Annotated[str | None, Option(metavar="[HOST:]PORT", help="Take OSC messages.")] = None,
    osc_out: Annotated[
        str | None, Option(metavar="[HOST:]PORT", help="Send readings by OSC.")
    ] = None,
    lsl: Annotated[
        Literal["machine", "network"] | None,
        Option(case_sensitive=False, help="Offer readings by LSL, this far."),
    ] = None,
    present: Present = False,
    headless: Headless = False,
    style: LogFormat = None,
    duration: Duration = None,
    screenshot: Screenshot = None,
    force: Force = False,
) -> None:
    """Monitor a device or a recording."""
    from earmeter.cli.common import say
    from earmeter.plan import Outlets, Plan
    from earmeter.settings.plugins import measures_among
    from earmeter.settings.rig_files import load_rig
    from earmeter.sources.choice import Choice
    from earmeter.sources.osc import endpoint

    if (device is None) == (file is None):
        raise InputError("give either --device NAME (see 'earmeter devices') or --file PATH")
    if file and rate:
        raise InputError("--rate is for a device; a file states its own")
    if device is not None and (track or start):
        raise InputError("--track and --start are for a file")
    at, to = (endpoint(text) if text else None for text in (osc_in, osc_out))
    tracks = tuple(map(str, track or ()))
    choice = (
        Choice("file", str(file), None, tracks)
        if device is None
        else Choice("device", device, rate)
    )
    roles = parse_channels(channels)
    source, rig = _opened(choice, preset, roles, plugin)
    rig = load_rig(
        rig,
        window_s=window,
        gate=gate,
        model=model,
        scale=scale,
        talker_deg=talker,
        calibration=rig.calibration | (parse_calibration(calibration) or {}),
        ratings=ratings,
        audiogram=audiogram,
        protector=protector,
        at_eardrum=at_eardrum,
    )
    if (audiogram or protector) and not rig.ears:
        raise InputError("an audiogram or a protector is for intelligibility, which needs two ears")
    if values or listen == "processed":
        rig = rig.with_chain().with_values(parse_values(values))
    for measure in measures_among(rig.plugins):
        if not measure.runs_live:
            say(f"{measure.name} cannot run live; it scores files, loops and snapshots")
    if ratings and not rig.rated_scores:
        raise InputError(
            f"{ratings} has curves for {', '.join(rig.ratings)}, and no such score runs"
        )
    outlets = Outlets(
        record and require_new_folder(record, force), at, to, lsl, listen, output, force
    )
    if start and start >= (source.duration_s or float("inf")):
        raise InputError(f"--start is {start:g} s, but {source.name} lasts {source.duration_s:g} s")
    end_s = start + duration if duration and duration > 0 else duration
    plan = Plan(choice, rig, source, outlets, end_s, start)
    run(plan, Display(headless, style, screenshot, force, present))


def _opened(
    choice: Choice, preset: str | None, roles: dict[str, int] | None, plugins: list[str] | None
) -> tuple[Source, Rig]:
    """The source, and the preset that was named or else the one that suits it."""
    from earmeter.settings.plugins import load_plugins
    from earmeter.settings.rig_files import load_rig
    from earmeter.sources.recording import Recording, as_recorded, recorded_wiring

    loaded = load_plugins(plugins or ())
    rig = load_rig(preset or "headset", roles, plugins=loaded)
    source = choice.open(rig)
    if isinstance(source, Recording) and not preset:
        rig = load_rig(source.usual_rig(loaded), calibration={}, matching={})
    elif not (preset or roles):
        recorded = recorded_wiring(Path(choice.name)) if choice.kind == "file" else None
        rig = load_rig(recorded or source.usual_rig(), plugins=loaded)
    return source, as_recorded(Path(choice.name), rig, roles) if choice.kind == "file" else rig


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("earmeter", version("earmeter"))
        raise typer.Exit


def resume(
    context: typer.Context,
    _: Annotated[
        bool, Option("--version", callback=_print_version, help="Show it and exit.")
    ] = False,
) -> None:
    if context.invoked_subcommand is None:
        from earmeter.engine.session import Session
        from earmeter.plan import Plan
        from earmeter.ui.state.preferences import Preferences, first_choice

        last = (preferences := Preferences.load()).last
        if Display().in_window():
            from earmeter.ui.shell.launch import launch

            launch(last and Plan(*last))
        else:
            choice, rig = last or first_choice()
            source = choice.open(rig)
            rig = preferences.calibrated(source.name, rig)
            run_headless(Session(source, rig), Plan(choice, rig), None)
