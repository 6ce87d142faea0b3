"""kill -9 at 20 random moments of a live recording."""

import subprocess
import sys
import time
from datetime import datetime

import numpy as np

from earmeter.engine.session import Session
from earmeter.sinks.report import report
from earmeter.sources.recording import Recording
from tests import signals, sound_card


def main(patch, folder):
    missing_s = []
    with sound_card.pulse(patch):
        for number, wait_s in enumerate(np.random.default_rng(0).uniform(0, 1.7, 20) ** 3):
            take = folder / str(number)
            arguments = "monitor", "--device", "headset", "--headless", "--record", take
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with sound_card.running(sys.executable, "-m", "earmeter", *arguments, **quiet):
                signals.wait_for(take.exists)
                time.sleep(wait_s)
                killed = datetime.now().astimezone()
            recording = Recording(take)
            if recording.duration_s > 0.1:
                assert list(Session(recording, recording.usual_rig(), real_time=False).readings())
            assert report(recording)
            lasted = killed - datetime.fromisoformat(recording.header.started)
            missing_s.append(lasted.total_seconds() - recording.duration_s)
            signals.wait_for(lambda: not sound_card.audio_processes())
    print(f"kills: all 20 open; {max(missing_s):.2f} s missing at most")
    assert max(missing_s) <= 1
