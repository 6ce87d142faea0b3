"""The controls of the simulated headset."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QGridLayout, QSizePolicy

from earmeter.sources.demo import HeadsetDemo
from earmeter.sources.demo_scripts import CONDITIONS
from earmeter.ui.panels.demo_panel import DemoPanel
from earmeter.ui.state.context import Context
from earmeter.ui.widgets import CheckBox, button, label, row
from earmeter_dsp.enhance.processor import Parameter

_STAGES = "canceller", "extender"


class HeadsetDemoPanel(DemoPanel):
    title = "Headset demo"

    @staticmethod
    def suits(context: Context) -> bool:
        return isinstance(context.session.source, HeadsetDemo)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        steps = QGridLayout()
        self.conditions = {}
        for number, (name, step) in enumerate(CONDITIONS.items()):
            made = button(name, partial(self.step_to, name), step.caption, True)
            made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            steps.addWidget(made, *divmod(number, 3))
            self.conditions[name] = made
        self.noise = QComboBox()
        self.noise.addItems(HeadsetDemo.noises)
        self.noise.activated.connect(lambda index: self.demo.steer(noise=index))
        self.talking = CheckBox("The wearer talks")
        self.talking.clicked.connect(lambda on: self.demo.steer(talking=on))
        self.stages = {
            f"{s}.on": CheckBox(s.capitalize())
            for s in _STAGES
            if f"{s}.on" in context.tuning.values
        }
        for address, box in self.stages.items():
            box.clicked.connect(partial(self._switch, address))
        groups = (
            (label("The paper's five conditions"), steps),
            (
                row(label("Noise"), self.noise, None),
                self.slider("Voice over noise, outside", "snr_db", Parameter(0, -30, 60, "dB")),
            ),
            (self.slider("Loss of seal", "seal_loss_db", Parameter(0, 0, 30, "dB")), self.talking),
            (label("Enhancers"), row(*self.stages.values(), None)),
            (row(self.own_voice, self.own_file, None),),
        )
        for group in groups:
            for part in group:
                self.body.addLayout(row(part))
            self.body.addStretch(1)
        self.body.addStretch(3)
        self._values: object = None

    def _switch(self, address: str, on: bool) -> None:
        self.demo.steer()  # it is no longer the condition that was playing
        self.context.tuning.set({address: float(on)})

    def step_to(self, name: str) -> None:
        step, tuning = CONDITIONS[name], self.context.tuning
        self.demo.play(step)
        tuning.set({address: on for address, on in step.chain.items() if address in tuning.values})

    def follow(self) -> None:
        super().follow()
        settings, values = self.demo.settings, self.context.tuning.values
        self.noise.setCurrentIndex(settings["noise"])
        self.talking.setChecked(settings["talking"])
        for address, box in self.stages.items():
            box.setChecked(bool(values[address]))
        for name, step in CONDITIONS.items():
            switched = all(values.get(address) == on for address, on in step.chain.items())
            self.conditions[name].setChecked(switched and step.settings == settings)

    def tick(self) -> None:
        super().tick()
        if self.context.tuning.values is not self._values:
            self._values = self.context.tuning.values
            self.follow()
