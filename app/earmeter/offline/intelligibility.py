"""The intelligibility of a whole binaural recording."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import Inspection, as_columns, checked_rate
from earmeter.engine.analysers.intelligibility import blind_rows
from earmeter.engine.model_files import estimator_weights, talker_weights
from earmeter.engine.preset_files import PresetName
from earmeter.engine.rig import LEAST_SPEECH_S, Rig
from earmeter.engine.rig_files import load_rig
from earmeter.errors import InputError
from earmeter.offline.reference import require_covered
from earmeter_dsp.binaural.band_snr import speech_hops
from earmeter_dsp.binaural.evidence import Evidence, Source, from_blind, from_stems, stem_rows
from earmeter_dsp.binaural.intelligibility import Intelligibility, Judge, mean_of
from earmeter_dsp.binaural.listener import Scale
from earmeter_dsp.binaural.mapping import Model
from earmeter_dsp.core import Floats, hops, segment
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import HOP, RATE_HZ, ShortTimeSpectra, Spectra
from earmeter_dsp.speech_gate import SpeechGate
from earmeter_dsp.window import FULL_WINDOW, split_windows

_LEAST_STEM_MS, _LEAST_MS = 256, round(1000 * LEAST_SPEECH_S)
_CLEAR_ODDS = 3.0
_DROWNING = 10 ** (6 / 10)
_SPOKEN_SHARE = 0.8  # of the hops of running speech
_NEAR = 4  # hops
_PIECE = 64 * HOP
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
) -> Intelligibility:
    """Estimate the share of speech that a listener with these two ears would understand.

    `audio` has shape (samples, 2), left ear first. Band SNRs come from the stems `speech` and
    `noise` if given (with `audio`, one is enough), else from a clean one-channel `reference` of
    the talker, else blind. Where talkers compete, the blind estimate is of the one at `talker_deg`.
    A long recording is scored in windows of about 4 s of speech, and gets their mean.

    >>> noise = np.random.default_rng(0).standard_normal((32000, 2))
    >>> intelligibility(noise, 16000).reason
    'no audible speech'
    """
    rate = checked_rate(sample_rate)
    rig = load_rig("binaural", model=model, scale=scale, talker_deg=talker_deg)
    estimate = Estimate(rig)
    estimate.add(audio, rate, speech, noise, reference)
    return estimate.result()


class Estimate:
    """Takes a recording whole, or stretch by stretch."""

    def __init__(self, rig: Rig, whole: bool = True) -> None:
        self._whole = whole
        self._judge, self._talker_deg = Judge(rig.model, rig.scale), rig.talker_deg
        self._source: Source = "blind"
        self._windows: list[Intelligibility] = []
        self._heard_power: list[float] = []
        self._unheard_power: list[float] = []

    def add(
        self,
        audio: ArrayLike | None,
        rate: int,
        speech: ArrayLike | None,
        noise: ArrayLike | None,
        reference: ArrayLike | None,
    ) -> None:
        if speech is not None or noise is not None:
            if reference is not None:
                raise InputError("give the speech and noise stems or a reference, not both")
            self._source, stems = "stems", checked_stems(audio, speech, noise, rate)
        elif reference is not None:
            ears, talker = (
                _checked(audio, rate, "audio", 2),
                _checked(reference, rate, "reference", 1),
            )
            self._source, stems = "reference", _separated(talker[0], ears, self._whole)
        else:
            return self._add_blind(_checked(audio, rate, "audio", 2))
        rows, critical = stem_rows_of(*stems), self._judge.needs_critical_bands
        self._windows += map(self._judge, stem_windows(rows, critical, self._source))
        return None

    def result(self) -> Intelligibility:
        """Blind, noise far over the speech that was heard is taken to drown more of it."""
        limit = _DROWNING * np.median(self._heard_power) if self._heard_power else np.inf
        drowned = round(_SPOKEN_SHARE * sum(p > limit for p in self._unheard_power) / FULL_WINDOW)
        nothing = self._judge.nothing(self._source)
        return mean_of([*self._windows, *[nothing] * drowned] or [nothing])

    def _add_blind(self, ears: Floats) -> None:
        weights, pair = estimator_weights(), blind_rows(self._talker_deg)
        left, right = (SpeechGate(talker_weights().gate) for _ in range(2))
        parts = []
        for a, b in _spectra_in_pieces(ears):
            voices = left.push(a), right.push(b)
            parts.append((*pair.push(*voices), (voices[0].power + voices[1].power).sum(axis=1)))
        rows, odds, power = (np.concatenate(field) for field in zip(*parts, strict=True))
        # Stray hops of a long noise must not add up to a talker: there has to be a second of speech
        # within a window, or one clear word.
        span, worth = min(FULL_WINDOW, odds.size), np.select((odds > _CLEAR_ODDS, odds > 0), (4, 1))
        enough = np.convolve(worth, np.ones(span), "valid") >= hops(LEAST_SPEECH_S)
        heard = (odds > 0) & (np.convolve(enough, np.ones(span)) > 0)
        self._windows += (self._judge(from_blind(weights, w)) for w in split_windows(rows[heard]))
        self._heard_power += (float(w.mean()) for w in split_windows(power[heard]))
        near = np.convolve(heard, np.ones(2 * _NEAR + 1))[_NEAR:-_NEAR] > 0
        self._unheard_power += power[~near].tolist()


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


def _spectra_in_pieces(channels: Floats) -> Iterator[list[Spectra]]:
    stages = [ShortTimeSpectra() for _ in channels]
    for start in range(0, channels.shape[1] - HOP + 1, _PIECE):
        yield [
            stage.push(row[start : start + _PIECE])
            for stage, row in zip(stages, channels, strict=True)
        ]


def stem_rows_of(speech: Floats, noise: Floats) -> Floats:
    """The rows of the hops that hold speech."""
    pieces = zip(_spectra_in_pieces(speech), _spectra_in_pieces(noise), strict=True)
    rows = np.concatenate([stem_rows(*piece) for piece in pieces])
    return rows[speech_hops(rows[:, 0])]


def stem_windows(rows: Floats, critical: bool, source: Source) -> list[Evidence]:
    return [from_stems(window, critical, source) for window in split_windows(rows)]


def _separated(talker: Floats, ears: Floats, whole: bool) -> tuple[Floats, Floats]:
    from earmeter_dsp.binaural import reference as paths  # brings in SciPy, which is slow

    size, start = ears.shape[1], 6 * MOST_OFFSET
    offset = paths.find_delay(
        talker[:start], ears[:, :start], min(MOST_OFFSET, max(size, talker.size))
    )
    if whole:
        require_covered(talker, max(ears, key=np.var), offset)
    aligned = segment(talker, -offset, size - offset)
    speech = np.empty_like(ears)
    edges = np.linspace(0, size, -(-size // paths.CONTEXT) + 1).astype(int).tolist()
    for first, last in pairwise(edges):
        path = paths.fit_path(aligned[first:last], ears[:, first:last])
        speech[:, first:last] = path.speech(talker, first - offset, last - offset)
    return speech, ears - speech
