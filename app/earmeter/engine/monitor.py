"""The live analysis. It has no thread and no clock: time is the count of samples."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import as_columns, checked_rate, require_channel
from earmeter.engine.block import Block
from earmeter.engine.bursts import BurstWatch
from earmeter.engine.chain import new_chain
from earmeter.engine.front_end import FrontEnd, Wish, gathered
from earmeter.engine.hop_times import hop_start, look_ahead
from earmeter.engine.last_seconds import LastSeconds
from earmeter.engine.ratings import Ratings
from earmeter.engine.reading import Event, Level, Reading
from earmeter.engine.wiring import WiringCheck
from earmeter.errors import InputError
from earmeter.measures.hops import Hops
from earmeter.measures.score import Reason, Score
from earmeter.settings.preset_files import PresetName
from earmeter.settings.rig import ENHANCED, ROLES, Rig
from earmeter.settings.rig_files import load_rig
from earmeter.text import printable
from earmeter_dsp.a_weighting import AWeighted
from earmeter_dsp.core import HOP_MS, Floats
from earmeter_dsp.levels import split_and_measure

MOST_LABEL = 200
MOST_TARGET_DB = 60


class Step(NamedTuple):
    """A reading, with the analysed audio that it came from."""

    reading: Reading
    hops: Mapping[str, Hops]
    """One hop of each role. It is empty in a gap."""


class Monitor:
    """Rolling scores for a stream of audio, one `Reading` every 64 ms.

    Args:
        preset: ``headset``, ``binaural``, ``both``, ``single``, ``tuning`` or a rig's file.
        sample_rate: In hertz, from 8,000 to 384,000.
        channels: The channel of each role, counting from 1, in place of the preset's own.
        device: Whether the channels are microphones, so that identical ones are a wiring fault.
        **settings: Any other key of a rig, such as `window_s`, `gate` or `chain`. `plugins` lists
            files or classes of your own processors and measures.

    Raises:
        InputError: If a setting cannot be used.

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
        self._look_ahead = look_ahead(self.sample_rate)
        room = self._boundary(1) + 1 + self._look_ahead
        self._buffer = np.zeros((room, self._width), np.float32)
        self._hop = 0  # the next to be read
        self._buffered_from = self._received = 0  # in samples from the start
        self._due = self._boundary(1) + self._look_ahead
        self._gap_until = -1
        self._dropouts = 0
        self._bursts, self._events = BurstWatch(), deque[Event]()
        self.chain_rests = False
        """The window sets this before the first audio, and clears it once the chain is wanted."""
        self._use_chain()
        placed = self.rig.live_measures
        self.measures = {key: one.measure for key, one in placed.items()}
        """The measure behind the key of each main score."""
        self._ratings = Ratings(self.rig.rated_scores if self.rig.ratings else {})
        self._start_afresh()
        self._must_restart = False
        self._inner_roles = [inner for inner, _ in self.rig.earpieces]
        self.titles: dict[str, str] = {}
        """The key of each score, and what people call it."""
        for key, (measure, roles) in placed.items():
            self.titles |= measure.titles(key, ROLES.get(roles[0], "Enhanced"))
        self.titles |= self._ratings.titles

    @property
    def faults(self) -> tuple[str, ...]:
        """Each stage of the chain that is bypassed and each measure that has failed, and why."""
        faults = [f"{name} is bypassed: {why}" for name, why in self._chain.faults.items()]
        faults += [str(window.fault) for window in self._windows if window.fault]
        return tuple(map(printable, dict.fromkeys(faults))) if faults else ()

    def push(self, block: ArrayLike) -> list[Reading]:
        """Analyse the next audio.

        Args:
            block: Any number of samples, (samples,) or (samples, channels), float or integer PCM.

        Returns:
            A reading for each hop that the audio has now passed by 16 ms.
        """
        return self._push(as_columns(block), _reading_of)

    def gap(self, lost_samples: int = 0) -> list[Reading]:
        """Say that so many samples were lost here. Time moves on, and no score spans the gap."""
        return self._push(self._silence_for(lost_samples), _reading_of)

    def set(self, address: str, value: float) -> None:
        """Move a parameter of the chain, such as ``canceller.step``, from the next reading on."""
        self._events.append(self.checked(Event("set", address, value)))

    def mark(self, label: str) -> None:
        """Put a marker on the next reading."""
        self._events.append(self.checked(Event("marker", label)))

    def new_wearer(self, name: str, target_db: float | None = None) -> None:
        """From the next reading on, forget all that was learnt of the last wearer and their fit."""
        self._events.append(self.checked(Event("wearer", name, target_db)))

    def rechain(self, rig: Rig) -> None:
        """Go on with a rig that differs only in its processors. What is known of the fit stays."""
        self.rig, self._must_restart, self.chain_rests = rig, True, False
        self._events = deque(event for event in self._events if event.kind != "set")
        self._use_chain()
        self._front_end.use_chain(self._chain)

    def checked(self, event: Event) -> Event:
        if event.kind == "set":
            return Event("set", *self.enhancers.checked(event.name, event.value))
        if not isinstance(event.name, str) or len(event.name) > MOST_LABEL:
            raise InputError(f"a label is text of at most {MOST_LABEL} characters")
        if event.kind == "wearer" and not 0 <= (event.value or 0) <= MOST_TARGET_DB:
            raise InputError(f"a target is from 0 to {MOST_TARGET_DB} dB, not {event.value}")
        return replace(event, name=printable(event.name).strip())

    def take(self, block: Block) -> list[Step]:
        """Analyse a source's block, with its events and gaps.

        An event that sets a parameter which this chain lacks is ignored.
        """
        self._events += (
            self.checked(e) for e in block.events if e.kind != "set" or e.name in self.values
        )
        lost = block.length if block.late else block.lost
        steps = [] if lost is None else self._push(self._silence_for(lost), _whole)
        return steps if block.late else steps + self._push(as_columns(block.samples), _whole)

    def finish(self) -> list[Reading]:
        """At the end of the audio, the reading that was still waiting for its 16 ms, if any."""
        missing = self._due - self._received
        if missing > self._look_ahead:
            return []
        rest = np.zeros((missing, self._width), np.float32)
        for role, number in self.rig.channels.items():
            rest[:, number - 1] = self._front_end.offset(role)
        return self.push(rest)

    def require_channels(self, available: int) -> None:
        """Refuse a source that lacks the channel of some role."""
        for role, number in self.rig.channels.items():
            require_channel(number, available, f" for the role {role}")

    def _boundary(self, hop: int) -> int:
        return hop_start(hop, self.sample_rate)

    def _use_chain(self) -> None:
        self.enhancers = self.rig.enhancers
        self.values = dict(self.enhancers.values)
        """The chain's parameters as they are now, by address."""
        self._chain = new_chain(self.enhancers, self.sample_rate, live=True)

    def _start_afresh(self) -> None:
        placed = self.rig.live_measures.items()
        self._windows = [LastSeconds(*one, self.rig, self.sample_rate) for one in placed]
        self._front_end, self._fresh = self._new_front_end(), True
        calibrated = self.rig.calibration.keys() & self.rig.channels.keys()
        self._weighted = {role: AWeighted(self.sample_rate) for role in calibrated}

    def _new_front_end(self) -> FrontEnd:
        rig, has_chain = self.rig, bool(self.enhancers.kinds)
        wishes: list[Wish] = [
            *(wish for window in self._windows for wish in window.wishes),
            # `Live` scores any of these from the audio, even one that cannot run here.
            *((roles, ("speech",)) for _, roles in rig.microphone_measures.values()),
            ((*rig.tuned, *rig.played_roles, *[ENHANCED] * has_chain), ("audio",)),
        ]
        chain = (self._chain, rig.tuned) if has_chain else None
        return FrontEnd(self.sample_rate, gathered(wishes), 0, rig.gains_db, chain)

    def _silence_for(self, lost_samples: int) -> Floats:
        """Note a gap that starts here, and return the zeros that stand for it."""
        if not isinstance(lost_samples, Integral) or lost_samples < 0:
            raise InputError(f"a gap is a whole number of samples, not {lost_samples!r:.40}")
        self._dropouts += self._received != self._gap_until
        self._gap_until = self._received + lost_samples
        return np.broadcast_to(np.float32(0), (lost_samples, self._width))

    def _push[Result](self, samples: Floats, keep: Callable[[Step], Result]) -> list[Result]:
        count, width = samples.shape
        if width != self._width:
            self.require_channels(width)
            samples = samples[:, : self._width]
        kept, start = [], 0
        while (missing := self._due - self._received) <= count - start:
            self._fill(samples[start : start + missing])
            start += missing
            kept.append(keep(self._step()))
        self._fill(samples[start:] if start else samples)
        return kept

    def _fill(self, samples: Floats) -> None:
        filled, count = self._received - self._buffered_from, len(samples)
        self._buffer[filled : filled + count] = samples
        self._received += count

    def _step(self) -> Step:
        rows, measured = split_and_measure(self._buffer, self._received - self._buffered_from)
        all_levels, audio, levels = measured.tolist(), {}, {}
        for role, number in self.rig.channels.items():
            audio[role], levels[role] = rows[number - 1], all_levels[number - 1]
        self._hop += 1
        self._due = self._boundary(self._hop + 1) + self._look_ahead
        events, renewed = self._apply_events() if self._events else ((), False)
        hops: dict[str, Hops] = {}
        if gap := self._buffered_from <= self._gap_until:
            scores = self._skip(Reason.GAP)
        elif renewed or self._must_restart:
            scores = self._skip(Reason.WARMING_UP)
        elif not self._bursts.accepts([peak for _, peak in levels.values()]):
            scores = self._skip(Reason.BAD_SAMPLES)
        else:
            hops = self._front_end.push(audio, 1, with_chain=not self.chain_rests)
            scores = self._scores(hops)
        if renewed:
            self._start_afresh()
        meters = []
        for role, (mean_square, peak) in levels.items():
            own = self._weighted.get(role) if hops else None
            weighted = (own.push(audio[role]), own.mean) if own else ()
            meters.append(
                Level.of(role, mean_square, peak, self.rig.calibration.get(role), weighted)
            )
        warnings: tuple[str, ...] = ()
        for role in self._inner_roles if hops else ():
            warnings += hops[role].fits[0].warnings
        warnings += (() if gap else self._wiring.step(meters, audio)) + self.faults
        time_s = self._hop * HOP_MS / 1000
        reading = Reading(time_s, tuple(scores), tuple(meters), self._dropouts, warnings, events)
        return Step(reading, hops)

    def _apply_events(self) -> tuple[tuple[Event, ...], bool]:
        """Those that have been waiting, and whether one names a new wearer."""
        events = tuple(self._events.popleft() for _ in range(len(self._events)))
        for event in events:
            if event.kind == "set" and event.value is not None:
                self.values[event.name], self.chain_rests = event.value, False
                self._chain.set(event.name, event.value)
        return events, any(event.kind == "wearer" for event in events)

    def _scores(self, hops: Mapping[str, Hops]) -> list[Score]:
        self._buffered_from, self._fresh = self._received, False
        scores: list[Score] = []
        for window in self._windows:
            scores += window.step(hops)
        return scores + self._ratings.of(scores) if self._ratings.titles else scores

    def _skip(self, reason: Reason) -> list[Score]:
        """Leave this hop out, and start afresh from the first sample of the next."""
        filled = self._received - self._buffered_from
        self._buffer[: self._look_ahead] = self._buffer[filled - self._look_ahead : filled]
        self._buffered_from = self._received - self._look_ahead
        if not self._fresh:
            self._front_end.reset()
            for window in self._windows:
                window.reset()
            for weighted in self._weighted.values():
                weighted.reset()
        self._fresh, self._must_restart = True, False
        return [Score(key, None, reason) for key in self.titles]


def _reading_of(step: Step) -> Reading:
    return step.reading


def _whole(step: Step) -> Step:
    return step
