"""Compiles the kernels ahead of the audio, and tells the user when that takes a while."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import soundfile
from msgspec import structs
from numba.core import event

from earmeter.engine.monitor import Monitor
from earmeter.settings.rig import Rig
from earmeter.weights import SHIPPED
from earmeter_dsp.headset.covariance import BINS
from earmeter_dsp.headset.own_voice import OwnVoice, in_ear_snr_db
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import MEL16

NOTE = "Compiling the analysis kernels. This happens once, and takes a few seconds."


class _FirstCompilation(event.Listener):
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._said = say, False

    def on_start(self, _: object) -> None:
        if not self._said:
            self._said = True
            self._say(NOTE)

    def on_end(self, _: object) -> None:
        """Only the start matters."""


@contextmanager
def compilation_note(say: Callable[[str], None]) -> Iterator[None]:
    """Call `say` once if anything inside has to be compiled rather than loaded from the cache."""
    with event.install_listener("numba:compile", _FirstCompilation(say)):
        yield


def warm_up(rig: Rig, sample_rate: int) -> None:
    """Run every kernel that a rig needs, so that none is compiled while audio waits."""
    speech, rate = soundfile.read(SHIPPED / "demo" / "john-1.flac", dtype="float32")
    sentence = resampled(speech[None], rate, sample_rate).T
    # A plug-in hears only the real audio.
    own = structs.replace(rig, chain={}, plugins={})
    monitor = Monitor(own.with_chain() if rig.enhancers.kinds else own, sample_rate, gate=False)
    gains = np.ones(max(rig.channels.values()), np.float32)
    gains[[rig.channels[inner] - 1 for inner, _ in rig.earpieces]] = 0.1
    monitor.push(sentence * gains)
    if rig.earpieces:  # that sentence is not the wearer's, and these kernels run only for theirs
        shares = np.ones((4, MEL16.count), np.float32)
        OwnVoice((0, 0)).add(np.ones((4, BINS), np.float32), shares)
        in_ear_snr_db(shares[None], shares[0])
