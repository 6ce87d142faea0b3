"""The diagnosis of files: one for each file, or for each fit of a recording that names wearers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmeter.errors import InputError
from earmeter.offline.fits import Wearing, fit_cells, wearings
from earmeter.offline.headset import HeadsetReport, diagnose
from earmeter.settings.rig_files import load_rig
from earmeter.sources.file import AudioFile
from earmeter.sources.folders import files_under, named_as_audio, recording_at
from earmeter.sources.recording import Recording, as_recorded
from earmeter.weights import model_versions
from earmeter_dsp.core import Floats
from earmeter_dsp.headset.protection import CHECK_HOPS, UNMEASURED


class Diagnosed(NamedTuple):
    file: Path
    wearing: Wearing | None
    report: HeadsetReport | None
    target_db: float | None
    error: str = ""
    """Why there is no report."""

    @property
    def row(self) -> dict[str, object]:
        report, wearing = self.report, self.wearing
        cells = fit_cells(report.protection if report else UNMEASURED, self.target_db)
        return {
            "file": str(self.file),
            "wearer": wearing and wearing.wearer,
            "fit": wearing and wearing.fit,
            "snr_db": report and report.snr_db and round(report.snr_db, 1),
            **cells,
            "note": self.error or cells["note"],
            "warnings": "; ".join(report.warnings) or None if report else None,
            "models": model_versions("talker"),
        }

    @property
    def record(self) -> dict[str, object]:
        """All of it, for JSON."""
        record = {name: cell for name, cell in self.row.items() if not name.endswith("_hz")}
        if not (report := self.report):
            return record
        names = "speaking_share", "snr_db", "attenuation_db", "reasons", "notes", "warnings"
        record |= {name: getattr(report, name) for name in names} | {"spectra": None}
        if spectra := report.spectra:
            inner_db, outer_db = spectra.level_db.round(1).tolist()
            hz = spectra.hz.round().tolist()
            record["spectra"] = {"hz": hz, "iem_db": inner_db, "oem_db": outer_db}
        return record


def takes_among(paths: Sequence[Path]) -> list[Path]:
    """A folder of one-channel files is the tracks of one take. Any other is searched."""
    takes = []
    for path in paths:
        inside = list(files_under([path])) if path.is_dir() and not recording_at(path) else []
        inside = [one for one in inside if named_as_audio(one) or one.is_dir()]
        takes += inside if any(map(_has_two_channels, inside)) else [path]
    return takes


def _has_two_channels(path: Path) -> bool:
    try:
        return AudioFile(path).channels > 1
    except InputError:
        return False


def _between(pieces: Iterable[Floats], first: int, end: float) -> Iterator[Floats]:
    position = 0
    for piece in pieces:
        if position >= end:
            return
        if position + len(piece) > first:
            yield piece[max(first - position, 0) : int(min(end - position, len(piece)))]
        position += len(piece)


def diagnosed(
    file: Path,
    tracks: Sequence[Path],
    channels: Mapping[str, int] | None,
    calibration: Mapping[str, float] | None,
    target_db: float | None,
    once_open: Callable[[], None],
) -> Iterator[Diagnosed]:
    """With no `target_db`, each fit of a recording has the one that it was made with."""
    audio, rig = AudioFile(file, *tracks), as_recorded(file, load_rig("headset"), channels)
    roles = {role: number for role, number in rig.channels.items() if role != "reference"}
    known = audio.sample_rate, roles, {**rig.calibration, **(calibration or {})}, rig.matching
    events = Recording(file).events if recording_at(file) else []
    once_open()
    if not (fits := list(wearings(events, np.inf))):
        yield Diagnosed(file, None, diagnose(audio.pieces(), *known), target_db)
    for fit in fits:
        span = round(fit.start_s * audio.sample_rate), fit.end_s * audio.sample_rate
        target = fit.target_db if target_db is None else target_db
        try:
            report = diagnose(_between(audio.pieces(), *span), *known, CHECK_HOPS)
        except InputError as error:
            yield Diagnosed(file, fit, None, target, str(error))
        else:
            yield Diagnosed(file, fit, report, target)
