"""Follows an earpiece's seal, and words what is wrong with how it is worn or wired."""

from earmeter.engine.rig import ROLES, Rig
from earmeter_dsp.headset.earpiece import Heard
from earmeter_dsp.headset.seal import Seal, SealWatch
from earmeter_dsp.headset.talker import Talker


class FitCheck:
    def __init__(self, rig: Rig, inner: str, outer: str) -> None:
        offset_db = (
            rig.calibration[inner] - rig.calibration[outer] if rig.is_calibrated(inner) else None
        )
        self.watch = SealWatch(offset_db)
        self._name = f"the{ROLES[inner].removeprefix('In-ear')} earpiece"

    def step(self, heard: Heard, hop: int) -> tuple[Seal | None, str | None, str | None]:
        """After one of these hops: the seal, its alarm, and a warning of misplaced microphones."""
        speaking = heard.detection.talkers[hop] is Talker.WEARER
        seal, misplaced = self.watch.step(heard.leak.octaves[hop], speaking), None
        if heard.detection.swapped[hop]:
            misplaced = f"the microphones of {self._name} look swapped"
        elif self.watch.out_of_ear:
            misplaced = f"{self._name} has no seal: it looks out of the ear"
        return seal, f"{self._name} has lost its seal" if self.watch.alarm else None, misplaced
