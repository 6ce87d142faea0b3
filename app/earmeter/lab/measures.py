"""Every metric that can be computed on a rated file: ours, and PESQ and STOI."""

from collections.abc import Callable
from functools import partial

import numpy as np

from earmeter.engine.preset_files import load_metric
from earmeter.engine.rig_files import load_rig
from earmeter.errors import InputError
from earmeter.lab.ratings import Rated
from earmeter.offline.intelligibility import intelligibility
from earmeter.offline.quality import quality
from earmeter.offline.reference import delay_behind
from earmeter.offline.srmr import srmr
from earmeter.sources.file import AudioFile
from earmeter.sources.recording import as_recorded, recorded_wiring
from earmeter.sources.sounds import read_sound
from earmeter.tuning import intrusive
from earmeter_dsp.core import Floats, segment
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ

Measure = Callable[[Rated], float]


def measure(name: str) -> tuple[str, Measure]:
    """A metric's own name, and the function that applies it to a file's first channel."""
    known: dict[str, Measure] = {
        "quality": lambda item: quality(*audio_of(item), channel=1).score,
        "intelligibility": _intelligibility,
        **{name: partial(_intrusive, name) for name in intrusive.NAMES},
    }
    if name.lower() in known:
        return name.lower(), known[name.lower()]
    try:
        metric = load_metric(name)
    except InputError as error:
        raise InputError(f"{error}; the other metrics are {', '.join(known)}") from None
    return metric.name, lambda item: srmr(*audio_of(item), metric, channel=1).score


def audio_of(item: Rated) -> tuple[Floats, int]:
    """The channel that is scored: the first, or a recording's first role."""
    file, recorded = AudioFile(item.file), recorded_wiring(item.file)
    number = next(iter(recorded.channels.values())) if recorded else 1
    return file.whole(columns=[number - 1]), file.sample_rate


def _intelligibility(item: Rated) -> float:
    file, rig = AudioFile(item.file), as_recorded(item.file, load_rig("binaural"))
    ears = [rig.channels[role] - 1 for role in ("left", "right")]
    audio = file.whole(columns=ears if recorded_wiring(item.file) else None)
    return intelligibility(audio, file.sample_rate).score or 0


def _intrusive(name: str, item: Rated) -> float:
    if item.reference is None:
        raise InputError("PESQ and STOI need a reference")
    audio, rate = audio_of(item)
    clean, sound = read_sound(item.reference), resampled(audio.T, rate, RATE_HZ)[0]
    delay = delay_behind(clean, sound)
    pair = np.stack((clean, segment(sound, delay, delay + clean.size)))
    return intrusive.judge(name, pair, AudioFile(item.reference).sample_rate)
