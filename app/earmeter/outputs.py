"""Guards the user's files: nothing is overwritten unless they say so."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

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


def require_new_folder(path: Path, force: bool) -> Path:
    """It may exist if it is empty, or with `force`."""
    if os.path.lexists(path) and not path.is_dir():
        raise InputError(f"{path} is a file; give the name of a folder")
    if path.is_dir() and any(path.iterdir()) and not force:
        raise InputError(f"{path} is not empty; add --force to overwrite what it holds")
    nearest = next(p for p in (path, *path.absolute().parents) if os.path.lexists(p))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"cannot make a folder in {nearest}")
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only if all goes well."""
    partial = path.with_name(f".earmeter-{uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
