"""Distill-MOS (Stahl and Gamper, 2025), a public model that was trained on listeners' ratings."""

import io
import os
from contextlib import redirect_stdout
from functools import cache
from statistics import fmean
from typing import Any

import numpy as np

from earmeter import extras
from earmeter.measures.sound_measure import SoundMeasure, pieces_of
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ

_SIZE = 122_880  # samples: the 7.68 s that it was trained on


@cache
def _model() -> Any:
    import distillmos
    import torch

    if hasattr(os, "register_at_fork"):  # a forked worker would wait for its parent's threads
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
    with redirect_stdout(io.StringIO()):  # it prints where its weights came from
        return distillmos.ConvTransformerSQAModel().eval()


class DistillMos(SoundMeasure):
    """A long sound gets the mean over its pieces.

    A short piece is repeated, as the package's own padding with zeros costs accuracy.
    """

    name, title, family = "distill-mos", "Distill-MOS", "second opinion"
    about = "A public model's estimate of listeners' mean opinion score, from 1 to 5."
    limits, least_part_s = (1, 5), 2.5

    def __init__(self) -> None:
        extras.require("mos", "distillmos")

    def score_sound(self, sound: Floats) -> float:
        import torch

        pieces = [np.resize(piece, _SIZE) for piece in pieces_of(sound, _SIZE / RATE_HZ)]
        with torch.no_grad():
            return fmean(float(_model()(torch.from_numpy(x)[None])) for x in pieces if x.any())
