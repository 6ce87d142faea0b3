"""Keeps a slow or stuck plug-in from holding up the monitor."""

import ctypes
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from earmeter_dsp.core import Floats
from earmeter_dsp.enhance.chain import FaultError
from earmeter_dsp.spectra import RATE_HZ

_FIRST_CALL_S, _LATER_CALL_S = 10.0, 1.5  # the first may load a model, or compile
_MOST_LOAD = 0.5  # of real time
_CALLS = 8


class Deadline:
    """Runs a plug-in's work against the clock.

    One slow call may be the machine's fault, so a plug-in fails only if most of eight are slow.
    """

    def __init__(self) -> None:
        self._slow: deque[bool] = deque(maxlen=_CALLS)

    def __call__(self, work: Callable[[], Floats], samples: int) -> Floats:
        outcome: Future[tuple[Floats, float]] = Future()

        def run() -> None:
            started = time.perf_counter()
            try:
                outcome.set_result((work(), time.perf_counter() - started))
            except BaseException as error:
                outcome.set_exception(error)

        worker = threading.Thread(target=run, name="earmeter-plug-in", daemon=True)
        worker.start()
        worker.join(limit_s := (_LATER_CALL_S if self._slow else _FIRST_CALL_S) + samples / RATE_HZ)
        if not outcome.done():
            # Left spinning, it would starve the analysis of the GIL.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(worker.ident or 0), ctypes.py_object(SystemExit)
            )
            raise FaultError(f"it is too slow, and gave no answer in {limit_s:.1f} s")
        result, taken_s = outcome.result()
        self._slow.append(taken_s > _MOST_LOAD * samples / RATE_HZ)
        if sum(self._slow) > 0.7 * _CALLS:
            raise FaultError(
                f"it is too slow, and took {1000 * taken_s:.0f} ms "
                f"for {1000 * samples / RATE_HZ:.0f} ms of audio"
            )
        return result
