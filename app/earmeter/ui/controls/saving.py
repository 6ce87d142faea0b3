"""Asks where a file should go, writes it, and says how that went."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from earmeter.errors import InputError
from earmeter.outputs import require_no_input


def save_as(
    parent: QWidget,
    title: str,
    name: str,
    kinds: str,
    write: Callable[[Path], None],
    say: Callable[[str], None],
) -> None:
    """`name` is the one that the dialog suggests, and `kinds` its filter."""
    if not (path := QFileDialog.getSaveFileName(parent, title, name, kinds)[0]):
        return
    try:
        require_no_input(Path(path))
        write(Path(path))
    except InputError as error:
        say(str(error))
    except OSError as error:
        say(f"{path} was not saved: {error.strerror}")
    else:
        say(f"Saved {path}")
