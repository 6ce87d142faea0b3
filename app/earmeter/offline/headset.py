"""The two-microphone diagnostics of a whole recording."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike

from earmeter.audio import as_columns, checked_rate, require_channel
from earmeter.errors import InputError
from earmeter.measures.earpiece import UNCALIBRATED
from earmeter.offline.warnings import FirstWarnings, MicrophoneCheck
from earmeter.offline.whole_recording import WholeRecording
from earmeter.settings.preset_files import load_metric, write_preset
from earmeter.settings.rig_files import load_rig
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.headset.leak import OCTAVES_HZ
from earmeter_dsp.headset.own_voice import LongTermSpectra
from earmeter_dsp.headset.protection import Protection, protection_of

LEAST_SPECTRA_S = 3.0
_LEAST_MS = 1000


@dataclass(frozen=True, eq=False, slots=True)
class HeadsetReport:
    """Medians over the recording. What could not be measured is None, and has a reason."""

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
    protection: Protection
    """The A-weighted attenuation with its uncertainty; `against` gives a verdict."""


def headset(
    audio: ArrayLike,
    sample_rate: int,
    channels: Mapping[str, int] | None = None,
    calibration: Mapping[str, float] | None = None,
) -> HeadsetReport:
    """Diagnose a recording of an earpiece's two microphones.

    Args:
        audio: Shape (samples, channels), float or integer PCM, at least 1 s long.
        sample_rate: In hertz.
        channels: The channels of the roles ``iem`` and ``oem``. By default they are 1 and 2.
        calibration: For each role, the dB SPL that would read 0 dBFS.

    Returns:
        The share of the time that the wearer speaks, the in-ear SNR, the attenuation by octave, the
        wearer's long-term spectra (SRMR-IEM paper, figure 1), and any warnings.

    Raises:
        InputError: If the audio is silent, too short, or not of two microphones.
    """
    return diagnose([as_columns(audio)], checked_rate(sample_rate), channels, calibration)


def diagnose(
    pieces: Iterable[Floats],
    rate: int,
    channels: Mapping[str, int] | None,
    calibration: Mapping[str, float] | None,
    matching: Mapping[str, float] | None = None,
    most_hops: int | None = None,
) -> HeadsetReport:
    """The `protection` is of the first `most_hops` of noise."""
    rig = load_rig(
        "headset", channels, calibration=calibration, matching=matching, quality=(),
        metrics={"iem": (), "oem": ()},
    )  # fmt: skip
    if rig.channels.keys() != {"iem", "oem"}:
        raise InputError("the channels must be those of one earpiece, as in iem=1,oem=2")
    if rig.channels["iem"] == rig.channels["oem"]:
        raise InputError(
            f"iem and oem are both channel {rig.channels['iem']}, but must be two microphones"
        )
    speaking, snr, attenuation = measures = [one.measure for one in rig.live_measures.values()]
    check, differ = MicrophoneCheck(rig, rate), False
    columns = {role: number - 1 for role, number in rig.channels.items()}
    recording = WholeRecording(
        measures, rate, columns, may_spill=True, calibration=rig.gains_db, least_ms=_LEAST_MS,
        watch=lambda by_role: check.follow(by_role["iem"].fits),
    )  # fmt: skip
    piece = np.zeros((0, max(rig.channels.values())), np.float32)
    for piece in pieces:
        for role, number in rig.channels.items():
            require_channel(number, piece.shape[1], f" for the role {role}")
        recording.push(piece)
        check.push(piece)
        differ = differ or not np.array_equal(piece[:, columns["iem"]], piece[:, columns["oem"]])
    recording.push(piece[:0], last=True)
    if not differ:
        raise InputError("the channels of iem and oem are identical: is the recording mono?")
    wearer, snr_db, octaves = map(recording.result, (speaking, snr, attenuation))
    reasons = {}
    if octaves.score is None:
        reasons["attenuation"] = (
            "too quiet to judge: it needs half a second of noise without the wearer's voice"
        )
    if snr_db is None:
        spoke = len(recording.rows(snr)[1]) >= hops(1)
        reasons["snr"] = "too little noise leaks in to be measured" if spoke else "no speech"
    notes = {} if rig.is_calibrated("iem") else {"attenuation": UNCALIBRATED}
    in_noise = recording.rows(attenuation)[1].array().reshape(-1, 1 + len(OCTAVES_HZ))[:most_hops]
    return HeadsetReport(
        wearer.score, snr_db, octaves.by_octave_db, reasons, check.warnings, wearer.spectra, notes,
        protection_of(in_noise[:, 1:], rig.is_calibrated("iem")),
    )  # fmt: skip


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
