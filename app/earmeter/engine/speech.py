"""The one rule for which hops are scored as speech, and what the others hold."""

from earmeter.measures.hops import Hops
from earmeter.measures.measure import LEAST_SPEECH_S
from earmeter_dsp.activity import Activity, ActivityTracker
from earmeter_dsp.core import hops
from earmeter_dsp.headset.talker import Talker
from earmeter_dsp.srmr.frame_gate import FrameGate

_KNOCK = 100.0  # 20 dB over the loudest of the last speech, which is more than a voice jumps
_KNOCK_HOPS = hops(3)  # of speech: 1.5 s in the level trackers, and then the networks' memory
_LEVEL_KNOWN_HOPS = hops(LEAST_SPEECH_S)
_TURN_HOPS = hops(1)  # a shorter pause is within a talker's turn, whoever else is heard in it
_OTHER_VOICES = {Talker.OUTSIDER: Activity.OUTSIDER, Talker.LOUDSPEAKER: Activity.LOUDSPEAKER}


class SpeechFrames:
    """Which frames count.

    Two microphones find the wearer even through a knock on the earpiece, whose frames would spoil a
    score. So with `wearer_only`, the speech just after a knock does not count.
    """

    def __init__(self, wearer_only: bool) -> None:
        self._wearer_only, self._frames = wearer_only, FrameGate()
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._frames.reset()
        self._ceiling, self._spoken_hops, self._knocked_hops = 0.0, 0, 0

    def push(self, channel: Hops) -> list[bool]:
        counted = list(map(self._frames.push, channel.speech))
        for hop in range(len(counted) if self._wearer_only else 0):
            counted[hop] = counted[hop] and not self._after_a_knock(channel, hop)
        return counted

    def _after_a_knock(self, channel: Hops, hop: int) -> bool:
        ceiling = sum(channel.voice.ceiling[hop].tolist())
        self._spoken_hops += 1
        if self._spoken_hops > _LEVEL_KNOWN_HOPS and ceiling > _KNOCK * self._ceiling:
            self._knocked_hops = _KNOCK_HOPS
        self._ceiling, self._knocked_hops = ceiling, max(self._knocked_hops - 1, 0)
        return self._knocked_hops > 0


class SpeechActivity:
    """What a live channel holds, one hop at a time."""

    def __init__(self, wearer_only: bool) -> None:
        self._wearer_only, self._tracker = wearer_only, ActivityTracker(hears_through=wearer_only)
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._tracker.reset()
        self._other: Activity | None = None
        self._wearer_hops = self._other_hops = _TURN_HOPS  # since each was last heard

    def push(self, channel: Hops) -> Activity:
        speech, (power, floor) = channel.speech[0], channel.voice.totals
        activity = self._tracker.push(speech, power, floor)
        if not (self._wearer_only and channel.earpiece):
            return activity
        self._wearer_hops = 0 if speech else self._wearer_hops + 1
        self._other_hops += 1
        if other := _OTHER_VOICES.get(channel.earpiece.detection.talkers[0]):
            self._other, self._other_hops = other, 0
        others_turn = self._other_hops < _TURN_HOPS <= self._wearer_hops
        return self._other if self._other and others_turn else activity
