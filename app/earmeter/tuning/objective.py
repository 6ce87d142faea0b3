"""What a search maximises, on its own part of the audio and on the part that is held out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from earmeter import extras
from earmeter.engine.enhancers import Enhancers, Values
from earmeter.engine.quality import load_measure, measure_name
from earmeter.errors import InputError
from earmeter.offline.reference import delay_behind
from earmeter.tuning import intrusive
from earmeter.tuning.take import Take
from earmeter_dsp.core import HOP_S, Floats, hops, segment
from earmeter_dsp.spectra import HOP, RATE_HZ
from earmeter_dsp.srmr.metric import Metric

LEAST_SPEECH_S = 3.0

_SEARCHED_SHARE = 0.6  # of the speech
_MOST_SEARCHED_HOPS = hops(20)  # of speech: more would slow every trial, and add little
_PESQ_PIECE = (intrusive.MOST_PESQ_S - 5) * RATE_HZ


@dataclass(frozen=True)
class Objective:
    name: str
    searched: Callable[[Values], float]
    held_out: Callable[[Values], float]
    seconds: tuple[float, float]
    """Of audio in each part."""


def objective_of(metric: Metric | str, take: Take, enhancers: Enhancers) -> Objective:
    spoken = np.flatnonzero(take.speech) + (take.inner.size // HOP - take.speech.size)
    if spoken.size < hops(LEAST_SPEECH_S):
        raise InputError(
            f"tuning needs {LEAST_SPEECH_S:g} s of speech, and found {spoken.size * HOP_S:.1f} s"
        )
    split = int(spoken[min(round(_SEARCHED_SHARE * spoken.size), _MOST_SEARCHED_HOPS)])
    parts = (
        Take(take.sounds[:, : split * HOP], take.source_rate, take.first),
        Take(take.sounds, take.source_rate, split),
    )
    if (name := str(metric).lower()) in intrusive.NAMES:
        score = _against(name, take)
    else:
        try:
            measure = load_measure(metric)
        except InputError as error:
            raise InputError(f"{error}; or quality, {', '.join(intrusive.NAMES)}") from None
        if not isinstance(measure, str) and measure.toolbox:
            raise InputError(f"{measure.name} picks its own frames, so it cannot compare settings")
        name = measure_name(measure)

        def score(part: Take, sound: Floats) -> float:
            return part.assess(sound, [measure])[name].score

    def on(part: Take) -> Callable[[Values], float]:
        return lambda values: score(part, part.processed(enhancers, values))

    return Objective(name, on(parts[0]), on(parts[1]), (parts[0].seconds, parts[1].seconds))


def _against(name: str, take: Take) -> Callable[[Take, Floats], float]:
    if take.reference is None:
        raise InputError(f"{name} needs the clean speech: give a reference")
    extras.require("evaluate", "pesq", "pystoi")
    delay = delay_behind(take.reference, take.inner)
    clean = segment(take.reference, -delay, take.inner.size - delay)

    def score(part: Take, sound: Floats) -> float:
        pair = np.stack((clean[: sound.size], sound))[:, part.first * HOP :]
        pieces = np.array_split(pair, -(-pair.shape[1] // _PESQ_PIECE), axis=1)
        return float(np.mean([intrusive.judge(name, piece, take.source_rate) for piece in pieces]))

    return score
