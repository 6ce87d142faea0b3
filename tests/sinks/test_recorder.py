import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
import soundfile
from scipy.io import wavfile

import earmeter
from earmeter.engine.block import Block, Source
from earmeter.engine.reading import Event
from earmeter.engine.session import Session
from earmeter.settings.rig_files import load_rig
from earmeter.sinks.growing import GrowingWav
from earmeter.sinks.log import CsvLog
from earmeter.sinks.recorder import Recorder, save_recent
from earmeter.sinks.report import report
from earmeter.sources.file import AudioFile
from earmeter.sources.recording import Recording
from earmeter.tuning.state import TuningState
from tests import signals, sound_card
from tests.signals import RATE

LABEL = '=HYPERLINK("x"), <script>alert(1)</script> é 耳'


class Eventful(Source):
    """Three channels in uneven blocks, with settings, markers and gaps."""

    name, sample_rate, channels, wired = "<b>rig</b>", RATE, 3, True

    def __init__(self, seconds=8):
        pair = signals.noisy_headset(seconds)
        self.audio = np.column_stack((pair, pair[::-1, 0]))

    def blocks(self, stopped):
        extras = {
            60: {"events": (Event("marker", LABEL),)},
            90: {"events": (Event("set", "extender.gain_db", -12.345678901),)},
            120: {"lost": 0},
            125: {"lost": 5000, "events": (Event("marker", "after the gap"),)},
        }
        for number, start in enumerate(range(0, len(self.audio), 701)):
            yield Block(self.audio[start : start + 701], **extras.get(number, {}))


def as_csv(session, readings):
    log = CsvLog(out := io.StringIO(), session.monitor)
    for reading in readings:
        log.write(reading)
    return out.getvalue()


def replayed(folder):
    source = Recording(folder)
    session = Session(source, source.usual_rig(), real_time=False)
    return as_csv(session, session.readings())


def record(folder, source=None, after=0):
    session = Session(
        source or Eventful(), load_rig("tuning", calibration={"iem": 120}), real_time=False
    )
    readings = session.readings()
    early = [next(readings) for _ in range(after)]
    session.add(lambda: Recorder.of(session, folder))
    return as_csv(session, [*early, *readings])


def test_a_recording_holds_every_channel_and_replays_to_the_same_readings(tmp_path):
    live = record(tmp_path / "take")
    assert live == (tmp_path / "take/readings.csv").read_text() == replayed(tmp_path / "take")
    assert ",gap," in live
    rate, audio = wavfile.read(tmp_path / "take/audio.wav")  # a reader other than ours
    assert rate == RATE
    np.testing.assert_array_equal(audio, np.insert(Eventful().audio, [125 * 701] * 5000, 0, axis=0))
    header = Recording(tmp_path / "take").header
    assert (header.device, header.preset, header.calibration) == (
        "<b>rig</b>",
        "tuning",
        {"iem": 120},
    )
    assert [path.name for path in tmp_path.iterdir()] == ["take"]


def test_one_that_starts_late_has_the_settings_of_that_moment_and_replays_too(tmp_path):
    record(tmp_path / "take", after=70)
    assert (tmp_path / "take/readings.csv").read_text() == replayed(tmp_path / "take")
    assert Recording(tmp_path / "take").usual_rig().chain["extender"]["gain_db"] == -12.345678901


def test_the_last_30_seconds_are_saved_with_the_settings_that_they_began_with(tmp_path):
    source = Eventful(36)
    session = Session(source, load_rig("tuning"), real_time=False)
    recent_audio = TuningState(session).recent_audio
    assert len(list(session.readings())) > 500
    assert save_recent(recent_audio, session, tmp_path / "last") == pytest.approx(30, abs=0.05)
    saved = AudioFile(tmp_path / "last/audio.wav").whole()
    np.testing.assert_array_equal(saved, source.audio[-len(saved) :])
    assert Recording(tmp_path / "last").usual_rig().chain["extender"]["gain_db"] == -12.345678901
    assert (tmp_path / "last/readings.csv").read_text() == replayed(tmp_path / "last")


def test_seeking_gives_the_same_readings_and_other_commands_take_its_roles(tmp_path, command, wav):
    swapped = wav("a.wav", signals.noisy_headset()[:, ::-1])
    log = command(
        "monitor",
        "--file",
        swapped,
        "--channels",
        "iem=2,oem=1",
        "--record",
        "take",
        "--format",
        "json",
    )
    sought = command(
        "monitor", "--file", "take", "--start", 7, "--format", "json"
    ).stdout.splitlines()
    assert sought == log.stdout.splitlines()[-len(sought) :]
    assert json.loads(sought[0])["time_s"] == 7.04
    assert json.loads(command("headset", "take", "--format", "json").stdout)["snr_db"] > 15
    assert "not empty" in command("monitor", "--file", swapped, "--record", "take", status=2).stderr
    assert (
        "take is being read"
        in command("monitor", "--file", "take", "--record", "take", "--force", status=2).stderr
    )


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


