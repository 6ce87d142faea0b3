"""The tuning work that runs behind the window: scoring the loop, snapshots and auto-tune."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from earmeter.measures.measure import Measure
from earmeter.settings.enhancers import Values
from earmeter.tuning.excerpt import Excerpt
from earmeter.tuning.objective import Objective
from earmeter.tuning.search import Tuned, search
from earmeter.tuning.state import Scores, TuningState
from earmeter.ui.state.job import Job


class Tuner:
    """It outlives the panels, which are rebuilt when the look changes. `poll` moves it on."""

    def __init__(self, tuning: TuningState, say: Callable[[str], None]) -> None:
        self.tuning, self._say = tuning, say
        self.before: Scores = {}
        self.after: Scores = {}
        """The scores of the frozen loop: raw, and with the present values."""
        self.fixed: set[str] = set()
        """The parameters that auto-tune leaves alone."""
        self.trials: list[float] = []
        self.outcome, self.higher_is_better = "", True
        self._cancelled = threading.Event()
        self._scored: tuple[Excerpt | None, Values | None] = None, None
        self._scoring: Job[tuple[Excerpt, Scores, Scores]] | None = None
        self._searching: Job[Tuned] | None = None
        self._chores: list[Job[Any]] = []

    @property
    def searching(self) -> bool:
        return self._searching is not None

    def freeze(self, frozen: bool) -> None:
        if frozen:
            self._chores.append(Job(self.tuning.freeze))
        else:
            self.tuning.loop = None

    def snapshot(self, name: str = "") -> None:
        name = name.strip() or f"Snapshot {len(self.tuning.snapshots) + len(self._chores) + 1}"
        self._chores.append(Job(lambda: self.tuning.snapshot(name)))

    def start(self, objective: Measure, trials: int, seed: int) -> None:
        tuning, scores, cancelled = self.tuning, list[float](), threading.Event()
        start = tuning.values
        free: Sequence[str] = [
            address
            for address, p in tuning.enhancers.parameters.items()
            if address not in self.fixed
            and p.scale != "switch"
            and start[f"{address.partition('.')[0]}.on"]
        ]
        if self.searching:
            return
        if not free:
            self.outcome = "Tick a parameter to tune, in a stage that is on."
            return

        def work() -> Tuned:
            loop = tuning.loop or tuning.freeze()
            goal = Objective(objective, loop, tuning.enhancers)
            return search(
                goal, tuning.enhancers, start, free, trials, seed, scores.append, cancelled
            )

        self.trials, self.outcome, self._cancelled = scores, "Searching…", cancelled
        self._searching, self.higher_is_better = Job(work), objective.higher_is_better

    def cancel(self) -> None:
        self._cancelled.set()

    def poll(self) -> None:
        for job in [job for job in self._chores if job.done]:
            self._chores.remove(job)
            if job.error:
                self._say(job.error)
        if self._searching and self._searching.done:
            tuned, error, self._searching = self._searching.result, self._searching.error, None
            if self._cancelled.is_set():
                self.outcome = "Cancelled: nothing has changed."
            else:
                self.outcome = tuned.summary if tuned else error
                if tuned and tuned.held:
                    self.tuning.set(tuned.values)
        self._rescore()

    def _rescore(self) -> None:
        """Score the loop again if the values have changed, with one job at a time."""
        loop, values = self.tuning.loop, self.tuning.values
        if job := self._scoring:
            if not job.done:
                return
            self._scoring = None
            if job.error:
                self.after = {}
                self._say(job.error)
            elif job.result and job.result[0] is loop:
                _, self.before, self.after = job.result
        if loop is not self._scored[0]:
            self.before, self.after = {}, {}
        if loop and (loop is not self._scored[0] or values is not self._scored[1]):
            before = self.before
            self._scoring = Job(
                lambda: (
                    loop,
                    before or self.tuning.scores(loop, None),
                    self.tuning.scores(loop, values),
                )
            )
        self._scored = loop, values
