import subprocess
import sys

import pytest

import earmeter
from tests import signals, sound_card

EXAMPLES = signals.ROOT / "examples"


def test_the_example_tunes_another_program_through_the_sound_card(pulse, port):
    with sound_card.running(sys.executable, EXAMPLES / "device.py", "cable", port):
        command = [sys.executable, EXAMPLES / "tune_device.py", "headset", str(port), "0.1", "0.7"]
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    assert done.stdout.splitlines()[-1] == "best: 0.7; against 0.1: better"


def test_a_measurement_that_hears_no_speech_gives_up_and_says_why(pulse):
    with earmeter.Live("headset") as live:
        with pytest.raises(earmeter.InputError, match=r"heard only 0\.0 s .*exactly zero"):
            live.measure(speech_s=2, settle_s=0, timeout_s=0)
        with pytest.raises(earmeter.InputError, match=r"the keys are iem\.quality, iem\.srmr-iem"):
            live.measure("oem.quality")
    assert signals.wait_for(lambda: not sound_card.audio_processes())
