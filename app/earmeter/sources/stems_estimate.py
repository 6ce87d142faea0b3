"""The intelligibility that a simulation's separate speech and noise give, as it plays."""

import numpy as np

from earmeter.engine.front_end import FrontEnd, gathered
from earmeter.engine.hop_times import HopCutter
from earmeter.engine.last_seconds import LastSeconds
from earmeter.measures.intelligibility import StemIntelligibility
from earmeter.measures.measure import Placed
from earmeter.settings.rig import Rig
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ


class StemsEstimate:
    """The blind estimate is shown beside this one. The rig gives the window and the mapping."""

    def __init__(self, rig: Rig) -> None:
        measure = StemIntelligibility(rig.mapping)
        self._window = LastSeconds(measure.name, Placed(measure, measure.roles), rig, RATE_HZ)
        self._front_end = FrontEnd(RATE_HZ, gathered(self._window.wishes))
        self._columns = {role: column for column, role in enumerate(measure.roles)}
        self._cutter = HopCutter(RATE_HZ, most_hops=1)
        self._score: float | None = None

    def push(self, speech: Floats, noise: Floats) -> float | None:
        """Take both stems at 16 kHz, each (samples, 2), and return the estimate so far."""
        for piece in self._cutter.push(np.hstack((speech, noise))):
            hops = self._front_end.push_piece(piece, self._columns)
            self._score = self._window.step(hops)[0].value
        return self._score
