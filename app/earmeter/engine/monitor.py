"""The live analysis. It has no thread and no clock: time is the count of samples."""

from collections.abc import Mapping
from math import log10
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import MOST_SIZE, as_columns, checked_rate, require_channel
from earmeter.engine.analysers import FACTORIES
from earmeter.engine.channel import LOOK_AHEAD_MS, Channel
from earmeter.engine.preset_files import PresetName
from earmeter.engine.quality import QUALITY_METRIC
from earmeter.engine.reading import Level, Reading, Reason, Score
from earmeter.engine.rig import Rig, load_rig
from earmeter.engine.wiring import WiringCheck
from earmeter_dsp.core import HOP_MS, Floats
from earmeter_dsp.levels import split_and_measure

_CLIPPED = 0.999  # 16-bit full scale is 0.99997, and some converters stop just short of it


class Monitor:
    """Rolling scores for a stream of audio, one `Reading` every 64 ms.

    `preset` is ``headset``, ``binaural``, ``both``, ``single`` or the path of a rig file.
    `channels` maps roles to channel numbers, which count from 1. It and any other key of a rig,
    such as `window_s`, `gate` or `model`, replace the preset's own. Unless `device` is false,
    identical channels are taken for a wiring fault.

    >>> monitor = Monitor("headset", 48000, channels={"iem": 1, "oem": 2})
    >>> monitor.push(np.zeros((4800, 2)))[0].reasons["iem.srmr-iem"]
    'silent'
    """

    def __init__(
        self,
        preset: PresetName | Rig,
        sample_rate: int,
        channels: Mapping[str, int] | None = None,
        *,
        device: bool = True,
        **settings: Any,
    ) -> None:
        self.rig = load_rig(preset, channels, **settings)
        self._wiring = WiringCheck(self.rig, device)
        self.sample_rate = checked_rate(sample_rate)
        self._width = max(self.rig.channels.values())
        self._look_ahead = -(-self.sample_rate * LOOK_AHEAD_MS // 1000)
        room = self._boundary(1) + 1 + self._look_ahead
        self._buffer = np.zeros((room, self._width), np.float32)
        self._hop = 0  # the next to be read
        self._buffered_from = self._received = 0  # in samples from the start
        self._due = self._boundary(1) + self._look_ahead
        self._gap_until = -1
        self._dropouts = 0
        self._restart()
        self.titles = {key: title for a in self._analysers for key, title in a.titles.items()}
        """The key of each score, and what people call it."""

    def push(self, block: ArrayLike) -> list[Reading]:
        """Take any number of samples, (samples,) or (samples, channels), float or integer PCM.

        A hop's reading comes once the audio has run 16 ms past its end.
        """
        samples = as_columns(block)
        if samples.shape[1] < self._width:
            self.require_channels(samples.shape[1])
        readings = []
        start, count = 0, len(samples)
        while start < count:
            taken = min(count - start, self._due - self._received)
            filled = self._received - self._buffered_from
            self._buffer[filled : filled + taken] = samples[start : start + taken, : self._width]
            start += taken
            self._received += taken
            if self._received == self._due:
                readings.append(self._read())
        return readings

    def gap(self, lost_samples: int = 0) -> list[Reading]:
        """Say that audio was lost here. Time moves on, and no score spans the gap."""
        self._dropouts += 1
        self._gap_until = self._received + lost_samples
        return self._push_silence(lost_samples)

    def finish(self) -> list[Reading]:
        """At the end of the audio, the reading that was still waiting for its 16 ms, if any."""
        missing = self._due - self._received
        return self._push_silence(missing) if missing <= self._look_ahead else []

    def require_channels(self, available: int) -> None:
        """Refuse a source that lacks the channel of some role."""
        for role, number in self.rig.channels.items():
            require_channel(number, available, f" for the role {role}")

    def _push_silence(self, count: int) -> list[Reading]:
        return self.push(np.broadcast_to(np.float32(0), (count, self._width)))

    def _boundary(self, hop: int) -> int:
        return -(-hop * HOP_MS * self.sample_rate // 1000)

    def _restart(self) -> None:
        rig, rate = self.rig, self.sample_rate
        self._channels = {
            role: Channel(
                rate, rig.metrics_for(role) + (QUALITY_METRIC,) * (role in rig.quality_roles)
            )
            for role in rig.channels
        }
        self._analysers = [analyser for factory in FACTORIES for analyser in factory(rig, rate)]
        self._fresh = True

    def _read(self) -> Reading:
        block = self._buffer[: self._received - self._buffered_from]
        rows = np.empty(block.shape[::-1], np.float32)
        measured = split_and_measure(block, rows).tolist()
        audio = {role: rows[number - 1] for role, number in self.rig.channels.items()}
        levels = {role: measured[number - 1] for role, number in self.rig.channels.items()}
        self._hop += 1
        self._due = self._boundary(self._hop + 1) + self._look_ahead
        if gap := self._buffered_from <= self._gap_until:
            scores = self._skip(Reason.GAP)
        elif not all(peak <= MOST_SIZE for _, peak in levels.values()):
            scores = self._skip(Reason.BAD_SAMPLES)
        else:
            scores = self._analyse(audio)
        meters = tuple(
            _level(role, mean_square, peak, self.rig.calibration.get(role))
            for role, (mean_square, peak) in levels.items()
        )
        warnings = tuple(score.warning for score in scores if score.warning)
        warnings += () if gap else self._wiring.step(meters, audio)
        return Reading(self._hop * HOP_MS / 1000, tuple(scores), meters, self._dropouts, warnings)

    def _analyse(self, audio: dict[str, Floats]) -> list[Score]:
        self._buffered_from, self._fresh = self._received, False
        hop = {role: channel.push(audio[role]) for role, channel in self._channels.items()}
        scores: list[Score] = []
        for analyser in self._analysers:
            scores += analyser.step(hop, scores)
        return scores

    def _skip(self, reason: Reason) -> list[Score]:
        """Leave this hop out, and start afresh from the first sample of the next."""
        filled = self._received - self._buffered_from
        self._buffer[: self._look_ahead] = self._buffer[filled - self._look_ahead : filled]
        self._buffered_from = self._received - self._look_ahead
        if not self._fresh:
            self._restart()
        return [Score(key, None, reason) for key in self.titles]


def _level(role: str, mean_square: float, peak: float, offset_db: float | None) -> Level:
    if not (mean_square > 0 and peak <= MOST_SIZE):
        return Level(role, None, None, False)
    rms_db = 10 * log10(mean_square)
    spl_db = None if offset_db is None else rms_db + offset_db
    return Level(role, rms_db, 20 * log10(peak), peak >= _CLIPPED, spl_db)
