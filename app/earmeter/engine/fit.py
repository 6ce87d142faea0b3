"""Follows an earpiece's seal, and words what is wrong with how it is worn or wired."""

from collections.abc import Mapping

from earmeter.measures.hops import Fit
from earmeter.settings.rig import ROLES, outer_of
from earmeter_dsp.headset.earpiece import EarpieceAnalysis
from earmeter_dsp.headset.seal import SealWatch


class FitCheck:
    """Of the earpiece with this in-ear role. It has no `reset`, as the seal outlasts a gap."""

    def __init__(self, inner: str, calibration: Mapping[str, float]) -> None:
        known = inner in calibration and outer_of(inner) in calibration
        self._watch = SealWatch(
            calibration[inner] - calibration[outer_of(inner)] if known else None
        )
        self._name = f"the{ROLES[inner].removeprefix('In-ear')} earpiece"

    def push(self, earpiece: EarpieceAnalysis) -> list[Fit]:
        """The fit after each hop."""
        watch, fits = self._watch, []
        for hop, speaking in enumerate(earpiece.wearer):
            seal = watch.step(earpiece.leak.octaves[hop], speaking)
            warnings: tuple[str, ...] = ()
            if earpiece.detection.swapped[hop]:
                warnings = (f"the microphones of {self._name} look swapped",)
            elif watch.out_of_ear:
                warnings = (f"{self._name} has no seal: it looks out of the ear",)
            if watch.alarm:
                warnings += (f"{self._name} has lost its seal",)
            warming_up = 0 < watch.fill < 1 or watch.gathering
            fits.append(Fit(seal, watch.fill, warming_up, watch.has_measured, warnings))
        return fits
