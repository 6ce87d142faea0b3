"""Long trials that CI has no time for: ``python -m tests.soak.run NAME``. Each fails if it must."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
import tempfile
from importlib import import_module
from pathlib import Path

import pytest

NAMES = "kills", "reconnects", "day", "long_files", "half_hour", "monkey"

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
            import_module(f"tests.soak.{name}").main(patch, Path(folder))
