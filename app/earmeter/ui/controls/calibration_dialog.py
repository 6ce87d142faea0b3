"""Calibrates the microphones of a running session."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QVBoxLayout,
    QWidget,
)

from earmeter.errors import InputError
from earmeter.offline import calibration
from earmeter.settings.rig import ROLES, Rig, outer_of
from earmeter.settings.rig_files import load_rig
from earmeter.ui.controls.rig_dialog import RigDialog
from earmeter.ui.state.context import Context
from earmeter.ui.widgets import button, label, row
from earmeter_dsp.core import Floats

_HINT = "Each value is the dB SPL of a full-scale square wave. It holds only at the present gain."


def _box(value: float, least: float, most: float, suffix: str) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=least, maximum=most, decimals=1, suffix=suffix)
    box.setValue(value)
    return box


class CalibrationDialog(RigDialog):
    """`apply` gets the changed rig."""

    def __init__(
        self, parent: QWidget, context: Context, rig: Rig, apply: Callable[[Rig], None]
    ) -> None:
        super().__init__(parent, rig, apply, _HINT)
        self.setWindowTitle("Calibrate")
        self._context = context
        self._matching = dict(rig.matching)
        self.microphone, self.offsets, known = QComboBox(), {}, QGridLayout()
        for place, (role, number) in enumerate(rig.channels.items()):
            self.microphone.addItem(name := f"{number}  {ROLES[role]}", role)
            box = self.offsets[role] = _box(rig.calibration.get(role, 0), 0, 200, " dB SPL")
            box.setDecimals(2)
            box.setValue(rig.calibration.get(role, 0))
            box.setSpecialValueText("Not calibrated")
            known.addWidget(label(name), 2 * (place // 4), place % 4)
            known.addWidget(box, 2 * (place // 4) + 1, place % 4)
        self.level = _box(94, 60, 140, " dB SPL")
        self.digital = _box(-26, -100, 0, " dBFS (AES17: a full-scale sine is 0)")
        self.analogue, self.full_scale = _box(-38, -100, 20, " dBV/Pa"), _box(0, -80, 30, " dBV")
        self.by_tone = button("Measure the tone", partial(self._take, self._tone))
        self.by_digital = button("Use", partial(self._take, self._digital))
        self.by_analogue = button("Use", partial(self._take, self._analogue))
        self.by_matching = button("Match its microphones", self._match)
        self.forget = button("Forget all", self._forget)

        form = QFormLayout()
        form.addRow("Microphone", row(self.microphone, None))
        form.addRow("A calibrator is on it, at", row(self.level, None, self.by_tone))
        form.addRow(
            "Or: a digital one reads, at 94 dB SPL", row(self.digital, None, self.by_digital)
        )
        fills = label("and the input is full at a sine of")
        form.addRow(
            "Or: an analogue one gives",
            row(self.analogue, fills, self.full_scale, None, self.by_analogue),
        )
        if rig.earpieces:
            held = label(f"Hold it out of the ear in noise for {calibration.NOISE_S} s")
            form.addRow("Or: for attenuation alone", row(held, None, self.by_matching))
        column = QVBoxLayout(self)
        column.addLayout(form)
        column.addSpacing(8)
        column.addLayout(known)
        column.addWidget(self.problem)
        column.addLayout(row(self.forget, None, self.buttons))

    def _heard(self, seconds: float, *roles: str) -> tuple[Floats, int]:
        columns = [self._rig.channels[role] - 1 for role in roles]
        audio, rate = self._context.tuning.recent_audio, self._context.session.source.sample_rate
        return audio.last(round(seconds * rate), columns), rate

    def _tone(self, role: str) -> float:
        samples, rate = self._heard(calibration.TONE_S, role)
        return calibration.by_calibrator(samples[:, 0], rate, self.level.value())

    def _digital(self, _: str) -> float:
        return calibration.by_digital_sensitivity(self.digital.value())

    def _analogue(self, _: str) -> float:
        return calibration.by_analogue_sensitivity(self.analogue.value(), self.full_scale.value())

    def _take(self, find: Callable[[str], float]) -> None:
        role = self.microphone.currentData()
        try:
            self._set(role, find(role))
        except InputError as error:
            self.problem.say(f"Not calibrated: {error}", "red")
        else:
            self.problem.say(f"{ROLES[role]} is calibrated. OK keeps it.", "green")

    def _set(self, role: str, offset_db: float) -> None:
        if not 0 < offset_db <= self.offsets[role].maximum():
            raise InputError(f"full scale would be {offset_db:.0f} dB SPL, which cannot be")
        self.offsets[role].setValue(offset_db)

    def _match(self) -> None:
        """Where one of the two is calibrated, that calibrates the other; the outer one leads."""
        role, pairs = self.microphone.currentData(), self._rig.earpieces
        inner, outer = next((pair for pair in pairs if role in pair), pairs[0])
        try:
            difference_db = calibration.by_matching(*self._heard(calibration.NOISE_S, inner, outer))
            if outer_db := self.offsets[outer_of(inner)].value():
                self._set(inner, outer_db + difference_db)
            elif inner_db := self.offsets[inner].value():
                self._set(outer, inner_db - difference_db)
        except InputError as error:
            self.problem.say(f"Not matched: {error}", "red")
            return
        self._matching[inner] = round(difference_db, 2)
        less = "less" if difference_db > 0 else "more"
        self.problem.say(
            f"Matched: the inner microphone is {abs(difference_db):.1f} dB {less} sensitive. "
            "OK keeps it.",
            "green",
        )

    def _forget(self) -> None:
        self._matching.clear()
        for box in self.offsets.values():
            box.setValue(0)

    def _chosen(self) -> Rig:
        typed = {role: box.value() for role, box in self.offsets.items() if box.value()}
        return load_rig(self._rig, calibration=typed, matching=self._matching)
