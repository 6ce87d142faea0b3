"""Whether the wearer is the one who speaks, and whether the microphones are the right way round."""

from collections import deque
from math import log10

from earmeter_dsp.core import hops, kernel
from earmeter_dsp.estimator.blind import Voice, VoiceFinder, Weights
from earmeter_dsp.headset.leak import LOUDER_INSIDE_DB
from earmeter_dsp.spectra import Spectra

_LOW, _HIGH = slice(1, 4), slice(8, 13)  # Mel bands: 120 to 615 Hz, and 1.8 to 4.7 kHz
_HOLD = hops(0.2)  # across consonants, which the ear canal does not boost


@kernel
def _bass_coherence(inner: Spectra, outer: Spectra) -> float:
    """How much of the bass of one hop follows the outer microphone, in groups of four bins."""
    followed = power = 1e-60
    for first in range(4, 20, 4):
        cross, outside = 0j, 1e-60
        for frame in range(len(inner)):
            for k in range(first, first + 4):
                cross += complex(inner[frame, k]) * outer[frame, k].conjugate()
                outside += abs(complex(outer[frame, k])) ** 2
                power += abs(complex(inner[frame, k])) ** 2
        followed += abs(cross) ** 2 / outside
    return followed / power


def _db(above: float, below: float) -> float:
    return 10 * log10((above + 1e-30) / (below + 1e-30))


class OwnVoice:
    """A sealed ear boosts the low part of the wearer's voice, and damps everything from outside.

    Both leave less treble than bass inside, whatever the microphones' gains; the reverse means
    that they are swapped.
    """

    def __init__(self, weights: Weights, offset_db: float) -> None:
        """`offset_db` is the inner microphone's calibration less the outer's."""
        self._offset_db = offset_db
        self._finder = VoiceFinder(weights)
        self._tilts_db: deque[float] = deque(maxlen=hops(3))
        self._held = 0
        self.gain_db = 0.0
        """The bass inside over that outside, in the last hop."""

    @property
    def speaking(self) -> bool:
        return self._held > 0

    @property
    def swapped(self) -> bool:
        return sum(tilt_db < -5 for tilt_db in self._tilts_db) > hops(2)

    def push(self, inner: Voice, outer: Voice, cancelled: Spectra) -> None:
        """Take one hop of each microphone, and of the inner one with the leak cancelled."""
        inside, outside, rest = (
            inner.power[0].tolist(),
            outer.power[0].tolist(),
            self._finder.push(cancelled),
        )
        bass, rest_bass = sum(inside[_LOW]), sum(rest.power[0, _LOW].tolist())
        self.gain_db = _db(bass, sum(outside[_LOW])) + self._offset_db
        tilt_db = self.gain_db - self._offset_db - _db(sum(inside[_HIGH]), sum(outside[_HIGH]))
        self._held -= 1
        speech = rest.speech[0] and rest_bass > 4 * sum(rest.floor[0, _LOW].tolist())
        if speech or self.gain_db > LOUDER_INSIDE_DB:
            self._tilts_db.append(tilt_db)
        if not speech:
            return
        boosted = self.gain_db > LOUDER_INSIDE_DB or (self.gain_db > -6 and tilt_db > 8)
        # In noise the voice is no louder inside, but it alone does not follow the outside.
        unexplained = rest_bass > 0.03 * bass and _bass_coherence(cancelled, outer.spectra) < 0.5
        if boosted or unexplained:
            self._held = _HOLD + 1
