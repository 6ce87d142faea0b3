"""Auto-tune: Optuna searches on part of the audio, and the rest decides whether it helped."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import inf
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmeter import extras
from earmeter.audio import Inspection, as_columns, checked_rate, pieces_of
from earmeter.errors import InputError
from earmeter.measures.measure import REFERENCE
from earmeter.offline.enhance import chain_rig
from earmeter.offline.warnings import MicrophoneCheck
from earmeter.settings.catalogue import MeasureName, load_measure
from earmeter.settings.enhancers import Enhancers, Values
from earmeter.settings.preset_files import PresetName
from earmeter.settings.rig import Rig
from earmeter.tuning.comparison import Comparison
from earmeter.tuning.excerpt import Excerpt
from earmeter.tuning.objective import Objective
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled_pieces
from earmeter_dsp.spectra import RATE_HZ

TRIALS, MOST_TRIALS = 200, 5000
MOST_S = 600

_LOGGER = logging.getLogger("earmeter")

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
    raw: tuple[float, float]
    """The objective of the raw microphone, on the searched and on the held-out part."""
    comparison: Comparison
    """Of the best found against the start, on the held-out part."""
    opinions: dict[str, tuple[float, float, float]]
    """Each second opinion on the held-out part: raw, at the start, and with the best found."""
    best: dict[str, float] = field(repr=False)
    """The best values found, even if their gain did not hold."""

    @property
    def summary(self) -> str:
        (before, after), (low, high) = self.held_out, self.comparison.interval
        change = (
            f"On the held-out speech {self.objective} went from {before:.4g} to {after:.4g} "
            f"in {len(self.trials)} trials, a change of between {low:+.3g} and {high:+.3g}. "
            f"The raw microphone has {self.raw[1]:.4g}"
        )
        if self.held:
            return f"{change}, and the gain holds."
        return (
            f"{change}. No gain holds ({self.comparison.words}), so the starting values are kept."
        )


def tune(
    audio: ArrayLike,
    sample_rate: int,
    preset: PresetName | Rig = "tuning",
    channels: Mapping[str, int] | None = None,
    values: Values | None = None,
    *,
    objective: MeasureName = "quality",
    reference: ArrayLike | None = None,
    parameters: Iterable[str] = (),
    trials: int = TRIALS,
    seed: int = 0,
    **settings: Any,
) -> Tuned:
    """Search for the chain's best values on a recording, starting from `values`.

    The search hears the first 60% of the speech. Its best setting is kept only if `compare` finds
    it better on the rest, and no second opinion disagrees. What the monitor would warn of goes to
    the logger ``earmeter``.

    Args:
        audio: Shape (samples,) or (samples, channels), with 3 s of the wearer's speech or more, and
            at most 600 s long.
        sample_rate: In hertz.
        preset: A rig, by its name or its file.
        channels: The channel of each role, counting from 1, in place of the preset's own.
        values: Parameters by address, as in ``{"canceller.step": 0.1}``.
        objective: Any measure of one microphone, by its name, its file or its class.
        reference: The clean speech at the same rate, for ESTOI and the other intrusive measures.
        parameters: The addresses or whole stages to tune. By default, all but the switches.
        trials: How many settings Optuna's tree-structured Parzen estimator tries.
        seed: The same seed repeats a search.
        **settings: Any other key of a rig, or `plugins`, as for `Monitor`.

    Returns:
        The `values` to use, whether their gain `held`, and the scores behind that.

    Raises:
        InputError: If the audio or a setting cannot be used.
    """
    samples, rate = as_columns(audio), checked_rate(sample_rate)
    rig = chain_rig(preset, channels, samples.shape[1], values, **settings)
    require_short(len(samples) / rate)
    clean = None if reference is None else _at_16k([as_columns(reference)], [0], rate)[0]
    excerpt = excerpt_of(pieces_of(samples), samples.shape[1], rate, rig, clean, _LOGGER.warning)
    goal = Objective(load_measure(objective, rig.plugins), excerpt, rig.enhancers)
    return search(goal, rig.enhancers, rig.enhancers.values, parameters, trials, seed)


def excerpt_of(
    pieces: Iterable[Floats],
    channels: int,
    rate: int,
    rig: Rig,
    reference: Floats | None,
    warn: Callable[[str], None],
) -> Excerpt:
    """A whole recording. The `reference` is at 16 kHz; by default it is the rig's role."""
    check, columns = MicrophoneCheck(rig, rate), [rig.channels[role] - 1 for role in rig.tuned]
    own_reference = reference is None and rig.channels.get(REFERENCE, inf) <= channels

    needs_full_band, full_band = rig.enhancers.need_full_band, list[Floats]()

    def checked() -> Iterator[Floats]:
        for piece in pieces:
            yield piece
            check.push(piece)
            if needs_full_band:
                full_band.append(piece.T[columns])

    sounds = _at_16k(
        checked(), columns + [rig.channels.get(REFERENCE, 0) - 1] * own_reference, rate
    )
    excerpt = Excerpt(
        dict(zip(("iem", "oem"), sounds[: len(columns)], strict=False)),
        rate,
        calibration={role[:3]: db for role, db in rig.gains_db.items() if role in rig.tuned},
        full_band=np.hstack(full_band) if full_band else None,
    )
    check.follow(excerpt.fits)
    for line in check.warnings.lines:
        warn(line)
    if own_reference or reference is not None:
        excerpt.add_reference(sounds[-1] if reference is None else reference)
    return excerpt


