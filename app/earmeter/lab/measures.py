"""Every metric that can be computed on a rated file: ours, and PESQ and STOI."""

from collections.abc import Callable
from functools import partial

from earmeter.engine.preset_files import load_metric
from earmeter.errors import InputError
from earmeter.lab.ratings import Rated
from earmeter.offline.intelligibility import intelligibility
from earmeter.offline.quality import quality
from earmeter.offline.srmr import srmr
from earmeter.sources.file import AudioFile
from earmeter.sources.sounds import read_sound
from earmeter.tuning import intrusive
from earmeter_dsp.alignment import lined_up
from earmeter_dsp.core import Floats

Measure = Callable[[Rated], float]


def measure(name: str) -> tuple[str, Measure]:
    """A metric's own name, and the function that applies it to a file's first channel."""
    known: dict[str, Measure] = {
        "quality": lambda item: quality(*audio_of(item), channel=1).score,
        "intelligibility": lambda item: intelligibility(*audio_of(item)).score or 0,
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
    file = AudioFile(item.file)
    return file.whole(), file.sample_rate


def _intrusive(name: str, item: Rated) -> float:
    if item.reference is None:
        raise InputError("PESQ and STOI need a reference")
    pair = lined_up(read_sound(item.reference), read_sound(item.file))
    return intrusive.judge(name, pair, AudioFile(item.reference).sample_rate)
