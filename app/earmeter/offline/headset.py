"""The two-microphone diagnostics of a whole recording."""

from array import array
from collections import deque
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
from earmeter.engine.reading import UNCALIBRATED, Reading
from earmeter.engine.rig_files import load_rig
from earmeter.errors import InputError
from earmeter.offline.warnings import FirstWarnings
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.headset.leak import OCTAVES_HZ
from earmeter_dsp.headset.own_voice import InEarSnr, LongTermSpectra
from earmeter_dsp.headset.seal import Seal

LEAST_SPECTRA_S = 3.0
_LEAST_MS = 1000
_MOST_WAITING = hops(3600)  # readings of speech that wait for the leak to be measured
_SETTLING = hops(1)  # from the leak's first measurement until it is applied to those


@dataclass(frozen=True, eq=False, slots=True)
class HeadsetReport:
    """Medians of the live readings. What could not be measured is None, and has a reason."""

    speaking_share: float
    snr_db: float | None
    attenuation_db: dict[int, float | None]
    """By octave, in Hz."""
    reasons: dict[str, str]
    warnings: FirstWarnings
    """Each alarm or wiring fault, and when it first came, in seconds."""
    spectra: LongTermSpectra | None = field(repr=False)
    notes: dict[str, str]
    """What has to be said beside a value: that the attenuation is uncalibrated."""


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
    if rig.channels["iem"] == rig.channels["oem"]:
        raise InputError(
            f"iem and oem are both channel {rig.channels['iem']}, but must be two microphones"
        )
    monitor, inspections = Monitor(rig, rate), (Inspection(rate), Inspection(rate))
    tally, differ = _Tally(), False
    for piece in pieces:
        monitor.require_channels(piece.shape[1])
        for inspection, number in zip(inspections, rig.channels.values(), strict=True):
            inspection.push(np.ascontiguousarray(piece[:, number - 1]))
        tally.add(monitor.push(piece))
        first, second = (piece[:, number - 1] for number in rig.channels.values())
        differ = differ or not np.array_equal(first, second)
    inspections[0].require_length(_LEAST_MS)
    Inspection.require_sound(*inspections)
    if not differ:
        raise InputError("the channels of iem and oem are identical: is the recording mono?")
    return tally.report(calibrated=rig.is_calibrated("iem"))


class _Tally:
    def __init__(self) -> None:
        self._speaking, self._snrs_db = array("f"), array("d")
        self._octaves_db = [array("d") for _ in OCTAVES_HZ]
        self._warnings = FirstWarnings()
        self._waiting: deque[Floats] = deque(maxlen=_MOST_WAITING)
        self._leak: Floats | None = None
        self._measured_hops = 0
        self._spectra: LongTermSpectra | None = None

    def add(self, readings: list[Reading]) -> None:
        for reading in readings:
            speaking, snr, seal = (
                reading[f"iem.{name}"] for name in (SPEAKING, "snr", "attenuation")
            )
            self._speaking.append(speaking.value or 0)
            if isinstance(speaking.detail, LongTermSpectra):
                self._spectra = speaking.detail
            if isinstance(snr.detail, InEarSnr):
                self._add_snr(snr.detail, bool(speaking.value))
            if isinstance(seal.detail, Seal) and not seal.reason:
                for judged, db in zip(self._octaves_db, seal.detail.attenuation_db, strict=True):
                    judged.extend(() if db is None else (db,))
            self._warnings.add(reading.time_s, reading.warnings)

    def _add_snr(self, snr: InEarSnr, speaking: bool) -> None:
        """Speech from before the leak was first measured is judged by that measurement."""
        if snr.band_gains is not None and self._measured_hops < _SETTLING:
            self._leak, self._measured_hops = snr.band_gains, self._measured_hops + 1
        if speaking and snr.db is None:
            self._waiting.append(snr.total)
        elif speaking:
            self._snrs_db.append(snr.db or 0)

    def report(self, calibrated: bool) -> HeadsetReport:
        reasons, earlier = {}, (InEarSnr.of(total, self._leak).db for total in self._waiting)
        self._snrs_db.extend(db for db in earlier if db is not None)
        if not any(self._octaves_db):
            reasons["attenuation"] = (
                "too quiet to judge: it needs half a second of noise without the wearer's voice"
            )
        if not self._snrs_db:
            reasons["snr"] = (
                "too little noise leaks in to be measured" if self._waiting else "no speech"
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
            {} if calibrated else {"attenuation": UNCALIBRATED},
        )


def save_wearer_metric(spectra: LongTermSpectra | None, path: Path) -> None:
    """SRMR-IEM with this wearer's own weights, as a metric preset."""
    if spectra is None or spectra.seconds < LEAST_SPECTRA_S:
        raise InputError(f"a wearer's weights need at least {LEAST_SPECTRA_S:g} s of their speech")
    table = structs.asdict(load_metric("srmr-iem")) | {
        "title": "SRMR-IEM, own weights",
        "weighting": spectra.weighting(),
    }
    del table["name"], table["toolbox"]
    write_preset(path, table)
