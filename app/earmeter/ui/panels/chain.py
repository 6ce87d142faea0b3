"""A slider for each parameter of the chain, with undo, the loop, and saving as a preset."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QGridLayout,
    QScrollArea,
    QSpinBox,
    QToolButton,
    QWidget,
)

from earmeter.settings.plugins import files_of
from earmeter.settings.rig_files import save_rig
from earmeter.text import printable
from earmeter.tuning.state import LEAST_LOOP_S, MOST_LOOP_S
from earmeter.ui import theme
from earmeter.ui.controls.saving import save_as
from earmeter.ui.controls.slider import ParameterSlider
from earmeter.ui.panels.panel import Rows, TuningPanel
from earmeter.ui.state.context import Context
from earmeter.ui.widgets import CheckBox, button, label, row


class ChainPanel(TuningPanel):
    title, place = "Chain", (0, 0)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        tuning = context.tuning
        self.sliders: dict[str, ParameterSlider] = {}
        self.switches: dict[str, QToolButton] = {}
        self.choices: dict[str, QComboBox] = {}
        self.tuned: dict[str, CheckBox] = {}
        area, inside = QScrollArea(widgetResizable=True), QWidget()
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        area.setBackgroundRole(QPalette.ColorRole.Base)
        grid = QGridLayout(inside)
        grid.setContentsMargins(0, 0, 2, 0)
        grid.setSpacing(theme.px(3))
        grid.addWidget(label("auto-tune"), 0, 2, 1, 2, Qt.AlignmentFlag.AlignRight)
        for address in tuning.enhancers.parameters:
            self._add(grid, address)
        grid.setRowStretch(grid.rowCount(), 1)
        grid.setColumnStretch(1, 1)
        area.setWidget(inside)
        area.setMinimumWidth(inside.minimumSizeHint().width() + theme.px(16))

        about = "Judge every setting on the same speech (F)"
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
        self.load = button("Plug-in…", lambda: context.ask("load"), "Load your own processor")
        self.reload = button("Reload", lambda: context.ask("reload"), "After an edit (Ctrl+R)")
        self.reload.setEnabled(bool(files_of(context.rig.plugins)))
        self.heading.addWidget(self.load)
        self.heading.addWidget(self.reload)
        self.body.addWidget(area, 1)
        self.body.addLayout(row(self.undo, self.reset, self.save, None))
        self._shown: object = None

    def _add(self, grid: QGridLayout, address: str) -> None:
        """A button switches something on or off. A tick only ever lets auto-tune move a value."""
        parameter, line = self.context.tuning.enhancers.parameters[address], grid.rowCount()
        stage, _, name = address.partition(".")
        words = name.lower().removesuffix(f"_{parameter.unit.lower()}").replace("_", " ")
        title = label(stage.replace("_", " ").capitalize(), size=12) if name == "on" else None
        grid.addWidget(title or label(words, muted=False), line, 0)
        if parameter.scale == "switch":
            switch = self.switches[address] = button("Off", partial(self._flip, address), "", True)
            switch.setMinimumSize(theme.px(40), theme.px(18))
            grid.addWidget(switch, line, 2, Qt.AlignmentFlag.AlignRight)
            return
        if parameter.choices:
            choice = self.choices[address] = QComboBox()
            choice.addItems([printable(text) for text in parameter.choices])
            choice.setMinimumWidth(theme.px(60))
            choice.activated.connect(lambda index: self._set(address, index, False))
            grid.addWidget(choice, line, 1, 1, 2)
        else:
            slider = self.sliders[address] = ParameterSlider(parameter, partial(self._set, address))
            grid.addWidget(slider.slider, line, 1)
            grid.addWidget(slider.box, line, 2)
        fixed, box = self.context.tuner.fixed, CheckBox()
        box.setToolTip("Auto-tune may move this")
        box.setChecked(address not in fixed)
        box.clicked.connect(lambda on: fixed.discard(address) if on else fixed.add(address))
        self.tuned[address] = box
        grid.addWidget(box, line, 3, Qt.AlignmentFlag.AlignHCenter)

    def _flip(self, address: str) -> None:
        self._set(address, 1 - self.context.tuning.values[address], False)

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
                switch.setChecked(bool(values[address]))
                switch.setText("On" if values[address] else "Off")
            for address, choice in self.choices.items():
                choice.setCurrentIndex(int(values[address]))

    def table(self) -> Rows:
        tuning = self.context.tuning
        parameters = tuning.enhancers.parameters.items()
        rows = ((a, p.as_read(tuning.values[a]), p.unit) for a, p in parameters)
        return [("address", "value", "unit"), *rows]

    def _save(self) -> None:
        def write(path: Path) -> None:
            save_rig(self.context.rig.with_values(self.context.tuning.values), path)

        save_as(self, "Save a preset", "tuned.toml", "Presets (*.toml)", write, self.context.say)
