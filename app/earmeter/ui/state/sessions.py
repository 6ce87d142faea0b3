"""The life of the window's sessions: starting, switching, seeking and ending. It has no widgets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import QObject, Signal

from earmeter.errors import InputError
from earmeter.outputs import forget_files
from earmeter.plan import Plan
from earmeter.settings.plugins import files_of, measures_among, reloaded
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter.sinks.recorder import Recorder
from earmeter.sources.choice import Choice
from earmeter.sources.demo import SCENES
from earmeter.sources.folders import recording_at, track_order
from earmeter.tuning.state import Snapshot
from earmeter.ui.state.context import Context
from earmeter.ui.state.preferences import Preferences
from earmeter.ui.state.session_thread import SessionThread
from earmeter.ui.state.time_view import TimeView
from earmeter_dsp.headset.seal import Seal


class Sessions(QObject):
    """Runs one session at a time. Snapshots and tuned values carry over from one to the next."""

    opening = Signal()
    """The `plan` is about to start."""
    began = Signal()
    """Its audio runs, and it has a `context`."""
    stopping = Signal()
    rechained = Signal()
    """The session goes on, with other parameters."""
    asked = Signal(str)
    """A panel has made a `Request`."""
    failed_to_open = Signal(str)
    ended = Signal(str)
    """The source has ended, with this error if any."""

    def __init__(
        self, preferences: Preferences, say: Callable[[str], None], warm_up: Callable[[], None]
    ) -> None:
        super().__init__()
        self.plan = Plan(Choice("demo", "headset"), load_rig("headset"))
        self.context: Context | None = None
        self.running: SessionThread | None = None
        self._preferences, self._say, self._warm_up = preferences, say, warm_up
        self._real_time, self._told_end = True, False
        self._snapshots: tuple[Snapshot, ...] = ()
        self._attenuation_db: Sequence[float | None] | None = None

    @property
    def attenuation_db(self) -> Sequence[float | None] | None:
        """By octave, as a calibrated earpiece last measured it in this session or one before."""
        reading = self.context and self.context.history.latest
        for score in reading.results if reading else ():
            if isinstance(score.detail, Seal) and not score.note:
                return score.detail.attenuation_db
        return self._attenuation_db

    def start(self, plan: Plan, real_time: bool = True, adapt: bool = False) -> None:
        """Start a session in place of whatever is running."""
        self.stop()
        forget_files()
        self.plan, self._real_time, self._told_end = plan, real_time, False
        self.opening.emit()
        self.running = SessionThread(plan, real_time, adapt, self._preferences, self._warm_up)

    def may_stop(self) -> bool:
        """A recording is never cut short. If one is running, this tells the user so."""
        if recording := bool(self.context and Recorder.running_in(self.context.session)):
            self._say("Stop the recording first (R)")
        return not recording

    def switch(self, plan: Plan, adapt: bool = False) -> None:
        """Start what the user has chosen. OSC and LSL stay connected."""
        if self.may_stop():
            outlets = replace(self.plan.outlets, record=None, listen=None, output="default")
            self.start(replace(plan, outlets=outlets), self._real_time, adapt)

    def choose(self, choice: Choice, rig: Rig, start_s: float = 0) -> None:
        """Switch to a source and a rig. Tuned values stay, as long as the preset does."""
        same = (choice, rig.origin) == (self.plan.choice, self.plan.rig.origin)
        self.switch(Plan(choice, self._with_tuned_values(rig) if same else rig, start_s=start_s))

    def calibrate(self, rig: Rig) -> None:
        """Go on with this rig's calibration, which takes the place of the one that was kept."""
        if self.context and self.plan.choice.kind == "device" and self.may_stop():
            self._preferences.forget_calibration(self.context.session.source.name, rig)
        self.choose(self.plan.choice, rig, self._place_s)

    def load_plugins(self, *more: Path) -> None:
        """Read the plug-ins' files again, and any `more`. If one is faulty, nothing changes.

        Processors are swapped while the audio and any loop go on. A measure needs a new session.
        """
        rig, context = self.plan.rig, self.context
        if not (more or files_of(rig.plugins)):
            self._say("No plug-in has been loaded from a file")
            return
        if not self.may_stop():
            return
        try:
            plugins = reloaded(rig.plugins, more)
            chain = (context.rig if context else rig.with_chain()).chain
            kept = {s: {} if s in rig.plugins else v for s, v in chain.items()}
            kept = {s: values for s, values in kept.items() if s in plugins or s not in rig.plugins}
            new = load_rig(structs.replace(rig, plugins={}, chain={}), plugins=plugins, chain=kept)
        except InputError as error:
            self._say(f"Not loaded: {error}")
            return
        has_measures = measures_among(plugins) or measures_among(rig.plugins)
        if context and context.rig.enhancers.kinds and new.enhancers.kinds and not has_measures:
            context.tuner.cancel()
            context.tuning.rechain(new)
            self.plan = replace(self.plan, rig=context.rig)
            self.rechained.emit()
        else:
            values = context.tuning.values_for(new.enhancers) if context else {}
            self.switch(Plan(self.plan.choice, new.with_values(values), start_s=self._place_s))
        self._say(f"Loaded {', '.join(plugins)}")

    @property
    def _place_s(self) -> float:
        """Where a file has got to, if it has not ended."""
        context = self.context
        playing = context and self.plan.choice.kind == "file" and not context.session.ended
        return context.history.end_s if context and playing else 0

    def play(self, paths: list[str]) -> None:
        """Switch to a file, a recording, or the tracks of one take."""
        if paths:
            first, *tracks = sorted(paths, key=track_order)
            rig, before = self.plan.rig, self.plan.choice
            if before.kind != "file" or recording_at(Path(before.name)):
                # The calibration was of other microphones, and the listener's hearing needs one.
                rig = load_rig(rig, calibration={}, matching={}, audiogram={}, protector={})
            self.switch(Plan(Choice("file", first, None, tuple(tracks)), rig), adapt=True)

    def seek(self, time_s: float) -> None:
        """To go back it starts again and hurries there, so that the readings are the same."""
        if self.context and not self.context.session.ended and time_s >= self.context.history.end_s:
            self.context.session.hurry_until_s = time_s
        else:
            self.choose(self.plan.choice, self.plan.rig, time_s)

    def stop(self) -> None:
        self.stopping.emit()
        if self.context:
            self.context.tuner.cancel()
            self._snapshots = self.context.tuning.snapshots
            self._attenuation_db = self.attenuation_db
            self.plan = replace(self.plan, rig=self._with_tuned_values(self.plan.rig))
        if self.running:
            self.running.stop()
        self.running = self.context = None

    def poll(self, show: Callable[[], None]) -> None:
        """Follow the session's thread. `show` draws the present state, before any end is told."""
        thread = self.running
        finished = bool(thread and thread.job.done and not self._told_end)
        if thread and thread.running and not self.context:
            self._begin(thread)
        if context := self.context:
            if thread and finished and thread.job.error and (last := context.history.latest):
                # No number may stay up as if it were still being measured.
                context.history.add(last.blanked(), [None] * len(context.session.source.known))
            context.view.advance()
            context.tuner.poll()
        show()
        if thread and finished:
            self._end(thread.job.error)

    def _with_tuned_values(self, rig: Rig) -> Rig:
        if self.context and self.context.tuning.can_undo:
            return rig.with_chain().with_values(self.context.tuning.values)
        return rig

    def _begin(self, thread: SessionThread) -> None:
        assert thread.running
        (session, tuning, history), self.plan = thread.running, thread.plan
        tuning.keep(self._snapshots)
        view = TimeView(history)
        self.context = Context(
            session, tuning, history, view, self._preferences, self._say, thread.fits,
            thread.recent, self.asked.emit,
        )  # fmt: skip
        if self.plan.choice.kind == "device":
            self._preferences.keep_calibration(session.source.name, self.plan.rig)
            if self.plan.duration_s is None:  # a timed run is no set-up to come back to
                self._preferences.use(self.plan.choice, self.plan.rig)
        self.began.emit()

    def _end(self, error: str) -> None:
        self._told_end, choice = True, self.plan.choice
        if error and not (self.context and self.context.history.latest):
            self.failed_to_open.emit(error)
        elif not error and choice.kind == "tour" and self.plan.duration_s is None:
            scene = [*SCENES, *SCENES][list(SCENES).index(choice.name) + 1]
            self.switch(Plan(Choice("tour", scene), load_rig(scene)))
        self.ended.emit(error)
