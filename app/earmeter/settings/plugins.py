"""Finds a user's own processors and measures. Only this runs their code: a preset never does."""

import importlib
import os
import re
import runpy
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cache
from importlib.metadata import entry_points
from numbers import Integral
from pathlib import Path
from weakref import WeakKeyDictionary

from earmeter.errors import InputError
from earmeter.faults import in_words
from earmeter.measures.hops import ANALYSES
from earmeter.measures.measure import Measure
from earmeter.measures.sound_measure import SoundMeasure
from earmeter.outputs import note_input
from earmeter_dsp.enhance.processor import Processor

Plugin = str | os.PathLike[str] | type
"""A Python file, the name of an entry point, or the class itself."""

GROUPS = "earmeter.processors", "earmeter.measures"
# Misspelt, these would silently give another score or the opposite verdict.
_COSTLY = "higher_is_better", "pauses_count", "follows_gate"
_MOST_RATE_HZ = 192_000

_files: WeakKeyDictionary[type, Path] = WeakKeyDictionary()
_folders: set[Path] = set()
_loaded_before: set[str] = set()  # the packages from before any plug-in, which are never reloaded


@cache
def installed(name: str) -> type | None:
    """The class that some package offers under this name, as an entry point in `GROUPS`."""
    for entry in (entry for group in GROUPS for entry in entry_points(group=group)):
        if entry.name.lower() == name:
            try:
                return _checked(entry.load())
            except Exception as error:
                raise InputError(f"cannot load the plug-in {name}: {error}") from None
    return None


def load_plugins(plugins: Iterable[Plugin]) -> dict[str, type]:
    """Each class by its name: ``class SoftGate`` is ``soft_gate``."""
    found: dict[str, type] = {}
    for plugin in plugins:
        if isinstance(plugin, str) and (kind := installed(plugin.lower())):
            found[plugin.lower()] = kind
            continue
        for kind in _in_file(plugin) if isinstance(plugin, str | os.PathLike) else [plugin]:
            name = re.sub("(?<=[a-z])(?=[A-Z])", "_", _checked(kind).__name__).lower()
            if name in found:
                raise InputError(f"two plug-ins have the name {name}; rename one class")
            found[name] = kind
    return found


def processors_among(plugins: Mapping[str, type]) -> dict[str, type[Processor]]:
    return {name: kind for name, kind in plugins.items() if issubclass(kind, Processor)}


def measures_among(plugins: Mapping[str, type]) -> list[Measure]:
    """One of each kind that is a measure, under the plug-in's name."""
    measures = []
    for name, kind in plugins.items():
        if issubclass(kind, Measure):
            try:
                measures.append(measure := kind())
            except Exception as error:
                raise InputError(f"cannot make {name}: {in_words(error)}") from None
            measure.name, measure.title = name, str(measure.title or name)
            for field in ("roles", "needs"):  # one name alone is easily written without its comma
                if isinstance(value := getattr(measure, field), str):
                    setattr(measure, field, (value,))
            if unknown := [n for n in measure.needs if isinstance(n, str) and n not in ANALYSES]:
                raise InputError(
                    f"{name} has the unknown '{unknown[0]}' in its needs; "
                    f"the analyses are {', '.join(ANALYSES)}"
                )
    return measures


def _is_complete(kind: type) -> bool:
    """Whether it has the method that its kind of plug-in must write, and is no mere base class."""
    for base, method in ((SoundMeasure, "score_sound"), (Measure, "score"), (Processor, "process")):
        if issubclass(kind, base):
            return getattr(kind, method) is not getattr(base, method)
    return False


@contextmanager
def _beside(folder: Path) -> Iterator[None]:
    """Lets a plug-in import the files beside it, as they are now.

    The folder is searched first while the plug-in loads, as for a script, and last from then on.
    """
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "built in")
        places = (place / top for place in _folders if top not in _loaded_before)
        if any(file.with_suffix("") == place or file.is_relative_to(place) for place in places):
            del sys.modules[name]
    if not _folders:
        _loaded_before.update(name.partition(".")[0] for name in sys.modules)
    _folders.add(folder)
    importlib.invalidate_caches()
    # Bytecode is trusted by its time to the second, so it could hide a quick edit.
    kept, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.dont_write_bytecode = kept
        sys.path.remove(str(folder))
        sys.path += {str(folder)} - set(sys.path)


def files_of(plugins: Mapping[str, type]) -> list[Path]:
    """Those from which any of the plug-ins were loaded."""
    return list(dict.fromkeys(_files[kind] for kind in plugins.values() if kind in _files))


def reloaded(plugins: Mapping[str, type], more: Iterable[Path] = ()) -> dict[str, type]:
    """The plug-ins as their files are now, with those of `more` files."""
    files = dict.fromkeys((*files_of(plugins), *(path.resolve() for path in more)))
    return {name: kind for name, kind in plugins.items() if kind not in _files} | load_plugins(
        files
    )


def _in_file(path: str | os.PathLike[str]) -> list[type]:
    if not os.path.isfile(path):
        raise InputError(f"there is no plug-in '{path}': give a Python file, or an installed one")
    note_input(Path(path))
    try:
        with _beside(Path(path).resolve().parent):
            members = runpy.run_path(str(Path(path).absolute()), run_name=__name__).values()
    except (Exception, SystemExit) as error:
        raise InputError(f"{path}: {in_words(error)}") from None
    own = [k for k in members if isinstance(k, type) and k.__module__ == __name__]
    if not (own := list(filter(_is_complete, own))):
        raise InputError(
            f"{path}: it has no subclass of earmeter.Processor with a process method, "
            "and none of earmeter.Measure with a score method"
        )
    _files.update(dict.fromkeys(own, Path(path).resolve()))
    return list(dict.fromkeys(own))


def _checked(kind: object) -> type:
    if not (isinstance(kind, type) and issubclass(kind, Processor | Measure)):
        raise InputError(
            f"a plug-in is a subclass of earmeter.Processor or earmeter.Measure, not {kind!r:.60}"
        )
    for name in vars(kind) if issubclass(kind, Measure) else ():
        if not hasattr(SoundMeasure, name) and (meant := get_close_matches(name, _COSTLY, 1, 0.9)):
            raise InputError(f"{kind.__name__} sets '{name}'; did you mean '{meant[0]}'?")
    if issubclass(kind, Processor):
        _require_timing(kind)
    return kind


def _require_timing(kind: type[Processor]) -> None:
    name, rate, frame = kind.__name__, kind.rate_hz, 1 if kind.frame is None else kind.frame
    if not (isinstance(rate, Integral) and 8000 <= rate <= _MOST_RATE_HZ and rate % 25 == 0):
        raise InputError(
            f"the rate_hz of {name} must be a multiple of 25 from 8000 to {_MOST_RATE_HZ}"
        )
    if not (isinstance(frame, Integral) and 1 <= frame <= rate):
        raise InputError(f"the frame of {name} must be 1 to {rate} whole samples")
    if not (isinstance(kind.delay, Integral) and 0 <= kind.delay <= rate):
        raise InputError(f"the delay of {name} must be 0 to {rate} whole samples")
