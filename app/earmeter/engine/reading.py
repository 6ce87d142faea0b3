"""What the monitor says every 64 ms."""

from dataclasses import dataclass
from math import log10
from typing import Literal, Self

from earmeter.measures.score import Reason, Score
from earmeter_dsp.core import HOP_S, MOST_SIZE

CLIPPED = 0.999  # 16-bit full scale is 0.99997, and some converters stop just short of it


@dataclass(frozen=True, slots=True)
class Level:
    """One channel over one hop, in dB re a full-scale square wave; None for exact silence."""

    role: str
    rms_db: float | None
    peak_db: float | None
    clipped: bool
    spl_db: float | None = None
    """The RMS level in dB SPL, if the channel is calibrated."""
    dba: float | None = None
    """The same with A-weighting."""
    laeq_db: float | None = None
    """The A-weighted level of all the audio since the start, or since the wearer was named."""

    @classmethod
    def of(
        cls,
        role: str,
        mean_square: float,
        peak: float,
        offset_db: float | None = None,
        a_weighted: tuple[float, ...] = (),
    ) -> Self:
        """`a_weighted` are the mean squares of the hop and of all so far."""
        if not (mean_square > 0 and peak <= MOST_SIZE):
            return cls(role, None, None, False)
        in_full_scale = role, 10 * log10(mean_square), 20 * log10(peak), peak >= CLIPPED
        if offset_db is None:
            return cls(*in_full_scale)
        powers = mean_square, *a_weighted
        return cls(*in_full_scale, *(10 * log10(power + 1e-30) + offset_db for power in powers))


def sound_levels(level: Level) -> str:
    """A calibrated channel's levels in words, or nothing."""
    if level.spl_db is None or level.dba is None:
        return ""
    return f"{level.spl_db:.1f} dB SPL · {level.dba:.1f} dBA · LAeq {level.laeq_db:.1f}"


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened at a place in the audio.

    A marker has its label, a parameter its new value, a snapshot its quality, and a new wearer
    their name and any target in dB.
    """

    kind: Literal["marker", "set", "snapshot", "wearer"]
    name: str
    value: float | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Reading:
    """Every score and level at one moment. ``reading[key]`` is the whole `Score`."""

    time_s: float
    """The end of the audio that it describes, counted in samples from the start."""
    results: tuple[Score, ...]
    levels: tuple[Level, ...]
    dropouts: int
    """How often audio has been lost so far."""
    warnings: tuple[str, ...]
    """Alarms, and what looks wrong with the channels themselves."""
    events: tuple[Event, ...] = ()
    """Those since the last reading."""

    @property
    def scores(self) -> dict[str, float | None]:
        return {score.key: score.value for score in self.results}

    @property
    def reasons(self) -> dict[str, str]:
        """A reason for each score that is held or absent."""
        return {score.key: score.reason.value for score in self.results if score.reason}

    def blanked(self) -> Reading:
        """A reading one hop later in which every score is a gap, for when the audio has stopped."""
        results = tuple(Score(score.key, None, Reason.GAP) for score in self.results)
        levels = tuple(Level(level.role, None, None, False) for level in self.levels)
        return Reading(self.time_s + HOP_S, results, levels, self.dropouts + 1, ())

    def __getitem__(self, key: str) -> Score:
        return {score.key: score for score in self.results}[key]
