"""No output takes the place of an input, and a folder has one recording."""

import shutil

import pytest

from earmeter.engine.session import Session
from earmeter.settings.rig_files import load_rig
from earmeter.sinks.recorder import Recorder
from earmeter.sources.file import AudioFile
from earmeter.sources.recording import Recording
from tests import signals


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "monitor --file R/audio.wav --record R",
        "monitor --file R --record R/again",
        "monitor --file takes/in.wav --record takes",
        "monitor --file R --screenshot R/events.csv",
        pytest.param(
            "headset takes/in.wav --save-metric link.wav",
            marks=signals.not_on_windows("symbolic links for every user"),
        ),
        "headset R --plot R/spectra.png",
        "headset takes/in.wav --plot x.png --save-metric x.png",
        "enhance takes/in.wav hard.wav",
        "enhance R R/audio.wav",
        "tune takes/in.wav --preset rig.toml --out rig.toml",
        "tune takes/in.wav --preset rig.toml --out own.toml",
        "report R --out R/readings.csv",
        "simulate takes --speech takes/in.wav",
        "evaluate t.csv --column other --save-curves takes/in.wav",
        "evaluate t.csv --column other --save-curves t.csv",
    ],
)
def test_not_even_force_lets_an_output_be_an_input(line, command, wav, tmp_path):
    shutil.copytree(signals.ROOT / "tests/recordings/format-1", tmp_path / "R")
    take = wav("takes/in.wav", signals.noisy_headset())
    (tmp_path / "link.wav").symlink_to(take)
    (tmp_path / "hard.wav").hardlink_to(take)
    (tmp_path / "own.toml").write_text("rate_hz = 8000\ntop_modulation_hz = 40")
    (tmp_path / "rig.toml").write_text('channels = {iem = 1, oem = 2}\nmetrics.iem = "own.toml"')
    (tmp_path / "t.csv").write_text("file,rating,other\ntakes/in.wav,1,1\nb,2,3\nc,3,2\nd,4,4")
    before = contents(tmp_path)
    refusal = command(*line.split(), "--force", status=2).stderr
    assert "is being read" in refusal or "two outputs" in refusal
    assert contents(tmp_path) == before


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("overwrite", [False, True])
def test_of_two_recordings_in_one_folder_the_second_is_refused(exists, overwrite, wav, tmp_path):
    folder, sessions, recorders = tmp_path / "R", [], []
    for name, sound in (("a.wav", signals.speech(2)), ("b.wav", signals.white(3, 0.1))):
        sessions.append(Session(AudioFile(wav(name, sound)), load_rig("single"), real_time=False))
        recorders.append(Recorder.of(sessions[-1], folder, overwrite))
        sessions[-1].add(lambda: recorders[-1])
    if exists:
        folder.mkdir()
    first = sessions[0].readings()
    next(first)
    list(sessions[1].readings())
    list(first)
    assert not recorders[0].problem
    assert "another recording has taken" in recorders[1].problem
    assert Recording(folder).header.device.endswith("a.wav")
    assert (AudioFile(folder).whole()[:, 0] == signals.speech(2)).all()


def test_any_name_can_be_written_and_redirected_text_is_utf_8(command, wav, tmp_path):
    source = wav("Québec/耳.wav", signals.speech(2))
    command("enhance", source, "Québec/née.flac")
    table = command("score", "Québec", "--format", "csv", PYTHONIOENCODING="cp1252").stdout
    assert ("née.flac" in table, "耳.wav" in table) == (True, True)
