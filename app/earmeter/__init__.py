"""A real-time speech monitor for headsets and binaural microphones."""

from importlib import import_module
from typing import TYPE_CHECKING

from earmeter.errors import InputError

if TYPE_CHECKING:
    from earmeter.engine.monitor import Monitor
    from earmeter.engine.reading import Reading
    from earmeter.lab.simulate_one import simulate
    from earmeter.measures.hops import Hops
    from earmeter.measures.measure import Measure
    from earmeter.measures.sound_measure import SoundMeasure
    from earmeter.offline.enhance import enhance
    from earmeter.offline.headset import headset
    from earmeter.offline.intelligibility import intelligibility
    from earmeter.offline.quality import quality
    from earmeter.offline.srmr import srmr
    from earmeter.offline.sti import sti
    from earmeter.tuning.comparison import compare
    from earmeter.tuning.live import Live
    from earmeter.tuning.search import tune
    from earmeter.weights import model_versions
    from earmeter_dsp.enhance.processor import Parameter, Processor

__all__ = [
    "Hops",
    "InputError",
    "Live",
    "Measure",
    "Monitor",
    "Parameter",
    "Processor",
    "Reading",
    "SoundMeasure",
    "compare",
    "enhance",
    "headset",
    "intelligibility",
    "model_versions",
    "quality",
    "simulate",
    "srmr",
    "sti",
    "tune",
]

# Loaded on first use, so that the command line and the capture process start without numba.
_HOMES = {
    "Live": ".tuning.live",
    "Parameter": "earmeter_dsp.enhance.processor",
    "Processor": "earmeter_dsp.enhance.processor",
    "compare": ".tuning.comparison",
    "Measure": ".measures.measure",
    "Hops": ".measures.hops",
    "SoundMeasure": ".measures.sound_measure",
    "enhance": ".offline.enhance",
    "tune": ".tuning.search",
    "Monitor": ".engine.monitor",
    "Reading": ".engine.reading",
    "intelligibility": ".offline.intelligibility",
    "headset": ".offline.headset",
    "model_versions": ".weights",
    "quality": ".offline.quality",
    "srmr": ".offline.srmr",
    "sti": ".offline.sti",
    "simulate": ".lab.simulate_one",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'earmeter' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return __all__
