from pathlib import Path
from typing import Annotated

from typer import Option

from earmeter.cli.common import (
    Channels,
    Jobs,
    ModelName,
    Paths,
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
    style: TableFormat = "table",
    jobs: Jobs = None,
) -> None:
    """Estimate the intelligibility of binaural recordings."""
    from earmeter.cli.typed import parse_channels
    from earmeter.offline.intelligibility_rows import IntelligibilityRows

    settings = {"model": model, "scale": scale, "talker_deg": talker}
    rows = IntelligibilityRows(
        parse_channels(channels), settings, paths, track or (), speech, noise, reference,
        with_bands=style == "json",
    )  # fmt: skip
    run_batch(rows, paths, style, jobs)
