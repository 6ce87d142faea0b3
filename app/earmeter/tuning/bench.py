"""The state of an afternoon's tuning: the values, their undo, a frozen loop and the snapshots."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from earmeter.engine.block import Block, Sink
from earmeter.engine.enhancers import Values
from earmeter.engine.quality import QUALITY, Measure
from earmeter.engine.reading import Event
from earmeter.engine.session import Session
from earmeter.engine.tape import TAPE_S, Tape
from earmeter.errors import InputError
from earmeter.tuning.assessment import Assessment
from earmeter.tuning.take import Take
from earmeter_dsp.core import MOST_SIZE, Floats, hops
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import HOP, RATE_HZ

LOOP_S, LEAST_LOOP_S, MOST_LOOP_S = 10, 2, TAPE_S
MOST_SNAPSHOTS = 200

_RUN_UP_S = 10
_MOST_UNDO = 1000

Scores = dict[str, Assessment]


@dataclass(frozen=True)
class Snapshot:
    name: str
    values: Values
    scores: Scores


class Bench(Sink):
    """Any thread may use it. It joins the session itself."""

    def __init__(self, session: Session) -> None:
        self.session, self.enhancers = session, session.monitor.enhancers
        self.values: Values = dict(session.monitor.values)
        """Replaced, never changed in place."""
        self.loop: Take | None = None
        self.loop_s: float = LOOP_S
        self.snapshots: tuple[Snapshot, ...] = ()
        self.tape = Tape(session.source.sample_rate, self.values)
        rig = session.monitor.rig
        self._roles = rig.tuned or tuple(rig.channels)[:1]
        self.measures: list[Measure] = [QUALITY, *rig.metrics_for(self._roles[0])]
        self._undo: list[Values] = []
        self._on_the_way: Counter[str] = Counter()
        self._lock = threading.RLock()
        session.add(lambda: self)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def block(self, block: Block) -> None:
        """A replay or the demo moves parameters too."""
        self.tape.block(block)
        for event in block.events:
            with self._lock:
                if event.kind == "set" and self._on_the_way[event.name]:
                    self._on_the_way[event.name] -= 1
                elif event.kind == "set" and event.name in self.values:
                    self.values = {**self.values, event.name: event.value or 0}

    def handle(self, event: Event) -> None:
        """An event from outside."""
        event = self.session.monitor.checked(event)
        if event.kind == "set":
            self.set({event.name: event.value or 0})
        elif event.kind == "snapshot":
            self.snapshot(event.name)
        else:
            self.session.send(event)

    def set(self, values: Values, new_step: bool = True) -> None:
        """Unless it is a `new_step`, one undo takes it back with the last: a slider's drag."""
        checked = dict(self.enhancers.checked(*item) for item in values.items())
        with self._lock:
            changes = {a: value for a, value in checked.items() if value != self.values[a]}
            if changes and new_step:
                self._undo = [*self._undo[-_MOST_UNDO:], self.values]
            self.values = {**self.values, **changes}
            for address, value in changes.items():
                self._on_the_way[address] += 1
                self.session.send(Event("set", address, value))

    def undo(self) -> None:
        with self._lock:
            if self._undo:
                self.set(self._undo.pop(), new_step=False)

    def recent(self) -> Take:
        """The last `loop_s` seconds, with what came before as a run-up. It holds no gap."""
        blocks, source = self.tape.contents()[1], self.session.source
        start = max((n for n, block in enumerate(blocks) if block.lost is not None), default=0)
        channels = self.session.monitor.rig.channels
        columns = [channels[role] - 1 for role in (*self._roles, "reference") if role in channels]
        empty = np.zeros((0, len(columns)), np.float32)
        samples = np.concatenate([empty, *(block.samples[:, columns] for block in blocks[start:])])
        samples = samples[-round((self.loop_s + _RUN_UP_S) * source.sample_rate) :]
        if not np.all(np.abs(samples) <= MOST_SIZE):
            raise InputError("the last few seconds hold NaN or infinite samples")
        sounds = resampled(np.ascontiguousarray(samples.T), source.sample_rate, RATE_HZ)
        sounds = sounds[:, sounds.shape[1] % HOP :]
        first = max(0, sounds.shape[1] // HOP - hops(self.loop_s))
        take = Take(sounds[: len(self._roles)], source.sample_rate, first)
        take.reference = sounds[-1] if "reference" in channels else None
        try:
            _ = take.speech
        except InputError as error:
            raise InputError(f"cannot use the last {self.loop_s:g} s: {error}") from None
        return take

    def freeze(self) -> Take:
        self.loop = take = self.recent()
        return take

    def scores(self, take: Take, values: Values | None) -> Scores:
        """With these values, or raw."""
        sound = take.inner if values is None else take.processed(self.enhancers, values)
        return take.assess(sound, self.measures)

    def snapshot(self, name: str) -> Snapshot:
        """Of the values as they are, on the loop or else on what was just heard."""
        name = self.session.monitor.checked(Event("snapshot", name)).name
        values = self.values
        made = Snapshot(name, values, self.scores(self.loop or self.recent(), values))
        with self._lock:
            self.snapshots = (*self.snapshots, made)[-MOST_SNAPSHOTS:]
        self.session.send(Event("snapshot", name, made.scores[QUALITY].score))
        return made

    def keep(self, earlier: Iterable[Snapshot]) -> None:
        """Take over the snapshots of an earlier session."""
        with self._lock:
            self.snapshots = (*earlier, *self.snapshots)[-MOST_SNAPSHOTS:]

    def restore(self, snapshot: Snapshot) -> None:
        """Its values, as far as this chain has their parameters."""
        self.set({a: value for a, value in snapshot.values.items() if a in self.values})

    def player(self, take: Take) -> Callable[[], tuple[Floats, Floats]]:
        """Gives the loop hop by hop, raw and through a chain that follows the values."""
        chain = self.enhancers.chain(take.source_rate, self.values, live=True)
        count, hop = take.inner.size // HOP, 0
        edge = np.linspace(0, 1, HOP, dtype=np.float32)

        def next_hop() -> tuple[Floats, Floats]:
            nonlocal hop
            for address, value in self.values.items():
                chain.set(address, value)
            start, hop = hop, max(hop, take.first) + 1
            part = slice(start * HOP, hop * HOP)
            fade = edge if hop == take.first + 1 else edge[::-1] if hop == count else 1
            inner, outer = take.inner[part].copy(), take.outer[part].copy()
            inner[-HOP:], outer[-HOP:] = inner[-HOP:] * fade, outer[-HOP:] * fade
            hop = take.first if hop == count else hop
            return inner[-HOP:, None], chain.process(inner, outer)[-HOP:, None]

        return next_hop
