"""Learns the earplug's path for the canceller: an nLMS filter of one tap in each frequency bin.

The outer microphone hears the wearer too, and the voice's own path into the ear is far stronger
than the leak. So most of this is about never learning from the voice.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import Doubles, Flags, Floats, kernel
from earmeter_dsp.estimator.blind import VoiceFinder, Weights
from earmeter_dsp.headset.leak import BINS, ROW, covariance
from earmeter_dsp.spectra import FRAMES_PER_HOP, ShortTimeSpectra, Spectra

Complexes = NDArray[np.complex128]

_BASS = 4, 20  # bins: 125 to 600 Hz, which a sealed ear boosts
_HUM_END = 11  # 330 Hz
_SPEECH_MARGIN = 10 ** (-17 / 10)  # the freeze comes this much sooner when it sounds like speech
_UNDER_VOICE = 10 ** (-5 / 10)
_WORD = 4  # hops
_SILENCE = 4  # hops in a row, of which the third is learnt from: a word may start softly
_MOVED = 0.35  # of full agreement between the errors of the last few hops
_SURE = 6.0  # a path this many times its own variance is no chance
_VOICE_STEP = 0.03
_SILENT_HOPS, _SINCE_SPEECH, _OWN_HOPS, _OWN_GAIN, _OWN_POWER, _WRONG_HOPS = range(6)


class _State(NamedTuple):
    waiting: Floats  # the last hop's row
    path: Complexes
    norm: Doubles  # of the nLMS step: the weight of all that has been learnt
    level: Doubles  # of the noise outside
    drift: Complexes
    taken: Complexes  # in speech: the cross-spectrum of what is taken off with what is left
    left: Doubles
    wearer: Doubles


@kernel
def _power(z: complex) -> float:
    return z.real**2 + z.imag**2


@kernel
def _residual(row: Floats, h: complex, k: int) -> tuple[float, complex]:
    """The power that a path leaves in one bin, and its cross-spectrum with the outside."""
    cross = complex(row[2, k], row[3, k])
    left = cross - h * row[1, k]
    return max(row[0, k] - (h.conjugate() * (cross + left)).real, 0.0), left


@kernel
def _hums(row: Floats, most_gain: float) -> bool:
    """A faint voice under a shrill noise shows only in the lowest bins, as a coherent boost."""
    inside = outside = follows = 1e-30
    for k in range(_BASS[0], _HUM_END):
        inside, outside = inside + row[0, k], outside + row[1, k]
        follows += (np.float64(row[2, k]) ** 2 + np.float64(row[3, k]) ** 2) / (row[1, k] + 1e-30)
    return bool(follows > max(0.8 * inside, most_gain * outside))


@kernel
def _wearer_speaks(row: Floats, speech: bool, most_gain: float, s: _State) -> bool:
    """By the bass inside over that outside.

    The microphones' gains may be far apart, so this also follows that ratio in speech. A path as
    strong is the voice's own, and is unlearnt.
    """
    wearer = s.wearer
    inside = left = passed = outside = 1e-30
    for k in range(_BASS[0], _BASS[1]):
        inside, outside = inside + row[0, k], outside + row[1, k]
        left += _residual(row, s.path[k], k)[0]
        passed += _power(s.path[k]) * row[1, k]
    wearer[_SINCE_SPEECH] = 0 if speech else wearer[_SINCE_SPEECH] + 1
    if speech and inside > outside * most_gain * _SPEECH_MARGIN:
        wearer[_OWN_HOPS] += 1
        wearer[_OWN_GAIN] = max(0.995 * wearer[_OWN_GAIN], min(inside / outside, 10 * most_gain))
        if wearer[_OWN_HOPS] > _WORD and passed > outside * wearer[_OWN_GAIN] * _UNDER_VOICE:
            for k in range(BINS):
                s.path[k], s.norm[k] = 0, 0
    if wearer[_SINCE_SPEECH] <= _WORD:
        known = wearer[_OWN_GAIN] if wearer[_OWN_HOPS] > _WORD else 0
        most_gain = _SPEECH_MARGIN * max(most_gain, 0.7 * known)
    if wearer[_OWN_HOPS] > _WORD:
        most_gain = min(most_gain, wearer[_OWN_GAIN] * _UNDER_VOICE)
    return bool(min(inside, left) > outside * most_gain)


@kernel
def _notice_shift(row: Floats, step: float, s: _State) -> None:
    """A plug moves for all frequencies at once, though a cry or a click excites only a few.

    So when loud noise keeps leaving much that follows the outside, every bin forgets.
    """
    inside = outside = left = follows = level = 1e-30
    for k in range(_BASS[0], BINS):
        power, cross = _residual(row, s.path[k], k)
        inside, outside, level = inside + row[0, k], outside + row[1, k], level + s.level[k]
        left, follows = left + power, follows + _power(cross) / (row[1, k] + 1e-30)
    if outside > 0.3 * level:
        wrong = follows > 0.85 * left and left > 0.1 * inside
        s.wearer[_WRONG_HOPS] = s.wearer[_WRONG_HOPS] + 1 if wrong else 0
        if s.wearer[_WRONG_HOPS] >= 3:
            for k in range(BINS):
                s.norm[k] = min(
                    s.norm[k],
                    max(s.norm[k] / (1 + 100 * step), _SURE / (_power(s.path[k]) + 1e-30)),
                )


@kernel
def _adapt(row: Floats, step: float, most_gain: float, s: _State) -> None:
    """Each hop is weighted by how little is left in it, so a voice that slips by counts for little.

    The past fades only as new noise comes, which keeps the path across the gaps between knocks.
    """
    left, cross = np.empty(BINS + 2), np.empty(BINS, np.complex128)
    agreement = np.zeros(BINS + 6)
    for k in range(BINS):
        left[k + 1], cross[k] = _residual(row, s.path[k], k)
        agreement[k + 3] = _power(s.drift[k])
    left[0], left[-1] = left[1], left[-2]
    for k in range(BINS):
        outside = np.float64(row[1, k]) + 1e-30
        if row[0, k] > most_gain * outside:  # no leak is louder inside
            continue
        rare = outside > 1.5 * s.level[k]  # a knock has to count for the hops that it is alone in
        s.level[k] += (0.5 if outside > s.level[k] else 0.03) * (outside - s.level[k])
        # However faint, noise counts if what the path makes of it does.
        passed = _power(s.path[k]) * outside / (row[0, k] + 1e-30)
        excited = min(1.0, max(10 * outside / s.level[k], passed**2))
        unexplained = (left[k] + left[k + 1] + left[k + 2]) / 3 + 0.003 * row[0, k] + 1e-30
        # An error that keeps its direction from hop to hop means that the plug has moved.
        heading = cross[k] * (1 / np.sqrt(outside * unexplained))
        s.drift[k] += (0.5 if rare else 0.25) * excited * (heading - s.drift[k])
        moved = -_MOVED
        for near in range(k, k + 7):
            moved += agreement[near] / 7
        weight, doubt = outside / unexplained, 100 * step * excited * max(0.0, moved) ** 2
        s.norm[k] = weight + (1 - excited * step) / (1 / (s.norm[k] + 1e-30) + doubt / weight)
        s.path[k] += cross[k] * (1 / (unexplained * s.norm[k]))


@kernel
def _trusted(amount: float, s: _State, out: Spectra) -> None:
    """The path, faded out where chance could have made it, and when the room is quiet."""
    own, root, noise = np.empty(BINS), np.empty(BINS), 1e-30
    for k in range(BINS):
        own[k] = _power(s.path[k]) * s.norm[k] * FRAMES_PER_HOP + 1e-30
        root[k] = np.sqrt(own[k])
        noise += s.level[k]
    snr_db = 10 * np.log10(s.wearer[_OWN_POWER] / noise + 1e-30)
    amount *= min(1.0, max(0.0, (25 - snr_db) / 10))
    for k in range(BINS):
        first, last, evidence = max(0, k - 4), min(BINS, k + 5), 0.0
        for near in range(first, last):
            evidence += root[near]
        chance = _SURE * ((last - first) / evidence) ** 2
        out[k] = s.path[k] * (amount * max(0.0, 1 - chance**2) * own[k] / (own[k] + 0.5))
    out[BINS] = out[BINS - 1].real


@kernel
def _follow_voice(row: Floats, path: Spectra, s: _State) -> None:
    """Whatever of the part taken off follows the result is voice, as the result has no noise."""
    outside = 0.0
    for k in range(BINS):
        h = complex(path[k])
        left, cross = _residual(row, h, k)
        s.taken[k] += _VOICE_STEP * (h * cross.conjugate() - s.taken[k])
        # A result far under what was taken off is only the path's own error.
        s.left[k] += _VOICE_STEP * (left + 0.1 * _power(h) * row[1, k] - s.left[k])
        outside += row[1, k]
    if s.wearer[_SINCE_SPEECH] == 0:
        share = max(_VOICE_STEP, 1 / (s.wearer[_OWN_HOPS] + 1))
        s.wearer[_OWN_POWER] += share * (outside - s.wearer[_OWN_POWER])


@kernel
def _mending(s: _State, out: Spectra) -> None:
    """What to take off the result, so that the voice is as it was before cancelling."""
    for k in range(1, BINS - 1):
        left = s.left[k - 1] + s.left[k] + s.left[k + 1] + 1e-30
        out[k] = (s.taken[k - 1] + s.taken[k] + s.taken[k + 1]) * (-1 / left)


@kernel
def _learn(
    inner: Spectra, outer: Spectra, speech: Flags, most_gain: float, step: float, amount: float,
    s: _State, out: Spectra,
) -> None:  # fmt: skip
    for hop in range(speech.size):
        frames = slice(hop * FRAMES_PER_HOP, (hop + 1) * FRAMES_PER_HOP)
        row = covariance(inner[frames], outer[frames])
        speaking = _wearer_speaks(row, speech[hop], most_gain, s) or _hums(row, most_gain)
        s.wearer[_SILENT_HOPS] = 0 if speaking else s.wearer[_SILENT_HOPS] + 1
        if s.wearer[_SILENT_HOPS] >= _SILENCE:
            _notice_shift(s.waiting, step, s)
            _adapt(s.waiting, step, most_gain, s)
        for part in range(ROW[0]):
            for k in range(BINS):
                s.waiting[part, k] = row[part, k]
        _trusted(amount, s, out[0, hop])
        if speaking:
            _follow_voice(row, out[0, hop], s)
        _mending(s, out[1, hop])


class LeakPath:
    def __init__(self, weights: Weights) -> None:
        self._inner, self._outer = ShortTimeSpectra(), ShortTimeSpectra()
        self._finder = VoiceFinder(weights)
        path, drift, taken = np.zeros((3, BINS), np.complex128)
        norm, level, left = np.zeros((3, BINS))
        # The gate needs a moment to find a voice that is there from the start.
        wearer = np.array([-3, np.inf, 0, 0, 0, 0])
        self._state = _State(
            np.zeros(ROW, np.float32), path, norm, level, drift, taken, left, wearer
        )

    def push(
        self, inner: Floats, outer: Floats, step: float, freeze_db: float, amount: float
    ) -> Spectra:
        """The path and the voice's mending after each hop that is now whole: (2, hops, 257)."""
        inside, outside = self._inner.push(inner), self._outer.push(outer)
        out = np.zeros((2, len(inside) // FRAMES_PER_HOP, BINS + 1), np.complex64)
        if out.size:
            speech, most_gain = np.array(self._finder.push(inside).speech), 10 ** (freeze_db / 10)
            _learn(inside, outside, speech, most_gain, float(step), float(amount), self._state, out)
        return out
