"""A live score, and the reasons why one may be held or absent."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from earmeter_dsp.binaural.intelligibility import NO_AUDIBLE_SPEECH


class Reason(StrEnum):
    """Why a score is not a fresh value."""

    HELD = "held"
    WARMING_UP = "warming up"
    NO_SPEECH = "no speech"
    NO_AUDIBLE_SPEECH = NO_AUDIBLE_SPEECH
    MASKED = "masked by noise"
    SILENT = "silent"
    WEARER_SPEAKING = "wearer speaking"
    OUTSIDER = "someone else speaking"
    LOUDSPEAKER = "loudspeaker playing"
    TOO_QUIET = "too quiet to judge"
    LEAK_UNKNOWN = "leak not measured"
    CHAIN_RESTS = "chain not in use"
    FAILED = "the measure failed"
    GAP = "gap"
    BAD_SAMPLES = "gap: NaN or infinite samples"


@dataclass(eq=False, slots=True)
class Score:
    """One live score. It is fresh if it has no reason, and has a value if it is fresh or held."""

    key: str
    value: float | None
    reason: Reason | None = None
    fill: float = 0.0
    """How full its window is, from 0 to 1."""
    detail: Any = None
    """The measure's whole result, such as the spectrum or the bands behind the value."""
    note: str | None = None
    """What has to be said wherever the value is shown."""
    interval: tuple[float, float] | None = None
    """Where the true value is likely to lie, if the measure says."""
    doubt: str | None = None
    """Why confidence in the value is low."""

    @property
    def status(self) -> str:
        """What to show beside the value: its reason or else any doubt about it, and its note."""
        return ", ".join(filter(None, (self.reason or self.doubt, self.note)))
