"""The two-microphone diagnostics of a whole recording."""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike

from earmeter.audio import Inspection, as_columns, checked_rate
from earmeter.engine.analysers.earpiece import SPEAKING
from earmeter.engine.monitor import Monitor
from earmeter.engine.preset_files import load_metric, write_preset
from earmeter.engine.reading import Reading
from earmeter.engine.rig_files import load_rig
from earmeter.errors import InputError
from earmeter_dsp.core import Floats
from earmeter_dsp.headset.earpiece import LongTermSpectra
from earmeter_dsp.headset.leak import OCTAVES_HZ, Seal

LEAST_SPECTRA_S = 3.0
_LEAST_MS = 1000


@dataclass(frozen=True, eq=False, slots=True)
class HeadsetReport:
    """Medians of the live readings. What could not be measured is None, and has a reason."""

    speaking_share: float
    snr_db: float | None
    attenuation_db: dict[int, float | None]
    """By octave, in Hz."""
    reasons: dict[str, str]
    warnings: dict[str, float]
    """Each alarm or wiring fault, and when it first came, in seconds."""
    spectra: LongTermSpectra | None = field(repr=False)


def headset(
    audio: ArrayLike,
    sample_rate: int,
    channels: Mapping[str, int] | None = None,
    calibration: Mapping[str, float] | None = None,
) -> HeadsetReport:
    """Diagnose a recording of an earpiece: by default, channel 1 is `iem` and channel 2 `oem`."""
    return diagnose([as_columns(audio)], checked_rate(sample_rate), channels, calibration)


def diagnose(
    pieces: Iterable[Floats],
    rate: int,
    channels: Mapping[str, int] | None,
    calibration: Mapping[str, float] | None,
) -> HeadsetReport:
    rig = load_rig(
        "headset", channels, calibration=calibration, quality=(), metrics={"iem": (), "oem": ()}
    )
    if rig.channels.keys() != {"iem", "oem"}:
        raise InputError("the channels must be those of one earpiece, as in iem=1,oem=2")
    monitor, tally, inspections = Monitor(rig, rate), _Tally(), (Inspection(rate), Inspection(rate))
    for piece in pieces:
        monitor.require_channels(piece.shape[1])
        for inspection, number in zip(inspections, rig.channels.values(), strict=True):
            inspection.push(np.ascontiguousarray(piece[:, number - 1]))
        tally.add(monitor.push(piece))
    inspections[0].require_length(_LEAST_MS)
    Inspection.require_sound(*inspections)
    return tally.report()


class _Tally:
    def __init__(self) -> None:
        self._speaking, self._snrs_db = array("f"), array("d")
        self._octaves_db = [array("d") for _ in OCTAVES_HZ]
        self._warnings: dict[str, float] = {}
        self._spectra: LongTermSpectra | None = None

    def add(self, readings: list[Reading]) -> None:
        for reading in readings:
            speaking, snr, seal = (
                reading[f"iem.{name}"] for name in (SPEAKING, "snr", "attenuation")
            )
            self._speaking.append(speaking.value or 0)
            if isinstance(speaking.detail, LongTermSpectra):
                self._spectra = speaking.detail
            if snr.value is not None and not snr.reason:
                self._snrs_db.append(snr.value)
            if isinstance(seal.detail, Seal) and not seal.reason:
                for judged, db in zip(self._octaves_db, seal.detail.attenuation_db, strict=True):
                    judged.extend(() if db is None else (db,))
            for warning in reading.warnings:
                self._warnings.setdefault(warning, reading.time_s)

    def report(self) -> HeadsetReport:
        reasons = {}
        if not any(self._octaves_db):
            reasons["attenuation"] = (
                "too quiet to judge: it needs half a second of noise without the wearer's voice"
            )
        if not self._snrs_db:
            reasons["snr"] = (
                "the leak was not measured before the speech" if self._spectra else "no speech"
            )
        return HeadsetReport(
            fmean(self._speaking),
            float(np.median(self._snrs_db)) if self._snrs_db else None,
            {
                hz: float(np.median(db)) if db else None
                for hz, db in zip(OCTAVES_HZ, self._octaves_db, strict=True)
            },
            reasons,
            self._warnings,
            self._spectra,
        )


def save_wearer_metric(spectra: LongTermSpectra | None, path: Path) -> None:
    """SRMR-IEM with this wearer's own weights, as a metric preset."""
    if spectra is None or spectra.seconds < LEAST_SPECTRA_S:
        raise InputError(
            f"a wearer's weights need at least {LEAST_SPECTRA_S + 1:g} s of their speech"
        )
    table = structs.asdict(load_metric("srmr-iem")) | {
        "title": "SRMR-IEM, own weights",
        "weighting": spectra.weighting(),
    }
    del table["name"], table["toolbox"]
    write_preset(path, table)
