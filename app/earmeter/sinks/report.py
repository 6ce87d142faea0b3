"""A recording as one HTML page that needs nothing else: plots, and a summary of each stretch."""

from collections.abc import Iterable, Iterator
from html import escape
from math import ceil

import numpy as np

from earmeter.sources.logged import Logged, read_logged
from earmeter.sources.recording import READINGS, Entry, Recording
from earmeter.text import clock, printable
from earmeter_dsp.core import Doubles
from earmeter_dsp.thinning import thinned

_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM = 960, 150, 48, 16, 22
_MOST_LISTED = 200
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>
body {{ font: 15px/1.45 system-ui, sans-serif; max-width: 1000px; margin: 2em auto; padding: 0 1em;
  color: #1b2129; background: #fff; overflow-wrap: anywhere }}
h3 {{ margin: 1.2em 0 .2em; font-size: 1em }} p {{ margin: .3em 0; color: #55606e }}
table {{ border-collapse: collapse }} th {{ text-align: left; font-weight: 600 }}
td, th {{ padding: .15em 1.4em .15em 0; border-bottom: 1px solid #e3e7ec; vertical-align: top }}
svg {{ width: 100%; font-size: 11px; fill: #55606e }} .grid {{ stroke: #e3e7ec }}
.trace {{ fill: none; stroke: #0072b2; stroke-width: 1.5; stroke-linecap: round }}
.gap {{ fill: #8883 }} .marker {{ stroke: #d55e00 }}
</style></head><body><h1>{title}</h1>
{body}
<p>These are estimates: no certified fit test, and no medical device.</p></body></html>
"""


def _text(value: object) -> str:
    return escape(printable(str(value)))


def _table(rows: Iterable[Iterable[object]], heading: Iterable[str] = ()) -> str:
    lines = [f"<th>{_text(cell)}</th>" for cell in heading]
    for row in rows:
        lines += ["<tr>", *(f"<td>{_text(cell)}</td>" for cell in row)]
    return f"<table>{''.join(lines)}</table>"


def report(recording: Recording) -> str:
    logged, header = read_logged(recording.folder / READINGS), recording.header
    titles = recording.titles()
    markers = [entry for entry in recording.entries if entry.kind == "marker"]
    facts = {
        "Started": header.started,
        "Length": clock(recording.duration_s),
        "Source": f"{header.device}, {recording.channels} channels at {recording.sample_rate} Hz",
        "Preset": f"{header.preset}: " + ", ".join(f"{r} = {n}" for r, n in header.roles.items()),
        "Calibration": ", ".join(f"{r} {db:g} dB SPL" for r, db in header.calibration.items())
        or "none",
        "Gaps": sum(entry.kind == "gap" for entry in recording.entries),
        "Made by": f"earmeter {header.earmeter}",
    }
    parts = [
        _table(facts.items()),
        "<h2>Over time</h2>",
        "<p>Fresh values only. Grey is a gap; the numbered lines are the markers.</p>",
    ]
    for key, values in logged.fresh.items():
        plot = _plot(logged.times_s, values, recording, markers)
        parts.append(f"<h3>{_text(titles.get(key, key))}</h3>{plot}")
    parts.append("<h2>Stretches</h2>")
    starts = [
        Entry(0, "marker", "From the start" if markers else "The whole recording", None),
        *markers,
    ]
    ends_s = [*(marker.time_s for marker in markers), np.inf]
    for number, (start, end_s) in enumerate(zip(starts, ends_s, strict=True)):
        if number or end_s > 0:
            parts += _stretch(number, start, end_s, logged, recording, titles)
    return _PAGE.format(title=_text(recording.folder.resolve().name), body="\n".join(parts))


def _stretch(
    number: int,
    start: Entry,
    end_s: float,
    logged: Logged,
    recording: Recording,
    titles: dict[str, str],
) -> Iterator[str]:
    yield f"<h3>{f'{number}. ' if number else ''}{_text(start.name)}</h3>"
    yield f"<p>{clock(start.time_s)} to {clock(min(end_s, recording.duration_s))}</p>"
    within = slice(*np.searchsorted(logged.times_s, (start.time_s, end_s), "right"))
    rows = []
    for key, values in logged.fresh.items():
        fresh = values[within][np.isfinite(values[within])]
        cells = ["–", "–", "0%"]
        if fresh.size:
            low, middle, high = np.percentile(fresh, (25, 50, 75))
            cells = [
                f"{middle:.3g}",
                f"{low:.3g} to {high:.3g}",
                f"{fresh.size / values[within].size:.0%}",
            ]
        rows.append((titles.get(key, key), *cells))
    yield _table(rows, ("Score", "Median", "Middle half", "Time fresh"))
    # A drag of a slider is many changes, of which the last counts.
    happened = {
        (e.kind, e.name): (
            e.time_s,
            f"{'Snapshot ' * (e.kind == 'snapshot')}{e.name}"
            + ("" if e.value is None else f" = {e.value:.4g}"),
        )
        for e in recording.entries
        if e.kind in ("set", "snapshot") and start.time_s <= e.time_s < end_s
    }
    warned = [
        (time_s, f"Warning: {text}")
        for time_s, text in logged.warnings
        if start.time_s < time_s <= end_s
    ]
    for time_s, text in sorted((*happened.values(), *warned))[:_MOST_LISTED]:
        yield f"<p>{clock(time_s)} {_text(text)}</p>"


def _plot(times_s: Doubles, values: Doubles, recording: Recording, markers: list[Entry]) -> str:
    if not np.isfinite(values).any():
        return "<p>It never had a fresh value.</p>"
    end_s, floor = max(recording.duration_s, times_s[-1]), _HEIGHT - _BOTTOM
    least, most = np.nanmin(values), np.nanmax(values)
    step = _round_step(max(most - least, 0.05 * abs(most), 0.01) / 3)
    least, most = step * np.floor(least / step), step * (np.floor(most / step) + 1)

    def x(time_s: float) -> float:
        return round(_LEFT + (_WIDTH - _LEFT - 20) * min(time_s, end_s) / end_s, 1)

    def y(value: float) -> float:
        return round(float(floor - (floor - _TOP) * (value - least) / (most - least)), 1)

    parts = []
    for value in np.linspace(least, most, round((most - least) / step) + 1):
        parts.append(f'<path class="grid" d="M{x(0)} {y(value)}H{x(end_s)}"/>')
        parts.append(
            f'<text x="{_LEFT - 6}" y="{y(value) + 4}" text-anchor="end">{round(value, 6):g}</text>'
        )
    tick_s = _round_step(end_s / 10) if end_s < 200 else 60 * ceil(_round_step(end_s / 600))
    for time_s in range(0, int(end_s) + 1, ceil(tick_s)):
        parts.append(
            f'<text x="{x(time_s)}" y="{_HEIGHT - 5}" text-anchor="middle">{clock(time_s)}</text>'
        )
    for first_s, last_s in recording.gaps_s():
        width = max(1, x(last_s) - x(first_s))
        parts.append(
            f'<rect class="gap" x="{x(first_s)}" y="{_TOP}" '
            f'width="{width:.1f}" height="{floor - _TOP}"/>'
        )
    for number, marker in enumerate(markers, 1):
        parts.append(f'<path class="marker" d="M{x(marker.time_s)} 4V{floor}"/>')
        parts.append(
            f'<text x="{x(marker.time_s) + 3}" y="12">{number}'
            f"<title>{_text(marker.name)}</title></text>"
        )
    places, points = thinned(values, ceil(values.size / _WIDTH))
    path, joined = [], False
    for time_s, value in zip(times_s[places].tolist(), points.tolist(), strict=True):
        if value == value:
            path.append(f"L{x(time_s)} {y(value)}" if joined else f"M{x(time_s)} {y(value)}h0")
        joined = value == value
    parts.append(f'<path class="trace" d="{"".join(path)}"/>')
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img">{"".join(parts)}</svg>'


def _round_step(least: float) -> float:
    """1, 2 or 5 times a power of ten."""
    power = 10 ** np.floor(np.log10(least))
    return float(next(m * power for m in (1, 2, 5, 10) if m * power >= least))
