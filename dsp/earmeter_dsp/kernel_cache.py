"""Keeps compiled kernels on disk, for as long as none of the package's source changes.

numba's public cache checks only a kernel's own file, though a kernel holds the code and constants
of other files too. It also fails on a damaged entry, and loads the whole compiler before it reads
one. So this extends its private class, and pyproject.toml bounds its version.
"""

import hashlib
import pickle
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
from numba.core import caching, serialize
from numba.core.runtime.nrt import rtsys

_FunctionCache: Any = caching.FunctionCache


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@cache
def _package_digest() -> str:
    sources = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        sources.update(path.read_bytes())
    return sources.hexdigest()


class _Entries:
    """One file for each compiled form of a kernel. zlib's checksum shows any damage."""

    def __init__(self, folder: Path, kernel: str, source: str) -> None:
        self._folder, self._kernel, self._current = folder, kernel, f"{kernel}.{source}."

    def _path(self, key: object) -> Path:
        return self._folder / f"{self._current}{_digest(key)}.nbc"

    def load(self, key: object) -> Any:
        with suppress(OSError, zlib.error):
            return pickle.loads(zlib.decompress(self._path(key).read_bytes()))
        return None

    def save(self, key: object, compiled: object) -> None:
        partial = self._folder / f"{self._current}{uuid4().hex[:12]}.tmp"
        try:
            partial.write_bytes(zlib.compress(serialize.dumps(compiled), 0))
            partial.replace(self._path(key))
        finally:
            partial.unlink(missing_ok=True)
        for entry in self._folder.glob(f"{self._kernel}.*.nbc"):
            if not entry.name.startswith(self._current):
                entry.unlink(missing_ok=True)


class KernelCache(_FunctionCache):  # type: ignore[misc]
    """In the folder that numba chooses. Raises RuntimeError if it finds none to write in."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        own_file = self._impl.locator.get_source_stamp()  # a kernel may lie outside the package
        source = _digest(_package_digest(), own_file, numba.__version__)
        python = self._impl.filename_base.rpartition(".")[2]
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{python}"
        self._cache_file = _Entries(Path(self.cache_path), name, source)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # all that a compiled kernel needs
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # on a full disk the kernel still runs
            self._save_overload(sig, data)
