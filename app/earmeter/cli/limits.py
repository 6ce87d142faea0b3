"""The measures of ``score`` and ``compare``, and the limits that set their exit status."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from math import inf, isfinite
from typing import Any

import typer

from earmeter.cli.common import say
from earmeter.errors import InputError
from earmeter.measures.measure import Measure
from earmeter.settings.catalogue import load_measures
from earmeter.settings.plugins import load_plugins, measures_among

BROKEN_LIMIT = 3
"""The exit status. 1 is for a file with no score, and 2 for a mistake."""


def parse_limits(texts: Sequence[str] | None) -> dict[str, float]:
    """Read limits as they are typed: ``quality=60``."""
    limits = {}
    for text in texts or ():
        name, _, number = text.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            value = inf
        if not (name.strip() and isfinite(value)):
            raise InputError(f"cannot read '{text}' as a measure and a number, as in quality=60")
        limits[name.strip().lower()] = value
    return limits


def chosen_measures(
    names: Sequence[str] | None, plugins: Sequence[str] | None, limited: Iterable[str], default: str
) -> list[Measure]:
    """Those named, or else the default and every plug-in's; and then any that have a limit."""
    loaded = load_plugins(plugins or ())
    names = names or [default, *(measure.name for measure in measures_among(loaded))]
    measures = load_measures(names, loaded)
    known = {measure.name.lower() for measure in measures}
    try:
        return measures + load_measures([name for name in limited if name not in known], loaded)
    except InputError as error:
        raise InputError(f"{error}. The measures given are {', '.join(sorted(known))}") from None


def fail(broken: Sequence[str]) -> None:
    """End with `BROKEN_LIMIT` if any limit was broken, and say which."""
    sys.stdout.flush()
    for line in broken:
        say(line)
    if broken:
        raise typer.Exit(BROKEN_LIMIT)


class Bounds:
    """Checks the rows of ``score`` as they go by."""

    def __init__(self, least: Mapping[str, float], most: Mapping[str, float]) -> None:
        self._least, self._most, self._broken = least, most, list[str]()

    def watch(self, row: Mapping[str, Any]) -> None:
        name, value = row["metric"].lower(), row["score"]
        if value is None:
            return
        least, most = self._least.get(name, -inf), self._most.get(name, inf)
        if not least <= value <= most:
            limit = f"under {least:g}" if value < least else f"over {most:g}"
            channel = f", channel {row['channel']}" if row["channel"] else ""
            self._broken.append(f"{row['file']}{channel}: {row['metric']} is {value:.4g}, {limit}")

    def enforce(self) -> None:
        fail(self._broken)
