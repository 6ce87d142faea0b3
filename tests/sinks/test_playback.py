import sys

import numpy as np
import soxr

from earmeter_dsp.safe_level import CEILING
from tests import signals, sound_card

LOUD = """
import earmeter
class Loud(earmeter.Processor):
    def process(self, inner, outer):
        return 1e9 * (1 + (inner > 0))
"""


def test_a_file_is_heard_whole_after_a_fade_and_nothing_plays_unless_asked(pulse, command, wav):
    path = wav("a.wav", soxr.resample(signals.tone(2.5, 500, 0.05), 16000, 11025), 11025)
    with sound_card.loudspeaker() as heard:
        command("monitor", "--file", path, "--headless")
        assert not heard().any()
        command("monitor", "--file", path, "--headless", "--listen", "raw", "--output", "headset")
        sound = soxr.resample(np.trim_zeros(heard()[:, 0]), sound_card.RATE, 16000)
    assert np.abs(sound[:800]).max() < 0.005
    steady = sound[14000:-1600]
    assert steady.size > 4000
    np.testing.assert_allclose(
        np.abs(steady[: steady.size // 32 * 32]).reshape(-1, 32).max(axis=1), 0.05, rtol=0.03
    )


def test_a_plug_in_that_returns_1e9_stays_under_the_ceiling(pulse, command, wav, tmp_path):
    (tmp_path / "loud.py").write_text(LOUD)
    with sound_card.loudspeaker() as heard:
        command(
            "monitor", "--file", wav("a.wav", 15 * signals.speech(3)), "--headless",
            "--plugin", "loud.py", "--listen", "processed", "--output", "headset",
        )  # fmt: skip
        assert 0.01 < np.abs(heard()).max() <= CEILING


def test_a_microphone_that_hears_its_own_playback_is_muted(pulse, wav, tmp_path):
    arguments = (
        "monitor",
        "--device",
        "headset",
        "--headless",
        "--listen",
        "raw",
        "--output",
        "cable",
    )
    log = tmp_path / "log"
    with (
        log.open("w") as out,
        sound_card.running(sys.executable, "-m", "earmeter", *arguments, stdout=out, stderr=out),
    ):
        signals.wait_for(log.read_text, 60)
        with sound_card.running("paplay", "-d", "mic", wav("tone.wav", signals.tone(6, 700, 0.1))):
            assert signals.wait_for(lambda: "seems to howl" in log.read_text())


def test_an_unknown_output_is_named_and_the_monitor_goes_on(pulse, command, wav):
    done = command(
        "monitor",
        "--file",
        wav("a.wav", signals.speech(2)),
        "--headless",
        "--listen",
        "raw",
        "--output",
        "x",
    )
    assert "no output device 'x'; the outputs are" in done.stderr
    assert "1.98 s" in done.stdout
