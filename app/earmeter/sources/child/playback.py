"""Plays what the parent sends, on a device whose clock is its own."""

import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TARGET_S, _MOST_S = 0.15, 1.0
_MOST_STRETCH = 0.003  # five cents, and far more than any crystal drifts


class ElasticBuffer:
    """Stretches what comes in by a hair, so that it stays about as full as it should be."""

    def __init__(self, rate: int, channels: int) -> None:
        self._rate, self._frame = rate, 4 * channels
        self._waiting, self._lock, self._playing = bytearray(), threading.Lock(), False
        self._last, self._phase, self._usual_s = np.zeros((1, channels), np.float32), 0.0, _TARGET_S

    @property
    def seconds(self) -> float:
        return len(self._waiting) / self._frame / self._rate

    def put(self, samples: NDArray[np.float32]) -> None:
        if self.seconds > _MOST_S:
            return
        self._usual_s += 0.02 * (self.seconds - self._usual_s)
        step = 1 + _MOST_STRETCH * min(1, max(-1, 3 * (self._usual_s / _TARGET_S - 1)))
        places, x = np.arange(self._phase, len(samples), step), np.vstack((self._last, samples))
        self._last, self._phase = x[-1:], places[-1] + step - len(samples)
        columns = [np.interp(places, np.arange(len(x)), column) for column in x.T]
        with self._lock:
            self._waiting += np.column_stack(columns).astype(np.float32).tobytes()

    def take(self, size: int) -> bytes:
        """So many bytes. Once it has run dry it gives silence until it has filled again."""
        with self._lock:
            enough = self._playing or self.seconds >= _TARGET_S + size / self._frame / self._rate
            self._playing = enough and len(self._waiting) >= size
            if not self._playing:
                return bytes(size)
            data = bytes(self._waiting[:size])
            del self._waiting[:size]
            return data


def play(sounddevice: Any, settings: dict[str, Any], answer: Callable[..., None]) -> None:
    rate, channels = settings["samplerate"], settings["channels"]
    buffer, size = ElasticBuffer(rate, channels), rate // 50 * 4 * channels

    def fill(out: Any, *_: object) -> None:
        out[:] = buffer.take(len(out))

    stream = sounddevice.RawOutputStream(**settings, callback=fill)
    stream.start()
    answer()
    while len(data := sys.stdin.buffer.read(size)) == size and stream.active:
        buffer.put(np.frombuffer(data, np.float32).reshape(-1, channels))
