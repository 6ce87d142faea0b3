"""Every metric that can be computed on a rated file: ours, and PESQ and STOI."""

import warnings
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
from earmeter_dsp.alignment import lined_up
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ

Measure = Callable[[Rated], float]

_MOST_PESQ_S = 30  # its C code overruns its tables on long speech


def measure(name: str) -> tuple[str, Measure]:
    """A metric's own name, and the function that applies it to a file's first channel."""
    known: dict[str, Measure] = {
        "quality": lambda item: quality(*audio_of(item), channel=1).score,
        "intelligibility": lambda item: intelligibility(*audio_of(item)).score or 0,
        "pesq": partial(_pesq, None),
        "pesq-nb": partial(_pesq, "nb"),
        "pesq-wb": partial(_pesq, "wb"),
        "stoi": _stoi,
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


def _pair(item: Rated) -> Floats:
    """The reference and the file at 16 kHz, lined up and of one length."""
    if item.reference is None:
        raise InputError("PESQ and STOI need a reference")
    return lined_up(read_sound(item.reference), read_sound(item.file))


def _pesq(mode: str | None, item: Rated) -> float:
    """Wide band unless told, or unless the reference is narrow."""
    import pesq

    pair = _pair(item)
    assert item.reference
    mode = mode or ("wb" if AudioFile(item.reference).sample_rate >= RATE_HZ else "nb")
    rate = RATE_HZ if mode == "wb" else 8000
    if pair.shape[1] > _MOST_PESQ_S * RATE_HZ:
        raise InputError(f"PESQ takes at most {_MOST_PESQ_S} s")
    try:
        return float(pesq.pesq(rate, *resampled(pair, RATE_HZ, rate), mode))
    except pesq.PesqError as error:
        raise InputError(f"PESQ failed: {type(error).__name__}") from None


def _stoi(item: Rated) -> float:
    from pystoi import stoi

    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)  # or it returns a made-up 0.00001
        try:
            return float(stoi(*_pair(item), RATE_HZ))
        except RuntimeWarning:
            raise InputError("there is too little speech for STOI") from None
