"""A score over time as SVG. It is drawn here, as a report must need neither an extra nor Qt."""

from math import ceil

import numpy as np

from earmeter.sinks.html import html_text
from earmeter.sources.recording import Entry, Recording
from earmeter.text import clock
from earmeter_dsp.core import Doubles
from earmeter_dsp.thinning import round_step, thinned

_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM = 960, 150, 48, 16, 22


def svg_timeline(
    times_s: Doubles, values: Doubles, recording: Recording, markers: list[Entry]
) -> str:
    if not np.isfinite(values).any():
        return "<p>It never had a fresh value.</p>"
    end_s, floor = max(recording.duration_s, times_s[-1]), _HEIGHT - _BOTTOM
    least, most = np.nanmin(values), np.nanmax(values)
    step = round_step(max(most - least, 0.05 * abs(most), 0.01) / 3)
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
    tick_s = round_step(end_s / 10) if end_s < 200 else 60 * ceil(round_step(end_s / 600))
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
            f"<title>{html_text(marker.name)}</title></text>"
        )
    places, points = thinned(values, ceil(values.size / _WIDTH))
    path, joined = [], False
    for time_s, value in zip(times_s[places].tolist(), points.tolist(), strict=True):
        if value == value:
            path.append(f"L{x(time_s)} {y(value)}" if joined else f"M{x(time_s)} {y(value)}h0")
        joined = value == value
    parts.append(f'<path class="trace" d="{"".join(path)}"/>')
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img">{"".join(parts)}</svg>'
