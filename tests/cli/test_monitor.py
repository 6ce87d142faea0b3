import csv
import io
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from tests import signals
from tests.signals import RATE

KEY = "iem.srmr-iem"
DEMO = [sys.executable, "-m", "earmeter", "demo"]


def test_a_file_logs_the_readings_of_the_api_as_json_and_csv(command, wav):
    x = np.pad(signals.speech(3), (0, 2 * RATE))
    path, expected = wav("mono.wav", x), signals.readings(x)
    lines = [
        json.loads(line)
        for line in command("monitor", "--file", path, "--format", "json").stdout.splitlines()
    ]
    assert [(line["time_s"], line["reasons"]) for line in lines] == [
        (r.time_s, r.reasons) for r in expected
    ]
    assert lines[0]["scores"][KEY] is None
    # Freshly compiled and cached kernels may differ in the last bit of a float32.
    assert lines[-1]["scores"] == pytest.approx(expected[-1].scores, rel=2e-6)
    assert lines[-1]["reasons"][KEY] == "held"
    table = list(
        csv.DictReader(io.StringIO(command("monitor", "--file", path, "--format", "csv").stdout))
    )
    assert (table[0][KEY], float(table[-1][KEY])) == ("", lines[-1]["scores"][KEY])
    assert table[-1][f"{KEY}.reason"] == "held"


@signals.not_on_windows("X display to lose")
@pytest.mark.parametrize("variables", [{}, {"DISPLAY": ":8765"}], ids=["none", "stale"])
def test_with_no_display_the_demo_says_so_and_uses_the_terminal(command, variables):
    done = command("demo", "--scene", "binaural", "--duration", 3, **variables)
    assert "terminal view" in done.stderr
    assert "intelligibility 0.9" in done.stdout or "intelligibility 1.00" in done.stdout


def on_a_terminal(arguments, stream, **variables):
    """All that a command writes to that stream."""
    (ours, theirs), shown = os.openpty(), b""
    variables = os.environ | {"TERM": "xterm", "COLUMNS": "100"} | variables
    with subprocess.Popen(arguments, env=variables, **{stream: theirs}) as run:
        os.close(theirs)
        with suppress(OSError):
            while more := os.read(ours, 65536):
                shown += more
    os.close(ours)
    assert run.returncode == 0
    return shown.decode()


@signals.not_on_windows("pseudo-terminal")
def test_a_terminal_gets_the_live_view():
    shown = on_a_terminal([*DEMO, "--headless", "--duration", "2"], "stdout")
    assert "In-ear SRMR-IEM" in shown
    assert "warming up" in shown


@signals.not_on_windows("such signals")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, None])
def test_a_signal_or_a_closed_pipe_ends_it_quietly(ending):
    with subprocess.Popen(
        [*DEMO, "--format", "json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        assert json.loads(run.stdout.readline())["time_s"] == 0.064
        run.send_signal(ending) if ending else run.stdout.close()
        run.wait(20)
        assert run.stderr.read() == b""
    assert run.returncode == 0 or not ending


@signals.not_on_windows("pseudo-terminal")
def test_only_the_first_compilation_shows_a_progress_bar(wav, tmp_path):
    arguments = [*DEMO[:-1], "monitor", "--file", wav("a.wav", signals.speech(1)), "--headless"]
    first, second = (
        on_a_terminal(arguments, "stderr", NUMBA_CACHE_DIR=str(tmp_path / "cache")) for _ in "ab"
    )
    done = [int(count) for count in re.findall(r"\[#*\.+\] (\d+) of at most", first)]
    assert (first.count("Compiling"), done[0], second) == (1, 0, "")
    assert done == sorted(done)
    assert done[-1] > 20


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["monitor"], "either --device"),
        (["monitor", "--file", "absent.wav"], "absent.wav: no such file"),
        (["monitor", "--headless", "--file", "empty.wav"], "empty"),
        (["monitor", "--file", "a.wav", "--channels", "iem=2"], "no channel 2 for the role iem"),
        (["monitor", "--file", "a.wav", "--preset", "studio"], "no rig preset 'studio'"),
        (["monitor", "--file", "a.wav", "--duration", "-1"], "duration"),
        (["monitor", "--device", "no such thing"], "no input device 'no such thing'"),
        (["demo", "--scene", "moon"], "headset, binaural"),
        (["demo", "--screenshot", "a.wav"], "--force"),
    ],
)
def test_a_mistake_gets_a_plain_message(command, wav, arguments, cause):
    wav("a.wav", signals.speech(1)), wav("empty.wav", np.zeros(0))
    assert cause in command(*arguments, status=2).stderr


def test_a_screenshot_is_of_the_real_window(command, tmp_path):
    command("demo", "--screenshot", "window.png", "--duration", 3, display=True)
    picture = (tmp_path / "window.png").read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert len(picture) > 20_000
