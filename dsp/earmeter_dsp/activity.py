"""Tells a pause in speech from noise that has risen over it."""

from collections import deque
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from statistics import fmean, median

from earmeter_dsp.core import hops

SILENT_POWER = 1e-15
"""-150 dB re full scale, under the last bit of 24-bit audio."""
LONG_PAUSE_HOPS = hops(2)
"""Longer than the gaps between sentences."""

_LOUD_HOPS = 4  # noise must last this long to mask, which a click or a breath does not
_RISEN = 10 ** (6 / 10)
_FLOOR_TO_MEAN = 1.7  # the mean power of steady noise over its tracked minimum
_NEAR_SPEECH = 10 ** (-10 / 10)
_LEVEL_WITH_SPEECH = 10 ** (-3 / 10)


class Activity(Enum):
    SPEECH = auto()
    PAUSE = auto()
    MASKED = auto()
    SILENT = auto()
    OUTSIDER = auto()
    """Someone other than an earpiece's wearer is speaking."""
    LOUDSPEAKER = auto()
    WEARER = auto()
    """The wearer speaks over the talker whose speech is measured."""


class ActivityTracker:
    """Follows one signal, hop by hop.

    Sound without speech masks at once when it has risen 6 dB over the noise of the last speech and
    is within 10 dB of that speech. However slowly it rose, it masks after 2 s within 3 dB. It goes
    on masking until it falls again, or a second of speech has come through it. A detector
    that `hears_through` noise as loud as the speech also needs that noise to have risen by 3 dB.
    Bursts of sound do not hide a voice from it, so only the floor can mask.
    """

    def __init__(self, hears_through: bool = False) -> None:
        self._hears_through = hears_through
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._speech: deque[float] = deque(maxlen=hops(4))
        self._floors: deque[float] = deque(maxlen=hops(4))
        self._pause: deque[float] = deque(maxlen=LONG_PAUSE_HOPS)
        self._limits: tuple[float, float] | None = None
        self._masked_above: float | None = None
        self._heard_through = 0

    def push(self, speech: bool, power: float, floor: float) -> Activity:
        """Take whether a hop is speech, with the hop's power and noise floor."""
        if speech:
            self._speech.append(power)
            self._floors.append(floor)
            self._pause.clear()
            self._limits = None
            self._heard_through += 1
            return Activity.SPEECH
        self._pause.append(floor if self._hears_through else power)
        if self._masked_above is None:
            self._masked_above, self._heard_through = self._masking_limit(), 0
        elif self._heard_through >= hops(1):
            self._forget_all_but(self._heard_through)
        elif max(self._newest(_LOUD_HOPS)) < self._masked_above:
            self._masked_above = None
        elif len(self._pause) == LONG_PAUSE_HOPS:
            self._heard_through = 0
        if self._masked_above is not None:
            return Activity.MASKED
        return Activity.SILENT if power < SILENT_POWER else Activity.PAUSE

    def _newest(self, count: int) -> Iterator[float]:
        return islice(reversed(self._pause), count)

    def _forget_all_but(self, count: int) -> None:
        """Speech that has come through the noise sets the levels from now on."""
        self._masked_above = None
        while len(self._speech) > count:
            self._speech.popleft()
            self._floors.popleft()

    def _masking_limit(self) -> float | None:
        """The limit that the sound of this pause has passed, if any."""
        if len(self._speech) < hops(1) or len(self._pause) < _LOUD_HOPS:
            return None
        if self._limits is None:
            # A percentile, as the newest hops may be the onset of the noise, taken for speech.
            level = sorted(self._speech)[2 * len(self._speech) // 3]
            floor = median(self._floors)
            risen = max(_RISEN * _FLOOR_TO_MEAN * floor, _NEAR_SPEECH * level)
            doubled = 2 * floor if self._hears_through else 0
            self._limits = risen, max(_LEVEL_WITH_SPEECH * level, doubled)
        at_once, at_length = self._limits
        if min(self._newest(_LOUD_HOPS)) > at_once:
            return at_once
        long = len(self._pause) == LONG_PAUSE_HOPS
        return at_length if long and fmean(self._newest(2 * _LOUD_HOPS)) > at_length else None
