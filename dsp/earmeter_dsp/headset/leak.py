"""The path from the outer microphone to the inner one, and what it says of the wearer's speech."""

from dataclasses import dataclass
from math import log10
from statistics import median_low

import numpy as np

from earmeter_dsp.core import Doubles, Floats, hops, kernel
from earmeter_dsp.spectra import BIN_HZ, FRAMES_PER_HOP, Spectra
from earmeter_dsp.window import RollingWindow

OCTAVES_HZ = (125, 250, 500, 1000, 2000, 4000)
LEAK_WINDOW_S = 1.25
BINS = BIN_HZ.size - 1
ROW = (4, BINS)
"""A hop's inner power, outer power, and real and imaginary cross-spectrum."""

_EDGES = np.searchsorted(BIN_HZ, [80, *(hz * 2**0.5 for hz in OCTAVES_HZ)])
_FIRST_BIN = int(_EDGES[0])
_LEAST_COHERENCE = 0.6  # under this, much of what the inner microphone hears is no leak
LOUDER_INSIDE_DB = 3.0
"""No leak can be this much louder inside the ear than outside."""
_LEAST_HOPS = hops(0.5)
_ALARM_DB, _CLEAR_DB = 6.0, 4.0
_MOST_SNR_DB = 40.0


@kernel
def covariance(inner: Spectra, outer: Spectra) -> Floats:
    """The ROW of one hop."""
    row = np.zeros(ROW, np.float32)
    for frame in range(len(inner)):
        for k in range(BINS):
            i, o = inner[frame, k], outer[frame, k]
            row[0, k] += i.real * i.real + i.imag * i.imag
            row[1, k] += o.real * o.real + o.imag * o.imag
            row[2, k] += i.real * o.real + i.imag * o.imag
            row[3, k] += i.imag * o.real - i.real * o.imag
    return row


@kernel
def _evened(row: Floats) -> Floats:
    """Scaled to unit inner power in each octave.

    Every hop then counts alike, and a breath or a consonant that slipped past the gate, being loud
    inside, counts for next to nothing outside.
    """
    out = np.zeros(ROW, np.float32)
    for octave in range(_EDGES.size - 1):
        first, last = _EDGES[octave], _EDGES[octave + 1]
        scale = 1 / (row[0, first:last].sum() + 1e-20)
        for part in range(4):
            for k in range(first, last if last < _EDGES[-1] else BINS):
                out[part, k] = row[part, k] * scale
    return out


@kernel
def _total(rows: Floats) -> Doubles:
    total = np.zeros(ROW[0] * BINS, np.float32)
    for hop in range(len(rows)):
        row = rows[hop].ravel()
        for cell in range(total.size):
            total[cell] += row[cell]
    return total.astype(np.float64).reshape(ROW)


@kernel
def _cancel(inner: Spectra, outer: Spectra, path: Doubles) -> Spectra:
    out = inner.copy()
    for frame in range(len(inner)):
        for k in range(BINS):
            out[frame, k] -= complex(path[0, k], path[1, k]) * outer[frame, k]
    return out


@kernel
def _measure(
    rows: Floats, most_gain: float, least: int, path: Doubles, known: Doubles, gains: Doubles
) -> None:
    """Each octave's leak over the sound outside, or NaN. A known path outlasts the noise."""
    total, count = _total(rows), 0
    for octave in range(gains.size):
        first, last = _EDGES[octave], _EDGES[octave + 1]
        inner = outer = leak = 1e-60
        for k in range(first, last):
            inner, outer = inner + total[0, k], outer + total[1, k]
            leak += (total[2, k] ** 2 + total[3, k] ** 2) / (total[1, k] + 1e-60)
        judged = leak > _LEAST_COHERENCE * inner and 1e-20 < leak < most_gain * outer
        gains[octave] = leak / outer if judged else np.nan
        count += judged
    if count < least:
        gains[:] = np.nan
    for octave in range(gains.size):
        if gains[octave] > 0:
            known[octave] = 1
            for k in range(_EDGES[octave], _EDGES[octave + 1] if octave < gains.size - 1 else BINS):
                for part in range(2):
                    path[part, k] = total[2 + part, k] / (total[1, k] + 1e-60)


