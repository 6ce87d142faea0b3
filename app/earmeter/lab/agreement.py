"""The four figures of the SRMR-IEM paper's Table 1, with bootstrap intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from earmeter_dsp.core import Doubles
from earmeter_dsp.rating_curve import RatingCurve, fit_curves

FIGURES = ("pearson", "spearman", "pearson_fitted", "rmse")
RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Agreement:
    scores: Doubles
    curve: RatingCurve
    values: Doubles
    """For each of FIGURES."""
    intervals: Doubles
    """95%, over files: (2, figures)."""


def _pearson(a: Doubles, b: Doubles) -> Doubles:
    a, b = a - a.mean(axis=-1, keepdims=True), b - b.mean(axis=-1, keepdims=True)
    return np.asarray(
        (a * b).sum(axis=-1) / np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1) + 1e-300)
    )


def _figures(scores: Doubles, ratings: Doubles) -> Doubles:
    fitted = fit_curves(scores, ratings)[1]
    ranks = (stats.rankdata(values, axis=-1) for values in (scores, ratings))
    rmse = np.sqrt(np.mean((fitted - ratings) ** 2, axis=-1))
    return np.stack(
        (_pearson(scores, ratings), _pearson(*ranks), _pearson(fitted, ratings), rmse), -1
    )


def agreement(scores: Doubles, ratings: Doubles, seed: int = 0) -> Agreement:
    """Neither may be constant."""
    random, resampled = np.random.default_rng(seed), []
    for _ in range(RESAMPLES // 100):
        picks = random.integers(scores.size, size=(100, scores.size))
        picks = picks[(np.ptp(scores[picks], axis=1) > 0) & (np.ptp(ratings[picks], axis=1) > 0)]
        resampled.append(_figures(scores[picks], ratings[picks]))
    intervals = np.percentile(np.concatenate(resampled), (2.5, 97.5), axis=0)
    curve = RatingCurve(*fit_curves(scores, ratings)[0].tolist())
    return Agreement(scores, curve, _figures(scores, ratings), intervals)
