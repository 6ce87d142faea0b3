from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from earmeter.cli.common import (
    Calibration,
    Channels,
    Duration,
    Force,
    Headless,
    LogFormat,
    ModelName,
    ScaleName,
    Screenshot,
    Talker,
)
from earmeter.cli.live import run
from earmeter.errors import InputError


def monitor(
    device: Annotated[
        str | None, Option(metavar="NAME", help="A name, part of one, or a number from 'devices'.")
    ] = None,
    file: Annotated[Path | None, Option(help="Play a recording instead.", readable=False)] = None,
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="headset, binaural, both, single or a TOML file.  "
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
    ratings: Annotated[Path | None, Option(metavar="TOML", help="Curves from 'evaluate'.")] = None,
    rate: Annotated[int | None, Option(metavar="HZ", help="In place of the device's own.")] = None,
    headless: Headless = False,
    style: LogFormat = None,
    duration: Duration = None,
    screenshot: Screenshot = None,
    force: Force = False,
) -> None:
    """Monitor a device or a recording."""
    from earmeter.engine.rig import load_rig, parse_calibration, parse_channels
    from earmeter.sources.choice import Choice

    if (device is None) == (file is None):
        raise InputError("give either --device NAME (see 'earmeter devices') or --file PATH")
    if file and rate:
        raise InputError("--rate is for a device; a file states its own")
    choice = Choice("file", str(file)) if device is None else Choice("device", device, rate)
    roles = parse_channels(channels)
    preset = preset or ("headset" if roles else choice.usual_preset())
    rig = load_rig(
        preset,
        roles,
        window_s=window,
        gate=gate,
        model=model,
        scale=scale,
        talker_deg=talker,
        calibration=parse_calibration(calibration),
        ratings=ratings,
    )
    run(choice, rig, headless, style, duration, screenshot, force)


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
        from earmeter.ui.memory import recall

        run(*recall(), resumed=True)
