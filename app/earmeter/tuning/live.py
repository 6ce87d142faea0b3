"""A live monitor for a script that tunes something else."""

import queue
import threading
import time
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from earmeter.engine.block import Source
from earmeter.engine.channel import Analysis
from earmeter.engine.preset_files import PresetName
from earmeter.engine.quality import QUALITY, Measure
from earmeter.engine.reading import Event, Reading, Reason
from earmeter.engine.rig import Rig
from earmeter.engine.rig_files import load_rig
from earmeter.engine.session import Session
from earmeter.errors import InputError
from earmeter.sources.choice import Choice
from earmeter.tuning.assessment import Assessment
from earmeter.tuning.take import Take
from earmeter_dsp.core import HOP_S, Floats, hops, segment
from earmeter_dsp.spectra import HOP
from earmeter_dsp.srmr.frame_gate import FrameGate

_LEAST_SPEECH_S, _MOST_SPEECH_S = 2, 600
_ON_THE_WAY_HOPS = 2  # captured before the settling ended, but not yet analysed


class Live:
    """Listens to a device in the background. The other arguments are as for `Monitor`.

    Use it in a ``with`` block, or `close` it.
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
        self._session.prepare(lambda _: None)
        self.latest: Reading | None = None
        self._gaps, self._error = 0, "the monitor has stopped"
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
        """Wait `settle_s`, then score the next `speech_s` seconds of speech, with an interval.

        Nothing heard before counts, and a gap starts the count again. Raises `InputError` if that
        much speech has not come `timeout_s` later than it could have.
        """
        role, measure = self._measure_of(key)
        if not (_LEAST_SPEECH_S <= speech_s <= _MOST_SPEECH_S and 0 <= settle_s <= 3600):
            raise InputError(
                f"speech_s must be from {_LEAST_SPEECH_S} to {_MOST_SPEECH_S}, "
                "and settle_s from 0 to 3600"
            )
        time.sleep(settle_s + _ON_THE_WAY_HOPS * HOP_S)
        heard: queue.SimpleQueue[tuple[int, Analysis]] = queue.SimpleQueue()

        def tap(hop: Mapping[str, Analysis]) -> None:
            heard.put((self._gaps, hop[role]))

        self._session.monitor.taps.append(tap)
        try:
            sound, talking = self._speech(heard, speech_s, time.monotonic() + speech_s + timeout_s)
        finally:
            self._session.monitor.taps.remove(tap)
        take = Take(sound[None], self._session.source.sample_rate, talking=talking)
        return next(iter(take.assess(sound, [measure]).values()))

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

    def _measure_of(self, key: str) -> tuple[str, Measure]:
        rig = self._session.monitor.rig
        known: dict[str, Measure] = {f"{role}.quality": QUALITY for role in rig.quality_roles}
        known |= rig.srmr_scores
        if key not in known:
            raise InputError(f"cannot measure '{key}'; the keys are {', '.join(known)}")
        return key.partition(".")[0], known[key]

    def _speech(
        self, heard: queue.SimpleQueue[tuple[int, Analysis]], speech_s: float, deadline_s: float
    ) -> tuple[Floats, list[bool]]:
        """Whole hops of sound, and whether each holds speech."""
        pieces: list[Analysis] = []
        gate, spoken, gaps = FrameGate(), 0, self._gaps
        while spoken < hops(speech_s):
            self._require_running()
            if time.monotonic() > deadline_s:
                why = "; ".join(self.latest.warnings) if self.latest else ""
                raise InputError(
                    f"heard only {spoken * HOP_S:.1f} s of speech in time, of {speech_s:g} s"
                    + (f" ({why})" if why else "")
                )
            try:
                gaps_then, analysis = heard.get(timeout=0.1)
            except queue.Empty:
                continue
            if gaps_then != gaps:
                pieces, gate, spoken, gaps = [], FrameGate(), 0, gaps_then
            pieces.append(analysis)
            spoken += gate.push(analysis.voice.speech[0])
        sound = segment(np.concatenate([piece.audio for piece in pieces]), 0, len(pieces) * HOP)
        return sound, [piece.voice.speech[0] for piece in pieces]

    def _require_running(self) -> None:
        if not self._thread.is_alive():
            raise InputError(self._error)

    def _run(self) -> None:
        try:
            for reading in self._session.readings():
                self._gaps += any(
                    s.reason in (Reason.GAP, Reason.BAD_SAMPLES) for s in reading.results
                )
                self.latest = reading
        except InputError as error:
            self._error = str(error)
