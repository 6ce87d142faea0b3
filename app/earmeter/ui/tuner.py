"""The tuning work that runs behind the window: scoring the loop, snapshots and auto-tune."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from earmeter.engine.enhancers import Values
from earmeter.tuning.bench import Bench, Scores
from earmeter.tuning.objective import objective_of
from earmeter.tuning.search import Tuned, search
from earmeter.tuning.take import Take
from earmeter.ui.job import Job
from earmeter_dsp.srmr.metric import Metric


class Tuner:
    """It outlives the panels, which are rebuilt when the look changes. `poll` moves it on."""

    def __init__(self, bench: Bench, say: Callable[[str], None]) -> None:
        self.bench, self._say = bench, say
        self.before: Scores = {}
        self.after: Scores = {}
        """Of the frozen loop, raw and with the values."""
        self.fixed: set[str] = set()
        """The parameters that auto-tune leaves alone."""
        self.trials: list[float] = []
        self.outcome = ""
        self._cancelled = threading.Event()
        self._scored: tuple[Take | None, Values | None] = None, None
        self._scoring: Job[tuple[Take, Scores, Scores]] | None = None
        self._searching: Job[Tuned] | None = None
        self._chores: list[Job[Any]] = []

    @property
    def searching(self) -> bool:
        return self._searching is not None

    def freeze(self, frozen: bool) -> None:
        if frozen:
            self._chores.append(Job(self.bench.freeze))
        else:
            self.bench.loop = None

    def snapshot(self, name: str = "") -> None:
        name = name.strip() or f"Snapshot {len(self.bench.snapshots) + len(self._chores) + 1}"
        self._chores.append(Job(lambda: self.bench.snapshot(name)))

    def start(self, objective: Metric | str, trials: int, seed: int) -> None:
        bench, scores, cancelled = self.bench, list[float](), threading.Event()
        start = bench.values
        free: Sequence[str] = [
            address
            for address, p in bench.enhancers.parameters.items()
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
            take = bench.loop or bench.freeze()
            goal = objective_of(objective, take, bench.enhancers)
            return search(
                goal, bench.enhancers, start, free, trials, seed, scores.append, cancelled
            )

        self.trials, self.outcome, self._cancelled = scores, "Searching…", cancelled
        self._searching = Job(work)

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
                    self.bench.set(tuned.values)
        self._rescore()

    def _rescore(self) -> None:
        """One run at a time, and always of the newest values."""
        take, values = self.bench.loop, self.bench.values
        if job := self._scoring:
            if not job.done:
                return
            self._scoring = None
            if job.error:
                self.after = {}
                self._say(job.error)
            elif job.result and job.result[0] is take:
                _, self.before, self.after = job.result
        if take is not self._scored[0]:
            self.before, self.after = {}, {}
        if take and (take is not self._scored[0] or values is not self._scored[1]):
            before = self.before
            self._scoring = Job(
                lambda: (
                    take,
                    before or self.bench.scores(take, None),
                    self.bench.scores(take, values),
                )
            )
        self._scored = take, values
