"""The controls that choose the source, the preset and the window."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFileDialog, QSpinBox, QWidget

from earmeter.errors import InputError
from earmeter.measures.measure import LEAST_SPEECH_S
from earmeter.settings.preset_files import shipped_names
from earmeter.settings.rig import MOST_WINDOW_S, Rig
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.sources.demo import SCENES
from earmeter.sources.devices import Device
from earmeter.text import printable
from earmeter.ui.widgets import CheckBox, button, row

_OPEN = "Open a file…"


class Picker(QWidget):
    chosen = Signal(object, object)
    """A `Choice` and a `Rig`: the same source with other settings, or a demo."""
    device_wanted = Signal(object)
    file_wanted, setup_wanted, refused = Signal(), Signal(), Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._choice, self._rig = Choice("demo", "headset"), load_rig("headset")
        self._devices: list[Device] = []
        self._choices: list[Choice] = []
        self.source, self.preset = QComboBox(), QComboBox()
        for box, letters, about in (
            (self.source, 14, "The source"),
            (self.preset, 6, "The preset"),
        ):
            box.setToolTip(about)
            box.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
            box.setMinimumContentsLength(letters)
        self.setup = button(
            "Set up",
            self.setup_wanted.emit,
            "Choose the input, and give its channels their roles (U)",
        )
        self.window_s = QDoubleSpinBox(
            suffix=" s", decimals=1, minimum=LEAST_SPEECH_S, maximum=MOST_WINDOW_S
        )
        self.window_s.setToolTip("The window: seconds of speech in a score")
        self.gate = CheckBox("Gate")
        self.gate.setToolTip("Keep pauses, tones and noise out of the window")
        self.talker = QSpinBox(suffix="°", minimum=-180, maximum=180, singleStep=15)
        self.talker.setToolTip("Whom to follow when talkers compete; positive is to the right")
        self.setLayout(
            row(self.source, self.setup, self.preset, self.window_s, self.gate, self.talker)
        )
        self.source.activated.connect(self._pick_source)
        self.preset.activated.connect(self._pick_preset)
        self.gate.clicked.connect(self._pick_settings)
        for number in (self.window_s, self.talker):
            number.setKeyboardTracking(False)
            number.valueChanged.connect(self._pick_settings)
        self.display(self._choice, self._rig)

    def display(self, choice: Choice, rig: Rig) -> None:
        self._choice, self._rig = choice, rig
        self.list_devices(self._devices)
        self.preset.clear()
        for origin in dict.fromkeys((*shipped_names("rig"), rig.origin)):
            self.preset.addItem(printable(Path(origin).stem), origin)
        self.preset.addItem(_OPEN)
        self.preset.setCurrentIndex(self.preset.findData(rig.origin))
        with QSignalBlocker(self.window_s), QSignalBlocker(self.talker):
            self.window_s.setValue(rig.window_s)
            self.talker.setValue(round(rig.talker_deg))
        self.gate.setChecked(rig.gate)
        self.talker.setVisible(rig.ears is not None and "reference" not in rig.channels)

    def list_devices(self, devices: list[Device]) -> None:
        self._devices = devices
        choices = (
            *(Choice("device", d.label) for d in devices),
            *(Choice("demo", s) for s in SCENES),
        )
        self._choices = list(dict.fromkeys((*choices, self._choice)))
        self.source.clear()
        self.source.addItems([*(printable(choice.title) for choice in self._choices), _OPEN])
        self.source.setCurrentIndex(self._choices.index(self._choice))

    def _pick_source(self, index: int) -> None:
        self.source.setCurrentIndex(self._choices.index(self._choice))
        if index == len(self._choices):
            self.file_wanted.emit()
        elif (choice := self._choices[index]).kind == "device":
            self.device_wanted.emit(choice)
        else:
            self.chosen.emit(choice, self._rig if choice.kind == "file" else load_rig(choice.name))

    def _pick_preset(self, index: int) -> None:
        origin = self.preset.itemData(index)
        if (
            origin := origin
            or QFileDialog.getOpenFileName(self, "Open a rig", "", "Presets (*.toml)")[0]
        ):
            self._emit(origin)
        else:
            self.display(self._choice, self._rig)

    def _pick_settings(self) -> None:
        self._emit(
            self._rig,
            window_s=self.window_s.value(),
            gate=self.gate.isChecked(),
            talker_deg=self.talker.value(),
        )

    def _emit(self, preset: Rig | str, **settings: Any) -> None:
        try:
            rig = load_rig(preset, plugins=self._rig.plugins, **settings)
            if preset in shipped_names("rig"):  # it cannot know how these microphones are wired
                rig = rig.wired_like(self._rig) or rig
            self.chosen.emit(self._choice, rig)
        except InputError as error:
            self.display(self._choice, self._rig)
            self.refused.emit(str(error))
