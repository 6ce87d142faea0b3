"""Tells a pause in speech from noise that has risen over it."""

from collections import deque
from enum import Enum, auto
from statistics import fmean, median

from earmeter_dsp.core import hops

SILENT_POWER = 1e-15
"""-150 dB re full scale, under the last bit of 24-bit audio."""

_LOUD_HOPS = 5  # noise must last this long to mask, which a click or a breath does not
_RISEN = 10 ** (5 / 10)  # over the floor that the speech had
_NEAR_SPEECH = 10 ** (-10 / 10)
_LEVEL_WITH_SPEECH = 10 ** (-1.5 / 10)


class Activity(Enum):
    SPEECH = auto()
    PAUSE = auto()
    MASKED = auto()
    SILENT = auto()


class ActivityTracker:
    """Follows one signal, hop by hop.

    Sound without speech masks when it has risen 5 dB over the floor of the last speech and is
    within 10 dB of that speech, or when it is as loud as that speech, however slowly it rose.
    """

    def __init__(self) -> None:
        self._speech: deque[float] = deque(maxlen=hops(4))
        self._floors: deque[float] = deque(maxlen=hops(4))
        self._pause: deque[float] = deque(maxlen=_LOUD_HOPS)
        self._masking_power: float | None = None

    def push(self, speech: bool, power: float, floor: float) -> Activity:
        """Take the gate's verdict on a hop, with the hop's power and noise floor."""
        if speech:
            self._speech.append(power)
            self._floors.append(floor)
            self._pause.clear()
            self._masking_power = None
            return Activity.SPEECH
        self._pause.append(power)
        if self._speech and len(self._pause) == _LOUD_HOPS:
            if self._masking_power is None:
                # The newest hops may be the onset of the noise, taken for speech.
                older = list(self._speech)[: -_LOUD_HOPS if len(self._speech) > hops(1) else None]
                level = fmean(older)
                risen = max(_RISEN * median(self._floors), _NEAR_SPEECH * level)
                self._masking_power = min(risen, _LEVEL_WITH_SPEECH * level)
            if min(self._pause) > self._masking_power:
                return Activity.MASKED
        return Activity.SILENT if power < SILENT_POWER else Activity.PAUSE
