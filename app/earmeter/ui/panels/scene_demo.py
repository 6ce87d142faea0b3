"""The controls of the simulated binaural scene."""

from functools import lru_cache

from earmeter.sources.demo import BinauralDemo
from earmeter.ui.panels.demo_panel import DemoPanel
from earmeter.ui.panels.panel import Rows
from earmeter.ui.plots.head_view import AZIMUTHS_DEG, HeadView
from earmeter.ui.state.context import Context
from earmeter.ui.widgets import CheckBox, Text, row
from earmeter.weights import kemar
from earmeter_dsp.binaural.benefit import benefits_db
from earmeter_dsp.core import Doubles
from earmeter_dsp.enhance.processor import Parameter

_ABOUT = (
    "Drag the talker (T) and the noise (N). "
    "Green: what the ears gain with a noise in that direction."
)


@lru_cache(maxsize=80)
def _benefits_db(talker_deg: float) -> Doubles:
    return benefits_db(kemar(), talker_deg, AZIMUTHS_DEG)


class SceneDemoPanel(DemoPanel):
    title, width_share = "Binaural demo", 0.36

    @staticmethod
    def suits(context: Context) -> bool:
        return isinstance(context.session.source, BinauralDemo)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.head = HeadView(lambda sound, azimuth_deg: self.demo.steer(**{sound: azimuth_deg}))
        self.second = CheckBox("A second noise")
        self.second.clicked.connect(lambda on: self.demo.steer(second=on))
        self.body.addWidget(self.head, 1)
        self.body.addWidget(Text(_ABOUT, 11, 3))
        self.body.addLayout(
            self.slider("Speech over each noise", "snr_db", Parameter(0, -20, 20, "dB"))
        )
        self.body.addWidget(self.second)
        self.body.addLayout(row(self.own_voice, self.own_file, None))

    def follow(self) -> None:
        super().follow()
        settings = self.demo.settings
        sounds = ("talker_deg", "noise_deg", "second_deg")[: 2 + settings["second"]]
        self.head.sounds = {sound: settings[sound] for sound in sounds}
        self.head.benefits_db = _benefits_db(settings["talker_deg"])
        self.head.update()
        self.second.setChecked(settings["second"])

    def table(self) -> Rows:
        benefits = _benefits_db(self.demo.settings["talker_deg"]).round(2)
        return [
            ("noise_deg", "benefit_db"),
            *zip(AZIMUTHS_DEG.tolist(), benefits.tolist(), strict=True),
        ]
