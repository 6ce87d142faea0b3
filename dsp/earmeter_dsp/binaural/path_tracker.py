"""Keeps the path from a reference up to date, live, at a small and even cost."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from earmeter_dsp.binaural.reference import CONTEXT, Path, fitting
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.spectra import HOP, MEL16, RATE_HZ, STEP, Spectra, spectra_of

# Hops of speech between fits. The wait grows for as long as the path explains what is heard.
_LEAST_WAIT, _MOST_WAIT, _MOST_WAIT_UNHEARD = hops(0.5), hops(32), hops(4)
_SAMPLES_A_HOP = 4 * RATE_HZ  # that steps of a fit may work through; a hop takes at least one step
# Of the errors, each hop: 2.5 s, in which those of a noise reducer's changing gain average out.
_MEMORY = 0.975
_SURE, _LARGE, _WRONG_BANDS = 12.0, 0.35, 8
_FAINT = 0.02  # speech over noise: under this, a wrong path would not show
_RECENT = RATE_HZ // 2  # it takes at least this long to notice a move


class Separated(NamedTuple):
    speech: list[Spectra]
    """By ear, as is the noise."""
    noise: list[Spectra]
    dry: Spectra
    haste: float
    """As `dry_rows` takes it."""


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
        self._fit: Iterator[Path | None] | None = None
        self._spoken, self._wait, self._steps_a_hop = 0, _LEAST_WAIT, 1
        self._explained = self._heard = 0.0
        self._errors = np.zeros((4, 2, MEL16.count))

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
        speech, noise, dry = self._path.latest(self._ring[:, : self._end], HOP + STEP)
        stems = [[spectra_of(ear) for ear in stem] for stem in (speech, noise)]
        self._check(*np.array(stems))
        # A path errs twice as much on new audio as on what it was fitted to.
        return Separated(stems[0], stems[1], spectra_of(dry), 2 * CONTEXT / self._path.heard)

    def _work(self) -> None:
        if self._fit is None and self._spoken >= self._wait:
            heard = self._ring[:, self._end - self._usable : self._end].copy()
            self._fit, self._steps_a_hop = (
                fitting(heard[0], heard[1:]),
                max(1, _SAMPLES_A_HOP // self._usable),
            )
            most = _MOST_WAIT if self._explained > _FAINT * self._heard else _MOST_WAIT_UNHEARD
            self._spoken, self._wait = 0, min(3 * self._wait // 2, most)
        for _ in range(self._steps_a_hop):
            if self._fit and (path := next(self._fit)):
                self._path, self._fit = path, None
                self._errors[:2] = 0  # the speech's level stays, to measure new errors against

    def _check(self, speech: Spectra, noise: Spectra) -> None:
        """Each is (ears, frames, bins)."""
        cross = noise * speech.conj()
        power, rest = (np.square(np.abs(stem), dtype=np.float64) for stem in (speech, noise))
        self._explained = _MEMORY * self._explained + power.sum()
        self._heard = _MEMORY * self._heard + rest.sum()
        parts = cross.real, cross.imag, power, power * rest
        scale = np.array([_MEMORY, _MEMORY, _MEMORY, _MEMORY**2])[:, None, None]
        self._errors = (
            scale * self._errors + np.sum(parts, axis=2, dtype=np.float64) @ MEL16.weights
        )
        real, imaginary, level, chance = self._errors
        follows = real**2 + imaginary**2
        wrong = (follows > _SURE * chance) & (follows > (_LARGE * level) ** 2)
        if self._fit is None and self._spoken >= _LEAST_WAIT and wrong.sum() >= _WRONG_BANDS:
            self._wait, self._spoken, self._usable = _LEAST_WAIT, 0, min(self._usable, _RECENT)
