import csv
import io
import json
import re
from base64 import b64decode

import numpy as np
import pytest
import soundfile
import soxr

import earmeter
from earmeter.sources import demo_sounds
from tests import signals
from tests.signals import RATE

SENTENCES = [*demo_sounds.sentences("cori")[:3], *demo_sounds.sentences("john")[:3]]


def noisy(x, level=0.01, seed=0):
    return x + signals.white(x.size / RATE, level, seed)


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
def builds(wav):
    """B is far noisier than A, starts late, and is stored in another way."""
    for number, x in enumerate(SENTENCES):
        wav(f"clean/s{number}.wav", x)
        wav(f"a/s{number}.wav", noisy(x, 1e-4))
        late = noisy(np.pad(x, (9000, 0)), 0.03 if number == 4 else 0.01)
        wav(f"b/S{number}.flac", soxr.resample(late, RATE, 48000), 48000, "PCM_24")


def test_folders_pair_by_name_and_get_a_verdict(builds, command):
    *files, summary = lines(
        command("compare", "a", "b", "--reference", "clean", "--format", "json")
    )
    quality = [row for row in files if row["metric"] == "quality"]
    assert [(row["file"], row["same_speech"]) for row in quality] == [
        (f"s{n}", True) for n in range(6)
    ]
    assert quality[0]["a"] == pytest.approx(
        earmeter.quality(noisy(SENTENCES[0], 1e-4), RATE).score, 0.02
    )
    assert summary["difference"] == pytest.approx(np.mean([row["difference"] for row in quality]))
    assert summary["low"] < summary["difference"] < summary["high"] < 0
    assert (summary["verdict"], summary["worst"][0]) == ("worse", "s4")
    assert {row["metric"]: row["verdict"] for row in summary["means"]}["estoi"] == "worse"
    *_, last = csv.DictReader(io.StringIO(command("compare", "b", "a", "--format", "csv").stdout))
    assert (last["file"], last["metric"], last["verdict"]) == ("(mean)", "quality", "better")


def test_limits_set_the_exit_status(builds, command):
    command("compare", "b", "a", "--require", "better", "--max-drop", "quality=5")
    assert (
        "must be not-worse"
        in command("compare", "a", "b", "--require", "not-worse", status=3).stderr
    )
    assert "s4: quality" in command("compare", "a", "b", "--max-drop", "quality=5", status=3).stderr
    command("score", "a", "--at-least", "quality=60")
    assert "under 60" in command("score", "b", "--at-least", "Quality=60", status=3).stderr
    assert "as in quality=60" in command("score", "a", "--at-most", "60", status=2).stderr


@signals.not_on_windows("< in a file name")
def test_a_file_without_its_namesake_is_named_and_the_page_keeps_names_as_text(
    builds, command, wav, tmp_path
):
    wav("a/only.wav", SENTENCES[0])
    wav("a/<b>&.wav", SENTENCES[0]), wav("b/<b>&.wav", 0.01 * noisy(SENTENCES[0]))
    done = command("compare", "a", "b", "--html", "ab.html", status=1)
    assert re.search("only .* B has no file of this name", done.stdout)
    page = (tmp_path / "ab.html").read_text()
    assert "&lt;b&gt;&amp;" in page
    assert "<b>" not in page
    sounds = [
        soundfile.read(io.BytesIO(b64decode(x)))[0] for x in re.findall(r'base64,(.*?)"', page)
    ]
    assert len(sounds) == 14
    assert [x.std() for x in sounds[::2]] == pytest.approx(
        [x.std() for x in sounds[1::2]], rel=0.01
    )
    assert max(np.abs(x).max() for x in sounds) < 0.251
    assert (
        "being read"
        in command("compare", "a", "b", "--html", "a/s0.wav", "--force", status=2).stderr
    )


LOUDNESS = """
import earmeter
class Loudness(earmeter.SoundMeasure):
    def score_sound(self, sound):
        return float(sound.std())
"""


def test_a_second_opinion_that_disagrees_withholds_the_verdict(command, wav, tmp_path):
    clean = signals.speech(8)
    (tmp_path / "loudness.py").write_text(LOUDNESS)
    files = wav("a.wav", noisy(clean)), wav("b.wav", 2 * (clean + signals.white(8, 0.05)))
    files += "--metric", "loudness.py", "--format", "json"
    assert lines(command("compare", *files))[-1]["verdict"] == "better"
    summary = lines(command("compare", *files, "--reference", wav("clean.wav", clean)))[-1]
    assert (summary["verdict"], summary["dissent"][0]) == ("cannot tell yet", "estoi")


def test_a_system_against_itself_cannot_be_told(command, wav):
    first, other = wav("a.wav", signals.speech(6)), wav("b.wav", signals.speech(14)[-6 * RATE :])
    for second, same in ((first, True), (other, False)):
        row, *_, summary = lines(command("compare", first, second, "--format", "json"))
        assert (row["same_speech"], summary["verdict"]) == (same, "cannot tell yet")


def test_the_function_takes_results_of_quality_and_srmr():
    clean = signals.speech(8)
    for score in (earmeter.quality, earmeter.srmr):
        assert (
            earmeter.compare(score(clean, RATE), score(noisy(clean, 0.03), RATE)).verdict == "worse"
        )
    with pytest.raises(earmeter.InputError, match="takes results of"):
        earmeter.compare(1.0, 2.0)
