"""Works the real window as a user would, and reads what it shows."""

from itertools import combinations

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QWidget,
)

from earmeter.plan import Plan
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.ui.controls.meters import Meter
from earmeter.ui.controls.tile import Tile
from earmeter.ui.shell.window import Window
from earmeter.ui.state.history import CAPACITY
from earmeter.ui.widgets import Text

_PARTS = (
    QAbstractButton, QAbstractScrollArea, QAbstractSlider, QAbstractSpinBox, QComboBox, QLabel,
    QLineEdit, Meter, Text, Tile,
)  # fmt: skip


class Driver:
    def __init__(self, qtbot, folder):
        self.qtbot, self.folder = qtbot, folder
        self.open()

    def open(self):
        self.window = Window()
        self.window.preferences.recordings = str(self.folder / "recordings")
        self.qtbot.addWidget(self.window)
        self.window.show()
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def play(self, choice, preset, duration_s=None, **settings):
        """Flat out, to its end."""
        choice = Choice("demo", choice) if isinstance(choice, str) else choice
        plan = Plan(choice, load_rig(preset, **settings), duration_s=duration_s)
        with self.qtbot.waitSignal(self.window.sessions.ended, timeout=120_000):
            self.window.sessions.start(plan, real_time=False)
        self.settle()

    def start(self, choice, preset, start_s=0.0, **settings):
        """In real time, from that moment."""
        choice = Choice("demo", choice) if isinstance(choice, str) else choice
        self.window.sessions.start(Plan(choice, load_rig(preset, **settings), start_s=start_s))
        self.until(lambda: self.window.context and self.history.end_s > start_s)
        self.settle()

    def until(self, condition, seconds=60):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * seconds)

    def settle(self):
        self.qtbot.wait(20)
        self.window.tick()
        self.qtbot.wait(20)

    def skip(self, seconds):
        session = self.window.context.session
        session.hurry_until_s = end_s = self.history.end_s + seconds
        self.until(lambda: self.history.end_s >= end_s)
        self.settle()

    @property
    def history(self):
        return self.window.context.history

    @property
    def message(self):
        return self.window.message.text

    def panel(self, kind):
        return next(panel for panel in self.window.panel_area.docks if isinstance(panel, kind))

    def shown(self):
        return {type(panel) for panel in self.window.panel_area.docks if panel.isVisible()}

    def click(self, widget, at=None):
        assert widget.isVisible()
        assert widget.isEnabled()
        at = QPoint(8, widget.height() // 2) if at is None else at
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at)
        self.settle()

    def press(self, keys):
        combination = QKeySequence(keys)[0]
        self.qtbot.keyClick(self.window, combination.key(), combination.keyboardModifiers())
        self.settle()

    def resize(self, width, height):
        self.window.setGeometry(0, 0, width, height)
        self.settle()

    def flaws(self):
        """Whatever is cut off, squeezed or on top of something else."""
        self.window.grab()
        top = self.window.help if self.window.help and self.window.help.isVisible() else self.window
        parts = [w for w in top.findChildren(QWidget) if isinstance(w, _PARTS) and w.isVisible()]
        parts = [w for w in parts if w.window() is self.window and not w.visibleRegion().isEmpty()]
        boxes = {w: QRect(w.mapTo(self.window, QPoint()), w.size()) for w in parts}
        scrolled = [w for w in parts if any(_scrolls(area, w) for area in parts)]
        found = [f"{_name(w)} is cut short" for w in parts if getattr(w, "cut", False) is True]
        for w in set(parts) - set(scrolled):
            if not self.window.rect().contains(boxes[w]):
                found.append(f"{_name(w)} leaves the window")
        for w in parts:
            if isinstance(w, QAbstractButton | QLabel) and w.width() < w.sizeHint().width():
                found.append(f"{_name(w)} is squeezed")
        for a, b in combinations(set(parts) - set(scrolled), 2):
            if boxes[a].intersects(boxes[b]) and not (a.isAncestorOf(b) or b.isAncestorOf(a)):
                found.append(f"{_name(a)} overlaps {_name(b)}")
        return found


def _scrolls(area, widget):
    return (
        area is not widget and isinstance(area, QAbstractScrollArea) and area.isAncestorOf(widget)
    )


def _name(widget):
    text = getattr(widget, "title", None) or getattr(widget, "text", "")
    return f"{type(widget).__name__} {text() if callable(text) else text!r}"


def fill_history(history, count):
    """Repeat what it holds, until it has had so many readings."""
    numbers = np.arange(max(0, count - CAPACITY), count)
    source, target = numbers % history.count, numbers % CAPACITY
    for array in (history.values, history.reasons, *history.intervals.values(), history._fills):
        array[:, target] = array[:, source]
    for array in history._details.values():
        array[target] = array[source]
    history.count = count
