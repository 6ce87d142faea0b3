"""Estimates against the scores they should match, as in the paper's Figures 5 and 6."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from earmeter.lab.figures import save
from earmeter.lab.train import Outcome

_ACROSS = 4


def save_scatter(outcomes: Sequence[Outcome], path: Path) -> None:
    columns, rows = min(_ACROSS, len(outcomes)), -(-len(outcomes) // _ACROSS)
    figure = Figure((3.4 * columns, 3.6 * rows), layout="constrained")
    for number, outcome in enumerate(outcomes, 1):
        axes = figure.add_subplot(
            rows, columns, number, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect=1
        )
        axes.axline((0, 0), slope=1, color="0.6", linewidth=1)
        axes.scatter(
            outcome.truth, outcome.estimated, s=12, color="#0072b2", alpha=0.6, linewidths=0
        )
        r = "none" if outcome.pearson is None else f"{outcome.pearson:.3f}"
        axes.set_title(f"{', '.join(outcome.design)}\nRMSE {outcome.rmse:.3f}, r {r}", fontsize=10)
        axes.set_xlabel(outcome.model.labels, parse_math=False)
        axes.set_ylabel("estimate")
    save(figure, path)
