"""Fits the paper's four mappings, and turns each into plain arrays."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import RobustScaler
from sklearn.svm import SVR

from earmeter_dsp.binaural.band_snr import FrontEnd
from earmeter_dsp.binaural.mapping import BandSet, Kind, Model
from earmeter_dsp.core import Doubles

Design = tuple[Kind, BandSet, FrontEnd]

_TREES, _MOST_LEAVES = 100, 700  # keeps a forest under 2 MB


def fit(design: Design, features: Doubles, scores: Doubles, labels: str, seed: int) -> Model:
    """From features (cases, n) and scores from 0 to 1."""
    kind, bands, front_end = design
    scaler = RobustScaler().fit(features)
    x = scaler.transform(features)
    if kind == "dnn":
        from earmeter.lab.dnn import fit_dnn, layer_sizes

        arrays = fit_dnn(x, scores, layer_sizes(bands, front_end), seed)
    else:
        arrays = {"lr": _logistic, "svr": _support_vectors, "rf": _forest}[kind](x, scores, seed)
    arrays |= {"centre": scaler.center_, "spread": scaler.scale_}
    return Model(kind, kind, bands, front_end, labels, arrays)


def _logistic(x: Doubles, scores: Doubles, seed: int) -> dict[str, Any]:
    # A share is so many right answers and so many wrong ones.
    answers, weights = np.repeat([1, 0], len(x)), np.append(scores, 1 - scores)
    fitted = LogisticRegression(max_iter=2000).fit(np.vstack((x, x)), answers, weights)
    return {"layer0": np.append(fitted.coef_, fitted.intercept_)[:, None]}


def _support_vectors(x: Doubles, scores: Doubles, seed: int) -> dict[str, Any]:
    gamma = 1 / (x.shape[1] * (x.var() or 1))
    fitted = SVR(gamma=gamma, epsilon=0.02).fit(x, scores)
    weights, bias = fitted.dual_coef_[0], fitted.intercept_
    return {
        "vectors": fitted.support_vectors_,
        "weights": weights,
        "bias": bias,
        "gamma": np.array(gamma),
    }


def _forest(x: Doubles, scores: Doubles, seed: int) -> dict[str, Any]:
    forest = RandomForestRegressor(
        _TREES, max_leaf_nodes=_MOST_LEAVES, max_features=1 / 3, random_state=seed
    )
    trees = [estimator.tree_ for estimator in forest.fit(x, scores).estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children, values = [], []
    for root, tree in zip(roots, trees, strict=True):
        leaf, both = tree.children_left < 0, (tree.children_left, tree.children_right)
        children.append(root + np.where(leaf, np.arange(tree.node_count), both).T)
        values.append(np.where(leaf, tree.value.ravel(), tree.threshold))
    return {
        "roots": roots,
        "depth": np.array(max(tree.max_depth for tree in trees)),
        "children": np.concatenate(children).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.uint8),
        "value": np.concatenate(values).astype(np.float32),
    }
