"""One channel of a whole recording, analysed piece by piece."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import Inspection, as_columns, checked_rate, require_channel
from earmeter.engine.channel import LOOK_AHEAD_MS, Channel, Filterbank, Filterbanks, filterbank_of
from earmeter.engine.quality import QUALITY_METRIC, QualityJudge, quality_rows
from earmeter.engine.rig import LEAST_SPEECH_S
from earmeter.errors import InputError
from earmeter.offline.spool import Spool, regrouped
from earmeter_dsp.core import HOP_MS, Floats, hops
from earmeter_dsp.quality.score import Quality
from earmeter_dsp.resample import Resampler
from earmeter_dsp.srmr import toolbox
from earmeter_dsp.srmr.envelopes import BANDS
from earmeter_dsp.srmr.frame_gate import FrameGate
from earmeter_dsp.srmr.metric import Metric
from earmeter_dsp.srmr.modulation import FRAME_HOPS, MODULATION_BANDS
from earmeter_dsp.srmr.ratio import Ratio, scorer
from earmeter_dsp.window import window_sizes

LEAST_MS = FRAME_HOPS * HOP_MS
_FIRST = FRAME_HOPS - 1  # the first hop that ends a whole frame
_LEAST_QUALITY_HOPS = hops(0.5)
_PIECE = 65536  # samples at a time, so that the work stays in the processor's cache


@dataclass(frozen=True, eq=False, slots=True)
class Srmr(Ratio):
    """The SRMR of one channel."""

    frames: Floats = field(repr=False)
    """The modulation energy that was scored, before weighting and limit: (frames, 23, 8)."""


class ChannelScorer:
    """Takes one channel of a recording piece by piece, then scores it by any of its metrics.

    With `find_speech` it also runs the speech gate, which costs more than SRMR itself. If it
    `may_spill`, what it has to keep goes to disk, so that memory does not grow with the file.
    """

    def __init__(
        self,
        sample_rate: int,
        metrics: Sequence[Metric],
        find_speech: bool,
        with_quality: bool = False,
        may_spill: bool = False,
    ) -> None:
        self._rate, self._may_spill = sample_rate, may_spill
        self._inspection = Inspection(sample_rate)
        streamed = [metric for metric in metrics if not metric.toolbox]
        self._stages = (Channel if find_speech else Filterbanks)(
            sample_rate, streamed + [QUALITY_METRIC] * with_quality
        )
        self._judge = QualityJudge(sample_rate) if with_quality else None
        self._quality_rows = Spool(may_spill)
        self._frames: dict[Filterbank, Spool] = defaultdict(lambda: Spool(may_spill))
        self._gate, self._speech = FrameGate(), bytearray()
        self._whole = Spool(may_spill) if len(streamed) < len(metrics) else None

    def push(self, samples: Floats) -> None:
        for start in range(0, samples.size, _PIECE):
            piece = np.ascontiguousarray(samples[start : start + _PIECE])
            self._inspection.push(piece)
            self._analyse(piece)

    def finish(self) -> None:
        self._inspection.require_length(LEAST_MS)
        self._inspection.require_sound()
        size = self._rate * LOOK_AHEAD_MS // 1000 + 1
        self._analyse(np.full(size, self._stages.offset, np.float32))

    @property
    def speech_share(self) -> float:
        """The share of the frames that hold speech."""
        return self._spoken / (self._hops - _FIRST)

    def score(self, metric: Metric, gate: bool) -> Ratio:
        chunks = self._scored(metric, gate)
        formula = scorer(metric, metric.analysis_rate_hz(self._rate))
        return formula.over(lambda: (c.reshape(-1, BANDS * MODULATION_BANDS) for c in chunks()))

    def score_with_frames(self, metric: Metric, gate: bool) -> Srmr:
        chunks = list(self._scored(metric, gate)())
        frames = chunks[0] if len(chunks) == 1 else np.concatenate(chunks)
        ratio = scorer(metric, metric.analysis_rate_hz(self._rate))(frames)
        return Srmr(ratio.score, ratio.spectrum, ratio.last_band, ratio.rate_hz, metric, frames)

    def quality(self) -> Quality:
        judge = self._judge
        assert judge
        gate = self._spoken >= _LEAST_QUALITY_HOPS
        sizes = window_sizes(self._spoken if gate else self._hops - _FIRST)
        spools = self._quality_rows, self._frames[judge.filterbank]
        windows = zip(
            *(regrouped(self._complete(spool, gate), sizes) for spool in spools), strict=True
        )
        return Quality(fmean(judge(quality_rows(*window)).score for window in windows))

    @property
    def _hops(self) -> int:
        return self._inspection.samples * 1000 // (self._rate * HOP_MS)

    @property
    def _spoken(self) -> int:
        return self._speech.count(1, _FIRST, self._hops)

    def _scored(self, metric: Metric, gate: bool) -> Callable[[], Iterable[Floats]]:
        bank = filterbank_of(metric, self._rate)
        if metric.toolbox:
            if gate:
                raise InputError(f"{metric.name} drops silence in its own way, and takes no gate")
            return self._toolbox_frames(*bank).__iter__
        if gate and self._spoken < hops(LEAST_SPEECH_S):
            raise InputError(f"the gate found less than {LEAST_SPEECH_S:g} s of speech")
        return lambda: self._complete(self._frames[bank], gate)

    def _complete(self, spool: Spool, gate: bool) -> Iterator[Floats]:
        """The rows of the frames that lie wholly in the audio, or with `gate` in its speech."""
        start = 0
        for chunk in spool:
            first, last = max(start, _FIRST), min(start + len(chunk), self._hops)
            rows = chunk[first - start : max(first, last) - start]
            yield rows[np.frombuffer(self._speech[first:last], bool)] if gate else rows
            start += len(chunk)

    def _analyse(self, samples: Floats) -> None:
        if isinstance(self._stages, Channel):
            analysis = self._stages.push(samples)
            frames = analysis.frames
            self._speech.extend(map(self._gate.push, analysis.voice.speech))
            if self._judge:
                self._quality_rows.append(self._judge.rows(analysis))
        else:
            frames = self._stages.modulation(samples)
        for bank, new in frames.items():
            self._frames[bank].append(new)
        if self._whole is not None:
            self._whole.append(samples)

    def _toolbox_frames(self, rate_hz: int, top_hz: float) -> Spool:
        def sound() -> Iterator[Floats]:
            return map(Resampler(self._rate, rate_hz).push, self._whole or ())

        peak = max(float(np.abs(piece).max(initial=0)) for piece in sound())
        stage, frames = toolbox.PaddedFrames(rate_hz, top_hz), Spool(self._may_spill)
        for piece in toolbox.without_silence(sound(), peak, rate_hz):
            frames.append(stage.push(piece))
        if stage.samples * 1000 < LEAST_MS * rate_hz:
            raise InputError(f"the audio is too short: under {LEAST_MS} ms once silence is dropped")
        frames.append(stage.finish())
        return frames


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
