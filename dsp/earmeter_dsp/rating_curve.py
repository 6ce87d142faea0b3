"""The logistic curve from a metric to a lab's ratings, and how well a metric agrees with them."""

from math import tanh

import numpy as np
from msgspec import Struct

from earmeter_dsp.core import Doubles, require_range

_NEWTON_STEPS = 25


class RatingCurve(Struct, frozen=True, forbid_unknown_fields=True):
    """rating = least + (most - least) / (1 + exp(-(intercept + slope * score)))"""

    intercept: float
    slope: float
    least: float
    most: float

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            require_range(name, getattr(self, name), -1e12, 1e12)

    def __call__(self, score: float) -> float:
        share = (1 + tanh((self.intercept + self.slope * score) / 2)) / 2
        return self.least + (self.most - self.least) * share


def fit_curves(scores: Doubles, ratings: Doubles) -> tuple[Doubles, Doubles]:
    """A binomial GLM with a logit link on the last axis, after scaling both to run from 0 to 1.

    That is the sigmoidal fit of the SRMR-IEM paper, section 3.
    Returns the four fields of each curve, and its ratings for these scores.
    """
    low, least = scores.min(axis=-1, keepdims=True), ratings.min(axis=-1, keepdims=True)
    reach, span = np.ptp(scores, axis=-1, keepdims=True), np.ptp(ratings, axis=-1, keepdims=True)
    x, y = np.stack((np.ones_like(scores), (scores - low) / reach), -2), (ratings - least) / span
    weights = np.zeros((*scores.shape[:-1], 2, 1))
    for step in range(_NEWTON_STEPS + 1):
        share = (1 + np.tanh((weights * x).sum(axis=-2) / 2)) / 2
        if step < _NEWTON_STEPS:
            curvature = (x * (share * (1 - share))[..., None, :]) @ x.swapaxes(-1, -2)
            weights += np.linalg.solve(curvature + 1e-9 * np.eye(2), x @ (y - share)[..., None])
    slope = weights[..., 1, :] / reach
    fields = np.concatenate((weights[..., 0, :] - slope * low, slope, least, least + span), axis=-1)
    return fields, least + span * share
