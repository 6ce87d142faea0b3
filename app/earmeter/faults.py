"""Puts an error in a plug-in into words for its author."""

import sysconfig
import traceback
from pathlib import Path
from types import FrameType


def _is_the_users(frame: FrameType) -> bool:
    libraries = sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<"
    package = getattr(frame.f_globals.get("__spec__"), "name", "").partition(".")[0]
    ours = package in ("earmeter", "earmeter_dsp")
    return not (ours or frame.f_code.co_filename.startswith(libraries))


def in_words(error: BaseException) -> str:
    """Its kind and its message, and the last line of the user's own code that it went through."""
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if _is_the_users(frame)
    ]
    return f"{type(error).__name__}: {error!s:.200}{places[-1] if places else ''}"
