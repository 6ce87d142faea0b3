"""Finds a user's own processors. Only this runs their code: opening a preset never reads a file."""

import os
import re
import runpy
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from numbers import Integral
from pathlib import Path

from earmeter.errors import InputError
from earmeter.outputs import note_input
from earmeter_dsp.enhance.processor import Processor
from earmeter_dsp.spectra import RATE_HZ

Plugin = str | os.PathLike[str] | type[Processor]
"""A Python file, the name of an entry point, or the class itself."""

GROUP = "earmeter.processors"


@cache
def installed(name: str) -> type[Processor] | None:
    for entry in entry_points(group=GROUP):
        if entry.name.lower() == name:
            try:
                return _checked(entry.load())
            except Exception as error:
                raise InputError(f"cannot load the plug-in {name}: {error}") from None
    return None


def load_plugins(plugins: Iterable[Plugin]) -> dict[str, type[Processor]]:
    """Each by the name of its stage: ``class SoftGate`` is ``soft_gate``."""
    found: dict[str, type[Processor]] = {}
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


def _in_file(path: str | os.PathLike[str]) -> list[type[Processor]]:
    if not os.path.isfile(path):
        raise InputError(f"there is no plug-in '{path}': give a Python file, or an installed one")
    note_input(Path(path))
    try:
        members = runpy.run_path(os.fspath(path), run_name=__name__).values()
    except (Exception, SystemExit) as error:
        raise InputError(f"{path}: {type(error).__name__}: {error}") from None
    kinds = [m for m in members if isinstance(m, type) and issubclass(m, Processor)]
    own = [k for k in kinds if k.__module__ == __name__ and k.process is not Processor.process]
    if not own:
        raise InputError(f"{path}: it has no subclass of earmeter.Processor with a process method")
    return list(dict.fromkeys(own))


def _checked(kind: object) -> type[Processor]:
    if not (isinstance(kind, type) and issubclass(kind, Processor)):
        raise InputError(f"a plug-in is a subclass of earmeter.Processor, not {kind!r:.60}")
    if not (isinstance(kind.delay, Integral) and 0 <= kind.delay <= RATE_HZ):
        raise InputError(f"the delay of {kind.__name__} must be 0 to {RATE_HZ} whole samples")
    return kind
