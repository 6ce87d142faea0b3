"""Every menu and key of the window. The help overlay lists them from here."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from earmeter.engine.recent_audio import RECENT_S
from earmeter.plan import Plan
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.sources.demo_scripts import CONDITIONS
from earmeter.tuning.search import TRIALS
from earmeter.ui.controls.listening_bar import ListeningBar
from earmeter.ui.controls.recording_bar import RecordingBar
from earmeter.ui.panels.headset_demo import HeadsetDemoPanel
from earmeter.ui.panels.panel import Work
from earmeter.ui.shell.dialogs import Dialogs
from earmeter.ui.shell.panel_area import PanelArea
from earmeter.ui.state.context import Context
from earmeter.ui.state.sessions import Sessions

_Entry = tuple[str, str, Callable[[], object]]


class Commands(NamedTuple):
    """What the menus act on. The window gives these, so the menus need not know the window."""

    sessions: Sessions
    recording: RecordingBar
    listening: ListeningBar
    panel_area: Callable[[], PanelArea | None]
    set_up: Callable[[], None]
    open_file: Callable[[], None]
    open_recording: Callable[[], None]
    switch_to: Callable[[Work], None]
    change_theme: Callable[[], None]
    present: Callable[[], None]
    toggle_help: Callable[[], None]
    escape: Callable[[], None]
    dialogs: Dialogs


def _entries(to: Commands, window: QMainWindow) -> dict[str, list[_Entry]]:
    def running(act: Callable[[Context], object]) -> Callable[[], object]:
        return lambda: to.sessions.context and act(to.sessions.context)

    def tuning(act: Callable[[Context], object]) -> Callable[[], object]:
        def in_view() -> None:
            if to.sessions.context and to.sessions.context.tuning.values:
                to.switch_to("Tune")
                act(to.sessions.context)

        return in_view

    def scroll(share: float) -> Callable[[], object]:
        return running(lambda c: c.view.scroll_to(c.view.end_s + share * c.view.span_s))

    def demo(kind: str, scene: str) -> None:
        to.sessions.switch(
            Plan(Choice("tour" if kind == "tour" else "demo", scene), load_rig(scene))
        )

    def next_condition() -> None:
        if panel := (area := to.panel_area()) and area.findChild(HeadsetDemoPanel):
            names = list(CONDITIONS)
            now = next(
                (n for n, name in enumerate(names) if panel.conditions[name].isChecked()), -1
            )
            panel.step_to(names[(now + 1) % len(names)])

    return {
        "&File": [
            ("Set up the input", "U", to.set_up),
            ("Calibrate…", "K", to.dialogs.calibrate),
            ("The listener's hearing…", "", to.dialogs.hearing),
            ("Open a file…", "Ctrl+O", to.open_file),
            ("Open a recording…", "", to.open_recording),
            ("Start or stop recording", "R", to.recording.toggle),
            (f"Save the last {RECENT_S} s", "S", to.recording.save_last),
            ("Add a marker", "M", to.recording.mark),
            ("Make a report…", "", to.dialogs.report),
            ("Keep recordings in…", "", to.recording.choose_folder),
            ("Quit", "Ctrl+Q", window.close),
        ],
        "&View": [
            ("Monitor", "1", partial(to.switch_to, "Monitor")),
            ("Tune", "2", partial(to.switch_to, "Tune")),
            ("Check a fit", "3", partial(to.switch_to, "Fit")),
            (
                "Pause, or go back to live",
                "Space",
                running(lambda c: c.view.pause(not c.view.paused)),
            ),
            ("Zoom in", "+;=", running(lambda c: c.view.zoom(0.5))),
            ("Zoom out", "-", running(lambda c: c.view.zoom(2))),
            ("Scroll back", ",", scroll(-0.25)),
            ("Scroll forward", ".", scroll(0.25)),
            ("Light or dark", "D", to.change_theme),
            ("Present", "P;F11", to.present),
            (
                "Open every panel",
                "",
                lambda: area.open_all() if (area := to.panel_area()) else None,
            ),
            ("Reset the layout", "", lambda: area.reset() if (area := to.panel_area()) else None),
        ],
        "&Sound": [
            ("Listen", "L", to.listening.listen.click),
            ("Hear before or after the chain", "B", to.listening.raw.click),
        ],
        "&Tune": [
            (
                "Freeze a loop, or let it go",
                "F",
                tuning(lambda c: c.tuner.freeze(c.tuning.loop is None)),
            ),
            ("Take a snapshot", "N", tuning(lambda c: c.tuner.snapshot())),
            (
                "Auto-tune for quality",
                "A",
                tuning(lambda c: c.tuner.start(c.tuning.measures[0], TRIALS, 0)),
            ),
            ("Undo", "Ctrl+Z", running(lambda c: c.tuning.undo())),
            ("Load a plug-in…", "", to.dialogs.load_plugin),
            ("Load the plug-ins again", "Ctrl+R", to.sessions.load_plugins),
        ],
        "&Demo": [
            ("Headset", "", partial(demo, "demo", "headset")),
            ("Binaural", "", partial(demo, "demo", "binaural")),
            ("Guided tour", "T", partial(demo, "tour", "headset")),
            ("The paper's next condition", "C", next_condition),
        ],
        "&Help": [
            ("Keys and scores", "H;F1;?", to.toggle_help),
            ("Leave help, set-up or presenting", "Esc", to.escape),
        ],
    }


def add_menus(window: QMainWindow, commands: Commands) -> list[QAction]:
    actions, menus = [], {}
    for title, entries in _entries(commands, window).items():
        menus[title] = window.menuBar().addMenu(title)
        for text, keys, act in entries:
            action = menus[title].addAction(text)
            action.setShortcuts([QKeySequence(key) for key in keys.split(";") if key])
            action.triggered.connect(lambda *_, act=act: act())
            window.addAction(action)  # so that its keys work while the menus are hidden
            actions.append(action)
    menus["&Sound"].addMenu(commands.listening.outputs)
    panels = menus["&View"].addMenu("Panels")
    panels.aboutToShow.connect(partial(_list_panels, commands, panels))
    return actions


def _list_panels(commands: Commands, menu: QMenu) -> None:
    menu.clear()
    if area := commands.panel_area():
        menu.addActions([dock.toggleViewAction() for dock in area.docks.values()])
