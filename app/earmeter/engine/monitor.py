"""The live analysis. It has no thread and no clock: time is the count of samples."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import as_columns, checked_rate, require_channel
from earmeter.engine.analysers import FACTORIES, Analyser, Lasting
from earmeter.engine.block import Block
from earmeter.engine.bursts import BurstWatch
from earmeter.engine.channel import LOOK_AHEAD_MS, Analysis, Channel
from earmeter.engine.model_files import talker_weights
from earmeter.engine.preset_files import PresetName
from earmeter.engine.quality import QUALITY_METRIC
from earmeter.engine.reading import Event, Level, Reading, Reason, Score
from earmeter.engine.rig import ENHANCED, Rig
from earmeter.engine.rig_files import load_rig
from earmeter.engine.wiring import WiringCheck
from earmeter.errors import InputError
from earmeter.text import printable
from earmeter_dsp.core import HOP_MS, Floats
from earmeter_dsp.headset.earpiece import Earpiece
from earmeter_dsp.levels import split_and_measure
from earmeter_dsp.spectra import RATE_HZ

MOST_LABEL = 200

_ENHANCED_LEAD = 128  # zeros in place of the look-ahead that resampling has used up


class Monitor:
    """Rolling scores for a stream of audio, one `Reading` every 64 ms.

    `preset` is ``headset``, ``binaural``, ``both``, ``single``, ``tuning`` or a rig's file.
    `channels` maps roles to channel numbers, which count from 1. It and any other key of a rig,
    such as `window_s`, `gate` or `chain`, replace the preset's own; `plugins` adds stages to the
    chain. Unless `device` is false, identical channels are taken for a wiring fault.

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
        self._bursts, self._events = BurstWatch(), deque[Event]()
        self.enhancers = self.rig.enhancers
        self.values = dict(self.enhancers.values)
        """The chain's parameters as they are now, by address."""
        self._chain = self.enhancers.chain(self.sample_rate, live=True)
        self.taps: list[Callable[[Mapping[str, Analysis]], None]] = []
        """Each is called with every hop that is analysed, by role."""
        self._earpieces = {roles: Earpiece(talker_weights()) for roles in self.rig.earpieces}
        self._analysers: list[Analyser] = []
        self._restart()
        self.titles = {key: title for a in self._analysers for key, title in a.titles.items()}
        """The key of each score, and what people call it."""

    @property
    def faults(self) -> tuple[str, ...]:
        """Each stage of the chain that is bypassed, and why."""
        return tuple(f"{n} is bypassed: {printable(why)}" for n, why in self._chain.faults.items())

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
        if not isinstance(lost_samples, Integral) or lost_samples < 0:
            raise InputError(f"a gap is a whole number of samples, not {lost_samples!r:.40}")
        self._dropouts += self._received != self._gap_until
        self._gap_until = self._received + lost_samples
        return self.push(np.broadcast_to(np.float32(0), (lost_samples, self._width)))

    def set(self, address: str, value: float) -> None:
        """Move a parameter of the chain, such as ``canceller.step``, from the next reading on."""
        self._events.append(self.checked(Event("set", address, value)))

    def mark(self, label: str) -> None:
        """Put a marker on the next reading."""
        self._events.append(self.checked(Event("marker", label)))

    def checked(self, event: Event) -> Event:
        if event.kind == "set":
            return Event("set", *self.enhancers.checked(event.name, event.value))
        if not isinstance(event.name, str) or len(event.name) > MOST_LABEL:
            raise InputError(f"a label is text of at most {MOST_LABEL} characters")
        return replace(event, name=printable(event.name).strip())

    def take(self, block: Block) -> list[Reading]:
        """Everything that a source's block holds. A setting of a stage it lacks is passed over."""
        self._events += (
            self.checked(e) for e in block.events if e.kind != "set" or e.name in self.values
        )
        if block.late:
            return self.gap(block.length)
        return ([] if block.lost is None else self.gap(block.lost)) + self.push(block.samples)

    def finish(self) -> list[Reading]:
        """At the end of the audio, the reading that was still waiting for its 16 ms, if any."""
        missing = self._due - self._received
        if missing > self._look_ahead:
            return []
        rest = np.zeros((missing, self._width), np.float32)
        for role, number in self.rig.channels.items():
            rest[:, number - 1] = self._channels[role].offset
        return self.push(rest)

    def require_channels(self, available: int) -> None:
        """Refuse a source that lacks the channel of some role."""
        for role, number in self.rig.channels.items():
            require_channel(number, available, f" for the role {role}")

    def _boundary(self, hop: int) -> int:
        return -(-hop * HOP_MS * self.sample_rate // 1000)

    def _restart(self) -> None:
        rig, rate = self.rig, self.sample_rate
        self._channels = {
            role: Channel(
                RATE_HZ if role == ENHANCED else rate,
                rig.metrics_for(role) + (QUALITY_METRIC,) * (role in rig.quality_roles),
                rate,
            )
            for role in rig.scored_roles
        }
        self._tuned = rig.tuned if ENHANCED in self._channels else ()
        analysers = [analyser for factory in FACTORIES for analyser in factory(rig, rate)]
        for place, analyser in enumerate(self._analysers):
            if isinstance(analyser, Lasting):
                analyser.restart()
                analysers[place] = analyser
        self._analysers = analysers
        for earpiece in self._earpieces.values():
            earpiece.restart()
        self._fresh = True

    def _read(self) -> Reading:
        block = self._buffer[: self._received - self._buffered_from]
        rows = np.empty(block.shape[::-1], np.float32)
        measured = split_and_measure(block, rows).tolist()
        audio = {role: rows[number - 1] for role, number in self.rig.channels.items()}
        levels = {role: measured[number - 1] for role, number in self.rig.channels.items()}
        self._hop += 1
        self._due = self._boundary(self._hop + 1) + self._look_ahead
        events = tuple(self._events.popleft() for _ in range(len(self._events)))
        for event in events:
            if event.kind == "set" and event.value is not None:
                self.values[event.name] = event.value
                self._chain.set(event.name, event.value)
        if gap := self._buffered_from <= self._gap_until:
            scores = self._skip(Reason.GAP)
        elif not self._bursts.accepts([peak for _, peak in levels.values()]):
            scores = self._skip(Reason.BAD_SAMPLES)
        else:
            scores = self._analyse(audio)
        meters = tuple(
            Level.of(role, mean_square, peak, self.rig.calibration.get(role))
            for role, (mean_square, peak) in levels.items()
        )
        warnings = tuple(score.warning for score in scores if score.warning)
        warnings += () if gap else self._wiring.step(meters, audio)
        warnings += self.faults
        time_s = self._hop * HOP_MS / 1000
        return Reading(time_s, tuple(scores), meters, self._dropouts, warnings, events)

    def _analyse(self, audio: dict[str, Floats]) -> list[Score]:
        hop = {role: self._channels[role].push(samples) for role, samples in audio.items()}
        for roles, earpiece in self._earpieces.items():
            inside, outside = hop[roles[0]], hop[roles[1]]
            found = earpiece.push((inside.audio, outside.audio), (inside.voice, outside.voice))
            hop[roles[0]] = inside.of_the_wearer(found)
        if self._tuned:
            inner, *outer = (hop[role].audio for role in self._tuned)
            heard = hop[self._tuned[0]].heard
            sound = self._chain.process(inner, outer[0] if outer else 0 * inner, heard)
            sound = np.pad(sound, (_ENHANCED_LEAD, 0)) if self._fresh else sound
            enhanced = self._channels[ENHANCED].push(sound)
            hop[ENHANCED] = enhanced.of_the_wearer(heard) if heard else enhanced
        self._buffered_from, self._fresh = self._received, False
        for tap in tuple(self.taps):
            tap(hop)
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
