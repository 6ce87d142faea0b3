"""A comparison of two systems as one HTML page, with players for the files that differ most."""

import io
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile

from earmeter.sinks.html import html_table, html_text, page
from earmeter.sinks.rows import shown
from earmeter.tuning.file_pairs import ScoredPair, Sound, in_step, read_channel
from earmeter.tuning.systems import Row, SystemComparison
from earmeter_dsp.safe_level import CEILING

_WORST, _BEST = 12, 4  # pairs that get players, which keeps the page small enough to send
_MOST_PLAYED_S = 20
_RMS = 0.03  # about -30 dB re full scale


def _rows_table(rows: Iterable[Row]) -> str:
    rows = list(rows)
    names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    cells = ([shown(row[name]) for name in names] for row in rows)
    return html_table(cells, (name.replace("_", " ") for name in names))


def _players(one: ScoredPair, channel: int | None) -> str:
    """A and B without loss, in step and as loud as each other, under the ceiling of playback."""
    assert one.pair.a
    assert one.pair.b
    whole = read_channel(one.pair.a, channel), read_channel(one.pair.b, channel)
    sounds = [Sound(x[: _MOST_PLAYED_S * rate], rate) for x, rate in in_step(*whole) or whole]
    levelled = [(x - x.mean()) * (_RMS / (x.std() + 1e-20)) for x, _ in sounds]
    gain = min(1, CEILING / max(float(np.abs(x).max()) + 1e-20 for x in levelled))
    players = []
    for side, samples, (_, rate) in zip("AB", levelled, sounds, strict=True):
        soundfile.write(stored := io.BytesIO(), gain * samples, rate, "PCM_16", format="FLAC")
        source = f"data:audio/flac;base64,{b64encode(stored.getvalue()).decode()}"
        players.append(
            f'<label>{side} <audio controls preload="none" src="{source}"></audio></label>'
        )
    return " ".join(players)


def comparison_page(systems: SystemComparison, a: Path, b: Path, channel: int | None) -> str:
    first, ranked = systems.measures[0], systems.losses(systems.measures[0])
    parts = [
        html_table((("A", a), ("B", b))),
        f"<h2>{html_text(systems.sentence)}</h2>",
        _rows_table(systems.mean_rows()),
        "<p>The interval allows for how speech varies, and for how far the measure errs.</p>",
        "<h2>Listen</h2><p>The worst regressions come first. Each pair is matched in level.</p>",
    ]
    for one, _ in ranked[:_WORST] + ranked[_WORST:][-_BEST:]:
        before, after = (first.text(side.score) for side in one.assessments[first.name])
        title = f"{one.pair.name}: {first.name} from {before} to {after}"
        parts.append(f"<h3>{html_text(title)}</h3>{_players(one, channel)}")
    parts += ["<h2>Every file</h2>", _rows_table(systems.file_rows())]
    return page("B against A", parts)
