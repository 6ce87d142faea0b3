"""The fits of a recording: one for each time that a wearer was named."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from earmeter.engine.reading import Event
from earmeter_dsp.headset.leak import OCTAVES_HZ
from earmeter_dsp.headset.protection import Protection


class Wearing(NamedTuple):
    wearer: str
    fit: int
    """From 1. It counts the times that this name has been given."""
    target_db: float | None
    start_s: float
    end_s: float


def wearings(events: Iterable[tuple[float, Event]], end_s: float) -> Iterator[Wearing]:
    """From events and their times, in order."""
    named, fits = [(time_s, e) for time_s, e in events if e.kind == "wearer"], Counter[str]()
    ends_s = [*(time_s for time_s, _ in named[1:]), end_s]
    for (start_s, event), until_s in zip(named, ends_s, strict=False):
        fits[event.name.casefold()] += 1
        yield Wearing(event.name, fits[event.name.casefold()], event.value, start_s, until_s)


def fit_cells(protection: Protection, target_db: float | None) -> dict[str, object]:
    """The columns that every table of fits has. Levels are to a tenth of a dB."""

    def tenths(db: float | None) -> float | None:
        return None if db is None else round(db, 1)

    low_db, high_db = protection.interval_db or (None, None)
    verdict, why = (None, "") if target_db is None else protection.against(target_db)
    octaves = zip(OCTAVES_HZ, protection.octaves_db, strict=True)
    return {
        **{f"{hz}_hz": tenths(db) for hz, db in octaves},
        "a_weighted_db": tenths(protection.a_weighted_db),
        "low_db": tenths(low_db),
        "high_db": tenths(high_db),
        "target_db": target_db,
        "verdict": verdict,
        "note": why or (None if protection.calibrated else "uncalibrated"),
    }
