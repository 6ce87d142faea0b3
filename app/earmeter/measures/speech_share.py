"""How much of a recording is speech."""

import numpy as np

from earmeter.measures.hops import Hops
from earmeter.measures.kept_rows import KeptRows
from earmeter.measures.measure import Measure
from earmeter_dsp.core import Flags, Floats


class SpeechShare(Measure):
    """The share of the frames that the speech gate lets in."""

    name, title, limits = "speech-share", "Share of speech", (0, 1)
    needs, follows_gate = ("speech",), False

    def rows(self, channel: Hops) -> list[bool]:
        return channel.counted

    def counted(self, rows: Floats, *channels: Hops) -> Flags:
        return np.ones(len(rows), bool)

    def enough(self, rows: KeptRows) -> KeptRows:
        return rows

    def score(self, rows: Floats) -> float:
        return int(np.count_nonzero(rows)) / len(rows)
