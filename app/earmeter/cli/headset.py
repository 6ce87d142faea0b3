import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from earmeter import extras
from earmeter.cli.common import Calibration, Channels, Force, Tracks, say
from earmeter.errors import InputError
from earmeter.outputs import require_new, require_picture


def headset(
    file: Annotated[Path, Argument(help="A recording of both microphones.", readable=False)],
    channels: Channels = None,
    track: Tracks = None,
    calibration: Calibration = None,
    plot: Annotated[Path | None, Option(metavar="PNG", help="Draw the long-term spectra.")] = None,
    save_metric: Annotated[
        Path | None, Option(metavar="TOML", help="Save SRMR-IEM with this wearer's own weights.")
    ] = None,
    style: Annotated[Literal["table", "json"], Option("--format", case_sensitive=False)] = "table",
    force: Force = False,
) -> None:
    """Diagnose an earpiece from a recording."""
    from earmeter.cli.typed import parse_calibration, parse_channels
    from earmeter.engine.compiling import compilation_note
    from earmeter.offline.headset import diagnose, save_wearer_metric
    from earmeter.settings.rig_files import load_rig
    from earmeter.sinks.rows import print_table
    from earmeter.sources.file import AudioFile
    from earmeter.sources.recording import as_recorded

    audio = AudioFile(file, *track or ())
    rig = as_recorded(file, load_rig("headset"), parse_channels(channels))
    roles = {role: n for role, n in rig.channels.items() if role != "reference"}
    offsets_db = rig.calibration | (parse_calibration(calibration) or {})
    if plot:
        extras.require("evaluate", "matplotlib")
        require_picture(plot, force)
    if save_metric:
        require_new(save_metric, force)
    with compilation_note(say):
        report = diagnose(audio.pieces(), audio.sample_rate, roles, offsets_db)

    names = ("speaking_share", "snr_db", "attenuation_db", "reasons", "notes", "warnings")
    if style == "json":
        spectra = report.spectra and {
            "hz": report.spectra.hz.round().tolist(),
            **dict(
                zip(("iem_db", "oem_db"), report.spectra.level_db.round(1).tolist(), strict=True)
            ),
        }
        print(
            json.dumps(
                {"file": str(file), **{n: getattr(report, n) for n in names}, "spectra": spectra}
            )
        )
    else:
        snr = report.reasons["snr"] if report.snr_db is None else f"{report.snr_db:.1f} dB"
        print(f"The wearer speaks {report.speaking_share:.0%} of the time. In-ear SNR: {snr}")
        note = f" ({report.notes['attenuation']})" if report.notes else ""
        print(f"Attenuation{note}:", report.reasons.get("attenuation", ""))
        judged = {hz: f"{db:.1f} dB" for hz, db in report.attenuation_db.items() if db is not None}
        if judged:
            print_table([{f"{hz} Hz": judged.get(hz, "too quiet") for hz in report.attenuation_db}])
        for line in report.warnings.lines:
            print(line)

    if save_metric:
        save_wearer_metric(report.spectra, save_metric)
    if plot:
        from earmeter.lab.figures import save_spectra

        if report.spectra is None:
            raise InputError("there are no spectra to draw, as the wearer never speaks")
        save_spectra(report.spectra, plot)
