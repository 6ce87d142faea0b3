"""Spreads files over the processor's cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

_Result = TypeVar("_Result")


def in_parallel(
    work: Callable[[Path], _Result], paths: Iterable[Path], jobs: int | None
) -> Iterator[_Result]:
    """Results in the order of the paths. The kernels release the GIL, so threads are enough."""
    pool = ThreadPoolExecutor(jobs or os.cpu_count())
    try:
        yield from pool.map(work, paths)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
