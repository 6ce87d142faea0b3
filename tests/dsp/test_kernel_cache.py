"""A cached kernel never outlives the source that it was compiled from, and damage is repaired."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.signals import ROOT

KERNEL = """
from earmeter_dsp.constant import VALUE
from earmeter_dsp.core import kernel

@kernel
def answer():
    return VALUE
"""
PROGRAM = "from earmeter_dsp.own import answer; print(answer(), len(answer.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "earmeter_dsp"
    folder.mkdir()
    for name in ("__init__.py", "core.py", "kernel_cache.py"):
        shutil.copy(ROOT / "dsp/earmeter_dsp" / name, folder)
    (folder / "own.py").write_text(KERNEL)
    (folder / "constant.py").write_text("VALUE = 1")
    return folder


def answer_and_hits(package):
    variables = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    said = subprocess.check_output(
        [sys.executable, "-B", "-c", PROGRAM], cwd=package.parent, env=variables
    )
    return tuple(map(int, said.split()))


def test_a_change_in_another_file_compiles_the_kernel_again(package):
    assert [answer_and_hits(package), answer_and_hits(package)] == [(1, 0), (1, 1)]
    (package / "constant.py").write_text("VALUE = 2")
    assert answer_and_hits(package) == (2, 0)
    assert len(list(package.rglob("*.nbc"))) == 1


def test_an_empty_or_altered_entry_is_built_again(package):
    answer_and_hits(package)
    (entry,) = package.rglob("*.nbc")
    whole = entry.read_bytes()
    for damaged in (b"", whole[:900] + b"12345678" + whole[908:]):
        entry.write_bytes(damaged)
        assert answer_and_hits(package) == (1, 0)
    assert answer_and_hits(package) == (1, 1)
