"""What the monitor says every 64 ms."""

from dataclasses import dataclass
from enum import StrEnum

from earmeter_dsp.binaural.better_ear import Intelligibility
from earmeter_dsp.srmr.ratio import Ratio


class Reason(StrEnum):
    """Why a score is not a fresh value."""

    HELD = "held"
    WARMING_UP = "warming up"
    NO_SPEECH = "no speech"
    NO_AUDIBLE_SPEECH = "no audible speech"
    MASKED = "masked by noise"
    SILENT = "silent"
    WEARER_SPEAKING = "wearer speaking"
    GAP = "gap"
    BAD_SAMPLES = "gap: NaN or infinite samples"


Detail = Ratio | Intelligibility


@dataclass(frozen=True, eq=False, slots=True)
class Score:
    """One rolling score. With no reason it is fresh; a held one keeps its value; others have none."""

    key: str
    value: float | None
    reason: Reason | None = None
    fill: float = 0.0
    """How full its window is, 0 to 1."""
    detail: Detail | None = None
    """The modulation spectrum or the band SNRs behind the value."""


@dataclass(frozen=True, slots=True)
class Level:
    """One channel over one hop, in dB re a full-scale square wave; None for exact silence."""

    role: str
    rms_db: float | None
    peak_db: float | None
    clipped: bool


@dataclass(frozen=True, eq=False, slots=True)
class Reading:
    """Every score and level at one moment. ``reading[key]`` is the whole `Score`."""

    time_s: float
    """The end of the audio that it describes, counted in samples from the start."""
    results: tuple[Score, ...]
    levels: tuple[Level, ...]
    dropouts: int
    """How often audio has been lost so far."""

    @property
    def scores(self) -> dict[str, float | None]:
        return {score.key: score.value for score in self.results}

    @property
    def reasons(self) -> dict[str, str]:
        """A reason for each score that is held or absent."""
        return {score.key: score.reason.value for score in self.results if score.reason}

    def __getitem__(self, key: str) -> Score:
        return {score.key: score for score in self.results}[key]
