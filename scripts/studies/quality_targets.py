"""What the quality model is taught: one label from the teachers' verdicts, and helper targets."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from earmeter_dsp.core import Doubles, Floats, decibels
from earmeter_dsp.quality.features import BAND_EDGES
from earmeter_dsp.spectra import FRAMES_PER_HOP, STEP, spectra_of

DISTILL_MOS, DNSMOS_PRO, SIMILARITY, PESQ_NB, PESQ_WB, ESTOI, COHERENCE = range(7)
TARGETS, HOP_TARGETS = 8, 3

_CLEAN_MOS = 4.4, 4.0  # what those two teachers give a good studio recording
_SPREAD = 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98  # quantiles
_DEPTH_DB = 45  # under the loudest band, past which a difference is not heard


def _in_bands(values: Any) -> Any:
    return np.add.reduceat(values[:, : BAND_EDGES[-1]], BAND_EDGES[:-1], axis=1)


def damage_of(clean: Floats, spoilt: Floats) -> tuple[Floats, Floats]:
    """Targets for each hop, (hops, HOP_TARGETS, 16), and a summary of the whole sound's damage.

    The targets are how much was added to each band, how much was lost, and the coherence. The
    network has no reference, so predicting them teaches it what damage looks like, with far more
    labels than the teachers give. A fixed colouring does not count in them, but is in the summary.
    """
    x, y = (
        spectra_of(np.pad(sound / (sound.std() + 1e-9), (STEP, 0))) for sound in (clean, spoilt)
    )
    before, after = (_in_bands(z.real**2 + z.imag**2) for z in (x, y))
    loud = before > np.quantile(before, 0.8, axis=0)
    gain = (after * loud).sum(axis=0) / ((before * loud).sum(axis=0) + 1e-12) + 1e-12
    floor = before.max() * 10 ** (-_DEPTH_DB / 10)
    change = (decibels(after / gain + floor) - decibels(before + floor)) / 10

    def by_hop(frames: Any) -> Any:
        return frames.reshape(-1, FRAMES_PER_HOP, frames.shape[1]).mean(axis=1)

    cross = y * x.conj()
    coherence = _in_bands(np.abs(by_hop(cross))) / np.sqrt(by_hop(before) * by_hop(after) + 1e-20)
    hops = np.stack((by_hop(change.clip(0, 3)), by_hop((-change).clip(0, 3)), 2 * coherence), 1)

    def correlation(a: Any, b: Any, axis: int) -> Any:
        a, b = (v - v.mean(axis=axis, keepdims=True) for v in (a, b))
        return (a * b).sum(axis) / np.sqrt((a * a).sum(axis) * (b * b).sum(axis) + 1e-20)

    speech = before.sum(axis=1) > 10 ** (-2.5) * before.sum(axis=1).max()
    fine = [np.abs(z[speech, 2:130]) ** 0.5 for z in (x, y)]
    summary = (
        decibels(gain) / 10,
        *(
            np.average(hops, 0, weights + 1e-3).ravel()
            for weights in by_hop(np.c_[speech, ~speech]).T
        ),
        correlation(before[speech] ** 0.3, after[speech] ** 0.3, 0),
        np.quantile(
            correlation(fine[0] / fine[0].mean(0), fine[1] / (fine[1].mean(0) + 1e-9), 1), _SPREAD
        ),
        np.quantile(np.abs(change).mean(axis=1), _SPREAD),
        np.abs(np.diff(change, axis=0)).mean(axis=0),
        _in_bands(np.abs(cross.mean(axis=0))[None])[0]
        / np.sqrt(before.mean(0) * after.mean(0) + 1e-20),
        np.quantile(decibels(after.sum(axis=1) + 1e-9), _SPREAD) / 10,
    )
    return hops.astype(np.float32), np.concatenate(summary).astype(np.float32)


def filled_in(labels: Doubles, damage: Floats) -> Doubles:
    """Estimate the dear labels where they are missing, from the cheap ones and the summaries.

    `labels` is (groups, sounds, 7) and `damage` (groups, sounds, n), the clean one first.
    """
    cheap = np.delete(labels, (DNSMOS_PRO, SIMILARITY), axis=2)
    clean = np.broadcast_to(cheap[:, :1, :1], (*cheap.shape[:2], 1))
    known, out = np.concatenate((cheap, clean, damage), axis=2), labels.copy()
    for column in (DNSMOS_PRO, SIMILARITY):
        missing = np.isnan(labels[..., column])
        if missing.any():
            model = HistGradientBoostingRegressor(random_state=0)
            model.fit(known[~missing], labels[~missing, column])
            out[missing, column] = model.predict(known[missing])
    return out


def estimated(known: Floats, their_targets: Doubles, damage: Floats) -> Doubles:
    """Targets for sounds that no teacher heard, by gradient boosting on summaries of damage.

    With the clean speech to compare with, this errs far less than the network does.
    """
    models = (HistGradientBoostingRegressor(max_iter=250, random_state=0) for _ in range(TARGETS))
    columns = zip(models, their_targets.T, strict=True)
    return np.column_stack([model.fit(known, column).predict(damage) for model, column in columns])


def targets(labels: Doubles) -> Doubles:
    """The label and then each teacher's own verdict, all from 0 to 1: (groups, sounds, TARGETS).

    The two listener-trained teachers mark down LibriSpeech's own microphones and MP3 coding. Half
    of that is forgiven, so that a clean voice is clean whoever recorded it.
    """
    mos = labels[..., :2] - 1
    mos = mos / (0.6 * mos[:, :1] + 0.4 * (np.array(_CLEAN_MOS) - 1))
    similarity = (labels[..., SIMILARITY] - 0.3) / 0.7
    narrow, wide = (labels[..., PESQ_NB] - 1) / 3.55, (labels[..., PESQ_WB] - 1) / 3.64
    estoi, coherence = labels[..., ESTOI], labels[..., COHERENCE]
    label = 0.37 * mos[..., 0] + 0.08 * mos[..., 1] + 0.3 * similarity + 0.15 * narrow + 0.1 * estoi
    parts = mos[..., 0] / 1.1, mos[..., 1] / 1.1, similarity, narrow, wide, estoi, coherence
    return np.stack((0.85 * (1.04 * label - 0.08) + 0.15 * wide, *parts), axis=-1).clip(0.01, 0.98)
