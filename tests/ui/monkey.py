"""Seeded clicks, keys and drags on the real window, sent through X by xdotool.

``python -m tests.ui.monkey SEED ACTIONS`` needs a display with a window manager. `run` makes one.
"""

import faulthandler
import os
import random
import subprocess
import sys
import threading
import time

import soundfile
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QApplication, QComboBox, QTabBar

from earmeter.plan import Plan
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.ui.shell.launch import keep_smooth
from earmeter.ui.shell.window import Window
from tests import signals

KEYS = [*"121231212dpfnamchulk", "space", "Escape", "Escape", "plus", "minus", "comma", "ctrl+z"]
LEAST_ARRANGEMENTS = 20
# By default a turn of the wheel can roll the window up, or move to an empty desktop.
ONE_DESKTOP = """<openbox_config xmlns="http://openbox.org/3.4/rc">
<desktops><number>1</number></desktops>
<mouse><context name="Client"><mousebind button="Left" action="Press">
<action name="Focus"/><action name="Raise"/></mousebind></context></mouse>
</openbox_config>"""
MENU_KEYS = "Open every panel", "Reset the layout", "Binaural", "Headset"


def run(folder, seed, actions):
    """In a process and on a display of its own. Returns what the process said."""
    (folder / "rc.xml").write_text(ONE_DESKTOP)
    managed = 'openbox --config-file rc.xml >&- 2>&- & sleep 1; "$@"; s=$?; kill $!; exit $s'
    done = subprocess.run(
        ["xvfb-run", "-a", "-s", "-screen 0 1440x900x24 -noreset", "sh", "-c", managed, "sh",
         sys.executable, "-m", "tests.ui.monkey", str(seed), str(actions)],
        env=os.environ | {
            "QT_QPA_PLATFORM": "xcb", "PYTHONPATH": str(signals.ROOT),
            "XDG_CONFIG_HOME": str(folder / "config"),
            # Freed memory is overwritten, so that a stale pointer crashes at its first use.
            "MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
        },
        cwd=folder, capture_output=True, text=True, check=False,
    )  # fmt: skip
    assert done.returncode == 0, done.stderr[-5000:]
    assert "Traceback" not in done.stderr, done.stderr[-5000:]
    return done.stdout


class Monkey:
    def __init__(self, window, seed):
        self.window, self.random, self.finished = window, random.Random(seed), False
        self.bars, self.edges, self.controls, self.wanted = [], [], [], []
        self.idle = 0
        self.floated, self.arrangements, self.looked = 0, set(), threading.Event()

    def look(self):
        """On the window's thread: note where things are, and close any dialog."""
        if dialog := QApplication.activeModalWidget():
            dialog.close()
        elif self.finished:
            QApplication.exit()
        if self.window.isMinimized() or not self.window.isVisible():
            self.window.showNormal()
        while self.wanted:
            text = self.wanted.pop()
            next(a for a in self.window.actions() if a.text() == text).trigger()
        area = self.window.panel_area
        docks = [d for panel, d in area.docks.items() if panel in area.in_sight] if area else []
        self.floated += any(dock.isFloating() for dock in docks)
        self.arrangements.add(tuple(dock.geometry().getRect() for dock in docks))
        kinds = QAbstractButton, QAbstractSlider, QComboBox, QTabBar
        controls = [w for kind in kinds for w in self.window.findChildren(kind) if w.isVisible()]
        self.bars = [_place(dock, 40, 12) for dock in docks]
        self.edges = [_place(d, d.width() + 2, d.height() // 2) for d in docks]
        self.edges += [_place(d, d.width() // 2, d.height() + 2) for d in docks]
        self.controls = [_place(w, min(w.width() // 2, 40), w.height() // 2) for w in controls]
        self.idle = 0 if docks else self.idle + 1
        if self.idle == 25:  # the set-up page and closed panels have had their second
            self.wanted += "Reset the layout", "Leave help, set-up or presenting"
        self.looked.set()

    def act(self, actions):
        try:
            for done in range(10 * actions):
                # Timing decides what each action meets, so a run that has seen little goes on.
                if done >= actions and self.floated and len(self.arrangements) > LEAST_ARRANGEMENTS:
                    break
                subprocess.run(["xdotool", *map(str, self._action())], check=True)
                time.sleep(self.random.choice((0, 0.01, 0.1)))
                self.looked.clear()
                assert self.looked.wait(60), "the window has frozen"
        finally:
            self.finished = True

    def _action(self):
        pick, anywhere = (
            self.random.choice,
            (self.random.randrange(1440), self.random.randrange(60, 880)),
        )
        kind = pick(
            ("key",) * 6 + ("dock",) * 5 + ("edge", "click") * 3 + ("twice", "wheel", "menu")
        )
        if kind == "menu":
            self.wanted.append(pick(MENU_KEYS))
        if kind in ("key", "menu"):
            return "key", pick(KEYS)
        places = {"dock": self.bars, "twice": self.bars, "edge": self.edges, "click": self.controls}
        x, y = pick([*places.get(kind, ()), anywhere])
        start = "mousemove", max(x, 0), max(y, 0)
        if kind in ("click", "twice", "wheel"):
            button = pick((4, 5)) if kind == "wheel" else 1
            return *start, "click", "--repeat", 1 + (kind == "twice"), "--delay", 20, button
        end = anywhere if kind == "dock" else (max(x, 0) + 40, max(y, 0) + 40)
        key = ("key", pick(KEYS)) if self.random.random() < 0.3 else ()  # in the middle of a drag
        return (
            *start, "mousedown", 1, "mousemove_relative", 20, 15, "sleep", 0.03, "mousemove", *end,
            "sleep", 0.03, *key, "mousemove_relative", 2, 2, "sleep", 0.03, "mouseup", 1,
        )  # fmt: skip


def _place(widget, x, y):
    return widget.mapToGlobal(QPoint(x, y)).toTuple()


def main(seed, actions):
    faulthandler.enable()
    app = QApplication(["earmeter"])
    app.setQuitOnLastWindowClosed(False)
    keep_smooth(window := Window())
    window.preferences.recordings = "recordings"
    window.closeEvent = lambda event: event.ignore()
    soundfile.write("take.wav", signals.noisy_headset(40), signals.RATE, "FLOAT")
    window.show()
    window.sessions.start(Plan(Choice("file", "take.wav"), load_rig("tuning"), start_s=10))
    monkey, timer = Monkey(window, seed), QTimer(interval=40)
    timer.timeout.connect(monkey.look)
    timer.start()
    thread = threading.Thread(target=monkey.act, args=(actions,))
    window.rebuilt.connect(lambda: thread.ident or thread.start())
    app.exec()
    del window.closeEvent
    window.close()
    print(len(monkey.arrangements), monkey.floated)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
