"""The rows of ``earmeter score``: every channel and measure gets one, with a score or a reason."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from earmeter.errors import InputError
from earmeter.measures.measure import SPEECH, Measure
from earmeter.measures.speech_share import SpeechShare
from earmeter.offline.measured_file import MeasuredFile
from earmeter.sources.folders import namesake
from earmeter.sources.recording import recorded_wiring
from earmeter_dsp.spectra import RATE_HZ

_SPEECH_SHARE = SpeechShare()


@dataclass
class ScoreRow:
    file: str
    channel: int | None
    metric: str
    score: float | None = None
    reason: str | None = None
    speech_share: float | None = None
    rate_hz: int | None = None
    """The rate of the analysis."""
    role: str | None = None
    """The channel's, if the file is a recording."""
    models: str | None = None


@dataclass(frozen=True)
class ScoreRows:
    """The `reference` is a file, or a folder with a namesake of each file under `inputs`."""

    measures: Sequence[Measure]
    gate: bool
    reference: Path | None
    inputs: Sequence[Path]

    def __call__(self, path: Path) -> list[dict[str, object]]:
        return [vars(row) for row in self._rows(path)]

    def _rows(self, path: Path) -> list[ScoreRow]:
        try:
            reference = self.reference and namesake(path, self.inputs, self.reference)
            measured = MeasuredFile(
                path, [*self.measures, _SPEECH_SHARE], None, self.gate, reference
            )
            recorded = recorded_wiring(path)
        except InputError as error:
            reason = str(error).removeprefix(f"{path}: ")
            return [ScoreRow(str(path), None, m.name, reason=reason) for m in self.measures]
        roles = {number: role for role, number in recorded.channels.items()} if recorded else {}
        rows = []
        for column in (*measured.columns, None):
            number = None if column is None else column + 1
            for measure in self.measures:
                if (SPEECH in measure.roles) == (column is not None):
                    rows.append(
                        ScoreRow(str(path), number, measure.name, role=roles.get(number or 0))
                    )
                    _fill(rows[-1], measured, measure, column)
        return rows


def _fill(row: ScoreRow, measured: MeasuredFile, measure: Measure, column: int | None) -> None:
    if column is not None:
        with suppress(InputError):  # the measure's own row gives the reason
            row.speech_share = measured.recording(_SPEECH_SHARE, column).result(_SPEECH_SHARE)
    try:
        result = measured.recording(measure, column).result(measure)
    except InputError as error:
        row.reason = str(error)
        return
    row.score, row.rate_hz = measure.value_of(result), getattr(result, "rate_hz", RATE_HZ)
    row.models = measure.models
    if row.score is None:
        row.reason = getattr(result, "reason", None) or "it has no score"
