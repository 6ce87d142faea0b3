"""Compiles the kernels ahead of the audio, and tells the user when that takes a while."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import soundfile
from msgspec import structs
from numba.core import event

from earmeter.engine.monitor import Monitor
from earmeter.settings.rig import Rig
from earmeter.weights import SHIPPED
from earmeter_dsp.core import KERNELS
from earmeter_dsp.headset.covariance import BINS
from earmeter_dsp.headset.own_voice import OwnVoice, in_ear_snr_db
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import MEL16

NOTE = "Compiling the analysis kernels. This happens once, and can take a minute."


class Progress(NamedTuple):
    done: int
    most: int
    """A job may need only some of the kernels, and so end sooner."""
    busy: bool


class _Compilations(event.Listener):
    def __init__(self, show: Callable[[Progress], None]) -> None:
        self._show, self._depth = show, 0

    def on_start(self, _: object) -> None:
        self._tell(1)

    def on_end(self, _: object) -> None:
        self._tell(-1)

    def _tell(self, deeper: int) -> None:
        self._depth += deeper
        done = sum(bool(kernel.signatures) for kernel in KERNELS)
        self._show(Progress(done, len(KERNELS), self._depth > 0))


@contextmanager
def compilation_progress(show: Callable[[Progress], None]) -> Iterator[None]:
    """Call `show` as kernels inside are compiled, and never if all come from the cache."""
    with event.install_listener("numba:compile", _Compilations(show)):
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
