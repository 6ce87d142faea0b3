"""The analysed hops of the last few seconds, for a panel that shows the signal itself."""

from collections import deque
from collections.abc import Mapping

from earmeter.engine.block import Sink
from earmeter.measures.hops import Hops
from earmeter_dsp.core import hops

KEPT_S = 6


class RecentHops(Sink):
    def __init__(self) -> None:
        self._hops: deque[Mapping[str, Hops]] = deque(maxlen=hops(KEPT_S))

    def analysed(self, hops: Mapping[str, Hops]) -> None:
        if hops:
            self._hops.append(hops)
        else:
            self._hops.clear()

    def of(self, role: str) -> list[Hops]:
        """From any thread: those since the last gap, oldest first."""
        return [by_role[role] for by_role in self._hops.copy()]
