"""The state of a tuning session: the values, their undo, a frozen loop and the snapshots."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from earmeter.engine.block import Block, Sink
from earmeter.engine.chain import new_chain
from earmeter.engine.reading import Event
from earmeter.engine.recent_audio import RECENT_S, RecentAudio
from earmeter.engine.session import Session
from earmeter.errors import InputError
from earmeter.measures.assessment import Assessment
from earmeter.measures.measure import REFERENCE, SPEECH, Measure
from earmeter.measures.quality import Quality
from earmeter.settings.enhancers import Enhancers, Values
from earmeter.settings.rig import Rig
from earmeter.tuning.comparison import Comparison, compare_pairs
from earmeter.tuning.excerpt import Excerpt
from earmeter.tuning.opinions import installed_measures, second_opinions
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import HOP, RATE_HZ

LOOP_S, LEAST_LOOP_S, MOST_LOOP_S = 10, 2, RECENT_S
MOST_SNAPSHOTS = 200

_RUN_UP_S = 10
_MOST_UNDO = 1000

Scores = dict[str, Assessment]


@dataclass(frozen=True)
class Snapshot:
    name: str
    values: Values
    scores: Scores


class TuningState(Sink):
    """It adds itself to the session as a sink. Any thread may use it."""

    def __init__(self, session: Session) -> None:
        self.session, self.enhancers = session, session.monitor.enhancers
        self.values: Values = dict(session.monitor.values)
        """Replaced, never changed in place."""
        self.loop: Excerpt | None = None
        self.loop_s: float = LOOP_S
        self.snapshots: tuple[Snapshot, ...] = ()
        self.recent_audio = RecentAudio(session.source.sample_rate, self.values)
        rig = session.monitor.rig
        self._roles = rig.tuned or tuple(rig.channels)[:1]
        shown = {m.name: m for m in (Quality(), *rig.measures_for(self._roles[0]))}
        self.measures = [m for m in shown.values() if set(m.roles) <= {SPEECH, REFERENCE}]
        """Those of a loop and a snapshot. The first gives the verdict."""
        self.opinions = second_opinions(rig.channels, besides=shown)
        """A snapshot has these too."""
        self._undo: list[Values] = []
        self._on_the_way: Counter[str] = Counter()
        self._lock = threading.RLock()
        session.add(lambda: self)

    @property
    def objectives(self) -> list[Measure]:
        """What auto-tune can maximise here."""
        more = installed_measures(("pesq", "stoi"), self.session.monitor.rig.channels)
        return [m for m in (*self.measures, *self.opinions, *more) if m.can_compare]

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def block(self, block: Block) -> None:
        """Keep the audio, and follow parameters that a replay or the demo has moved."""
        self.recent_audio.block(block)
        for event in block.events:
            with self._lock:
                if event.kind == "set" and self._on_the_way[event.name]:
                    self._on_the_way[event.name] -= 1
                elif event.kind == "set" and event.name in self.values:
                    self.values = {**self.values, event.name: event.value or 0}

    def handle(self, event: Event) -> None:
        """Act on an event from another program."""
        event = self.session.monitor.checked(event)
        if event.kind == "set":
            self.set({event.name: event.value or 0})
        elif event.kind == "snapshot":
            self.snapshot(event.name)
        else:
            self.session.send(event)

    def set(self, values: Values, new_step: bool = True) -> None:
        """Without `new_step`, one undo takes back this and the last change, as in a drag."""
        checked = dict(self.enhancers.checked(*item) for item in values.items())
        with self._lock:
            changes = {a: value for a, value in checked.items() if value != self.values[a]}
            if changes and new_step:
                self._undo = [*self._undo[-_MOST_UNDO:], self.values]
            self.values = {**self.values, **changes}
            for address, value in changes.items():
                self._on_the_way[address] += 1
                self.session.send(Event("set", address, value))

    def values_for(self, enhancers: Enhancers) -> dict[str, float]:
        """The present values where another chain can take them, and otherwise its own."""
        values = dict(enhancers.values)
        for address, value in self.values.items():
            if address in values:
                with suppress(InputError):
                    written = self.enhancers.as_written(address, value)
                    values[address] = enhancers.checked(address, written)[1]
        return values

    def rechain(self, rig: Rig) -> None:
        """Go on with this rig's processors. The loop and the snapshots stay."""
        enhancers = rig.enhancers
        self.session.rechain(rig.with_values(values := self.values_for(enhancers)))
        with self._lock:
            self.enhancers, self.values, self._undo = enhancers, values, []
            self._on_the_way.clear()

    def undo(self) -> None:
        with self._lock:
            if self._undo:
                self.set(self._undo.pop(), new_step=False)

    def recent(self) -> Excerpt:
        """The last `loop_s` seconds, with what came before as a run-up. It holds no gap."""
        source, channels = self.session.source, self.session.monitor.rig.channels
        columns = [channels[role] - 1 for role in (*self._roles, "reference") if role in channels]
        size = round((self.loop_s + _RUN_UP_S) * source.sample_rate)
        samples = self.recent_audio.last(size, columns)
        sounds = resampled(np.ascontiguousarray(samples.T), source.sample_rate, RATE_HZ)
        surplus = sounds.shape[1] % HOP
        full_band = samples.T[: len(self._roles), surplus * source.sample_rate // RATE_HZ :]
        sounds = sounds[:, surplus:]
        first = max(0, sounds.shape[1] // HOP - hops(self.loop_s))
        microphones = zip(("iem", "oem"), sounds[: len(self._roles)], strict=False)
        excerpt = Excerpt(dict(microphones), source.sample_rate, first, full_band=full_band)
        try:
            _ = excerpt.speech
            if REFERENCE in channels:
                with suppress(InputError):  # only a measure that needs it has to complain
                    excerpt.add_reference(sounds[-1])
        except InputError as error:
            raise InputError(f"cannot use the last {self.loop_s:g} s: {error}") from None
        return excerpt

    def freeze(self) -> Excerpt:
        self.loop = excerpt = self.recent()
        return excerpt

    def scores(self, excerpt: Excerpt, values: Values | None, opinions: bool = False) -> Scores:
        """The scores with these values, or with None those of the raw sound."""
        sound = None if values is None else excerpt.processed(self.enhancers, values)
        measures = [*self.measures, *(self.opinions if opinions else ())]
        usable = [m for m in measures if set(m.roles) <= {SPEECH, *excerpt.sounds}]
        return excerpt.assess(usable, sound)

    def compare(self, a: Scores, b: Scores) -> Comparison:
        """Judge B against A, with the second opinions that both have."""
        name, both = self.measures[0].name, a.keys() & b.keys()
        opinions = [[(a[m.name], b[m.name])] for m in self.opinions if m.name in both]
        return compare_pairs([(a[name], b[name])], opinions)

    def snapshot(self, name: str) -> Snapshot:
        """Keep the present values, with their scores on the loop or else on what was just heard."""
        name = self.session.monitor.checked(Event("snapshot", name)).name
        values = self.values
        made = Snapshot(name, values, self.scores(self.loop or self.recent(), values, True))
        with self._lock:
            self.snapshots = (*self.snapshots, made)[-MOST_SNAPSHOTS:]
        self.session.send(Event("snapshot", name, made.scores[self.measures[0].name].score))
        return made

    def keep(self, earlier: Iterable[Snapshot]) -> None:
        """Take over the snapshots of an earlier session."""
        with self._lock:
            self.snapshots = (*earlier, *self.snapshots)[-MOST_SNAPSHOTS:]

    def restore(self, snapshot: Snapshot) -> None:
        """Set the snapshot's values, of those parameters that this chain has."""
        self.set({a: value for a, value in snapshot.values.items() if a in self.values})

    def player(self, excerpt: Excerpt) -> Callable[[], tuple[Floats, Floats]]:
        """Gives the loop hop by hop, raw and through a chain that follows the values."""
        chain = new_chain(self.enhancers, excerpt.source_rate, self.values, live=True)
        known = self.enhancers.parameters
        count, hop = excerpt.inner.size // HOP, 0
        edge = np.linspace(0, 1, HOP, dtype=np.float32)

        def next_hop() -> tuple[Floats, Floats]:
            nonlocal hop
            for address, value in self.values.items():
                if address in known:  # a plug-in may have been loaded anew since
                    chain.set(address, value)
            start, hop = hop, max(hop, excerpt.first) + 1
            part = slice(start * HOP, hop * HOP)
            fade = edge if hop == excerpt.first + 1 else edge[::-1] if hop == count else 1
            inner, outer = excerpt.inner[part].copy(), excerpt.outer[part].copy()
            inner[-HOP:], outer[-HOP:] = inner[-HOP:] * fade, outer[-HOP:] * fade
            hop = excerpt.first if hop == count else hop
            excerpt.let_hear(chain, part.start, part.stop)
            return inner[-HOP:, None], chain.process(inner, outer)[-HOP:, None]

        return next_hop
