"""Auto-tune: Optuna searches on part of the audio, and the rest decides whether it helped."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmeter import extras
from earmeter.audio import Inspection, as_columns, checked_rate
from earmeter.engine.enhancers import Enhancers, Values
from earmeter.engine.preset_files import PresetName
from earmeter.engine.rig import Rig
from earmeter.errors import InputError
from earmeter.offline.enhance import chain_rig
from earmeter.offline.warnings import ChainInputCheck
from earmeter.tuning.objective import Objective, objective_of
from earmeter.tuning.take import Take
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ

TRIALS, MOST_TRIALS = 200, 5000
MOST_S = 600

_LEAST_GAIN = 0.003  # of the score
# A search finds a metric's blind spots at the ends of the ranges. So a setting must earn this share
# of the score for each squared range that it lies from the defaults.
_PULL = 0.4


@dataclass(frozen=True)
class Tuned:
    values: dict[str, float]
    """The ones to use: the best found if its gain `held`, and otherwise those at the start."""
    held: bool
    objective: str
    searched: tuple[float, float]
    """The objective on the searched part: at the start, and with the best found."""
    held_out: tuple[float, float]
    """The same on the rest of the audio."""
    seconds: tuple[float, float]
    """Of audio in those two parts."""
    trials: list[float] = field(repr=False)
    """The score of each, in order; NaN for one in which a plug-in failed."""

    @property
    def summary(self) -> str:
        before, after = self.held_out
        change = f"On the held-out speech {self.objective} went from {before:.3g} to {after:.3g}"
        outcome = (
            "the gain holds" if self.held else "no gain holds, so the starting values are kept"
        )
        return f"{change} in {len(self.trials)} trials: {outcome}."


def tune(
    audio: ArrayLike,
    sample_rate: int,
    preset: PresetName | Rig = "tuning",
    channels: Mapping[str, int] | None = None,
    values: Values | None = None,
    *,
    objective: str = "quality",
    reference: ArrayLike | None = None,
    parameters: Iterable[str] = (),
    trials: int = TRIALS,
    seed: int = 0,
    **settings: Any,
) -> Tuned:
    """Search for the chain's best values on a recording, starting from `values`.

    `parameters` are addresses or whole stages; by default, all but the switches. `objective` is
    ``quality``, an SRMR metric, or with a clean `reference` at the same rate, ``pesq`` or ``stoi``.
    What the monitor would warn of goes to the logger ``earmeter``.
    """
    samples, rate = as_columns(audio), checked_rate(sample_rate)
    rig = chain_rig(preset, channels, samples.shape[1], values, **settings)
    clean = None if reference is None else _at_16k(as_columns(reference).T[:1], rate)[0]
    goal = objective_for(
        samples, rate, rig, objective, clean, logging.getLogger("earmeter").warning
    )
    return search(goal, rig.enhancers, rig.enhancers.values, parameters, trials, seed)


def objective_for(
    samples: Floats,
    rate: int,
    rig: Rig,
    name: str,
    reference: Floats | None,
    warn: Callable[[str], None],
) -> Objective:
    """On a whole recording. The `reference` is at 16 kHz, or else the rig's role of that name."""
    require_short(len(samples) / rate)
    if reference is None and rig.channels.get("reference", inf) <= samples.shape[1]:
        reference = _at_16k(samples.T[[rig.channels["reference"] - 1]], rate)[0]
    sounds = _at_16k(samples.T[[rig.channels[role] - 1 for role in rig.tuned]], rate)
    take, check = Take(sounds, rate), ChainInputCheck(rig, rate)
    check.push(samples)
    check.follow(take.heard)
    for line in check.warnings.lines:
        warn(line)
    take.reference = reference
    return objective_of(name, take, rig.enhancers)


def require_short(seconds: float) -> None:
    if seconds > MOST_S:
        raise InputError(f"the audio lasts {seconds:.0f} s, and tuning takes at most {MOST_S} s")


def _at_16k(rows: Floats, rate: int) -> Floats:
    rows = np.ascontiguousarray(rows)
    for row in rows:
        (inspection := Inspection(rate)).push(row)
        inspection.require_length(1000)
    return resampled(rows, rate, RATE_HZ)


def chosen_parameters(enhancers: Enhancers, start: Values, names: Iterable[str]) -> list[str]:
    """Addresses and stages to addresses. With none, those of every stage that is on."""
    names = [names] if isinstance(names, str) else list(names)
    chosen: list[str] = []
    for name in names or [stage for stage in enhancers.kinds if start[f"{stage}.on"]]:
        of_stage = [a for a in enhancers.parameters if a.startswith(f"{name.lower()}.")]
        chosen += (
            [a for a in of_stage if not a.endswith(".on")]
            if of_stage
            else [enhancers.address(name)]
        )
    if not chosen:
        raise InputError("there is no parameter to tune")
    return list(dict.fromkeys(chosen))


def search(
    objective: Objective,
    enhancers: Enhancers,
    start: Values,
    parameters: Iterable[str] = (),
    trials: int = TRIALS,
    seed: int = 0,
    on_trial: Callable[[float], object] = lambda _: None,
    cancelled: threading.Event | None = None,
) -> Tuned:
    """If `cancelled`, the best so far is judged."""
    if not (1 <= trials <= MOST_TRIALS and 0 <= seed < 2**32):
        raise InputError(f"trials must be from 1 to {MOST_TRIALS}, and the seed from 0 to 2^32 - 1")
    free = {a: enhancers.parameters[a] for a in chosen_parameters(enhancers, start, parameters)}
    study, space = _study(free, seed)
    best, best_worth, scores = dict(start), -inf, list[float]()
    best_shares: dict[str, float] = {}
    first = best_score = objective.searched(start)
    defaults = {address: p.share_of(p.default) for address, p in free.items()}
    for shares in ({a: p.share_of(start[a]) for a, p in free.items()}, defaults):
        study.enqueue_trial(shares)
    while len(scores) < trials and not (cancelled and cancelled.is_set()):
        # The last trials put each parameter back to its default, where an idle one then ends.
        if (left := trials - len(scores)) <= len(free) < trials / 2:
            address = list(free)[-left]
            study.enqueue_trial(best_shares | {address: defaults[address]})
        trial = study.ask(space)
        values = dict(start) | {
            a: float(round(share))
            if free[a].scale == "switch"
            else float(f"{free[a].value_at(share):.10g}")
            for a, share in trial.params.items()
        }
        try:
            score = objective.searched(values)
        except InputError:
            score = np.nan
        strayed = sum((share - defaults[a]) ** 2 for a, share in trial.params.items())
        worth = -inf if np.isnan(score) else score * (1 - _PULL * strayed)
        study.tell(trial, worth)
        if worth > best_worth:
            best, best_shares, best_score, best_worth = values, trial.params, score, worth
        scores.append(score)
        on_trial(score)
    before, after = objective.held_out(start), objective.held_out(best)
    held = after > before * (1 + _LEAST_GAIN)
    return Tuned(
        best if held else dict(start), held, objective.name, (first, best_score), (before, after),
        objective.seconds, scores,
    )  # fmt: skip


def _study(addresses: Iterable[str], seed: int) -> tuple[Any, dict[str, Any]]:
    """Every parameter is searched along its own scale, from 0 to 1."""
    extras.require("tune", "optuna")
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True)
    space = dict.fromkeys(addresses, optuna.distributions.FloatDistribution(0, 1))
    return optuna.create_study(direction="maximize", sampler=sampler), space
