"""A live monitor for a script that tunes something else."""

import queue
import threading
import time
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from earmeter.engine.block import Sink, Source
from earmeter.engine.reading import Event, Reading
from earmeter.engine.session import Session
from earmeter.errors import InputError
from earmeter.measures.assessment import Assessment
from earmeter.measures.hops import Hops
from earmeter.measures.measure import REFERENCE, Placed
from earmeter.settings.preset_files import PresetName
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.tuning.excerpt import Excerpt
from earmeter_dsp.core import HOP_S, Floats, hops, segment
from earmeter_dsp.spectra import HOP
from earmeter_dsp.srmr.modulation import FRAME_HOPS

_LEAST_SPEECH_S, _MOST_SPEECH_S = 2, 600
_ON_THE_WAY_HOPS = 2  # captured before the settling ended, but not yet analysed


class _Collector(Sink):
    """Passes the session's analysed hops to the thread that measures."""

    def __init__(self) -> None:
        self.hops: queue.SimpleQueue[Mapping[str, Hops]] = queue.SimpleQueue()

    def analysed(self, hops: Mapping[str, Hops]) -> None:
        self.hops.put(hops)


class Live:
    """Listens to a device in the background. Use it in a ``with`` block, or `close` it.

    Args:
        device: An input's name, a part of that, or its number.
        preset: A rig, by its name or its file.
        channels: The channel of each role, counting from 1, in place of the preset's own.
        **settings: Any other key of a rig, or `plugins`, as for `Monitor`.

    Raises:
        InputError: If the device cannot be opened, or a setting cannot be used.
    """

    def __init__(
        self,
        device: str | Source,
        preset: PresetName | Rig = "single",
        channels: Mapping[str, int] | None = None,
        **settings: Any,
    ) -> None:
        rig = load_rig(preset, channels, **settings)
        source = device if isinstance(device, Source) else Choice("device", str(device)).open(rig)
        self._session = Session(source, rig)
        self._session.prepare()
        self.latest: Reading | None = None
        self._error = "the monitor has stopped"
        self._thread = threading.Thread(target=self._run, name="earmeter-live", daemon=True)
        self._thread.start()
        while self.latest is None:
            self._require_running()
            time.sleep(0.02)

    def measure(
        self,
        key: str = "iem.quality",
        speech_s: float = 4,
        settle_s: float = 0.5,
        timeout_s: float = 60,
    ) -> Assessment:
        """Score the next speech. Nothing heard before counts, and a gap starts the count again.

        Args:
            key: A microphone's role and one of its measures, as in ``iem.quality``.
            speech_s: How much speech to score, from 2 to 600 s.
            settle_s: How long to wait first, for a change to take effect.
            timeout_s: How much longer than `speech_s` to wait for that speech.

        Returns:
            A `score` and its `interval`. `compare` takes two of these.

        Raises:
            InputError: If too little speech comes in time, or the device has stopped.
        """
        measure, roles = self._placed(key)
        if not (_LEAST_SPEECH_S <= speech_s <= _MOST_SPEECH_S and 0 <= settle_s <= 3600):
            raise InputError(
                f"speech_s must be from {_LEAST_SPEECH_S} to {_MOST_SPEECH_S}, "
                "and settle_s from 0 to 3600"
            )
        time.sleep(settle_s + _ON_THE_WAY_HOPS * HOP_S)
        collector, deadline_s = _Collector(), time.monotonic() + speech_s + timeout_s
        self._session.add(lambda: collector)
        try:
            heard, counted = self._speech(collector, roles, speech_s, deadline_s)
        finally:
            self._session.remove(collector)
        sounds = [segment(np.concatenate(parts), 0, len(counted) * HOP) for parts in heard]
        excerpt = Excerpt(
            dict(zip(measure.roles, sounds, strict=True)),
            self._session.source.sample_rate,
            counted=counted,
        )
        if REFERENCE in measure.roles:
            excerpt.add_reference(excerpt.sounds[REFERENCE])
        return excerpt.assess([measure])[measure.name]

    def set(self, address: str, value: float) -> None:
        """Move a parameter of earmeter's own chain."""
        self._session.send(Event("set", address, value))

    def close(self) -> None:
        self._session.stopped.set()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _placed(self, key: str) -> Placed:
        known = self._session.monitor.rig.microphone_measures
        if not isinstance(key, str) or key not in known:
            raise InputError(f"cannot measure '{key}'; the keys are {', '.join(sorted(known))}")
        return known[key]

    def _speech(
        self, collector: _Collector, roles: tuple[str, ...], speech_s: float, deadline_s: float
    ) -> tuple[list[list[Floats]], list[bool]]:
        """The audio of each role hop by hop, and whether each hop counts as speech."""
        heard, counted = [list[Floats]() for _ in roles], list[bool]()
        while (spoken := sum(counted)) < hops(speech_s):
            self._require_running()
            if time.monotonic() > deadline_s:
                why = "; ".join(self.latest.warnings) if self.latest else ""
                raise InputError(
                    f"heard only {spoken * HOP_S:.1f} s of speech in time, of {speech_s:g} s"
                    + (f" ({why})" if why else "")
                )
            try:
                by_role = collector.hops.get(timeout=0.1)
            except queue.Empty:
                continue
            if not by_role:  # a gap
                heard, counted = [[] for _ in roles], []
                continue
            for parts, role in zip(heard, roles, strict=True):
                parts.append(by_role[role].audio)
            counted.append(by_role[roles[0]].counted[0] and len(counted) >= FRAME_HOPS - 1)
        return heard, counted

    def _require_running(self) -> None:
        if not self._thread.is_alive():
            raise InputError(self._error)

    def _run(self) -> None:
        try:
            for reading in self._session.readings():
                self.latest = reading
        except InputError as error:
            self._error = str(error)
