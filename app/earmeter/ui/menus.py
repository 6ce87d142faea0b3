"""Every menu and key of the window. The help overlay lists them from here."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from earmeter.engine.quality import QUALITY
from earmeter.engine.rig_files import load_rig
from earmeter.engine.tape import TAPE_S
from earmeter.sinks.plan import Plan
from earmeter.sources.choice import Choice
from earmeter.sources.demo_scripts import CONDITIONS
from earmeter.tuning.search import TRIALS
from earmeter.ui.context import Context
from earmeter.ui.panels.headset_demo import HeadsetDemoPanel

if TYPE_CHECKING:
    from earmeter.ui.window import Window

_Entry = tuple[str, str, Callable[[], object]]


def _entries(w: "Window") -> dict[str, list[_Entry]]:
    def running(act: Callable[[Context], object]) -> Callable[[], object]:
        return lambda: w.context and act(w.context)

    def tuning(act: Callable[[Context], object]) -> Callable[[], object]:
        def in_view() -> None:
            if w.context and w.context.bench.values:
                w.take_up("Tune")
                act(w.context)

        return in_view

    def scroll(share: float) -> Callable[[], object]:
        return running(lambda c: c.view.scroll_to(c.view.end_s + share * c.view.span_s))

    def demo(kind: str, scene: str) -> None:
        w.switch(Plan(Choice("tour" if kind == "tour" else "demo", scene), load_rig(scene)))

    def next_condition() -> None:
        if panel := w.desk and w.desk.findChild(HeadsetDemoPanel):
            names = list(CONDITIONS)
            now = next(
                (n for n, name in enumerate(names) if panel.conditions[name].isChecked()), -1
            )
            panel.step_to(names[(now + 1) % len(names)])

    return {
        "&File": [
            ("Set up the input", "U", w.set_up),
            ("Open a file…", "Ctrl+O", w.open_file),
            ("Open a recording…", "", w.open_recording),
            ("Start or stop recording", "R", w.recording.toggle),
            (f"Save the last {TAPE_S} s", "S", w.recording.save_last),
            ("Add a marker", "M", w.recording.mark),
            ("Keep recordings in…", "", w.recording.choose_folder),
            ("Quit", "Ctrl+Q", w.close),
        ],
        "&View": [
            ("Monitor", "1", partial(w.take_up, "Monitor")),
            ("Tune", "2", partial(w.take_up, "Tune")),
            (
                "Pause, or go back to live",
                "Space",
                running(lambda c: c.view.pause(not c.view.paused)),
            ),
            ("Zoom in", "+;=", running(lambda c: c.view.zoom(0.5))),
            ("Zoom out", "-", running(lambda c: c.view.zoom(2))),
            ("Scroll back", ",", scroll(-0.25)),
            ("Scroll forward", ".", scroll(0.25)),
            ("Light or dark", "D", w.change_theme),
            ("Present", "P;F11", w.present),
            ("Open every panel", "", lambda: w.desk.open_all() if w.desk else None),
            ("Reset the layout", "", lambda: w.desk.reset() if w.desk else None),
        ],
        "&Sound": [
            ("Listen", "L", w.listening.listen.click),
            ("Hear before or after the chain", "B", w.listening.raw.click),
        ],
        "&Tune": [
            (
                "Freeze a loop, or let it go",
                "F",
                tuning(lambda c: c.tuner.freeze(c.bench.loop is None)),
            ),
            ("Take a snapshot", "N", tuning(lambda c: c.tuner.snapshot())),
            (
                "Auto-tune for quality",
                "A",
                tuning(lambda c: c.tuner.start(QUALITY, TRIALS, 0)),
            ),
            ("Undo", "Ctrl+Z", running(lambda c: c.bench.undo())),
        ],
        "&Demo": [
            ("Headset", "", partial(demo, "demo", "headset")),
            ("Binaural", "", partial(demo, "demo", "binaural")),
            ("Guided tour", "T", partial(demo, "tour", "headset")),
            ("The paper's next condition", "C", next_condition),
        ],
        "&Help": [
            ("Keys and scores", "H;F1;?", w.toggle_help),
            ("Leave help, set-up or presenting", "Esc", w.escape),
        ],
    }


def add_menus(window: "Window") -> list[QAction]:
    actions, menus = [], {}
    for title, entries in _entries(window).items():
        menus[title] = window.menuBar().addMenu(title)
        for text, keys, act in entries:
            action = menus[title].addAction(text)
            action.setShortcuts([QKeySequence(key) for key in keys.split(";") if key])
            action.triggered.connect(lambda *_, act=act: act())
            window.addAction(action)  # so that its keys work while the menus are hidden
            actions.append(action)
    menus["&Sound"].addMenu(window.listening.outputs)
    panels = menus["&View"].addMenu("Panels")
    panels.aboutToShow.connect(partial(_list_panels, window, panels))
    return actions


def _list_panels(window: "Window", menu: QMenu) -> None:
    menu.clear()
    menu.addActions(
        [dock.toggleViewAction() for dock in window.desk.docks.values()] if window.desk else []
    )
