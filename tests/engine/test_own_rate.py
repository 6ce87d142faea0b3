"""Plug-ins with their own rate, frame, kinds of parameter, and files."""

import shutil
import subprocess

import numpy as np
import pytest
import soxr

import earmeter
from earmeter.settings.plugins import load_plugins, reloaded
from earmeter.settings.rig_files import load_rig, save_rig
from tests import signals
from tests.signals import RATE

EXAMPLES = signals.ROOT / "examples"


def passing(rate, size=None, lag=0):
    class Passing(earmeter.Processor):
        rate_hz, frame, delay = rate, size, lag
        heard = []  # noqa: RUF012
        past = np.zeros(lag, np.float32)

        def process(self, inner, outer):
            self.heard.append(np.array((inner, outer)))
            sound = np.concatenate((self.past, inner))
            self.past = sound[inner.size :]
            return sound[: inner.size]

    return Passing


def level_db(sound, hz, rate):
    wave = np.exp(2j * np.pi * hz * np.arange(sound.size) / rate)
    return 20 * np.log10(2 * abs(np.mean(sound * wave)))


def tones(*hz, seconds=1):
    return sum(0.1 * np.sin(2 * np.pi * f * np.arange(seconds * 48000) / 48000) for f in hz)


@pytest.mark.parametrize("frame", [1, 96, 1024])
@pytest.mark.parametrize("rate", [8000, 32000, 48000])
def test_it_gets_exactly_its_rate_and_frame_and_comes_out_in_step(rate, frame):
    sound = soxr.resample(soxr.resample(signals.speech(1), RATE, 7000), 7000, 48000)
    kind = passing(rate, frame, lag=37)
    out = earmeter.enhance(sound, 48000, "single", plugins=[kind])
    assert {block.shape for block in kind.heard} == {(2, frame)}
    got, wanted = np.hstack(kind.heard)[0, :rate], soxr.resample(sound, 48000, rate)
    assert np.std(got - wanted) < 0.01 * wanted.std()
    assert np.std(out - sound) < 0.01 * sound.std()


@pytest.mark.parametrize("way", ["enhance", "monitor", "tune"])
def test_it_hears_the_full_band_of_both_microphones_after_the_built_in_stages(way):
    worn = soxr.resample(signals.noisy_headset(4), RATE, 48000)
    worn += 0.01 * np.column_stack((tones(12000, seconds=6), tones(18000, seconds=6)))
    kind, chain = passing(48000, 480), {"canceller": {}, "highpass": {}}
    if way == "monitor":
        monitor = earmeter.Monitor("tuning", 48000, plugins=[kind], chain=chain)
        monitor.push(worn[:50_001])
        monitor.gap(777)
        monitor.push(worn[50_001:])
    else:
        options = {"trials": 1} if way == "tune" else {}
        getattr(earmeter, way)(worn, 48000, plugins=[kind], chain=chain, **options)
    inner, outer = np.hstack(kind.heard)[:, 96_000:120_000]
    assert level_db(inner, 12000, 48000) == pytest.approx(-60, abs=0.3)
    assert level_db(outer, 18000, 48000) == pytest.approx(-60, abs=0.3)


def test_with_every_stage_off_the_enhanced_scores_are_those_of_the_microphone():
    off = {name: {"on": False} for name in ("canceller", "highpass", "extender", "equaliser")}
    scores = signals.readings(signals.worn((8, {"snr_db": 25})).sum(axis=0), "tuning", chain=off)
    for name, within in (("quality", 1.5), ("srmr-iem", 0.05)):
        found = scores[-1].scores
        assert found[f"enhanced.{name}"] == pytest.approx(found[f"iem.{name}"], abs=within)


class Stepped(earmeter.Processor):
    taps = earmeter.Parameter(3, 1, 9, scale="integer")
    shape = earmeter.Parameter.choice("Soft", "Hard", "Very hard")
    seen = set()  # noqa: RUF012

    def process(self, inner, outer):
        self.seen.add((type(self.taps), self.taps, self.shape))
        return inner


