"""The extender on real recordings that it was not trained on, each beside an air microphone."""

from pathlib import Path

import numpy as np
from pystoi import stoi
from scipy import signal

import earmeter
from earmeter.sources.file import AudioFile
from earmeter.sources.sounds import read_sound
from earmeter_dsp.alignment import lined_up
from earmeter_dsp.core import Floats, decibels
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies.corpus import DATA

_SPEECH_WITHIN_DB = 30


def judged(reference: Floats, sound: Floats) -> tuple[float, float]:
    """Log-spectral distance in 500 Hz bands over 2 to 4 kHz, at matched level; and STOI."""
    pair = lined_up(reference, sound)
    hz, _, power = signal.spectrogram(pair / pair.std(axis=1)[:, None], RATE_HZ, "hann", 512, 256)
    bands = np.stack([power[:, hz // 500 == band].sum(axis=1) for band in range(4, 8)], axis=2)
    level_db = decibels(power[0].sum(axis=0))
    errors_db = np.diff(decibels(bands), axis=0)[0, level_db > level_db.max() - _SPEECH_WITHIN_DB]
    return float(np.sqrt(np.mean(errors_db**2, axis=1)).mean()), float(stoi(*pair, RATE_HZ))


def _extended(path: Path) -> Floats:
    file = AudioFile(path)
    sound = earmeter.enhance(file.whole(), file.sample_rate, chain={"extender": {}})
    return np.asarray(resampled(sound[None], file.sample_rate, RATE_HZ)[0])


def means(folder: str, air: str, other: str, extend: bool) -> tuple[float, float]:
    read = _extended if extend else read_sound
    figures = [
        judged(read_sound(path), read(path.with_name(path.name.replace(air, other))))
        for path in sorted((DATA / "in-ear" / folder).glob(f"*{air}*.wav"))
    ]
    distance_db, intelligibility = np.mean(figures, axis=0).tolist()
    return distance_db, intelligibility


def main() -> None:
    sets = (
        ("taps-throat", "_am", "_tm"),
        ("eben/real", "ref_silence", "inear_silence"),
        ("paper-stimuli", "_ref", "_iem_NS"),
    )
    cases = [(*names, extend) for names in sets for extend in (False, True)]
    for case in (*cases, ("paper-stimuli", "_ref", "_iem_BWE", False)):
        print(*case, "{:.2f} dB, STOI {:.3f}".format(*means(*case)))


if __name__ == "__main__":
    main()
