"""The intelligibility of a whole binaural recording."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import Inspection, as_columns, checked_rate
from earmeter.errors import InputError
from earmeter.measures.intelligibility import (
    BlindIntelligibility,
    SeparatedIntelligibility,
    StemIntelligibility,
)
from earmeter.measures.measure import LEAST_SPEECH_S, Measure
from earmeter.offline.reference import require_covered
from earmeter.offline.whole_recording import WholeRecording
from earmeter.settings.hearing import AudiogramName, ProtectorName
from earmeter.settings.preset_files import PresetName
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter_dsp.binaural.intelligibility import Intelligibility
from earmeter_dsp.binaural.listener import Scale
from earmeter_dsp.binaural.mapping import Model
from earmeter_dsp.core import Floats, finished, segment
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ

_LEAST_STEM_MS, _LEAST_MS = 256, round(1000 * LEAST_SPEECH_S)
MOST_OFFSET = 10 * RATE_HZ  # between the start of a reference and that of the recording


def intelligibility(
    audio: ArrayLike | None,
    sample_rate: int,
    speech: ArrayLike | None = None,
    noise: ArrayLike | None = None,
    reference: ArrayLike | None = None,
    *,
    model: PresetName | Model = "listener",
    scale: Scale = "sentences",
    talker_deg: float = 0.0,
    calibration: Mapping[str, float] | None = None,
    audiogram: AudiogramName | None = None,
    protector: ProtectorName | None = None,
    at_eardrum: bool | None = None,
) -> Intelligibility:
    """Estimate the share of speech that a listener with these two ears would understand.

    The band SNRs (binaural paper, section 2) come from the stems if they are given, else from the
    reference, and else blind. A long recording is scored in windows of about 4 s of speech, and
    gets their mean.

    Args:
        audio: The two ears, shape (samples, 2), left first. It may be None if both stems are given.
        sample_rate: In hertz, of every array.
        speech: The talker alone at the ears, of the same shape.
        noise: All else at the ears. With `audio`, one of the two stems is enough.
        reference: A clean recording of the talker, shape (samples,). With stems it shows what a
            room or a processor has done to the speech, which is otherwise estimated blind.
        model: ``listener``, one of the paper's mappings ``dnn`` and ``rf``, or a trained file.
        scale: The listener model's scale: keywords in ``sentences``, or single ``words``.
        talker_deg: Whom the blind estimate follows where talkers compete; positive is to the right.
        calibration: The dB SPL that would read 0 dBFS, as in ``{"left": 120, "right": 120}``.
            With it the threshold of hearing, the spread of masking and high levels count.
        audiogram: A type of Bisgaard's such as ``N3``, a table's path, ``{hertz: dB HL}``, or one
            of those for each of ``left`` and ``right``. It needs the calibration.
        protector: The attenuation in dB of a protector that the listener puts on: six or seven
            octaves from 125 Hz, or ``{hertz: dB}``. It needs the calibration.
        at_eardrum: Whether the microphones were in the ear canals, and not in the free field.

    Returns:
        Scores from 0 to 1 for both ears, each ear and the better ear, with an interval, the band
        SNRs, the effective SNR, the spatial release, the SII and with a reference the STI. With no
        audible speech, `score` is None and `reason` says so.

    Raises:
        InputError: If the audio is silent, too short or of the wrong shape.

    >>> noise = np.random.default_rng(0).standard_normal((32000, 2))
    >>> intelligibility(noise, 16000).reason
    'no audible speech'
    """
    rate = checked_rate(sample_rate)
    rig = load_rig(
        "binaural", model=model, scale=scale, talker_deg=talker_deg, calibration=calibration,
        audiogram=audiogram, protector=protector, at_eardrum=at_eardrum,
    )  # fmt: skip
    estimate = Estimate(rig)
    estimate.add(audio, rate, speech, noise, reference)
    return estimate.result()


class Estimate:
    """Takes a recording `whole`, or else one stretch after another."""

    def __init__(self, rig: Rig, whole: bool = True) -> None:
        self._rig, self._whole = rig, whole
        self._started: tuple[Measure, WholeRecording] | None = None

    def add(
        self,
        audio: ArrayLike | None,
        rate: int,
        speech: ArrayLike | None,
        noise: ArrayLike | None,
        reference: ArrayLike | None,
    ) -> None:
        measure: Measure
        if speech is not None or noise is not None:
            wanted, unwanted = checked_stems(audio, speech, noise, rate)
            if reference is None:
                measure = StemIntelligibility(self._rig.mapping)
                sounds = np.concatenate((wanted, unwanted))
            else:
                measure = SeparatedIntelligibility(self._rig.mapping, "stems")
                talker = _checked(reference, rate, "reference", 1)[0]
                sounds = _separated(talker, wanted, self._whole)
                sounds[2:4] += unwanted
        elif reference is not None:
            # With all of a recording at hand, the path is fitted to it at once, and not tracked.
            ears = _checked(audio, rate, "audio", 2)
            talker = _checked(reference, rate, "reference", 1)[0]
            measure = SeparatedIntelligibility(self._rig.mapping)
            sounds = _separated(talker, ears, self._whole)
        else:
            measure = BlindIntelligibility(self._rig.mapping, self._rig.talker_deg)
            sounds = _checked(audio, rate, "audio", 2)
        self._started = self._started or (measure, _recording_for(measure, not self._whole))
        self._started[1].push(sounds.T, last=self._whole)

    def result(self) -> Intelligibility:
        assert self._started
        measure, recording = self._started
        if not self._whole:
            recording.push(np.zeros((0, len(measure.roles)), np.float32), last=True)
        result: Intelligibility = recording.result(measure)
        return result


def _recording_for(measure: Measure, may_spill: bool) -> WholeRecording:
    columns = {role: column for column, role in enumerate(measure.roles)}
    return WholeRecording([measure], RATE_HZ, columns, may_spill=may_spill, least_ms=0)


def _checked(
    audio: ArrayLike | None, rate: int, name: str, channels: int, stem: bool = False
) -> Floats:
    """At 16 kHz, shape (channels, samples). A stem may be silent, or a single short word."""
    try:
        samples = as_columns(audio)  # type: ignore[arg-type]
        if samples.shape[1] != channels:
            need = "two ears, (samples, 2)" if channels == 2 else "one channel"
            raise InputError(f"the audio has shape {samples.shape}, but must be {need}")
        rows = np.ascontiguousarray(samples.T)
        inspections = [Inspection(rate) for _ in rows]
        for inspection, row in zip(inspections, rows, strict=True):
            inspection.push(row)
            inspection.require_length(_LEAST_STEM_MS if stem else _LEAST_MS)
        if not stem:
            Inspection.require_sound(*inspections)
    except InputError as error:
        raise type(error)(str(error).replace("the audio", f"the {name}")) from None
    return resampled(rows, rate, RATE_HZ)


def checked_stems(
    audio: ArrayLike | None, speech: ArrayLike | None, noise: ArrayLike | None, rate: int
) -> tuple[Floats, Floats]:
    """Speech and noise at 16 kHz, each (2, samples), from any two of the three."""
    given = {"speech": speech, "noise": noise, "audio": audio}
    names = [name for name, value in given.items() if value is not None][:2]
    if len(names) < 2:
        raise InputError(f"the {names[0]} stem needs the other stem, or the mixture")
    first, second = (_checked(given[name], rate, name, 2, stem=True) for name in names)
    if first.shape != second.shape:
        raise InputError(
            f"the {names[0]} lasts {first.shape[1] / RATE_HZ:g} s and the {names[1]} "
            f"{second.shape[1] / RATE_HZ:g} s, but they must be as long as each other"
        )
    if names[1] == "noise":
        return first, second
    return (first, second - first) if names[0] == "speech" else (second - first, first)


def stem_rows_of(speech: Floats, noise: Floats) -> Floats:
    """The rows of the hops that hold speech, from stems of shape (2, samples) at 16 kHz."""
    recording = _recording_for(measure := StemIntelligibility(), may_spill=False)
    recording.push(np.concatenate((speech, noise)).T, last=True)
    return measure.spoken(recording.rows(measure)[1]).array()


def _separated(talker: Floats, ears: Floats, whole: bool) -> Floats:
    """Five channels: the talker at each ear, the rest at each ear, and the talker in step."""
    from earmeter_dsp.alignment import finding_delay  # brings in SciPy, which is slow
    from earmeter_dsp.binaural.reference import fit_path, stretch_edges

    size, start = ears.shape[1], 6 * MOST_OFFSET
    most = min(MOST_OFFSET, max(size, talker.size))
    offset = finished(finding_delay(talker[:start], ears[:, :start], most))
    if whole:
        require_covered(talker, max(ears, key=np.var), offset)
    aligned, sounds = segment(talker, -offset, size - offset), np.empty((5, size), np.float32)
    for first, last in pairwise(stretch_edges(aligned)):
        path = fit_path(aligned[first:last], ears[:, first:last])
        sounds[:2, first:last] = path.speech(talker, first - offset, last - offset)
        sounds[4, first:last] = path.dry(talker, first - offset, last - offset)
    sounds[2:4] = ears - sounds[:2]
    return sounds
