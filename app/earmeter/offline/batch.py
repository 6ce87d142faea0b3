"""Spreads files over the processor's cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from typing import Any

_MANY_FILES = 32
_MOST_AT_A_TIME = 16
_inherited: list[Callable[[Any], Any]] = []


@contextmanager
def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int | None
) -> Iterator[Iterator[Result]]:
    """Gives the results in the order of the items.

    The kernels release the GIL, so threads are enough for long files. Short ones spend half their
    time in Python, and go to processes where those can be forked with the kernels loaded.
    """
    jobs = min(jobs or os.process_cpu_count() or 1, len(items))
    if jobs == 1:
        yield map(work, items)
    elif sys.platform != "linux" or len(items) < _MANY_FILES:
        threads = ThreadPoolExecutor(jobs)
        try:
            yield threads.map(work, items)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
    else:
        first, size = work(items[0]), max(1, min(_MOST_AT_A_TIME, len(items) // (8 * jobs)))
        with ProcessPoolExecutor(
            jobs, multiprocessing.get_context("fork"), _start, (work,)
        ) as pool:
            try:
                yield chain([first], pool.map(_work, items[1:], chunksize=size))
            except BaseException:
                pool.kill_workers()
                raise


def _start(work: Callable[[Any], Any]) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    _inherited.append(work)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _work(item: Any) -> Any:
    return _inherited[0](item)