def test_integers_and_choices_never_glide_and_are_saved_by_name(tmp_path):
    Stepped.seen.clear()
    monitor = earmeter.Monitor("single", RATE, plugins=[Stepped])
    monitor.push(signals.speech(0.5))
    monitor.set("stepped.taps", 8)
    monitor.set("stepped.shape", "very HARD")
    monitor.push(signals.speech(0.5))
    assert Stepped.seen == {(int, 3, "Soft"), (int, 8, "Very hard")}
    save_rig(monitor.rig.with_values(monitor.values), tmp_path / "a.toml")
    assert 'shape = "Very hard"' in (tmp_path / "a.toml").read_text()
    assert load_rig(tmp_path / "a.toml", plugins=[Stepped]).enhancers.values == monitor.values
    for value, cause in (("medium", "choose Soft, Hard, Very hard"), (0.5, "whole number")):
        with pytest.raises(earmeter.InputError, match=cause):
            monitor.set("stepped.shape", value)


def test_a_search_tries_every_choice():
    Stepped.seen.clear()
    earmeter.tune(signals.speech(6), RATE, "single", plugins=[Stepped], trials=12)
    assert {shape for *_, shape in Stepped.seen} == {"Soft", "Hard", "Very hard"}


@pytest.mark.parametrize(
    ("declared", "cause"), [({"rate": 44101}, "rate_hz"), ({"rate": RATE, "size": 0}, "frame")]
)
def test_a_rate_or_a_frame_that_cannot_be_had_is_refused(declared, cause):
    with pytest.raises(earmeter.InputError, match=cause):
        earmeter.Monitor("single", RATE, plugins=[passing(**declared)])


def test_each_plug_in_imports_the_files_beside_it_as_they_are_now(tmp_path):
    source = (
        "import earmeter\nfrom coefficients import GAIN\nclass {}(earmeter.Processor):\n"
        "    gain = GAIN\n    def process(self, inner, outer): return inner\n"
    )
    for name, gain in (("One", 1), ("Two", 2)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "plugin.py").write_text(source.format(name))
        (tmp_path / name / "coefficients.py").write_text(f"GAIN = {gain}")
    plugins = load_plugins(sorted(tmp_path.glob("*/plugin.py")))
    assert [kind.gain for kind in plugins.values()] == [1, 2]
    (tmp_path / "One/coefficients.py").write_text("GAIN = 7")
    assert [kind.gain for kind in reloaded(plugins).values()] == [7, 2]


def test_the_blend_gives_the_outer_microphones_treble_in_quiet_and_keeps_its_noise_out():
    def treble_db(sound):
        return 10 * np.log10(np.sum(np.abs(np.fft.rfft(sound)[sound.size // 4 :]) ** 2))

    for snr_db, nearer in ((50, 1), (-10, 0)):
        worn = signals.worn((2, {"snr_db": snr_db, "talking": False}), (4, {"talking": True}))
        worn = worn.sum(axis=0)
        out = earmeter.enhance(worn, RATE, "headset", plugins=[EXAMPLES / "blend.py"])
        apart_db = [abs(treble_db(out) - treble_db(microphone)) for microphone in worn.T]
        assert np.argmin(apart_db) == nearer


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
def test_the_c_example_filters_at_its_own_rate(tmp_path):
    for name in ("emphasis.c", "emphasis.py"):
        shutil.copy(EXAMPLES / name, tmp_path)
    build = (EXAMPLES / "emphasis.c").read_text().splitlines()[1].removesuffix("*/").split()
    subprocess.run(build, cwd=tmp_path, check=True)
    out = earmeter.enhance(tones(4000), 48000, "single", plugins=[tmp_path / "emphasis.py"])
    expected_db = 20 * np.log10(0.1 * abs(1 - 0.5 * np.exp(2j * np.pi * 4000 / 32000)))
    assert level_db(out[4800:-4800], 4000, 48000) == pytest.approx(expected_db, abs=0.05)
