"""The bar that chooses the source, the preset, the channels and the window."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QHBoxLayout,
    QSpinBox,
    QWidget,
)

from earmeter.audio import MOST_CHANNELS
from earmeter.engine.preset_files import shipped_names
from earmeter.engine.rig import LEAST_SPEECH_S, MOST_WINDOW_S, ROLES, Rig, load_rig
from earmeter.errors import InputError
from earmeter.sources.choice import Choice
from earmeter.sources.demo import SCENES
from earmeter.sources.devices import Device, list_devices
from earmeter.ui import theme

_OPEN, _RESCAN = "Open a file…", "Look for devices again"


class Picker(QWidget):
    chosen = Signal(object, object)
    """A `Choice` and a `Rig`."""
    refused = Signal(str)
    _found = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._choice, self._rig = Choice("demo", "headset"), load_rig("headset")
        self._devices: list[Device] = []
        self._choices: list[Choice] = []
        self.source, self.preset = QComboBox(), QComboBox()
        self.source.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.source.setMinimumContentsLength(14)
        self.channels: dict[str, QSpinBox] = {}
        self.window_s = QDoubleSpinBox(
            suffix=" s", decimals=1, minimum=LEAST_SPEECH_S, maximum=MOST_WINDOW_S
        )
        self.gate = QCheckBox("Gate")
        self.gate.setToolTip("Keep pauses, tones and noise out of the SRMR window")
        self.talker = QSpinBox(suffix="°", minimum=-180, maximum=180, singleStep=15)
        self.talker.setToolTip("Whom to follow when talkers compete; positive is to the right")
        self._talker_label, self._roles = theme.label("Talker", theme.MUTED), QHBoxLayout()

        row = QHBoxLayout(self)
        row.setContentsMargins(4, 0, 4, 0)
        row.addWidget(theme.label("Source", theme.MUTED))
        row.addWidget(self.source, 2)
        row.addWidget(theme.label("Preset", theme.MUTED))
        row.addWidget(self.preset)
        row.addLayout(self._roles)
        row.addStretch(1)
        for part in (
            self._talker_label,
            self.talker,
            theme.label("Window", theme.MUTED),
            self.window_s,
            self.gate,
        ):
            row.addWidget(part)

        self.source.activated.connect(self._pick_source)
        self.preset.activated.connect(self._pick_preset)
        self.gate.clicked.connect(self._pick_settings)
        for box in (self.window_s, self.talker):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self._pick_settings)
        self._found.connect(self._take_devices)
        self.scan()

    def scan(self) -> None:
        """List the devices in the background, as a sound system may take seconds to answer."""

        def report(done: Future[list[Device]]) -> None:
            with suppress(InputError, RuntimeError):  # no sound system, or the window has closed
                self._found.emit(done.result())

        pool = ThreadPoolExecutor(1)
        pool.submit(list_devices).add_done_callback(report)
        pool.shutdown(wait=False)

    def display(self, choice: Choice, rig: Rig) -> None:
        self._choice, self._rig = choice, rig
        self._list_sources()
        names = list(shipped_names("rig"))
        self.preset.clear()
        for origin in dict.fromkeys((*names, rig.origin)):
            self.preset.addItem(Path(origin).stem, origin)
        self.preset.addItem(_OPEN)
        self.preset.setCurrentIndex(self.preset.findData(rig.origin))
        if list(self.channels) != list(rig.channels):
            self._list_roles()
        for box, value in (
            *zip(self.channels.values(), rig.channels.values(), strict=True),
            (self.talker, round(rig.talker_deg)),
        ):
            with QSignalBlocker(box):
                box.setValue(value)
        with QSignalBlocker(self.window_s):
            self.window_s.setValue(rig.window_s)
        self.gate.setChecked(rig.gate)
        for part in (self._talker_label, self.talker):
            part.setVisible(rig.ears is not None and "reference" not in rig.channels)

    def _take_devices(self, devices: list[Device]) -> None:
        self._devices = devices
        self._list_sources()

    def _list_sources(self) -> None:
        devices = (Choice("device", device.label) for device in self._devices)
        self._choices = list(
            dict.fromkeys((*devices, *(Choice("demo", s) for s in SCENES), self._choice))
        )
        self.source.clear()
        self.source.addItems([*(choice.title for choice in self._choices), _OPEN, _RESCAN])
        self.source.setCurrentIndex(self._choices.index(self._choice))

    def _list_roles(self) -> None:
        while (item := self._roles.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        self.channels = {}
        for role in self._rig.channels:
            box = self.channels[role] = QSpinBox(minimum=1, maximum=MOST_CHANNELS)
            box.setKeyboardTracking(False)
            box.setToolTip(f"The input channel of this microphone: {ROLES[role].lower()}")
            box.valueChanged.connect(self._pick_settings)
            self._roles.addWidget(
                theme.label(ROLES[role].replace(" left", " L").replace(" right", " R"), theme.MUTED)
            )
            self._roles.addWidget(box)

    def _pick_source(self, index: int) -> None:
        if index < len(self._choices):
            choice = self._choices[index]
            self.chosen.emit(choice, load_rig(choice.name) if choice.kind == "demo" else self._rig)
            return
        rescan = self.source.itemText(index) == _RESCAN
        self._list_sources()
        if rescan:
            self.scan()
        elif path := QFileDialog.getOpenFileName(self, "Play a recording")[0]:
            self.chosen.emit(Choice("file", path), self._rig)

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
            channels={role: box.value() for role, box in self.channels.items()},
            window_s=self.window_s.value(),
            gate=self.gate.isChecked(),
            talker_deg=self.talker.value(),
        )

    def _emit(self, preset: Rig | str, **settings: Any) -> None:
        try:
            self.chosen.emit(self._choice, load_rig(preset, **settings))
        except InputError as error:
            self.display(self._choice, self._rig)
            self.refused.emit(str(error))
