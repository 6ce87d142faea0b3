"""A panel as a PNG, SVG or CSV file."""

import csv
from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QDockWidget, QGraphicsItem, QGraphicsView

from earmeter.errors import InputError
from earmeter.outputs import replacing
from earmeter.text import csv_cell
from earmeter.ui.panels.panel import Panel
from earmeter.ui.plots.trace_canvas import TraceCanvas

KINDS = "png", "svg", "csv"


def export(dock: QDockWidget, panel: Panel, path: Path, kind: str) -> None:
    try:
        with replacing(path) as partial:
            partial.touch()  # Qt would not say why it cannot
            if kind == "csv":
                with partial.open("w", encoding="utf-8", newline="") as file:
                    csv.writer(file).writerows(map(csv_cell, row) for row in panel.table())
            elif kind == "svg":
                _svg(dock, partial)
            elif not dock.grab().save(str(partial), "PNG"):
                raise InputError(f"{path} was not saved: is the disk full?")
    except OSError as error:
        raise InputError(f"{path} was not saved: {error.strerror}") from None


def _svg(dock: QDockWidget, path: Path) -> None:
    """Lines and text stay lines and text, so nothing may come from a cache of pixels."""
    picture, canvases = QSvgGenerator(), dock.findChildren(TraceCanvas)
    picture.setFileName(str(path))
    picture.setSize(dock.size())
    picture.setViewBox(dock.rect())
    picture.setResolution(dock.logicalDpiX())
    modes = {
        i: i.cacheMode() for view in dock.findChildren(QGraphicsView) for i in view.scene().items()
    }
    for vectors in (True, False):
        for canvas in canvases:
            canvas.as_vectors = vectors
        for item, mode in modes.items():
            item.setCacheMode(QGraphicsItem.CacheMode.NoCache if vectors else mode)
        if vectors:
            with QPainter(picture) as painter:
                dock.render(painter, QPoint())
