"""The selector for files: it keeps the rows of a whole recording, and scores them at the end."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import Inspection, as_columns, checked_rate, require_channel
from earmeter.engine.front_end import NO_CALIBRATION, FrontEnd, Wish, gathered
from earmeter.engine.hop_times import HopCutter
from earmeter.errors import InputError
from earmeter.measures.assessment import Assessment
from earmeter.measures.hops import Hops
from earmeter.measures.kept_rows import KeptRows
from earmeter.measures.measure import SPEECH, Measure
from earmeter.measures.srmr import FRAME_MS
from earmeter.spool import Spool
from earmeter_dsp.core import Flags, Floats


class _Collected:
    """One measure's rows so far."""

    def __init__(self, measure: Measure, selects: bool, may_spill: bool, run_up: int) -> None:
        self.measure, self.spool = measure, Spool(may_spill)
        self.flags = bytearray() if selects else None
        self.first_hop = max(measure.first_hop, run_up)
        self._to_skip = self.first_hop * measure.rows_in_a_hop
        self.fault: InputError | None = None

    def add(self, by_role: Mapping[str, Hops]) -> None:
        measure = self.measure
        channels = [by_role[role] for role in measure.roles]
        if self.fault or (measure.runs_live and not channels[0].count):
            return
        try:
            rows, skipped = measure.checked_rows(channels), self._to_skip
            self.spool.append(rows[skipped:])
            if self.flags is not None:
                self.flags += np.asarray(measure.counted(rows, *channels), bool)[skipped:].tobytes()
            self._to_skip = max(skipped - len(rows), 0)
        except Exception as error:
            self.fault = measure.failure(error)


class WholeRecording:
    """Takes a recording in blocks of any size, and then scores it by any of its measures.

    Args:
        measures: All that will be asked for.
        sample_rate: Of the blocks.
        columns: The column of the blocks that has each role of those measures.
        gate: Whether to leave out pauses, for the measures that would score them.
        may_spill: Whether rows may go to disk, so that memory does not grow with the recording.
        least_ms: A shorter recording is refused, as is one that is silent or holds NaN. With 0
            nothing is checked.
        source_rate: The rate that the audio had before any resampling.
        calibration: The dB SPL that would read 0 dBFS, by role.
        run_up: So many hops at the start are analysed, but not scored.
        speech: Which hops are speech, in place of what the speech gate would find.
        watch: Is shown the hops as they go by.
    """

    def __init__(
        self,
        measures: Sequence[Measure],
        sample_rate: int,
        columns: Mapping[str, int],
        *,
        gate: bool = False,
        may_spill: bool = False,
        least_ms: int = FRAME_MS,
        source_rate: int = 0,
        calibration: Mapping[str, float] = NO_CALIBRATION,
        run_up: int = 0,
        speech: Flags | None = None,
        watch: Callable[[Mapping[str, Hops]], None] | None = None,
    ) -> None:
        self._columns, self._speech, self._gate, self._watch = columns, speech, gate, watch
        self._collected: dict[Measure, _Collected] = {}
        wishes: list[Wish] = []
        for measure in measures:
            gated = measure.follows_gate and speech is None and (gate or not measure.pauses_count)
            own_rule = measure.runs_live and not measure.follows_gate
            stream = measure.for_stream(sample_rate, source_rate)
            self._collected[measure] = _Collected(stream, gated or own_rule, may_spill, run_up)
            wishes.append((measure.roles, measure.needs))
            if gated:
                wishes.append((measure.roles[:1], ("speech",)))
        self._front_end = FrontEnd(sample_rate, gathered(wishes), source_rate, calibration)
        self._cutter = HopCutter(sample_rate)
        self._inspections = {c: Inspection(sample_rate) for c in columns.values() if least_ms}
        self._least_ms = least_ms

    def push(self, samples: Floats, last: bool = False) -> None:
        """Take (samples, channels)."""
        for piece in self._cutter.push(samples, last):
            for column, inspection in self._inspections.items():
                inspection.push(piece.own[:, column])
            if not self._cutter.hops:  # it ended within its first hop
                break
            by_role = self._front_end.push_piece(piece, self._columns)
            for collected in self._collected.values():
                collected.add(by_role)
            if self._watch:
                self._watch(by_role)
        if last and self._inspections:
            first, *others = self._inspections.values()
            first.require_length(self._least_ms)
            first.require_sound(*others)

    def rows[Kind: Measure](self, measure: Kind) -> tuple[Kind, KeptRows]:
        """The measure's own copy, and the rows that it is to score."""
        collected = self._collected[measure]
        if collected.fault:
            raise collected.fault
        if self._gate and measure.pauses_count and not measure.follows_gate:
            raise InputError(f"{measure.name} drops silence in its own way, and takes no gate")
        flags = None if collected.flags is None else np.frombuffer(collected.flags, bool)
        if measure.follows_gate and self._speech is not None:
            flags = self._speech[collected.first_hop :]
        return cast(Kind, collected.measure), collected.measure.enough(
            KeptRows(collected.spool, flags)
        )

    def result(self, measure: Measure) -> Any:
        """What the measure's `score` returns. Raises `InputError` if it has none."""
        return _scored(*self.rows(measure))

    def assessment(self, measure: Measure, speech: object = None) -> Assessment:
        """The score with its interval. `speech` is equal for recordings of the same words."""
        stream, rows = self.rows(measure)
        return Assessment(stream, rows, _scored(stream, rows), speech)


def _scored(measure: Measure, rows: KeptRows) -> Any:
    try:
        measure.value_of(result := measure.score_recording(rows))
    except Exception as error:
        raise measure.failure(error) from error
    return result


def one_channel(
    audio: ArrayLike, sample_rate: int, channel: int | None, measure: Measure, gate: bool = False
) -> WholeRecording:
    """Check an array, and analyse its only channel or the one named."""
    samples = as_columns(audio)
    count = samples.shape[1]
    if channel is None and count > 1:
        raise InputError(
            f"the audio has shape {samples.shape}, which is {count} channels: "
            f"choose one with channel=1 to {count}"
        )
    columns = {SPEECH: require_channel(1 if channel is None else channel, count)}
    recording = WholeRecording([measure], checked_rate(sample_rate), columns, gate=gate)
    recording.push(samples, last=True)
    return recording
