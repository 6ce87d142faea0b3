from pathlib import Path
from typing import Annotated

from typer import Option

from earmeter.cli.common import Jobs, Paths, TableFormat, run_batch
from earmeter.errors import InputError

_Levels = str | None


def sti(
    paths: Paths,
    speech: Annotated[
        _Levels, Option(metavar="DB,...", help="dB SPL in the 7 octaves from 125 Hz.")
    ] = None,
    noise: Annotated[_Levels, Option(metavar="DB,...", help="Likewise.")] = None,
    style: TableFormat = "table",
    jobs: Jobs = None,
) -> None:
    """Give the speech transmission index of impulse responses."""
    from earmeter.cli.typed import parse_numbers
    from earmeter.offline.sti import require_response
    from earmeter.offline.sti import sti as transmission
    from earmeter.sources.file import AudioFile

    levels = parse_numbers(speech), parse_numbers(noise)
    transmission([1.0], 16000, *levels)  # wrong levels are a mistake, and no fault of a file

    def rows(path: Path) -> list[dict[str, object]]:
        scores: dict[int | None, float | None] = {None: None}
        try:
            file, reason = AudioFile(path), None
            require_response(file.duration_s)
            response, rate = file.whole(), file.sample_rate
            numbers = range(1, file.channels + 1)
            scores = {n: transmission(response, rate, *levels, n).score for n in numbers}
        except InputError as error:
            reason = str(error).removeprefix(f"{path}: ")
        return [
            {"file": str(path), "channel": channel, "score": score, "reason": reason}
            for channel, score in scores.items()
        ]

    run_batch(rows, paths, style, jobs)
