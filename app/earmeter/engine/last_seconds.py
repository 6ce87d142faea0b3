"""The live selector: it scores the last few seconds of speech, once a hop."""

from collections.abc import Mapping, Sequence
from typing import Any

from earmeter.engine.front_end import Wish
from earmeter.errors import InputError
from earmeter.measures.hops import Hops
from earmeter.measures.measure import LEAST_SPEECH_S, Placed
from earmeter.measures.score import Reason, Score
from earmeter.settings.rig import Rig
from earmeter_dsp.activity import LONG_PAUSE_HOPS, SILENT_POWER, Activity
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.srmr.frame_gate import FrameGate
from earmeter_dsp.window import RollingWindow

_REASONS = {
    Activity.SPEECH: Reason.WARMING_UP,
    Activity.PAUSE: Reason.NO_SPEECH,
    Activity.MASKED: Reason.MASKED,
    Activity.SILENT: Reason.SILENT,
    Activity.OUTSIDER: Reason.OUTSIDER,
    Activity.LOUDSPEAKER: Reason.LOUDSPEAKER,
    Activity.WEARER: Reason.WEARER_SPEAKING,
}
_OTHER_VOICES = Activity.OUTSIDER, Activity.LOUDSPEAKER, Activity.WEARER
_LEAST_HOPS = hops(LEAST_SPEECH_S)


class LastSeconds:
    """The score warms up, is held in a pause, and is absent while noise masks the speech.

    The rig gives the length of the window. Without its gate, the window simply slides.
    """

    def __init__(self, key: str, placed: Placed, rig: Rig, sample_rate: int) -> None:
        self._key, self.roles = key, placed.roles
        self._measure = placed.measure.for_stream(sample_rate)
        self._slides = self._measure.follows_gate and not rig.gate
        self._window_hops = hops(rig.window_s)
        self._window = RollingWindow(self._window_hops, hops(max(rig.max_age_s, rig.window_s)))
        self._frames = FrameGate()
        self.fault: InputError | None = None
        """Why the measure has been given up, if it has."""
        self._forget()

    @property
    def wishes(self) -> list[Wish]:
        """What it needs of the front end."""
        return [(self.roles, self._measure.needs), (self.roles[:1], self._measure.live_needs)]

    def reset(self) -> None:
        """After a gap, which no score may span."""
        self._forget()
        try:
            self._measure.reset()
        except Exception as error:
            self.fault = self._measure.failure(error)

    def step(self, by_role: Mapping[str, Hops]) -> Sequence[Score]:
        """Take one hop of every role."""
        if self.roles[0] not in by_role:
            return self._measure.scores(Score(self._key, None, Reason.CHAIN_RESTS))
        measure, channels = self._measure, [by_role[role] for role in self.roles]
        if not self.fault:
            try:
                if score := measure.now(self._key, *channels):
                    return (score,)
                return measure.scores(self._windowed(channels))
            except Exception as error:
                self.fault = measure.failure(error)
        return measure.scores(Score(self._key, None, Reason.FAILED))

    def _forget(self) -> None:
        self._window.reset()
        self._frames.reset()
        self._idle_hops, self._silent_hops = 0, self._window_hops
        self._unscored_hops = 0
        self._last: tuple[Any, float | None] | None = None

    def _windowed(self, channels: list[Hops]) -> Score:
        measure = self._measure
        rows = measure.checked_rows(channels)
        if self._slides:
            activity = self._unless_silent(channels[0])
            counted = self._frames.push(activity is Activity.SPEECH)
        else:
            counted = measure.counted(rows, *channels)[0]
            activity = measure.activity(counted, *channels)
        reason = self._take(activity, rows[0] if counted else None)
        fill = self._window.count / self._window_hops
        if reason and reason is not Reason.HELD:
            return Score(self._key, None, reason, fill)
        # A held score stays as it is, unless it had no value yet.
        self._unscored_hops += reason is None
        due = self._unscored_hops >= (1 if reason else measure.hops_between_scores)
        if due or not self._last or self._last[1] is None:
            result = measure.score(self._window.rows)
            self._last = result, measure.value_of(result)
            self._unscored_hops = 0
        return Score(self._key, self._last[1], reason, fill, self._last[0])

    def _take(self, activity: Activity, row: Floats | None) -> Reason | None:
        """Let a hop pass, and return why its score is not fresh."""
        self._window.step(row)
        self._idle_hops = self._idle_hops + 1 if row is None else 0
        masked = activity is Activity.MASKED
        if masked and (self._last or self._idle_hops >= LONG_PAUSE_HOPS):
            self._window.reset()  # the speech in it says nothing of what is heard now
        if masked or self._window.count < _LEAST_HOPS:
            self._last = None
            return _REASONS[activity]
        if row is None and activity in _OTHER_VOICES:
            return _REASONS[activity]
        return Reason.HELD if row is None and self._last else None

    def _unless_silent(self, channel: Hops) -> Activity:
        """Without the gate everything counts, until the window holds nothing but silence."""
        self._silent_hops = self._silent_hops + 1 if channel.voice.totals[0] < SILENT_POWER else 0
        if self._silent_hops < self._window_hops:
            return Activity.SPEECH
        self._window.reset()
        return Activity.SILENT
