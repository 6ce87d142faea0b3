"""Keeps the path from a reference up to date, live, at a small and even cost."""

from typing import NamedTuple

import numpy as np

from earmeter_dsp.binaural.reference import CONTEXT, Path, fitting
from earmeter_dsp.core import Doubles, Floats, Steps, hops, kernel
from earmeter_dsp.spectra import HOP, MEL16, RATE_HZ, STEP, Spectra, spectra_of

# Hops of speech between fits. The wait grows for as long as the path explains what is heard.
_LEAST_WAIT, _MOST_WAIT, _MOST_WAIT_UNHEARD = hops(0.5), hops(32), hops(4)
# What the steps of a fit may work through in one hop, and what a step costs before it takes any.
_SAMPLES_A_HOP, _SAMPLES_IN_ANY_STEP = 2 * CONTEXT, RATE_HZ
_TRUSTED = 3 * RATE_HZ // 2  # the next fit starts from a path that has heard this much
# Of the errors, each hop: 2.5 s, in which those of a noise reducer's changing gain average out.
_MEMORY = 0.975
_SURE, _LARGE, _WRONG_BANDS = 12.0, 0.35, 8
_FAINT = 0.02  # speech over noise: under this, a wrong path would not show
_BANDS = MEL16.count
_RECENT = RATE_HZ // 2  # it takes at least this long to notice a move


class Separated(NamedTuple):
    speech: Spectra
    """By ear, as is the noise."""
    noise: Spectra
    dry: Spectra
    haste: float
    """As `dry_rows` takes it."""


@kernel
def _wrong_bands(spectra: Spectra, weights: Floats, errors: Doubles, totals: Doubles) -> int:
    """In how many bands of both ears the noise follows the speech by more than chance.

    `errors` are running sums for each ear: of their cross-spectrum, the speech's power, and the
    product of both powers. `totals` are of all the speech and all the noise.
    """
    totals *= _MEMORY
    sums, wrong = np.empty(4), 0
    for ear in range(2):
        own = errors[ear]
        own *= _MEMORY
        own[3] *= _MEMORY
        for k in range(len(weights)):
            sums[:] = 0
            for frame in range(spectra.shape[1]):
                speech, noise = complex(spectra[ear, frame, k]), complex(spectra[2 + ear, frame, k])
                power, rest = speech.real**2 + speech.imag**2, noise.real**2 + noise.imag**2
                cross = noise * speech.conjugate()
                for part, value in enumerate((cross.real, cross.imag, power, power * rest)):
                    sums[part] += value
                totals[0], totals[1] = totals[0] + power, totals[1] + rest
            for part in range(4):
                for band in range(_BANDS):
                    own[part, band] += sums[part] * weights[k, band]
        for band in range(_BANDS):
            follows = own[0, band] ** 2 + own[1, band] ** 2
            wrong += follows > max(_SURE * own[3, band], (_LARGE * own[2, band]) ** 2)
    return wrong


class PathTracker:
    """When the talker or the head moves, the noise starts to follow the speech that is predicted.

    That sets off a new fit, to what has been heard since.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._ring = np.zeros((3, 2 * CONTEXT), np.float32)
        self._end = self._usable = 0
        self._path: Path | None = None
        self._fit: Steps[Path] | None = None
        self._spoken, self._wait, self._steps_a_hop = 0, _LEAST_WAIT, 1
        self._errors, self._totals, self._moved = np.zeros((2, 4, MEL16.count)), np.zeros(2), False

    def push(self, reference: Floats, ears: Floats, talking: bool) -> Separated | None:
        """Take a hop, and return its spectra if the talker speaks in it."""
        if self._end == self._ring.shape[1]:
            self._ring[:, :CONTEXT], self._end = self._ring[:, CONTEXT:], CONTEXT
        self._ring[0, self._end : self._end + HOP], self._ring[1:, self._end : self._end + HOP] = (
            reference,
            ears,
        )
        self._end, self._usable = self._end + HOP, min(self._usable + HOP, CONTEXT)
        self._spoken += talking
        self._work()
        if self._path is None or not talking:
            return None
        spectra = spectra_of(self._path.latest(self._ring[:, : self._end], HOP + STEP))
        self._check(spectra)
        # A path errs twice as much on new audio as on what it was fitted to.
        return Separated(spectra[:2], spectra[2:4], spectra[4], 2 * CONTEXT / self._path.heard)

    def _work(self) -> None:
        if self._fit is None and self._spoken >= self._wait:
            heard = self._ring[:, self._end - self._usable : self._end].copy()
            explained, earlier = self._totals[0] > _FAINT * self._totals[1], self._path
            holds = explained and not self._moved and earlier and earlier.heard >= _TRUSTED
            self._fit = fitting(heard[0], heard[1:], earlier if holds else None)
            self._steps_a_hop = _SAMPLES_A_HOP // (self._usable + _SAMPLES_IN_ANY_STEP)
            most = _MOST_WAIT if explained else _MOST_WAIT_UNHEARD
            self._spoken, self._wait = 0, min(2 * self._wait, most)
        try:
            for _ in range(self._steps_a_hop):
                if self._fit:
                    next(self._fit)
        except StopIteration as end:
            self._path, self._fit, self._moved = end.value, None, False
            self._errors[:, :2] = 0  # the speech's level stays, to measure new errors against

    def _check(self, spectra: Spectra) -> None:
        wrong = _wrong_bands(spectra, MEL16.weights, self._errors, self._totals)
        if self._fit is None and self._spoken >= _LEAST_WAIT and wrong >= _WRONG_BANDS:
            self._wait, self._spoken, self._usable = _LEAST_WAIT, 0, min(self._usable, _RECENT)
            self._moved = True
