"""The settings that tell one member of the SRMR family from another."""

from typing import Literal

from msgspec import Struct

from earmeter_dsp.core import require_range


class Weighting(Struct, frozen=True, forbid_unknown_fields=True):
    """Gains by acoustic band. A band centred on an edge takes the gain below it (section 2.3)."""

    edges_hz: tuple[float, ...]
    gains_db: tuple[float, ...]
    order: Literal["before-limit", "after-limit"] = "before-limit"

    def __post_init__(self) -> None:
        if len(self.gains_db) != len(self.edges_hz) + 1:
            raise ValueError("gains_db needs one value more than edges_hz")
        for edge_hz in self.edges_hz:
            require_range("edges_hz", edge_hz, 0, 8000)
        if list(self.edges_hz) != sorted(set(self.edges_hz)):
            raise ValueError("edges_hz must rise")
        for gain_db in self.gains_db:
            require_range("gains_db", gain_db, -100, 100)


class Limit(Struct, frozen=True, forbid_unknown_fields=True):
    """Every energy in every frame is clipped to [peak - range, peak] (section 2.3 of the paper)."""

    range_db: float
    peak: Literal["time-average", "band-average"] = "time-average"

    def __post_init__(self) -> None:
        require_range("range_db", self.range_db, 1, 200)


class Metric(Struct, frozen=True, forbid_unknown_fields=True):
    """One SRMR metric; docs/presets.md describes the keys."""

    rate_hz: int
    top_modulation_hz: float
    weighting: Weighting | None = None
    limit: Limit | None = None
    toolbox: bool = False
    name: str = "custom"
    title: str = ""

    def __post_init__(self) -> None:
        if self.rate_hz not in (8000, 16000):
            raise ValueError(f"rate_hz is {self.rate_hz}, but must be 8000 or 16000")
        require_range("top_modulation_hz", self.top_modulation_hz, 16, 128)

    def analysis_rate_hz(self, source_rate_hz: int) -> int:
        """The metric's own rate, or 8 kHz for a source below it."""
        return self.rate_hz if source_rate_hz >= self.rate_hz else 8000