@signals.not_on_windows("< in a file name")
def test_labels_stay_text_and_the_report_sums_up_each_stretch(tmp_path, command):
    live = list(csv.DictReader(io.StringIO(record(tmp_path / "<i>take"))))
    with (tmp_path / "<i>take/events.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["name"] == "'" + LABEL
    command("report", "<i>take")
    page = Page((tmp_path / "<i>take/report.html").read_text("utf-8"))
    assert not page.tags & {"script", "b", "i", "link", "img"}
    assert not page.attributes & {"src", "href"}
    assert {f"1. {LABEL}", "2. after the gap", "<i>take"} <= set(page.texts)
    assert any("extender.gain_db = -12.35" in text for text in page.texts)
    fresh = [
        float(r["iem.quality"])
        for r in live
        if float(r["time_s"]) > 125 * 701 / RATE and not r["iem.quality.reason"]
    ]
    last = page.texts[page.texts.index("2. after the gap") :]
    assert last[last.index("In-ear quality") + 1] == f"{np.median(fresh):.3g}"


@pytest.mark.parametrize(
    "folder", sorted((signals.ROOT / "tests/recordings").glob("format-*")), ids=lambda p: p.name
)
def test_a_recording_of_every_format_version_still_opens_whole(folder):
    recording = Recording(folder)
    assert [entry.kind for entry in recording.entries] == [
        "marker",
        "set",
        "gap",
        "resume",
        "snapshot",
    ]
    assert recording.usual_rig().calibration == {"iem": 120}
    then, now = (
        list(csv.DictReader(io.StringIO(text)))
        for text in ((folder / "readings.csv").read_text(), replayed(folder))
    )
    assert [row["time_s"] for row in then] == [row["time_s"] for row in now]
    assert float(now[24]["iem.srmr-iem"]) == pytest.approx(
        float(then[24]["iem.srmr-iem"]), rel=0.01
    )
    assert "plug pushed in" in report(recording)


def test_a_newer_format_is_refused_and_a_missing_plug_in_is_named(tmp_path):
    shutil.copytree(signals.ROOT / "tests/recordings/format-1", folder := tmp_path / "take")
    with (folder / "preset.toml").open("a") as preset:
        preset.write("\n[chain.soft_gate]\ntime_ms = 5\n")
    assert "recorded with soft_gate" in replayed(folder)
    header = folder / "recording.toml"
    header.write_text(header.read_text().replace("format = 1", "format = 2"))
    with pytest.raises(earmeter.InputError, match="format is 2"):
        Recording(folder)


def test_past_4_gb_it_becomes_rf64(tmp_path):
    wav, frames = GrowingWav(tmp_path / "a.wav", 48000, 4), 300_000_000
    header = wav.header(16 * frames)
    wav.close()
    with (tmp_path / "a.wav").open("wb") as file:  # sparse, so it takes no room
        file.write(header)
        file.seek(len(header) + 16 * (frames - 1))
        file.write(np.float32([1, 2, 3, 4]).tobytes())
    with soundfile.SoundFile(tmp_path / "a.wav") as sound:
        assert (sound.format, sound.frames, sound.seek(-1, os.SEEK_END)) == (
            "RF64",
            frames,
            frames - 1,
        )
        assert sound.read().tolist() == [[1, 2, 3, 4]]
    assert AudioFile(tmp_path / "a.wav").duration_s == frames / 48000


KILL = 9  # Windows has no name for it


@signals.not_on_windows("limit on a file's size")
def test_a_full_disk_stops_the_recording_but_not_the_monitor(tmp_path, wav):
    source = wav("a.wav", signals.noisy_headset())
    Session(AudioFile(source), load_rig("headset")).prepare()
    arguments = (
        sys.executable,
        "-m",
        "earmeter",
        "monitor",
        "--file",
        source,
        "--record",
        tmp_path / "take",
        "--format",
        "json",
    )
    done = subprocess.run(
        ["prlimit", "--fsize=500000", *arguments], capture_output=True, text=True, check=False
    )
    last = json.loads(done.stdout.splitlines()[-1])
    assert (done.returncode, last["time_s"]) == (2, 9.984)
    assert "stopped after 3.9 s: File too large" in last["warnings"][0]
    assert done.stderr.count(last["warnings"][0]) == 1
    kept = AudioFile(tmp_path / "take/audio.wav").whole()
    np.testing.assert_array_equal(kept, signals.noisy_headset()[: round(3.9 * RATE)])


def test_a_folder_that_vanishes_stops_it_with_a_warning(tmp_path):
    session = Session(Eventful(), load_rig("headset"), real_time=False)
    session.add(lambda: Recorder.of(session, tmp_path / "take"))
    readings = session.readings()
    early = [next(readings) for _ in range(30)]
    (tmp_path / "take").rename(tmp_path / "moved")
    *_, last = readings
    assert "moved or removed" in last.warnings[0]
    assert last.time_s > 10
    assert Recording(tmp_path / "moved").duration_s >= early[-1].time_s


@pytest.mark.parametrize("ending", [KILL, signal.SIGINT, signal.SIGTERM, "closed pipe"])
def test_however_it_ends_the_recording_opens_and_no_process_is_left(ending, pulse, tmp_path):
    arguments = "monitor", "--device", "headset", "--record", tmp_path / "take", "--format", "json"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with sound_card.running(sys.executable, "-m", "earmeter", *arguments, **pipes) as monitor:
        heard_s = [json.loads(monitor.stdout.readline())["time_s"] for _ in range(20)][-1]
        monitor.stdout.close() if ending == "closed pipe" else monitor.send_signal(ending)
        status = monitor.wait(20)
        assert monitor.stderr.read().splitlines()[-1].startswith("earmeter: recording in")
    assert status == {KILL: -9, "closed pipe": 1}.get(ending, 0)
    assert Recording(tmp_path / "take").duration_s >= heard_s - 0.3 * (ending == KILL)
    assert replayed(tmp_path / "take").startswith((tmp_path / "take/readings.csv").read_text())
    assert signals.wait_for(lambda: not sound_card.audio_processes())
