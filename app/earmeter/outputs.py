"""Guards the user's files: an input is never overwritten, and nothing else unless they say so.

Each reader notes the file that it opens, so a command checks its outputs once its inputs are open.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from earmeter.errors import InputError

_inputs: set[Path] = set()
_outputs: set[str] = set()


def note_input(path: Path) -> None:
    """A file that is being read, or a folder in which nothing may be written."""
    _inputs.add(path)


def forget_files() -> None:
    """For a program that goes on to other work, as the window does."""
    _inputs.clear()
    _outputs.clear()


def require_no_input(path: Path) -> None:
    """Refuse an output that is an input, holds one or lies in one, by whatever name or link."""
    real, exists = Path(os.path.realpath(path)), os.path.exists(path)
    for used in sorted(filter(os.path.exists, tuple(_inputs))):  # a folder before what it holds
        if exists and path.samefile(used):
            raise InputError(f"{path} is being read, so it cannot be written; give another name")
        if used.is_dir() and any(os.path.exists(up) and up.samefile(used) for up in real.parents):
            raise InputError(f"{path} lies in {used}, which is being read; write it elsewhere")
        if exists and path.is_dir() and used.resolve().is_relative_to(real):
            raise InputError(f"{path} holds {used}, which is being read; give another folder")


def _claim(path: Path) -> None:
    if (real := os.path.realpath(path)) in _outputs:
        raise InputError(f"{path} is named for two outputs; give each its own name")
    _outputs.add(real)


def require_new(path: Path, force: bool) -> Path:
    """Check, before the work starts, that this file may be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file")
    require_no_input(path)
    _claim(path)
    return require_writable(path, force)


def require_writable(path: Path, force: bool) -> Path:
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
    require_no_input(path)
    _claim(path)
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
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
