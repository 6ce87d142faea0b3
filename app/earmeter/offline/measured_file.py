"""Any measures on the channels of one file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmeter.audio import Inspection, require_channel
from earmeter.errors import InputError
from earmeter.measures.measure import REFERENCE, SPEECH, Measure
from earmeter.offline.reference import delay_behind
from earmeter.offline.whole_recording import WholeRecording
from earmeter.settings.rig import Rig
from earmeter.sources.file import AudioFile
from earmeter.sources.recording import as_recorded, has_reference, recorded_wiring
from earmeter.sources.sounds import read_sound
from earmeter_dsp.core import Floats, segment
from earmeter_dsp.spectra import RATE_HZ


class Reference(NamedTuple):
    sound: Floats
    """The clean speech at 16 kHz."""
    source_rate: int


def reference_for(path: Path, given: Path | None) -> Reference:
    """The file that was `given`, or else the reference channel of a recording."""
    if given is None and not has_reference(path):
        raise InputError("it needs the clean speech: give a reference")
    return Reference(read_sound(given or path), AudioFile(given or path).sample_rate)


def with_reference(
    measures: Sequence[Measure], sound: Floats, reference: Reference
) -> WholeRecording:
    """Line a sound at 16 kHz up with its reference, and analyse the two."""
    (inspection := Inspection(RATE_HZ)).push(sound)
    inspection.require_length(256)
    inspection.require_sound()
    delay = delay_behind(reference.sound, sound)
    pair = np.column_stack((segment(sound, delay, delay + reference.sound.size), reference.sound))
    recording = WholeRecording(
        measures, RATE_HZ, {SPEECH: 0, REFERENCE: 1}, source_rate=reference.source_rate
    )
    recording.push(pair, last=True)
    return recording


class MeasuredFile:
    """Reads a file once for all measures that need no reference, and then answers for each.

    A measure of one microphone runs on each of `columns`. Any other finds its roles by a
    recording's own, or else takes the first channels in order.
    """

    def __init__(
        self,
        path: Path,
        measures: Sequence[Measure],
        columns: Sequence[int] | None = None,
        gate: bool = False,
        reference: Path | None = None,
    ) -> None:
        self.file, self._path, self._reference = AudioFile(path), path, reference
        self.columns = range(self.file.channels) if columns is None else columns
        self._groups: dict[tuple[str, ...], list[Measure]] = {}
        for measure in measures:
            self._groups.setdefault(tuple(measure.roles), []).append(measure)
        self._analysed: dict[tuple[tuple[str, ...], int | None], WholeRecording | InputError] = {}
        for roles, group in self._groups.items():
            for column in self.columns_of(group[0]) if REFERENCE not in roles else ():
                try:
                    self._analysed[roles, column] = WholeRecording(
                        group, self.file.sample_rate, self._wiring(roles, column), gate=gate,
                        may_spill=True,
                    )  # fmt: skip
                except InputError as error:
                    self._analysed[roles, column] = error
        if self._analysed:
            self._read()

    def columns_of(self, measure: Measure) -> Sequence[int | None]:
        """The columns on which a measure has a score of its own. None stands for the whole file."""
        return self.columns if SPEECH in measure.roles else [None]

    def recording(self, measure: Measure, column: int | None) -> WholeRecording:
        """Raises `InputError` if that channel has no score."""
        key = roles, _ = tuple(measure.roles), column
        if key not in self._analysed:
            try:
                if roles != (SPEECH, REFERENCE) or column is None:
                    raise InputError(
                        f"on files, {measure.name} cannot have both ears and a reference"
                    )
                reference = reference_for(self._path, self._reference)
                sound = self.file.whole(RATE_HZ, [column])[:, 0]
                self._analysed[key] = with_reference(self._groups[roles], sound, reference)
            except InputError as error:
                self._analysed[key] = error
        if isinstance(analysed := self._analysed[key], InputError):
            raise analysed
        return analysed

    def _wiring(self, roles: tuple[str, ...], column: int | None) -> dict[str, int]:
        others = [role for role in roles if role != SPEECH]
        numbers = {role: n for n, role in enumerate(others, 1 + (SPEECH in roles))}
        if others and recorded_wiring(self._path):
            numbers = as_recorded(self._path, Rig(numbers)).channels
        found = {
            role: require_channel(numbers.get(role), self.file.channels, f" for the role {role}")
            for role in others
        }
        return found if column is None else found | {SPEECH: column}

    def _read(self) -> None:
        for piece, last in _with_last(self.file):
            for key, recording in self._analysed.items():
                try:
                    if isinstance(recording, WholeRecording):
                        recording.push(piece, last)
                except InputError as error:
                    self._analysed[key] = error


def _with_last(file: AudioFile) -> Iterator[tuple[Floats, bool]]:
    """Each piece of a file, and whether it is the last. An empty file has one, with no samples."""
    pieces = file.pieces()
    piece = next(pieces, np.zeros((0, file.channels), np.float32))
    for following in pieces:
        yield piece, False
        piece = following
    yield piece, True
