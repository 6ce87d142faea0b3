"""A panel as a figure for a paper, or as the table of what it shows."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import QMarginsF, QPoint, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QGraphicsItem,
    QGraphicsView,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from earmeter.errors import InputError
from earmeter.outputs import replacing
from earmeter.text import csv_cell
from earmeter.ui import theme
from earmeter.ui.panels.panel import Panel
from earmeter.ui.plots.trace_canvas import TraceCanvas
from earmeter.ui.widgets import label, row

KINDS = "png", "svg", "pdf", "csv"
FIGURE = QSize(680, 380)
"""18 by 10 cm, the width of two columns, at 96 pixels to the inch."""

_PNG_SCALE, _SCREEN_DPI = 4, 96


def export(panel: Panel, path: Path, kind: str) -> None:
    try:
        with replacing(path) as partial:
            partial.touch()  # Qt would not say why it cannot
            if kind == "csv":
                with partial.open("w", encoding="utf-8", newline="") as file:
                    csv.writer(file).writerows(map(csv_cell, row) for row in panel.table())
                return
            with _figure_of(panel) as figure:
                {"png": _png, "svg": _svg, "pdf": _pdf}[kind](figure, str(partial))
            if not partial.stat().st_size:
                raise InputError(f"{path} was not saved: is the disk full?")
    except OSError as error:
        raise InputError(f"{path} was not saved: {error.strerror}") from None


@contextmanager
def _figure_of(panel: Panel) -> Iterator[QWidget]:
    """The panel made anew: on white, at one size, and with no controls, whatever the window's look.

    Lines and text stay lines and text, so nothing may come from a cache of pixels.
    """
    figure = QWidget()
    try:
        with theme.on_paper() as palette:
            copy = next(p for p in panel.made_for(panel.context) if p.title == panel.title)
            figure.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
            figure.setPalette(palette)
            figure.setFont(theme.font(12))
            column = QVBoxLayout(figure)
            chosen = []
            for own, shown in zip(_choices(copy), _choices(panel), strict=True):
                own.setCurrentIndex(shown.currentIndex())
                chosen += [shown.currentText()] * (
                    shown.parent() is panel.bar and shown.count() > 1
                )
            column.addLayout(row(label(": ".join((panel.title, *chosen)), size=13), copy.subtitle))
            column.addWidget(copy, 1)
            copy.bar.setParent(figure)
            copy.bar.hide()
            copy.as_figure()
            for control in copy.findChildren(QToolButton):
                control.hide()
            for canvas in copy.findChildren(TraceCanvas):
                canvas.as_vectors = True
            figure.resize(FIGURE)
            figure.show()
            copy.tick()
            copy.refresh_again()
            # Plots lay themselves out by posted events, and their axes settle as they are painted.
            for _ in range(3):
                for view in copy.findChildren(QGraphicsView):
                    for item in view.scene().items():
                        item.setCacheMode(QGraphicsItem.CacheMode.NoCache)
                        if item.isWidget():
                            QApplication.sendPostedEvents(item.toGraphicsObject())
                column.activate()
                figure.grab()
            yield figure
    finally:
        figure.hide()
        figure.deleteLater()


def _choices(panel: Panel) -> list[QComboBox]:
    return [*panel.bar.findChildren(QComboBox), *panel.findChildren(QComboBox)]


def _png(figure: QWidget, path: str) -> None:
    image = QImage(figure.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    for view in figure.findChildren(QGraphicsView):
        for curve in (item for item in view.scene().items() if isinstance(item, pg.PlotCurveItem)):
            pen = curve.opts["pen"]  # its width is in the image's own pixels
            curve.setPen(pen.color(), width=_PNG_SCALE * pen.widthF())
    figure.render(image)
    per_metre = round(_PNG_SCALE * _SCREEN_DPI / 0.0254)
    image.setDotsPerMeterX(per_metre)
    image.setDotsPerMeterY(per_metre)
    if not image.save(path, "PNG"):  # type: ignore[call-overload]
        Path(path).write_bytes(b"")


def _svg(figure: QWidget, path: str) -> None:
    picture = QSvgGenerator()
    picture.setFileName(path)
    picture.setSize(figure.size())
    picture.setViewBox(figure.rect())
    picture.setResolution(_SCREEN_DPI)
    with QPainter(picture) as painter:
        figure.render(painter, QPoint())


def _pdf(figure: QWidget, path: str) -> None:
    page = QPdfWriter(path)
    page.setResolution(_SCREEN_DPI)
    page.setPageSize(QPageSize(QSizeF(figure.size()) / _SCREEN_DPI, QPageSize.Unit.Inch))
    page.setPageMargins(QMarginsF())
    with QPainter(page) as painter:
        figure.render(painter, QPoint())
