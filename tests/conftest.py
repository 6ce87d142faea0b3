import os
import socket
import subprocess
import sys

import pytest
import soundfile
from hypothesis import settings

from earmeter.engine.compiling import warm_up
from earmeter.settings.rig_files import load_rig
from tests import sound_card
from tests.signals import RATE

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")

if not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def _own_settings(tmp_path_factory, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("config")))
    monkeypatch.setenv("JACK_NO_START_SERVER", "1")


@pytest.fixture(scope="session")
def _compiled():
    warm_up(load_rig("both").with_chain(), sound_card.RATE)


@pytest.fixture
def qtbot(qtbot, _compiled):
    """A first compilation can take minutes on a slow machine, and must not count as a time-out."""
    return qtbot


@pytest.fixture
def wav(tmp_path):
    def write(name, audio, rate=RATE, subtype="FLOAT"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, audio, rate, subtype)
        return path

    return write


@pytest.fixture
def command(tmp_path):
    """Runs the real program in its own process, with no display unless asked."""

    def run(*arguments, status=0, display=False, **variables):
        hidden = () if display else ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
        done = subprocess.run(
            [sys.executable, "-m", "earmeter", *map(str, arguments)],
            cwd=tmp_path,
            env={k: v for k, v in os.environ.items() if k not in hidden} | variables,
            capture_output=True,
            encoding="utf-8",
            timeout=200,
            check=False,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def pulse(monkeypatch):
    with sound_card.pulse(monkeypatch) as server:
        yield server


@pytest.fixture
def port():
    """A free UDP port on loopback."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Windows would take the keyboard from each other, so one worker runs all that open one."""
    for item in items:
        if "qtbot" in item.fixturenames or "window" in item.name:
            item.add_marker(pytest.mark.xdist_group("display"))
