import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from earmeter import extras
from earmeter.cli.common import Calibration, Channels, Force, TableFormat, Tracks, say
from earmeter.cli.progress import compilation_bar
from earmeter.errors import InputError
from earmeter.outputs import require_new, require_picture

if TYPE_CHECKING:
    from earmeter.offline.headset_files import Diagnosed


def headset(
    files: Annotated[
        list[Path],
        Argument(help="Recordings of both microphones, or folders of them.", readable=False),
    ],
    channels: Channels = None,
    track: Tracks = None,
    calibration: Calibration = None,
    target: Annotated[
        float | None,
        Option(metavar="DB", help="The A-weighted attenuation that each fit has to reach."),
    ] = None,
    plot: Annotated[Path | None, Option(metavar="PNG", help="Draw the long-term spectra.")] = None,
    save_metric: Annotated[
        Path | None, Option(metavar="TOML", help="Save SRMR-IEM with this wearer's own weights.")
    ] = None,
    style: TableFormat = "table",
    force: Force = False,
) -> None:
    """Diagnose earpieces from recordings, and check their fits.

    With a target, the exit status is 3 if a fit fails, and else 1 if one cannot be judged.
    """
    from earmeter.cli.limits import BROKEN_LIMIT
    from earmeter.cli.typed import parse_calibration, parse_channels
    from earmeter.engine.monitor import MOST_TARGET_DB
    from earmeter.offline.headset_files import Diagnosed, diagnosed, takes_among

    takes, roles, offsets_db = (
        takes_among(files),
        parse_channels(channels),
        parse_calibration(calibration),
    )
    if len(takes) > 1 and (track or plot or save_metric):
        raise InputError("--track, --plot and --save-metric are for one recording")
    if target is not None and not 0 <= target <= MOST_TARGET_DB:
        raise InputError(f"the target is {target:g} dB, but must be from 0 to {MOST_TARGET_DB}")

    def check_outputs() -> None:
        if plot:
            extras.require("evaluate", "matplotlib")
            require_picture(plot, force)
        if save_metric:
            require_new(save_metric, force)

    def every_fit() -> Iterator[Diagnosed]:
        for take in takes:
            try:
                yield from diagnosed(take, track or [], roles, offsets_db, target, check_outputs)
            except InputError as error:
                if len(takes) == 1:
                    raise
                yield Diagnosed(take, None, None, target, str(error))

    with compilation_bar(say):
        fits = list(every_fit())
    _print(fits, style)
    if plot or save_metric:
        _save(fits, plot, save_metric)
    verdicts = [fit.row["verdict"] for fit in fits if target is not None]
    if "fail" in verdicts:
        say(f"{verdicts.count('fail')} of {len(fits)} fits fall short of {target:g} dB")
        raise typer.Exit(BROKEN_LIMIT)
    if "cannot judge" in verdicts or any(fit.report is None for fit in fits):
        say("not every fit could be judged; each row gives its reason")
        raise typer.Exit(1)


def _print(fits: list[Diagnosed], style: str) -> None:
    from earmeter.sinks.rows import print_rows, print_table

    if style == "json":
        for fit in fits:
            print(json.dumps(fit.record))
    elif style == "csv" or len(fits) > 1 or not (report := fits[0].report):
        print_rows((fit.row for fit in fits), style, decimals=1)
    else:
        snr = report.reasons["snr"] if report.snr_db is None else f"{report.snr_db:.1f} dB"
        print(f"The wearer speaks {report.speaking_share:.0%} of the time. In-ear SNR: {snr}")
        note = f" ({report.notes['attenuation']})" if report.notes else ""
        print(f"Attenuation{note}:", report.reasons.get("attenuation", ""))
        judged = {hz: f"{db:.1f} dB" for hz, db in report.attenuation_db.items() if db is not None}
        if judged:
            print_table([{f"{hz} Hz": judged.get(hz, "too quiet") for hz in report.attenuation_db}])
        if (row := fits[0].row)["a_weighted_db"] is not None:
            print(f"A-weighted: {row['a_weighted_db']} dB ({row['low_db']} to {row['high_db']})")
        if row["verdict"]:
            why = f", as {row['note']}" if row["note"] else ""
            print(f"Against {row['target_db']:g} dB: {row['verdict']}{why}")
        for line in report.warnings.lines:
            print(line)


def _save(fits: list[Diagnosed], plot: Path | None, metric: Path | None) -> None:
    from earmeter.offline.headset import save_wearer_metric

    if len(fits) > 1:
        raise InputError("--plot and --save-metric are for one wearer, and this has several fits")
    spectra = fits[0].report.spectra if fits[0].report else None
    if metric:
        save_wearer_metric(spectra, metric)
    if plot:
        from earmeter.lab.figures import save_spectra

        if spectra is None:
            raise InputError("there are no spectra to draw, as the wearer never speaks")
        save_spectra(spectra, plot)
