"""The rows of ``earmeter score``: every channel and metric gets one, with a score or a reason."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from earmeter.engine.quality import QUALITY, Measure, measure_name
from earmeter.errors import InputError
from earmeter.offline.channel_scorer import ChannelScorer
from earmeter.sources.file import AudioFile
from earmeter_dsp.spectra import RATE_HZ
from earmeter_dsp.srmr.metric import Metric


@dataclass(frozen=True, slots=True)
class ScoreRow:
    file: str
    channel: int | None
    metric: str
    score: float | None = None
    reason: str | None = None
    speech_share: float | None = None
    rate_hz: int | None = None
    """The rate of the analysis."""


def score_rows(path: Path, metrics: Sequence[Measure], gate: bool) -> list[dict[str, object]]:
    return [asdict(row) for row in _score_file(path, metrics, gate)]


def _score_file(path: Path, metrics: Sequence[Measure], gate: bool) -> list[ScoreRow]:
    try:
        channels = _read_channels(AudioFile(path), metrics)
    except InputError as error:
        reason = str(error).removeprefix(f"{path}: ")
        return [
            ScoreRow(str(path), None, measure_name(metric), reason=reason) for metric in metrics
        ]
    return [
        _filled(ScoreRow(str(path), number, measure_name(metric)), channel, metric, gate)
        for number, channel in enumerate(channels, 1)
        for metric in metrics
    ]


def _read_channels(file: AudioFile, metrics: Sequence[Measure]) -> list[ChannelScorer | InputError]:
    ratios = [metric for metric in metrics if isinstance(metric, Metric)]
    channels: list[ChannelScorer | InputError] = [
        ChannelScorer(file.sample_rate, ratios, True, QUALITY in metrics, may_spill=True)
        for _ in range(file.channels)
    ]

    def each(action: Callable[[ChannelScorer, int], None]) -> None:
        for column, channel in enumerate(channels):
            try:
                if isinstance(channel, ChannelScorer):
                    action(channel, column)
            except InputError as error:
                channels[column] = error

    for piece in file.pieces():
        each(lambda channel, column: channel.push(piece[:, column]))  # noqa: B023
    each(lambda channel, _: channel.finish())
    return channels


def _filled(
    row: ScoreRow, channel: ChannelScorer | InputError, metric: Measure, gate: bool
) -> ScoreRow:
    if isinstance(channel, InputError):
        return replace(row, reason=str(channel))
    row = replace(row, speech_share=channel.speech_share)
    if isinstance(metric, str):
        return replace(row, score=channel.quality().score, rate_hz=RATE_HZ)
    try:
        result = channel.score(metric, gate)
    except InputError as error:
        return replace(row, reason=str(error))
    return replace(row, score=result.score, rate_hz=result.rate_hz)