def require_short(seconds: float) -> None:
    if seconds > MOST_S:
        raise InputError(f"the audio lasts {seconds:.0f} s, and tuning takes at most {MOST_S} s")


def _at_16k(pieces: Iterable[Floats], columns: list[int], rate: int) -> Floats:
    """Some channels of a recording, checked and resampled: shape (channels, samples)."""
    inspections = [Inspection(rate) for _ in columns]

    def inspected() -> Iterator[Floats]:
        for piece in pieces:
            for inspection, row in zip(inspections, rows := piece.T[columns], strict=True):
                inspection.push(row)
            yield rows
        inspections[0].require_length(1000)

    return np.concatenate(list(resampled_pieces(inspected(), rate, RATE_HZ)), axis=1)


def chosen_parameters(enhancers: Enhancers, start: Values, names: Iterable[str]) -> list[str]:
    """Addresses and stages to addresses. With none, those of every stage that is on."""
    several = isinstance(names, Iterable) and not isinstance(names, str)
    names = [str(name) for name in (names if several else [names])]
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
    whole = isinstance(trials, Integral) and isinstance(seed, Integral)
    if not (whole and 1 <= trials <= MOST_TRIALS and 0 <= seed < 2**32):
        raise InputError(f"trials must be from 1 to {MOST_TRIALS}, and the seed from 0 to 2^32 - 1")
    free = {a: enhancers.parameters[a] for a in chosen_parameters(enhancers, start, parameters)}
    study, space = _study(free, seed)
    best, best_worth, scores = dict(start), -inf, list[float]()
    best_shares: dict[str, float] = {}
    first = best_score = objective.searched(start)
    sign = 1 if objective.higher_is_better else -1
    defaults = {address: p.share_of(p.default) for address, p in free.items()}
    for shares in ({a: p.share_of(start[a]) for a, p in free.items()}, defaults):
        study.enqueue_trial(shares)
    while len(scores) < trials and not (cancelled and cancelled.is_set()):
        # The last trials each put one parameter back to its default, so that one which makes no
        # difference ends there.
        if (left := trials - len(scores)) <= len(free) < trials / 2:
            address = list(free)[-left]
            study.enqueue_trial(best_shares | {address: defaults[address]})
        trial = study.ask(space)
        values = dict(start) | {
            a: float(f"{free[a].value_at(share):.10g}") for a, share in trial.params.items()
        }
        try:
            score = objective.searched(values)
        except InputError:
            score = np.nan
        strayed = sum((share - defaults[a]) ** 2 for a, share in trial.params.items())
        worth = -inf if np.isnan(score) else sign * score - _PULL * abs(score) * strayed
        study.tell(trial, worth)
        if worth > best_worth:
            best, best_shares, best_score, best_worth = values, trial.params, score, worth
        scores.append(score)
        on_trial(score)
    check = objective.check(start, best)
    (raw, before, after), *_ = check.scores.values()
    held, opinions = check.comparison.verdict == "better", dict(list(check.scores.items())[1:])
    return Tuned(
        best if held else dict(start), held, objective.name, (first, best_score), (before, after),
        objective.seconds, scores, (objective.searched(None), raw), check.comparison, opinions,
        best,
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
