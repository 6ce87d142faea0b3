"""Figures of a lab's own data: those of the SRMR-IEM paper, and an auto-tune's."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from earmeter.lab.agreement import Agreement
from earmeter.lab.ratings import Rated
from earmeter.outputs import replacing
from earmeter.text import printable
from earmeter.tuning.search import Tuned
from earmeter_dsp.core import decibels
from earmeter_dsp.headset.own_voice import LongTermSpectra
from earmeter_dsp.srmr.ratio import Ratio

_DPI = 110
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000")
_MARKERS = "osD^vPX*<>"
_MOST_CONDITIONS = 20


def save(figure: Figure, path: Path) -> None:
    """All or nothing."""
    with replacing(path) as partial:
        figure.savefig(partial, dpi=_DPI)


def _plain(text: str) -> str:
    return printable(text).replace("$", r"\$")


def save_spectra(spectra: LongTermSpectra, path: Path) -> None:
    """Figure 1: the voice at both microphones."""
    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.add_subplot(
        xscale="log", xlabel="Frequency (Hz)", ylabel="Third-octave level (dB)"
    )
    for name, level_db, colour in zip(
        ("In-ear", "Outer"), spectra.level_db, _COLOURS, strict=False
    ):
        axes.plot(spectra.hz, level_db, color=colour, label=name)
    axes.set_xticks(spectra.hz[::3], [f"{hz:.0f}" for hz in spectra.hz[::3]])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    save(figure, path)


def save_agreement(results: Mapping[str, Agreement], rated: Sequence[Rated], path: Path) -> None:
    """Figure 2: each metric against the ratings, with its fitted curve."""
    columns, rows = min(3, len(results)), -(-len(results) // 3)
    figure = Figure((3.6 * columns + 1.8, 3.3 * rows), layout="constrained")
    conditions = np.array([item.condition for item in rated])
    if np.unique(conditions).size > _MOST_CONDITIONS:
        conditions[:] = ""
    ratings, names = np.array([item.rating for item in rated]), list(dict.fromkeys(conditions))
    for number, (metric, result) in enumerate(results.items(), 1):
        axes = figure.add_subplot(rows, columns, number, xlabel=_plain(metric), ylabel="Rating")
        points = [
            axes.scatter(
                result.scores[conditions == name], ratings[conditions == name], 18,
                _COLOURS[i % len(_COLOURS)], marker=_MARKERS[i % len(_MARKERS)], alpha=0.75,
            )
            for i, name in enumerate(names)
        ]  # fmt: skip
        grid = np.linspace(result.scores.min(), result.scores.max())
        axes.plot(grid, [result.curve(score) for score in grid], color="0.3")
        axes.set_title(f"r {result.values[0]:.2f}, RMSE {result.values[3]:.3g}", fontsize=10)
    if any(names):
        figure.legend(points, map(_plain, names), loc="outside right upper", frameon=False)
    save(figure, path)


def save_modulation(spectra: Sequence[tuple[str, Ratio]], path: Path) -> None:
    """Figure 3: modulation spectra, one above the other, on one colour scale."""
    figure = Figure((6, 3.2 * len(spectra)), layout="constrained")
    for number, (title, ratio) in enumerate(spectra, 1):
        axes = figure.add_subplot(len(spectra), 1, number, title=_plain(title))
        relative_db = decibels(ratio.spectrum / ratio.spectrum.max())
        image = axes.imshow(relative_db, origin="lower", aspect="auto", vmin=-30, vmax=0)
        axes.set_xticks(range(8), [f"{hz:.0f}" for hz in ratio.modulation_hz])
        axes.set_yticks(range(0, 23, 4), [f"{hz:.0f}" for hz in ratio.acoustic_hz[::4]])
        axes.set(xlabel="Modulation frequency (Hz)", ylabel="Acoustic frequency (Hz)")
        figure.colorbar(image, label="dB re the largest cell")
    save(figure, path)


def save_search(tuned: Tuned, higher_is_better: bool, path: Path) -> None:
    """Every trial of an auto-tune, and what the held-out speech made of the outcome."""
    figure = Figure((7, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Trial", ylabel=_plain(tuned.objective))
    numbers = np.arange(1, len(tuned.trials) + 1)
    axes.plot(numbers, tuned.trials, ".", color=_COLOURS[5], label="Searched speech")
    best = (np.fmax if higher_is_better else np.fmin).accumulate(tuned.trials)
    axes.step(numbers, best, color=_COLOURS[0], where="post", label="Best so far")
    for score, style, when in zip(tuned.held_out, (":", "-"), ("before", "after"), strict=True):
        axes.axhline(score, color=_COLOURS[3], linestyle=style, label=f"Held out, {when}")
    axes.axhline(tuned.raw[1], color="0.5", linestyle="--", label="Held out, raw microphone")
    axes.legend(loc="lower right" if higher_is_better else "upper right")
    save(figure, path)
