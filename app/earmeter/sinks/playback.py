"""Plays the raw or the processed sound, always through `SafeLevel`."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict

import numpy as np

from earmeter.engine.block import Sink
from earmeter.engine.session import Session
from earmeter.errors import InputError
from earmeter.measures.hops import Hops
from earmeter.settings.rig import ENHANCED
from earmeter.sources.audio_process import AudioProcess
from earmeter.sources.devices import Device, named_device
from earmeter_dsp.core import HOP_S, Floats
from earmeter_dsp.resample import Resampler
from earmeter_dsp.safe_level import CEILING, HowlWatch, SafeLevel
from earmeter_dsp.spectra import HOP, RATE_HZ

Pair = tuple[Floats, Floats]
"""Raw and processed sound at 16 kHz, each (samples, 1 or 2)."""

_HOWL = "playback was muted, as it seems to howl: use headphones, then listen again"
_BREAK_S = 0.5
_MOST = 0.8 * CEILING  # a sound server may resample it once more


class Playback(Sink):
    """Plays a session's in-ear microphone or its pair of ears. Settings may change at any time."""

    def __init__(self, session: Session, device: str = "default", processed: bool = True) -> None:
        self.processed, self.volume_db = processed, 0.0
        self.loop: Callable[[], Pair] | None = None
        """Gives hops to play in place of the session's."""
        rig = session.monitor.rig
        self._roles = rig.played_roles
        self._session, self._name = session, device
        self._waiting: queue.Queue[Pair] = queue.Queue(12)
        after = 1 if ENHANCED in rig.scored_roles else len(self._roles)
        self._left_over = np.zeros((0, len(self._roles) + after), np.float32)
        self._closed, self._playing = threading.Event(), False
        self._process: AudioProcess | None = None
        self._thread = threading.Thread(target=self._run, name="earmeter-playback", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._process:
            self._process.kill()  # in case it has frozen with its pipe full
        self._thread.join()

    def analysed(self, hops: Mapping[str, Hops]) -> None:
        if not (hops and self._playing):
            return
        raw = np.column_stack([hops[role].audio for role in self._roles])
        processed = hops[ENHANCED].audio[-len(raw) :, None] if ENHANCED in hops else raw
        # At a rate such as 11,025 Hz, a hop brings a sample more or less than the last one did.
        both = np.vstack((self._left_over, np.hstack((raw, processed))))
        whole = len(both) // HOP * HOP
        self._left_over, ears = both[whole:], raw.shape[1]
        for start in () if self._session.hurrying else range(0, whole, HOP):
            with suppress(queue.Full):
                piece = both[start : start + HOP]
                self._waiting.put_nowait((piece[:, :ears].copy(), piece[:, ears:].copy()))

    def _run(self) -> None:
        try:
            device = named_device(self._name, output=True, stopped=self._closed)
            settings = asdict(device) | {"channels": min(2, device.channels)}
            with AudioProcess("play", output=True, **settings) as self._process:
                self._process.answer(self._closed)
                self._playing = True
                try:
                    self._play(self._process, device)
                finally:
                    self._playing = False
        except InputError as error:
            self.problem = f"cannot play: {error}"
        except OSError:
            self.problem = "playback stopped: is its device unplugged?"
        if self._closed.is_set():
            self.problem = ""

    def _play(self, process: AudioProcess, device: Device) -> None:
        resamplers = [
            Resampler(RATE_HZ, device.sample_rate) for _ in range(min(2, device.channels))
        ]
        level, howl, last_s = SafeLevel(), HowlWatch(), time.monotonic()
        for raw, processed, live in self._hops():
            if time.monotonic() - last_s > _BREAK_S:
                level = SafeLevel()  # which fades in again
            sound, last_s = (
                level.push(raw, processed, self.processed, self.volume_db),
                time.monotonic(),
            )
            if live and howl.push(sound, level.limited):
                self.problem = _HOWL
                return
            ears = zip(resamplers, (sound[:, 0], sound[:, -1]), strict=False)
            out = np.column_stack([r.push(np.ascontiguousarray(ear)) for r, ear in ears])
            process.write(out.clip(-_MOST, _MOST).tobytes())

    def _hops(self) -> Iterator[tuple[Floats, Floats, bool]]:
        """Yield each hop, raw and processed, and whether it comes from a live microphone."""
        due_s = time.monotonic()
        while not self._closed.is_set():
            if loop := self.loop:
                due_s = max(due_s + HOP_S, time.monotonic() - _BREAK_S)
                self._closed.wait(due_s - time.monotonic())
                with suppress(queue.Empty):
                    self._waiting.get_nowait()
                yield (*loop(), False)
                continue
            with suppress(queue.Empty):
                yield (*self._waiting.get(timeout=0.1), self._session.source.live)
            due_s = time.monotonic()
