from pathlib import Path
from typing import Annotated

from typer import Option

from earmeter.cli.common import (
    AtEardrum,
    Audiogram,
    Calibration,
    Channels,
    Jobs,
    ModelName,
    Paths,
    Protector,
    ScaleName,
    TableFormat,
    Talker,
    Tracks,
    run_batch,
)

_Companion = Path | None


def intelligibility(
    paths: Paths,
    speech: Annotated[_Companion, Option(help="The speech stem, or a folder of namesakes.")] = None,
    noise: Annotated[_Companion, Option(help="The noise stem, likewise.")] = None,
    reference: Annotated[
        _Companion, Option(help="A clean recording of the talker, likewise.")
    ] = None,
    channels: Channels = None,
    track: Tracks = None,
    model: ModelName = None,
    scale: ScaleName = None,
    talker: Talker = None,
    calibration: Calibration = None,
    audiogram: Audiogram = None,
    protector: Protector = None,
    at_eardrum: AtEardrum = None,
    style: TableFormat = "table",
    jobs: Jobs = None,
) -> None:
    """Estimate the intelligibility of binaural recordings."""
    from earmeter.cli.typed import parse_calibration, parse_channels
    from earmeter.offline.intelligibility_rows import IntelligibilityRows

    settings = {
        "model": model,
        "scale": scale,
        "talker_deg": talker,
        "audiogram": audiogram,
        "protector": protector,
        "at_eardrum": at_eardrum,
        "calibration": parse_calibration(calibration),
    }
    rows = IntelligibilityRows(
        parse_channels(channels), settings, paths, track or (), speech, noise, reference,
        with_bands=style == "json",
    )  # fmt: skip
    run_batch(rows, paths, style, jobs)
