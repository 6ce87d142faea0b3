"""Which frames count as speech."""

from collections import deque

from earmeter_dsp.srmr.modulation import FRAME_HOPS


class FrameGate:
    """A complete frame counts if either of its two heavily weighted hops is speech."""

    def __init__(self) -> None:
        self._recent: deque[bool] = deque(maxlen=FRAME_HOPS)

    def reset(self) -> None:
        """Forget all audio so far."""
        self._recent.clear()

    def push(self, speech: bool) -> bool:
        """Take a hop, and judge the frame that ends with it."""
        self._recent.append(speech)
        return len(self._recent) == FRAME_HOPS and (self._recent[1] or self._recent[2])
