"""A recording as one HTML page that needs nothing else: plots, and a summary of each stretch."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from earmeter.measures.earpiece import OCTAVE_COLUMNS
from earmeter.offline.fits import fit_cells, wearings
from earmeter.outputs import replacing
from earmeter.settings.rig import ROLES
from earmeter.sinks.html import html_table, html_text, page
from earmeter.sinks.svg_timeline import svg_timeline
from earmeter.sources.logged import Logged, read_logged
from earmeter.sources.recording import READINGS, Entry, Recording, recorded_wiring
from earmeter.text import clock
from earmeter.weights import model_versions
from earmeter_dsp.core import Doubles, decibels
from earmeter_dsp.headset.leak import OCTAVES_HZ
from earmeter_dsp.headset.protection import CHECK_HOPS, protection_of

_MOST_LISTED = 200


def save_report(recording: Recording, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(report(recording), "utf-8")


def report(recording: Recording) -> str:
    logged, header = read_logged(recording.folder / READINGS), recording.header
    titles = recording.titles()
    markers = [entry for entry in recording.entries if entry.kind in ("marker", "wearer")]
    facts = {
        "Started": header.started,
        "Length": clock(recording.duration_s),
        "Source": f"{header.device}, {recording.channels} channels at {recording.sample_rate} Hz",
        "Preset": f"{header.preset}: " + ", ".join(f"{r} = {n}" for r, n in header.roles.items()),
        "Calibration": ", ".join(f"{r} {db:g} dB SPL" for r, db in header.calibration.items())
        or "none",
        "Gaps": sum(entry.kind == "gap" for entry in recording.entries),
        "Made by": f"earmeter {header.earmeter}",
        "Models": header.models or "those of that release",
    }
    if header.models != model_versions():
        facts["Models"] = (
            f"{facts['Models']}; a replay now uses other ones, and will read differently"
        )
    parts = [
        html_table(facts.items()),
        *_fits(recording, logged),
        "<h2>Over time</h2>",
        "<p>Fresh values only. Grey is a gap; the numbered lines are the markers.</p>",
    ]
    for key, values in logged.fresh.items():
        plot = svg_timeline(logged.times_s, values, recording, markers)
        parts.append(f"<h3>{html_text(titles.get(key, key))}</h3>{plot}")
    for role, levels_db in _sound_levels(logged).items():
        plot = svg_timeline(logged.times_s, levels_db, recording, markers)
        parts.append(f"<h3>{html_text(role)} level (dBA), at the microphone</h3>{plot}")
    parts.append("<h2>Stretches</h2>")
    starts = [
        Entry(0, "marker", "From the start" if markers else "The whole recording", None),
        *markers,
    ]
    ends_s = [*(marker.time_s for marker in markers), np.inf]
    for number, (start, end_s) in enumerate(zip(starts, ends_s, strict=True)):
        if number or end_s > 0:
            parts += _stretch(number, start, end_s, logged, recording, titles)
    return page(recording.folder.resolve().name, parts)


def _sound_levels(logged: Logged) -> dict[str, Doubles]:
    columns = (name.rpartition(".") for name in logged.details)
    return {ROLES.get(r, r): logged.details[f"{r}.dba"] for r, _, end in columns if end == "dba"}


def _fits(recording: Recording, logged: Logged) -> Iterator[str]:
    """A row for each wearer, fit and earpiece."""
    rig, rows = recorded_wiring(recording.folder), []
    for wearing in wearings(recording.events, np.inf):
        within = slice(*np.searchsorted(logged.times_s, (wearing.start_s, wearing.end_s), "right"))
        for inner, _ in rig.earpieces if rig else ():
            key = f"{inner}.attenuation"
            if rig and f"{key}.{OCTAVE_COLUMNS[0]}" in logged.details:
                octaves = np.array([logged.details[f"{key}.{c}"][within] for c in OCTAVE_COLUMNS]).T
                in_noise = octaves[np.isfinite(logged.fresh[key][within])][:CHECK_HOPS]
                found = protection_of(in_noise, rig.is_calibrated(inner))
                name = wearing.wearer + ROLES[inner].removeprefix("In-ear")
                cells = fit_cells(found, wearing.target_db).values()
                rows.append((name, wearing.fit, *("–" if c is None else c for c in cells)))
    if rows:
        yield "<h2>Fits</h2><p>Attenuation in dB, from the first 5 s of noise of each fit.</p>"
        octaves_hz = (f"{hz} Hz" for hz in OCTAVES_HZ)
        figures = "A-weighted", "From", "To", "Target", "Verdict", "Note"
        yield html_table(rows, ("Wearer", "Fit", *octaves_hz, *figures))


def _stretch(
    number: int,
    start: Entry,
    end_s: float,
    logged: Logged,
    recording: Recording,
    titles: dict[str, str],
) -> Iterator[str]:
    yield f"<h3>{f'{number}. ' if number else ''}{html_text(start.name)}</h3>"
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
    yield html_table(rows, ("Score", "Median", "Middle half", "Time fresh"))
    for role, levels_db in _sound_levels(logged).items():
        if (heard_db := levels_db[within][np.isfinite(levels_db[within])]).size:
            laeq_db = decibels(np.mean(10 ** (heard_db.clip(max=300) / 10)))
            yield f"<p>{html_text(role)} LAeq: {laeq_db:.1f} dB at the microphone; no dose.</p>"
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
        yield f"<p>{clock(time_s)} {html_text(text)}</p>"
