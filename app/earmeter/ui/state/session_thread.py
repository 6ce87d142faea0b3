"""The thread between a source and the window. Only the window's own thread touches widgets."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from earmeter.engine.compiling import NOTE, Progress, compilation_progress
from earmeter.engine.session import Session
from earmeter.plan import Plan
from earmeter.sources.demo import BinauralDemo, Demo
from earmeter.sources.recording import Recording, recorded_wiring
from earmeter.sources.stems_estimate import StemsEstimate
from earmeter.tuning.state import TuningState
from earmeter.ui.state.fit_log import FitLog
from earmeter.ui.state.history import History
from earmeter.ui.state.job import Job
from earmeter.ui.state.preferences import Preferences
from earmeter.ui.state.recent_hops import RecentHops


class SessionThread:
    """With `adapt`, a source that the plan's rig does not suit gets its usual one.

    `warm_up` compiles any kernels of the window's own, before the audio starts.
    """

    def __init__(
        self,
        plan: Plan,
        real_time: bool,
        adapt: bool,
        preferences: Preferences,
        warm_up: Callable[[], None],
    ) -> None:
        self._preferences, self._warm_up = preferences, warm_up
        self.plan, self.note = plan, f"Opening {plan.choice.title}…"
        self.running: tuple[Session, TuningState, History] | None = None
        self.compiling: Progress | None = None
        self.fits, self.recent = FitLog(plan.rig), RecentHops()
        self._stopped = threading.Event()
        self.job = Job(lambda: self._run(plan, real_time, adapt))

    def stop(self) -> None:
        """Wait for the device to be free and a recording closed, but not for a compilation."""
        self._stopped.set()
        self.job.thread.join(3 if self.running else 0.5)
        if self.running:
            self.running[0].close()

    def _run(self, plan: Plan, real_time: bool, adapt: bool) -> None:
        source, rig = plan.source or plan.choice.open(plan.rig, self._stopped), plan.rig
        if adapt and isinstance(source, Recording):
            rig = source.usual_rig(rig.plugins)
        elif adapt and source.channels < max(rig.channels.values()):
            rig = source.usual_rig()
        if plan.choice.kind == "device":
            rig = self._preferences.calibrated(source.name, rig)
        elif adapt and (recorded := recorded_wiring(Path(plan.choice.name))):
            rig = rig.wired_like(recorded) or recorded
        self.plan, rig = replace(plan, rig=rig, source=None), rig.with_chain()
        if isinstance(source, BinauralDemo):
            source.stems = StemsEstimate(rig)
        session = Session(source, rig, real_time, plan.duration_s, self._stopped)
        session.hurry_until_s = plan.start_s
        with compilation_progress(self._show):
            session.prepare()
            self._warm_up()
        self.compiling = None
        if self._stopped.is_set():
            return
        tuning, history = (
            TuningState(session),
            History([*session.monitor.titles, *source.known], session.monitor.measures),
        )
        self.fits = FitLog(rig)
        session.add(lambda: self.fits)
        session.add(lambda: self.recent)
        # The demos tell of the chain. Otherwise one that was only added here waits to be used.
        session.monitor.chain_rests = rig is not self.plan.rig and not isinstance(source, Demo)
        plan.outlets.connect(session, tuning)
        self.running = session, tuning, history
        for reading in session.readings():
            history.add(reading, tuple(source.known.values()))

    def _show(self, progress: Progress) -> None:
        self.note, self.compiling = NOTE, progress
