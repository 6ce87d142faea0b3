"""The reference-free quality score as a measure."""

from functools import cache
from statistics import fmean

import numpy as np

from earmeter.measures.hops import Hops
from earmeter.measures.kept_rows import KeptRows
from earmeter.measures.measure import Measure
from earmeter.weights import quality_weights, talker_weights
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.quality.score import QualityRows, window_quality
from earmeter_dsp.spectra import HOP, ShortTimeSpectra
from earmeter_dsp.speech_gate import SpeechGate
from earmeter_dsp.window import FULL_WINDOW, split_windows

QUALITY = "quality"
_LEAST_HOPS = hops(0.5)
_LEAST_SILENCE = 16  # samples; a shift of 1 ms moves the score by 0.3 RMS


class _AfterSilence:
    """Rows whose hops are counted from the first sound, and not from the start of the stream.

    Where the hops fall in the speech moves the score by a point or two, and seldom by ten. So
    digital silence before a sound must not move them.
    """

    def __init__(self) -> None:
        self._spectra, self._gate = ShortTimeSpectra(), SpeechGate(talker_weights().gate)
        self._network = QualityRows(quality_weights())
        self._pending, self._seen = np.zeros(0, np.float32), 0

    def push(self, channel: Hops) -> Floats:
        """One row for each hop. Those before the first whole hop of sound stand for silence."""
        sound = channel.samples.ravel()[max(channel.silence - self._seen, 0) :]
        self._seen += channel.count * HOP
        sound = np.concatenate((self._pending, sound))
        whole, self._pending = np.split(sound, [sound.size // HOP * HOP])
        voice = self._gate.push(self._spectra.push(whole))
        rows = self._network.push(whole.reshape(-1, HOP), voice)
        if silent := channel.count - len(rows):
            return np.concatenate((np.tile(_silent_row(), (silent, 1)), rows))
        return rows


@cache
def _silent_row() -> Floats:
    zeros = np.zeros(FULL_WINDOW * HOP, np.float32)
    voice = SpeechGate(talker_weights().gate).push(ShortTimeSpectra().push(zeros))
    return QualityRows(quality_weights()).push(zeros.reshape(-1, HOP), voice)[-1:]


class Quality(Measure):
    """Speech is scored in windows of about 4 s, as the network was trained, and gets their mean."""

    name = family = QUALITY
    title, unit, decimals = "Quality", "/100", 0
    limits = usual = 0, 100
    about = (
        "An estimate of how good the speech sounds. "
        "Clean speech is near 90, and real in-ear speech about 30."
    )
    system_error = 5.0  # docs/measurements.md says how it was found
    needs, networks = ("speech", "samples"), ("quality", "talker")

    def prepare(self) -> None:
        self._network = QualityRows(quality_weights())

    def reset(self) -> None:
        self._network.reset()
        self._after_silence: _AfterSilence | None = None

    def rows(self, channel: Hops) -> Floats:
        if channel.silence >= _LEAST_SILENCE:
            self._after_silence = self._after_silence or _AfterSilence()
            return self._after_silence.push(channel)
        return self._network.push(channel.samples, channel.voice)

    def score(self, rows: Floats) -> float:
        return fmean([self._of_window(window) for window in split_windows(rows)])

    def enough(self, rows: KeptRows) -> KeptRows:
        """Sound with no speech in it is scored whole, and scores low."""
        return rows if len(rows) >= _LEAST_HOPS else rows.only(None)

    def score_recording(self, rows: KeptRows) -> float:
        return fmean(map(self._of_window, rows.windows()))

    def titles(self, key: str, microphone: str) -> dict[str, str]:
        return {key: f"{microphone} quality"}

    def _of_window(self, rows: Floats) -> float:
        return window_quality(quality_weights(), rows)
