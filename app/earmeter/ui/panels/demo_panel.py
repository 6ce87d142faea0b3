"""What the controls of both demos share: a visitor's own voice, and sliders."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QVBoxLayout

from earmeter.sources.demo import Demo
from earmeter.sources.sounds import VOICE_S, read_sound, record_voice
from earmeter.ui.controls.slider import ParameterSlider
from earmeter.ui.panels.panel import WORKS, Panel, Rows
from earmeter.ui.state.context import Context
from earmeter.ui.state.job import Job
from earmeter.ui.widgets import button, label, row
from earmeter_dsp.core import Floats
from earmeter_dsp.enhance.processor import Parameter

_MOST_VOICE_S = 600


class DemoPanel(Panel):
    place, works = (0, 0), WORKS

    def __init__(self, context: Context, subtitle: str = "") -> None:
        super().__init__(context, subtitle)
        assert isinstance(context.session.source, Demo)
        self.demo = context.session.source
        self.sliders: dict[str, ParameterSlider] = {}
        self.own_voice = button(
            "Your voice", self._record, f"Speak for {VOICE_S} s, and be the talker"
        )
        self.own_file = button("Your file…", self._open, "Use a recording as the talker")
        self._voice: Job[Floats] | None = None
        self._shown: object = None

    def slider(self, title: str, setting: str, parameter: Parameter) -> QVBoxLayout:
        made = self.sliders[setting] = ParameterSlider(
            parameter, lambda value, _: self.demo.steer(**{setting: value})
        )
        column = QVBoxLayout()
        column.setSpacing(0)
        column.addWidget(label(title))
        column.addLayout(row(made.slider, made.box))
        return column

    def follow(self) -> None:
        """Show the scene's settings, which have changed."""
        for setting, slider in self.sliders.items():
            slider.display(self.demo.settings[setting])

    def tick(self) -> None:
        if self.demo.settings is not self._shown:
            self._shown = self.demo.settings
            self.follow()
        if self._voice and self._voice.done:
            job, self._voice = self._voice, None
            self.own_voice.setEnabled(True)
            if job.result is not None:
                self.demo.use_voice(job.result)
            self.context.say(job.error or "That voice is the talker now. It is not saved.")

    def table(self) -> Rows:
        return [("setting", "value"), *self.demo.settings.items()]

    def _record(self) -> None:
        choice = self.context.preferences.choice
        self._fetch(lambda: record_voice(choice.name if choice else "default"))
        self.context.say(f"● Recording: speak for {VOICE_S} seconds")

    def _open(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Use a recording as the talker")[0]:
            self._fetch(lambda: read_sound(Path(path), _MOST_VOICE_S))

    def _fetch(self, work: Callable[[], Floats]) -> None:
        self._voice = Job(work)
        self.own_voice.setEnabled(False)
