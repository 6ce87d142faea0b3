"""A slider for each parameter of the chain, with undo, the loop, and saving as a preset."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QCheckBox,
    QFrame,
    QGridLayout,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from earmeter.settings.rig_files import save_rig
from earmeter.tuning.state import LEAST_LOOP_S, MOST_LOOP_S
from earmeter.ui import theme
from earmeter.ui.controls.saving import save_as
from earmeter.ui.controls.slider import ParameterSlider
from earmeter.ui.panels.panel import Rows, TuningPanel
from earmeter.ui.state.context import Context
from earmeter.ui.widgets import button, row


class ChainPanel(TuningPanel):
    title, place = "Chain", (0, 0)

    def __init__(self, context: Context) -> None:
        super().__init__(context, "ticked: auto-tune may move it")
        tuning = context.tuning
        self.sliders: dict[str, ParameterSlider] = {}
        self.switches: dict[str, QCheckBox] = {}
        self.tuned: dict[str, QCheckBox] = {}
        area, inside = QScrollArea(widgetResizable=True), QWidget()
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        area.setBackgroundRole(QPalette.ColorRole.Base)
        grid = QGridLayout(inside)
        grid.setContentsMargins(0, 0, 2, 0)
        grid.setSpacing(theme.px(3))
        for address in tuning.enhancers.parameters:
            self._add(grid, address)
        grid.setRowStretch(grid.rowCount(), 1)
        grid.setColumnStretch(2, 1)
        grid.setColumnMinimumWidth(0, theme.px(8))
        area.setWidget(inside)
        area.setMinimumWidth(inside.minimumSizeHint().width() + theme.px(16))

        about = "ScoreMapping every setting on the same speech (F)"
        self.freeze = button(
            "Loop the last", lambda: context.tuner.freeze(tuning.loop is None), about, True
        )
        self.seconds = QSpinBox(
            minimum=LEAST_LOOP_S, maximum=MOST_LOOP_S, suffix=" s", value=round(tuning.loop_s)
        )
        self.seconds.valueChanged.connect(lambda seconds: setattr(tuning, "loop_s", seconds))
        self.undo = button("Undo", tuning.undo, "Ctrl+Z")
        defaults = {address: p.default for address, p in tuning.enhancers.parameters.items()}
        self.reset = button("Defaults", lambda: tuning.set(defaults))
        self.save = button("Save preset…", self._save)
        self.body.addLayout(row(self.freeze, self.seconds, None))
        self.body.addWidget(area, 1)
        self.body.addLayout(row(self.undo, self.reset, self.save, None))
        self._shown: object = None

    def _add(self, grid: QGridLayout, address: str) -> None:
        parameter, line = self.context.tuning.enhancers.parameters[address], grid.rowCount()
        stage, _, name = address.partition(".")
        words = name.lower().removesuffix(f"_{parameter.unit.lower()}").replace("_", " ")
        box = QCheckBox(stage.replace("_", " ").capitalize() if name == "on" else words)
        if parameter.scale == "switch":
            box.setFont(theme.font(theme.px(12), bold=name == "on"))
            box.clicked.connect(lambda on: self._set(address, float(on), False))
            self.switches[address] = box
            grid.addWidget(box, line, int(name != "on"), 1, 3)
            return
        fixed = self.context.tuner.fixed
        box.setChecked(address not in fixed)
        box.clicked.connect(lambda on: fixed.discard(address) if on else fixed.add(address))
        self.tuned[address] = box
        slider = self.sliders[address] = ParameterSlider(parameter, partial(self._set, address))
        for column, part in enumerate((box, slider.slider, slider.box), 1):
            grid.addWidget(part, line, column)

    def _set(self, address: str, value: float, continues: bool) -> None:
        self.context.tuning.set({address: value}, new_step=not continues)
        self.context.tuner.poll()

    def tick(self) -> None:
        tuning = self.context.tuning
        self.freeze.setChecked(tuning.loop is not None)
        self.undo.setEnabled(tuning.can_undo)
        if (values := tuning.values) is not self._shown:
            self._shown = values
            for address, slider in self.sliders.items():
                slider.display(values[address])
            for address, switch in self.switches.items():
                with QSignalBlocker(switch):
                    switch.setChecked(bool(values[address]))

    def table(self) -> Rows:
        parameters = self.context.tuning.enhancers.parameters
        rows = ((a, value, parameters[a].unit) for a, value in self.context.tuning.values.items())
        return [("address", "value", "unit"), *rows]

    def _save(self) -> None:
        def write(path: Path) -> None:
            save_rig(self.context.rig.with_values(self.context.tuning.values), path)

        save_as(self, "Save a preset", "tuned.toml", "Presets (*.toml)", write, self.context.say)
