"""The fits of a session, gathered as its readings go by."""

from dataclasses import dataclass, field

import numpy as np

from earmeter.engine.block import Sink
from earmeter.engine.reading import Reading
from earmeter.settings.rig import Rig
from earmeter_dsp.headset.leak import OCTAVES_HZ
from earmeter_dsp.headset.protection import CHECK_HOPS, Protection, protection_of


@dataclass
class Fit:
    """One earpiece, from when its wearer was named."""

    wearer: str
    number: int
    inner: str
    target_db: float | None
    calibrated: bool
    octaves_db: list[tuple[float | None, ...]] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return len(self.octaves_db) >= CHECK_HOPS

    @property
    def protection(self) -> Protection:
        octaves_db = np.array(self.octaves_db[:], float).reshape(-1, len(OCTAVES_HZ))
        return protection_of(octaves_db, self.calibrated)


class FitLog(Sink):
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self.fits: tuple[Fit, ...] = ()
        self.current: tuple[Fit, ...] = ()
        """The present wearer's: one for each earpiece."""

    def reading(self, reading: Reading) -> None:
        for event in reading.events:
            if event.kind == "wearer":
                name = event.name.casefold()
                earlier = (fit.number for fit in self.fits if fit.wearer.casefold() == name)
                number = max(earlier, default=0) + 1
                self.current = tuple(
                    Fit(event.name, number, inner, event.value, self._rig.is_calibrated(inner))
                    for inner, _ in self._rig.earpieces
                )
                self.fits += self.current
        for fit in self.current:
            if not (fit.complete or (score := reading[f"{fit.inner}.attenuation"]).reason):
                fit.octaves_db.append(score.detail.attenuation_db)
