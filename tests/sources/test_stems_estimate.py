import threading
from types import SimpleNamespace

import numpy as np
import pytest

from earmeter.settings.rig_files import load_rig
from earmeter.sources.demo import BinauralDemo
from earmeter.sources.stems_estimate import StemsEstimate
from tests import signals


def test_pauses_of_digital_silence_are_no_harm_to_the_demos_speech():
    demo, stems = BinauralDemo(), []
    demo.stems = SimpleNamespace(push=lambda *both: stems.append(np.array(both)))
    for _ in demo.blocks(threading.Event()):
        if len(stems) * stems[0].shape[1] > 14 * signals.RATE:
            break
    speech, noise = np.concatenate(stems, axis=1)
    assert (speech == 0).sum() > signals.RATE / 4

    def estimates(speech):
        estimate = StemsEstimate(load_rig("binaural"))
        parts = (np.array_split(stem, 56) for stem in (speech, noise))
        return [estimate.push(*both) for both in zip(*parts, strict=True)][16:]

    hiss = np.random.default_rng(0).standard_normal(speech.shape, np.float32)
    assert estimates(speech) == pytest.approx(estimates(speech + 1e-5 * hiss), abs=0.02)