@kernel
def _separate(rows: Floats, path: Doubles, out: Doubles) -> None:
    """Power of the voice inside, of the voice outside, and of the leak: out is (3, BINS).

    The inner signal less the outer one through the path holds no noise. What of the outer signal
    follows that remainder is therefore voice, and the rest is noise.
    """
    total = _total(rows)
    for k in range(_FIRST_BIN, BINS):
        inner, outer, cross = total[0, k], total[1, k], complex(total[2, k], total[3, k])
        h = complex(path[0, k], path[1, k])
        passed = (h.real**2 + h.imag**2) * outer
        remainder = max(inner + passed - 2 * (h.conjugate() * cross).real, 0)
        # A remainder far under the leak is only the path's own error.
        follows = (cross - h * outer).conjugate() / (remainder + 0.1 * passed + 1e-60)
        voice = (follows.real**2 + follows.imag**2) * remainder
        through = 1 + h * follows
        out[0, k] = (through.real**2 + through.imag**2) * remainder
        out[1, k] = voice
        out[2, k] = passed * max(1 - voice / (outer + 1e-60), 0)


@dataclass(frozen=True, eq=False, slots=True)
class Seal:
    """How much the earpiece takes off the sound outside."""

    attenuation_db: tuple[float | None, ...]
    """At each of `OCTAVES_HZ`; None where it is too quiet to judge."""
    best_db: tuple[float | None, ...]
    """The best that has lasted so far."""
    loss_db: float
    """The fall from that, as the median over the octaves."""
    alarm: bool

    @property
    def mean_db(self) -> float:
        judged = [db for db in self.attenuation_db if db is not None]
        return sum(judged) / len(judged)


class Leak:
    """Learns the path from the last 1.25 s in which the wearer was silent."""

    def __init__(self, offset_db: float, max_age_s: float) -> None:
        self._offset_db = offset_db
        self._rows = RollingWindow(ROW, hops(LEAK_WINDOW_S), hops(max_age_s))
        self._most_gain = 10 ** ((LOUDER_INSIDE_DB - offset_db) / 10)
        self._path, self._known = np.zeros((2, BINS)), np.zeros(len(OCTAVES_HZ))
        self._settled_db: list[list[float]] = [[] for _ in OCTAVES_HZ]
        self._best_db: list[float | None] = [None] * len(OCTAVES_HZ)
        self._alarm, self._unbroken_hops = False, 0
        self.seal: Seal | None = None

    @property
    def fill(self) -> float:
        return self._rows.fill

    @property
    def warming_up(self) -> bool:
        return len(self._rows) < _LEAST_HOPS

    def cancelled(self, inner: Spectra, outer: Spectra) -> Spectra:
        """The inner microphone without the leak, as far as that is known."""
        return _cancel(inner, outer, self._path)

    def step(self, row: Floats | None) -> None:
        """Let a hop pass; `row` is None unless it holds only sound from outside."""
        self._rows.step(None if row is None else _evened(row))
        self._unbroken_hops = 0 if row is None else self._unbroken_hops + 1
        if self.warming_up:
            self.seal = None
        elif row is not None:
            gains = np.empty(len(OCTAVES_HZ))
            # Between words, hissed consonants can fill an octave or two and pass for a leak.
            least = 1 if self._unbroken_hops >= len(self._rows) else 3
            _measure(self._rows.rows, self._most_gain, least, self._path, self._known, gains)
            found = [-10 * log10(g) - self._offset_db if g > 0 else None for g in gains.tolist()]
            self.seal = self._judged(found) if any(db is not None for db in found) else None

    def _judged(self, attenuation_db: list[float | None]) -> Seal:
        losses_db = []
        for octave, db in enumerate(attenuation_db):
            if db is None:
                continue
            settled, best = self._settled_db[octave], self._best_db[octave]
            settled.append(db)
            if len(settled) == hops(1):
                best = self._best_db[octave] = max(min(settled), -np.inf if best is None else best)
                settled.clear()
            if best is not None:
                losses_db.append(best - db)
        loss_db = median_low(losses_db) if losses_db else 0.0
        if len(losses_db) >= 2:
            self._alarm = loss_db > (_CLEAR_DB if self._alarm else _ALARM_DB)
        return Seal(tuple(attenuation_db), tuple(self._best_db), loss_db, self._alarm)

    def separate(self, rows: Floats) -> "VoiceSpectra":
        """Split hops of the wearer's speech into voice and leak."""
        power = np.zeros((3, BINS))
        _separate(rows, self._path, power)
        power /= len(rows) * FRAMES_PER_HOP
        power.flags.writeable = False
        voice, _, leak = np.add.reduce(power, 1).tolist()
        snr_db = min(10 * log10((voice + 1e-60) / (leak + 1e-60)), _MOST_SNR_DB)
        return VoiceSpectra(power, snr_db if self._known[:3].any() else None)


@dataclass(frozen=True, eq=False, slots=True)
class VoiceSpectra:
    power: Doubles
    """Mean power in each bin, (3, BINS): the voice inside, the voice outside, and the leak."""
    snr_db: float | None
    """The first over the last, above 80 Hz; None until the leak has been measured."""
