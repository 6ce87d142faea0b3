"""Guards the user's files: nothing is overwritten unless they say so."""

import os
from pathlib import Path

from earmeter.errors import InputError


def require_new(path: Path, force: bool) -> Path:
    """Check, before the work starts, that this file may be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file")
    if os.path.lexists(path) and not force:
        raise InputError(f"{path} exists; add --force to overwrite it")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"no permission to write in {path.parent}")
    return path


def require_picture(path: Path, force: bool) -> Path:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a plot must end in .png, .svg or .pdf")
    return require_new(path, force)
