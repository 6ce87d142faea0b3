"""Every example in the README and the manual runs."""

import pickle
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import earmeter
from tests import signals, sound_card
from tests.signals import RATE

DOCS = signals.ROOT / "docs"
PAGES = ["../README.md", *sorted(page.name for page in DOCS.glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [
        words[1:]
        for line in lines
        if (words := shlex.split(line, comments=True))[:1] == ["earmeter"]
    ]


@pytest.fixture
def users_files(wav, tmp_path):
    """What the examples take to be at hand."""
    worn, (speech, noise) = signals.noisy_headset(6), signals.scene(60, 0)
    worn = np.vstack((worn[: 2 * RATE], worn))  # enough noise alone for a fit check
    sounds = {
        "take": worn,
        "second": worn / 2,
        "mix": speech + noise,
        "s": speech,
        "n": noise,
        "recordings/a": speech + noise,
    }
    sounds |= {name: signals.speech(4) for name in ("speech", "lapel", "takes/a", "talkers/a")}
    for name, sound in (
        sounds
        | {"factory": signals.white(4), "fan": signals.white(3), "words/a": signals.speech(1)}
    ).items():
        wav(f"{name}.wav", sound)
    for number in (1, 2):
        wav(f"ZOOM0001/Tr{number}.WAV", worn[:, number - 1])
    rated = [
        wav(f"{n}.wav", signals.speech(2) + signals.white(2, 0.002 * n)).name for n in range(8)
    ]
    rows = "".join(f"{name},{90 - n * n},0.wav,{4 - n / 3}\n" for n, name in enumerate(rated))
    (tmp_path / "ratings.csv").write_text(f"file,rating,reference,POLQA\n{rows}")
    for folder in ("results", "configs"):
        (tmp_path / folder).mkdir()
    rows = "".join(f"t,t1,C{n},{90 - n * n}\n" for n in range(1, 8))
    (tmp_path / "results/mushra.csv").write_text(
        f"session_test_id,trial_id,rating_stimulus,rating_score\n{rows}"
    )
    stimuli = ", ".join(f"C{n}: {n}.wav" for n in range(1, 8))
    (tmp_path / "configs/test.yaml").write_text(
        f"pages: [{{type: mushra, id: t1, reference: 0.wav, stimuli: {{{stimuli}}}}}]"
    )
    wav("hall.wav", signals.white(1, 0.1) * np.geomspace(1, 1e-3, RATE))
    signals.write_sofa(tmp_path / "head.sofa", range(0, 360, 15))
    (tmp_path / "bass_share.py").write_text(blocks("measures.md", "python")[0])
    for number in range(2):
        wav(f"clean/{number}.wav", clean := np.roll(signals.speech(3), number * RATE))
        wav(f"old/{number}.wav", clean + signals.white(3, 0.003))
        wav(f"new/{number}.wav", clean + signals.white(3, 0.0001))
    (tmp_path / "soft_clip.py").write_text(blocks("plug-ins.md", "python")[0])


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands_run(page, users_files, command, monkeypatch, port):
    """As written, but on the virtual card, for a moment, and with a free port."""
    swaps = {"Scarlett": "headset", "9000": port, "9001": port}
    with sound_card.pulse(monkeypatch, channels=4):
        for words in commands(page):
            endless = words[0] == "demo" or "--device" in words
            done = command(
                *(swaps.get(word, word) for word in words), *["--duration", 0.5] * endless
            )
            assert done.stdout or done.stderr or words[0] in ("enhance", "demo")


def test_the_python_examples_run(capsys, pulse, wav, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    wav("speech.wav", signals.speech(3))
    code = "\n".join(blocks("../README.md", "python") + blocks("api.md", "python"))
    with sound_card.running("paplay", "-d", "mic", wav("long.wav", signals.speech(200))):
        exec(code.replace("Scarlett", "headset"), names := {})
    assert "(23, 8)" in capsys.readouterr().out
    assert [r.score for r in names["results"]] == [
        earmeter.srmr(x, RATE).score for x in names["corpus"]
    ]


def test_the_import_paths_of_the_released_manual_hold():
    from earmeter.engine.compiling import warm_up
    from earmeter.engine.reading import Reason, Score

    warm_up(earmeter.Monitor("single", RATE).rig, RATE)
    assert Score("iem.bass", None, Reason.NO_SPEECH, fill=1).status == "no speech"


def test_the_table_of_the_papers_steps_names_code_that_exists():
    places = re.findall(r"`([\w/]+\.py)`: (.*?) \|", (DOCS / "architecture.md").read_text())
    assert len(places) > 15
    for file, names in places:
        (path,) = (
            p
            for top in ("app/earmeter", "dsp/earmeter_dsp")
            if (p := signals.ROOT / top / file).exists()
        )
        for name in re.findall(r"`(\w+)`", names):
            assert re.search(rf"(def |class |^|, ){name}\b", path.read_text(), re.MULTILINE), name


def test_every_function_is_safe_in_threads_and_its_result_pickles():
    worn, ears = signals.noisy_headset(6), sum(signals.scene(60, 0))
    calls = [
        partial(earmeter.srmr, worn, RATE, channel=1),
        partial(earmeter.quality, worn, RATE, channel=1),
        partial(earmeter.headset, worn, RATE),
        partial(earmeter.intelligibility, ears, RATE),
        partial(earmeter.intelligibility, ears, RATE, reference=signals.speech(4)),
        partial(earmeter.tune, worn, RATE, trials=3),
        partial(earmeter.enhance, worn, RATE),
        lambda: signals.readings(worn, "tuning")[-1],
    ]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda call: repr(pickle.loads(pickle.dumps(call()))), 3 * calls))
    assert together == 3 * [repr(call()) for call in calls]


def test_the_preset_examples_load_and_run(tmp_path):
    for name, text in zip(("gentle", "rig"), blocks("presets.md", "toml"), strict=True):
        (tmp_path / f"{name}.toml").write_text(text)
    assert (
        earmeter.Monitor(tmp_path / "rig.toml", 16000).titles["iem.gentle"] == "In-ear Gentle IEM"
    )


def test_links_between_pages_lead_somewhere():
    pages = [signals.ROOT / "README.md", *DOCS.glob("*.md")]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []
