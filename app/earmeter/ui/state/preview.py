"""The level of every channel of a source, before any has a role."""

import threading
from contextlib import closing

import numpy as np

from earmeter.engine.reading import Level
from earmeter.sources.choice import Choice
from earmeter.ui.state.job import Job
from earmeter_dsp.core import HOP_S


class Preview:
    def __init__(self, choice: Choice) -> None:
        self.channels, self.trouble = 0, ""
        self.levels: list[Level] = []
        """Replaced every 64 ms."""
        self._stopped = threading.Event()
        self.job = Job(lambda: self._run(choice))

    def stop(self) -> None:
        self._stopped.set()
        self.job.thread.join(2)

    def _run(self, choice: Choice) -> None:
        source, heard = choice.open(stopped=self._stopped), []
        self.channels = source.channels
        with closing(source.blocks(self._stopped)) as blocks:
            for block in blocks:
                self.trouble = block.trouble
                heard.append(
                    block.samples
                    if block.lost is None
                    else np.zeros((1, source.channels), np.float32)
                )
                if block.lost or sum(map(len, heard)) >= HOP_S * source.sample_rate:
                    x, heard = np.nan_to_num(np.concatenate(heard)).astype(np.float64), []
                    sizes = zip(
                        np.mean(x**2, axis=0).tolist(), np.abs(x).max(axis=0).tolist(), strict=True
                    )
                    self.levels = [Level.of("", power, peak) for power, peak in sizes]
                if self._stopped.wait(0 if source.live else block.length / source.sample_rate):
                    return
