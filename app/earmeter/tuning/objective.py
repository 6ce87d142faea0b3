"""What a search maximises on one part of an excerpt, and how the other part checks the outcome."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from earmeter.errors import InputError
from earmeter.measures.measure import SPEECH, Measure
from earmeter.settings.enhancers import Enhancers, Values
from earmeter.tuning.comparison import Comparison, compare_pairs
from earmeter.tuning.excerpt import Excerpt
from earmeter.tuning.opinions import second_opinions
from earmeter_dsp.core import HOP_S, hops

LEAST_TUNED_S = 3.0
_SEARCHED_SHARE = 0.6  # of the speech
_MOST_SEARCHED_HOPS = hops(20)  # of speech: more would slow every trial, and add little


@dataclass(frozen=True)
class Check:
    """The held-out speech with the starting values and with the best found."""

    comparison: Comparison
    scores: Mapping[str, tuple[float, float, float]]
    """The raw microphone, before and after: by the objective, and then by each second opinion."""


class Objective:
    """A measure on the two parts of an excerpt, as a function of the chain's values."""

    def __init__(self, measure: Measure, excerpt: Excerpt, enhancers: Enhancers) -> None:
        if not measure.can_compare:
            raise InputError(f"{measure.name} picks its own frames, so it cannot compare settings")
        if SPEECH not in measure.roles:
            raise InputError(f"{measure.name} does not score the chain's output, so it cannot tune")
        spoken = np.flatnonzero(excerpt.speech)
        if spoken.size < hops(LEAST_TUNED_S):
            raise InputError(
                f"tuning needs {LEAST_TUNED_S:g} s of speech, and found {spoken.size * HOP_S:.1f} s"
            )
        split = int(spoken[min(round(_SEARCHED_SHARE * spoken.size), _MOST_SEARCHED_HOPS)])
        self._searched, self._held_out = excerpt.split_at(split)
        self._measure, self._enhancers = measure, enhancers
        self.name, self.higher_is_better = measure.name, measure.higher_is_better
        self.seconds = self._searched.seconds, self._held_out.seconds
        """Of audio in each part."""

    def searched(self, values: Values | None) -> float:
        """The score of the searched part with these values, or with None of the raw microphone."""
        sound = None if values is None else self._searched.processed(self._enhancers, values)
        return self._searched.assess([self._measure], sound)[self.name].score

    def check(self, start: Values, best: Values) -> Check:
        part = self._held_out
        measures = [self._measure, *second_opinions(part.sounds, besides=[self.name])]
        raw = {name: found.score for name, found in part.assess(measures).items()}
        before, after = (
            part.assess(measures, part.processed(self._enhancers, values))
            for values in (start, best)
        )
        own, *opinions = ([(before[name], after[name])] for name in raw)
        scores = {name: (raw[name], before[name].score, after[name].score) for name in raw}
        return Check(compare_pairs(own, opinions), scores)
