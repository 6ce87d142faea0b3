"""What every rolling score does alike: warm up, hold in a pause, and blank when masked."""

from collections.abc import Callable
from typing import Generic, TypeVar

from earmeter.engine.channel import Analysis
from earmeter.engine.reading import Reason
from earmeter.engine.rig import LEAST_SPEECH_S, Rig
from earmeter_dsp.activity import LONG_PAUSE_HOPS, Activity, ActivityTracker
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.headset.talker import Talker
from earmeter_dsp.window import RollingWindow

_Result = TypeVar("_Result")

_REASONS = {
    Activity.SPEECH: Reason.WARMING_UP,
    Activity.PAUSE: Reason.NO_SPEECH,
    Activity.MASKED: Reason.MASKED,
    Activity.SILENT: Reason.SILENT,
    Activity.OUTSIDER: Reason.OUTSIDER,
    Activity.LOUDSPEAKER: Reason.LOUDSPEAKER,
}
_OTHER_VOICES = {Talker.OUTSIDER: Activity.OUTSIDER, Talker.LOUDSPEAKER: Activity.LOUDSPEAKER}
_TURN_HOPS = hops(1)  # a shorter pause is within a talker's turn, whoever else is heard in it


class SpeechActivity:
    """What one channel holds in each hop. In an earpiece, only the wearer's voice is speech."""

    def __init__(self) -> None:
        self._alone, self._paired = ActivityTracker(), ActivityTracker(hears_through=True)
        self._other: Activity | None = None
        self._wearer_hops = self._other_hops = _TURN_HOPS  # since each was last heard

    def push(self, analysis: Analysis) -> Activity:
        speech, (power, floor) = analysis.voice.speech[0], analysis.voice.totals
        if analysis.heard is None:
            return self._alone.push(speech, power, floor)
        self._wearer_hops = 0 if speech else self._wearer_hops + 1
        self._other_hops += 1
        if other := _OTHER_VOICES.get(analysis.heard.detection.talkers[0]):
            self._other, self._other_hops = other, 0
        # Bursts of sound do not hide the voice from two microphones, so only the floor can mask.
        activity = self._paired.push(speech, power if speech else floor, floor)
        others_turn = self._other_hops < _TURN_HOPS <= self._wearer_hops
        return self._other if self._other and others_turn else activity


class Rolling(Generic[_Result]):
    """Applies a formula to the rows of the last few seconds of speech."""

    def __init__(
        self, rig: Rig, row_shape: tuple[int, ...], formula: Callable[[Floats], _Result]
    ) -> None:
        max_age = hops(max(rig.max_age_s, rig.window_s))
        self._window = RollingWindow(row_shape, hops(rig.window_s), max_age)
        self._formula = formula
        self._least = hops(LEAST_SPEECH_S)
        self._idle_hops = 0
        self._last: _Result | None = None

    @property
    def fill(self) -> float:
        return self._window.fill

    def clear(self) -> None:
        self._window.clear()

    def step(self, activity: Activity, row: Floats | None) -> tuple[_Result | None, Reason | None]:
        """Let a hop pass; `row` is None unless the hop belongs in the window."""
        self._window.step(row)
        self._idle_hops = self._idle_hops + 1 if row is None else 0
        masked = activity is Activity.MASKED
        if masked and (self._last is not None or self._idle_hops >= LONG_PAUSE_HOPS):
            self.clear()  # the speech in it says nothing of what is heard now
        if masked or len(self._window) < self._least:
            self._last = None
            return None, _REASONS[activity]
        if row is None and activity in _OTHER_VOICES.values():
            return None, _REASONS[activity]
        if row is None and self._last is not None:
            return self._last, Reason.HELD
        self._last = self._formula(self._window.rows)
        return self._last, None
