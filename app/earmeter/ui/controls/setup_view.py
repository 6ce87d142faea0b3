"""The set-up page: a live meter on every input channel, and a click to give it its role."""

import os
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QGridLayout,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from earmeter.errors import InputError
from earmeter.settings.rig import ROLES, Rig
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.sources.devices import Device
from earmeter.text import printable
from earmeter.ui import theme
from earmeter.ui.controls.meters import Meter
from earmeter.ui.state.preferences import Preferences
from earmeter.ui.state.preview import Preview
from earmeter.ui.widgets import Text, button, clear, label, row

_KINDS = {
    "headset": "Headset",
    "binaural": "Binaural pair",
    "both": "Two earpieces",
    "single": "One microphone",
}
_HINT = "Speak, or tap each microphone, and click the role of the channel that moves."
_NO_DEVICE = "No microphone was found. Plug one in and look again, open a file, or watch the demo."


class SetupView(QWidget):
    chosen = Signal(object, object)
    """A `Choice` and a `Rig`."""
    file_wanted, scan_wanted = Signal(), Signal()

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences, self._rig = preferences, load_rig("headset")
        self._choices: list[Choice] = []
        self._preview: Preview | None = None
        self._current: tuple[Choice, Rig] | None = None
        self._levels: object = None
        self.roles: dict[str, int] = {}
        self.meters: list[Meter] = []
        self.role_buttons: dict[tuple[int, str], QToolButton] = {}
        self.device = QComboBox()
        self.device.setMinimumWidth(320)
        self.device.activated.connect(self._open)
        self.kinds = {
            name: button(title, partial(self._pick_kind, name), checkable=True)
            for name, title in _KINDS.items()
        }
        self.hint = Text(size=14, lines=2, colour="text")
        self.go = button("Go", self._go)
        self.go.setFont(theme.font(18, bold=True))
        self.go.setMinimumSize(140, 44)
        self.file = button("Open a file…", self.file_wanted.emit)
        self.demo = button(
            "Watch the demo", lambda: self._emit(Choice("demo", "headset"), load_rig("headset"))
        )
        area, inside = QScrollArea(widgetResizable=True), QWidget()
        area.setFrameShape(QFrame.Shape.NoFrame)
        self._grid, rows = QGridLayout(), QVBoxLayout(inside)
        rows.setContentsMargins(0, 0, 0, 0)
        # The scroll area makes room only after a paint, in which new rows would overlap.
        rows.setSizeConstraint(QVBoxLayout.SizeConstraint.SetMinimumSize)
        rows.addLayout(self._grid)
        rows.addStretch(1)
        area.setWidget(inside)
        page = QWidget(maximumWidth=960)
        column = QVBoxLayout(page)
        column.setSpacing(14)
        column.addWidget(label("Set up", size=22))
        column.addLayout(
            row(label("Input"), self.device, button("Look again", self.scan_wanted.emit), None)
        )
        column.addLayout(row(label("What is plugged in"), *self.kinds.values(), None))
        column.addWidget(self.hint)
        column.addWidget(area, 1)
        column.addLayout(row(self.go, None, self.file, self.demo))
        centred = row(None, page, None)
        centred.setStretch(1, 100)
        centred.setContentsMargins(12, 12, 12, 12)
        self.setLayout(centred)

    def offer(self, devices: list[Device] | None, wanted: Choice, rig: Rig | None) -> None:
        """`devices` is None while they are looked for. `rig` is the one in use with `wanted`."""
        ordered = sorted(devices or (), key=lambda device: not device.default)
        self._choices = [Choice("device", device.label) for device in ordered]
        # It may be one of these through another host API.
        name = wanted.name.rpartition(" (")[0] or wanted.name
        named = wanted.kind == "device" and any(name.lower() in d.label.lower() for d in ordered)
        if named or (wanted.kind == "file" and os.path.exists(wanted.name)):
            self._choices = list(dict.fromkeys((wanted, *self._choices)))
        self._current = (wanted, rig) if rig else None
        self.device.clear()
        self.device.addItems([printable(choice.title) for choice in self._choices])
        self._open(0)
        if not self._choices:
            self.hint.say("Looking for microphones…" if devices is None else _NO_DEVICE, "text")

    def stop(self) -> None:
        if self._preview:
            self._preview.stop()
        self._preview = None

    def tick(self) -> None:
        if not (preview := self._preview):
            return
        if preview.channels != len(self.meters):
            self._start_from(preview.channels)
        if trouble := preview.job.error or preview.trouble:
            self.hint.say(trouble, "red")
        elif self.meters and (self.hint.colour != "yellow"):
            self.hint.say(_HINT, "text")
        if (levels := preview.levels) is not self._levels:
            self._levels = levels
            for meter, level in zip(self.meters, levels, strict=False):
                meter.display(level.rms_db, level.peak_db, level.clipped)

    def _open(self, index: int) -> None:
        self.stop()
        self._list(0)
        if self._choices:
            self._preview = Preview(self._choices[index])
            self.hint.say(f"Opening {self._choices[index].title}…", "text")

    def _start_from(self, channels: int) -> None:
        """Start from the roles in use, or this device's last ones, or the usual ones."""
        choice = self._choices[self.device.currentIndex()]
        self._rig = load_rig("headset" if channels > 1 else "single")
        roles = self._preferences.roles.get(choice.name, self._rig.channels)
        if self._current and self._current[0] == choice:
            self._rig, roles = self._current[1], self._current[1].channels
        elif kind := next(
            (k for k in _KINDS if load_rig(k).channels.keys() == roles.keys() - {"reference"}), None
        ):
            self._rig = load_rig(kind)
        self.roles = {role: n for role, n in roles.items() if role in ROLES and 1 <= n <= channels}
        self._list(channels)

    def _pick_kind(self, name: str) -> None:
        self._rig = load_rig(name)
        self.roles = {role: n for role, n in self._rig.channels.items() if n <= len(self.meters)}
        self._list(len(self.meters))

    def _list(self, channels: int) -> None:
        clear(self._grid)
        self.meters, self.role_buttons = [Meter(f"Channel {n + 1}") for n in range(channels)], {}
        roles = dict.fromkeys((*self._rig.channels, *self.roles, "reference"))
        for number, meter in enumerate(self.meters, 1):
            self._grid.addWidget(meter, number, 0)
            for column, role in enumerate(roles, 1):
                made = button(ROLES[role], partial(self._assign, number, role), checkable=True)
                made.setMinimumSize(96, 32)
                self._grid.addWidget(made, number, column)
                self.role_buttons[number, role] = made
        for name, made in self.kinds.items():
            made.setChecked(load_rig(name).channels.keys() == roles.keys() - {"reference"})
            made.setEnabled(len(load_rig(name).channels) <= channels)
        self._mark()

    def _assign(self, number: int, role: str) -> None:
        """Give a channel a role. If it had another, the two channels swap their roles."""
        old = self.roles.pop(role, None)
        for other in [r for r, n in self.roles.items() if n == number]:
            del self.roles[other]
            if old not in (None, number):
                self.roles[other] = old or 0
        if old != number or role != "reference":
            self.roles[role] = number
        self.hint.say(_HINT, "text")
        self._mark()

    def _mark(self) -> None:
        for (number, role), made in self.role_buttons.items():
            made.setChecked(self.roles.get(role) == number)
        self.go.setEnabled(bool(self.meters and self.roles))

    def _go(self) -> None:
        roles = {role: self.roles[role] for role in ROLES if role in self.roles}
        try:
            # A calibration stays with its channel, whatever role that now has.
            rig = load_rig(self._rig, roles, calibration={}).calibrated(self._rig.offsets_db)
        except InputError as error:
            self.hint.say(str(error), "yellow")
        else:
            self._emit(self._choices[self.device.currentIndex()], rig)

    def _emit(self, choice: Choice, rig: Rig) -> None:
        self.stop()
        self.chosen.emit(choice, rig)
