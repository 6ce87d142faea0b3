"""Listening to the raw or the processed sound. Nothing plays until the button is pressed."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSlider, QWidget

from earmeter.sinks.playback import Playback
from earmeter.sources.devices import Device
from earmeter.text import printable
from earmeter.ui.state.context import Context
from earmeter.ui.state.preferences import Preferences
from earmeter.ui.widgets import button, row


class ListeningBar(QWidget):
    def __init__(self, preferences: Preferences, say: Callable[[str], None]) -> None:
        super().__init__()
        self._preferences, self._say = preferences, say
        self._context: Context | None = None
        self.playback: Playback | None = None
        self._playing: object = None
        self.listen = button(
            "Listen", self._follow, "Through a limiter, on the output in the Sound menu (L)", True
        )
        self.raw = button(
            "Raw", self._follow, "Hear the sound before the chain, as loud as after it (B)", True
        )
        self.volume = QSlider(Qt.Orientation.Horizontal)
        self.volume.setRange(-40, 20)
        self.volume.setToolTip("Volume")
        self.volume.setFixedWidth(64)
        self.volume.valueChanged.connect(self._follow)
        self.outputs = QMenu("Output", self)
        self.setLayout(row(self.listen, self.raw, self.volume))

    def use(
        self, context: Context | None, asked: str | None = None, output: str = "default"
    ) -> None:
        """Follow a new session. Playback carries over, except to a microphone."""
        self._stop()
        self._context = context
        if context:
            self.raw.setEnabled(bool(context.tuning.values))
            goes_on = self.listen.isChecked() and not context.session.source.live
            self.listen.setChecked(bool(asked) or goes_on)
            self.raw.setChecked(asked == "raw" if asked else self.raw.isChecked())
            self._preferences.output = self._preferences.output if output == "default" else output
            self._follow()

    def list_outputs(self, devices: list[Device]) -> None:
        self.outputs.clear()
        for name in ("default", *(device.label for device in devices)):
            action = self.outputs.addAction(printable(name).replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(name == self._preferences.output)
            action.triggered.connect(lambda *_, name=name: self._choose(name, devices))

    def tick(self) -> None:
        if not (self.playback and self._context):
            return
        if self.playback.problem or self.playback not in self._context.session.sinks:
            if self.playback.problem:
                self._say(self.playback.problem)
                self.listen.setChecked(False)
            self._stop()
            self._follow()
        elif ((tuning := self._context.tuning).loop, tuning.enhancers) != self._playing:
            self._playing = tuning.loop, tuning.enhancers
            self.playback.loop = tuning.player(tuning.loop) if tuning.loop else None

    def _choose(self, name: str, devices: list[Device]) -> None:
        self._preferences.output = name
        self.list_outputs(devices)
        self._stop()
        self._follow()

    def _follow(self) -> None:
        if not (self.listen.isChecked() and (context := self._context)):
            return self._stop()
        if not self.playback:
            playback = self.playback = Playback(context.session, self._preferences.output)
            context.session.add(lambda: playback)
        self.playback.processed, self.playback.volume_db = (
            not self.raw.isChecked(),
            self.volume.value(),
        )
        return None

    def _stop(self) -> None:
        if self.playback and self._context:
            self._context.session.remove(self.playback)
        self.playback = self._playing = None
