"""One channel of a whole recording, analysed piece by piece."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import Inspection, as_columns, checked_rate, require_channel
from earmeter.engine.channel import LOOK_AHEAD_MS, Channel, Filterbank, Filterbanks, filterbank_of
from earmeter.engine.quality import QUALITY_METRIC, QualityJudge
from earmeter.engine.rig import LEAST_SPEECH_S
from earmeter.errors import InputError
from earmeter_dsp.core import HOP_MS, Floats, hops
from earmeter_dsp.quality.score import Quality
from earmeter_dsp.resample import Resampler
from earmeter_dsp.srmr import toolbox
from earmeter_dsp.srmr.frame_gate import FrameGate
from earmeter_dsp.srmr.metric import Metric
from earmeter_dsp.srmr.modulation import FRAME_HOPS
from earmeter_dsp.srmr.ratio import Ratio, scorer
from earmeter_dsp.window import split_windows

LEAST_MS = FRAME_HOPS * HOP_MS
_LEAST_QUALITY_HOPS = hops(0.5)
_PIECE = 65536  # samples at a time, so that the work stays in the processor's cache


@dataclass(frozen=True, eq=False, slots=True)
class Srmr(Ratio):
    """The SRMR of one channel."""

    frames: Floats = field(repr=False)
    """The modulation energy that was scored, before weighting and limit: (frames, 23, 8)."""


class ChannelScorer:
    """Takes one channel of a recording piece by piece, then scores it by any of its metrics.

    With `find_speech` it also runs the speech gate, which costs more than SRMR itself.
    """

    def __init__(
        self,
        sample_rate: int,
        metrics: Sequence[Metric],
        find_speech: bool,
        with_quality: bool = False,
    ) -> None:
        self._rate = sample_rate
        self._inspection = Inspection(sample_rate)
        streamed = [metric for metric in metrics if not metric.toolbox]
        self._stages = (Channel if find_speech else Filterbanks)(
            sample_rate, streamed + [QUALITY_METRIC] * with_quality
        )
        self._judge = QualityJudge(sample_rate) if with_quality else None
        self._quality_rows: list[Floats] = []
        self._frames: dict[Filterbank, list[Floats]] = {}
        self._gate = FrameGate()
        self._speech: list[bool] = []
        self._whole: list[Floats] | None = [] if len(streamed) < len(metrics) else None

    def push(self, samples: Floats) -> None:
        for start in range(0, samples.size, _PIECE):
            piece = np.ascontiguousarray(samples[start : start + _PIECE])
            self._inspection.push(piece)
            self._analyse(piece)

    def finish(self) -> None:
        self._inspection.require_length(LEAST_MS)
        self._inspection.require_sound()
        self._analyse(np.zeros(self._rate * LOOK_AHEAD_MS // 1000 + 1, np.float32))

    @property
    def speech_share(self) -> float:
        """The share of the frames that hold speech."""
        return float(np.mean(self._speech[FRAME_HOPS - 1 : self._hops]))

    def score(self, metric: Metric, gate: bool) -> Srmr:
        bank = filterbank_of(metric, self._rate)
        if metric.toolbox:
            if gate:
                raise InputError(f"{metric.name} drops silence in its own way, and takes no gate")
            frames = self._toolbox_frames(*bank)
        else:
            frames = np.concatenate(self._frames[bank])[FRAME_HOPS - 1 : self._hops]
        if gate:
            frames = frames[self._speech[FRAME_HOPS - 1 : self._hops]]
            if len(frames) < hops(LEAST_SPEECH_S):
                raise InputError(f"the gate found less than {LEAST_SPEECH_S:g} s of speech")
        ratio = scorer(metric, bank[0])(frames)
        return Srmr(ratio.score, ratio.spectrum, ratio.last_band, ratio.rate_hz, metric, frames)

    def quality(self) -> Quality:
        assert self._judge
        frames = np.concatenate(self._frames[self._judge.filterbank])[: self._hops]
        rows = np.hstack(
            (np.concatenate(self._quality_rows)[: self._hops], frames.reshape(len(frames), -1))
        )
        speech = rows[self._speech[: self._hops]]
        windows = split_windows(
            speech if len(speech) >= _LEAST_QUALITY_HOPS else rows[FRAME_HOPS - 1 :]
        )
        return Quality(float(np.mean([self._judge(window).score for window in windows])))

    @property
    def _hops(self) -> int:
        return self._inspection.samples * 1000 // (self._rate * HOP_MS)

    def _analyse(self, samples: Floats) -> None:
        if isinstance(self._stages, Channel):
            analysis = self._stages.push(samples)
            frames = analysis.frames
            self._speech += map(self._gate.push, analysis.voice.speech)
            if self._judge:
                self._quality_rows.append(self._judge.rows(analysis))
        else:
            frames = self._stages.modulation(samples)
        for bank, new in frames.items():
            self._frames.setdefault(bank, []).append(new)
        if self._whole is not None:
            self._whole.append(samples)

    def _toolbox_frames(self, rate_hz: int, top_hz: float) -> Floats:
        samples = Resampler(self._rate, rate_hz).push(np.concatenate(self._whole or ()))
        kept = toolbox.drop_silence(samples, rate_hz)
        if kept.size * 1000 < LEAST_MS * rate_hz:
            raise InputError(f"the audio is too short: under {LEAST_MS} ms once silence is dropped")
        return toolbox.padded_frames(kept, rate_hz, top_hz)


def one_channel(
    audio: ArrayLike,
    sample_rate: int,
    channel: int | None,
    metrics: Sequence[Metric],
    find_speech: bool,
    with_quality: bool = False,
) -> ChannelScorer:
    """Check an array, and analyse its only channel or the one named."""
    samples = as_columns(audio)
    count = samples.shape[1]
    if channel is None and count > 1:
        raise InputError(
            f"the audio has shape {samples.shape}, which is {count} channels: "
            f"choose one with channel=1 to {count}"
        )
    recording = ChannelScorer(checked_rate(sample_rate), metrics, find_speech, with_quality)
    recording.push(samples[:, require_channel(1 if channel is None else channel, count)])
    recording.finish()
    return recording
