"""One file for each panel. A new one is a file and a line below."""

from earmeter.ui.panels.auto_tune import AutoTunePanel
from earmeter.ui.panels.band_snr import BandSnrPanel
from earmeter.ui.panels.before_after import BeforeAfterPanel
from earmeter.ui.panels.chain import ChainPanel
from earmeter.ui.panels.conditions import ConditionsPanel
from earmeter.ui.panels.difference import DifferencePanel
from earmeter.ui.panels.earpiece import EarpiecePanel
from earmeter.ui.panels.fit_check import FitCheckPanel
from earmeter.ui.panels.headset import HeadsetPanel
from earmeter.ui.panels.headset_demo import HeadsetDemoPanel
from earmeter.ui.panels.intelligibility import IntelligibilityPanel
from earmeter.ui.panels.own_measure import OwnMeasurePanel
from earmeter.ui.panels.panel import Panel
from earmeter.ui.panels.scene_demo import SceneDemoPanel
from earmeter.ui.panels.signal import SignalPanel
from earmeter.ui.panels.snapshots import SnapshotsPanel
from earmeter.ui.panels.spectrum import SpectrumPanel
from earmeter.ui.panels.srmr import SrmrPanel

PANELS: tuple[type[Panel], ...] = (
    SrmrPanel,
    SpectrumPanel,
    HeadsetPanel,
    EarpiecePanel,
    IntelligibilityPanel,
    BandSnrPanel,
    OwnMeasurePanel,
    ChainPanel,
    BeforeAfterPanel,
    DifferencePanel,
    SignalPanel,
    SnapshotsPanel,
    AutoTunePanel,
    HeadsetDemoPanel,
    SceneDemoPanel,
    ConditionsPanel,
    FitCheckPanel,
)
