"""Asks who listens: the sound levels, an audiogram for each ear, and a hearing protector."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QGridLayout,
    QVBoxLayout,
    QWidget,
)

from earmeter.errors import InputError
from earmeter.settings.hearing import EARS, PROTECTOR_HZ, TYPES, load_audiogram
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter.ui.controls.rig_dialog import RigDialog
from earmeter.ui.widgets import CheckBox, button, label, row

_HINT = "Hearing loss and a protector count only once both ears are calibrated."


class HearingDialog(RigDialog):
    """`measured_db` is an earpiece's attenuation by octave, and `apply` gets the changed rig."""

    def __init__(
        self,
        parent: QWidget,
        rig: Rig,
        measured_db: Sequence[float | None] | None,
        apply: Callable[[Rig], None],
    ) -> None:
        super().__init__(parent, rig, apply, _HINT)
        self.setWindowTitle("Listener")
        self._ears = rig.ears or EARS
        self.levels: list[QDoubleSpinBox] = []
        self.audiograms: list[QComboBox] = []
        self.wears = CheckBox("Puts on a protector, which takes off these dB")
        self.octaves = [QDoubleSpinBox(minimum=-20, maximum=70, decimals=0) for _ in PROTECTOR_HZ]
        self.measured = button("As just measured", partial(self._wear, measured_db or ()))
        self.measured.setEnabled(bool(measured_db))
        if rig.protector:
            known = [*map(float, rig.protector)], [*rig.protector.values()]
            self._wear(np.interp(PROTECTOR_HZ, *known).tolist())
        octaves = QGridLayout()
        for column, (hz, box) in enumerate(zip(PROTECTOR_HZ, self.octaves, strict=True)):
            box.valueChanged.connect(lambda _: self.wears.setChecked(True))
            octaves.addWidget(label(f"{hz} Hz"), 0, column)
            octaves.addWidget(box, 1, column)
        column_of_all = QVBoxLayout(self)
        for layout in (self._by_ear(), row(self.wears, None, self.measured), octaves):
            column_of_all.addLayout(layout)
        column_of_all.addWidget(self.problem)
        column_of_all.addWidget(self.buttons)

    def _by_ear(self) -> QGridLayout:
        grid = QGridLayout()
        grid.addWidget(label("dB SPL at 0 dBFS"), 1, 0)
        grid.addWidget(label("Audiogram"), 2, 0)
        grid.addWidget(button("From a table…", self._open_table), 2, 3)
        for column, (ear, role) in enumerate(zip(EARS, self._ears, strict=True), 1):
            level = QDoubleSpinBox(maximum=200, decimals=1)
            level.setSpecialValueText("Not calibrated")
            level.setValue(self._rig.calibration.get(role, 0))
            kinds, own = QComboBox(), self._rig.audiogram.get(ear)
            for name in TYPES:
                kinds.addItem(name, load_audiogram(name, Path())[ear])
            self.levels.append(level)
            self.audiograms.append(kinds)
            if own:
                _choose(kinds, own)
            for line, part in enumerate((label(f"{ear.title()} ear"), level, kinds)):
                grid.addWidget(part, line, column)
        return grid

    def _wear(self, octaves_db: Sequence[float | None]) -> None:
        """An octave that was not measured follows its neighbours."""
        known = {n: db for n, db in enumerate(octaves_db) if db is not None}
        for octave, box in enumerate(self.octaves):
            box.setValue(float(np.interp(octave, [*known], [*known.values()])))
        self.wears.setChecked(True)

    def _open_table(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "A table of frequency, left and right")[0]:
            try:
                curves = load_audiogram(Path(path), Path())
            except InputError as error:
                self.problem.say(str(error), "red")
            else:
                for kinds, ear in zip(self.audiograms, EARS, strict=True):
                    _choose(kinds, curves[ear])

    def _chosen(self) -> Rig:
        others = {role: db for role, db in self._rig.calibration.items() if role not in self._ears}
        typed = zip(self._ears, self.levels, strict=True)
        curves = {ear: box.currentData() for ear, box in zip(EARS, self.audiograms, strict=True)}
        settings: dict[str, Any] = {
            "calibration": others | {role: box.value() for role, box in typed if box.value()},
            "audiogram": curves if any(box.currentIndex() for box in self.audiograms) else {},
            "protector": [box.value() for box in self.octaves] if self.wears.isChecked() else {},
        }
        if self.wears.isChecked():  # another protector takes the place of the earpieces
            settings["intelligibility_at"] = "outer"
        return load_rig(self._rig, **settings)


def _choose(kinds: QComboBox, curve: dict[str, float]) -> None:
    names = (n for n in range(kinds.count()) if kinds.itemData(n) == curve)
    if (index := next(names, None)) is None:
        index = kinds.count()
        kinds.addItem("From a table", curve)
    kinds.setCurrentIndex(index)
