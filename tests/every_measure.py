"""Every measure on fixed sounds, to compare two processors.

``python -m tests.every_measure > a.json`` on one, and ``python -m tests.every_measure a.json`` on
the other, which prints the largest difference of each measure as a share of its scale.
"""

import json
import platform
import sys
from pathlib import Path

import numpy as np

import earmeter
from earmeter.settings.preset_files import shipped_names
from earmeter.sources import demo_sounds
from earmeter_dsp.resample import resampled

RATE = 16000


def scores():
    speech = demo_sounds.talk("john")[: 5 * RATE]
    ears = earmeter.simulate(speech, RATE, snr_db=-3, noise_deg=60)
    worn = earmeter.simulate(speech, RATE, "machine", 0, scene="headset").mixture
    at_44_khz = resampled(speech[None], RATE, 44100)[0]
    for name in shipped_names("metric"):
        yield name, earmeter.srmr(at_44_khz, 44100, name).score
    yield "quality", earmeter.quality(worn, RATE, channel=1).score
    report = earmeter.headset(worn, RATE)
    yield from (("snr", report.snr_db), ("attenuation", report.protection.a_weighted_db))
    yield "wearer-speaking", report.speaking_share
    yield "enhanced", earmeter.quality(earmeter.enhance(worn, RATE), RATE).score
    for source, known in {
        "blind": {}, "stems": {"speech": ears.speech}, "reference": {"reference": speech}
    }.items():  # fmt: skip
        result = earmeter.intelligibility(ears.mixture, RATE, **known)
        yield from ((source, result.score), (f"{source} sii", result.sii))
    yield "sti", result.sti
    last = earmeter.Monitor("tuning", RATE).push(worn)[-1]
    yield from ((f"live {key}", value) for key, value in last.scores.items() if value is not None)


if __name__ == "__main__":
    found = dict(scores())
    if not sys.argv[1:]:
        print(json.dumps(found))
    else:
        theirs = json.loads(Path(sys.argv[1]).read_text())
        errors = {key: abs(found[key] - v) / max(abs(v), 1) for key, v in theirs.items()}
        print(platform.machine(), *(f"{key}: {e:.1e}" for key, e in errors.items()), sep="\n")
        sys.exit(int(np.max(list(errors.values())) > 1e-4))
