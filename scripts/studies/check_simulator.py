"""The simulator beside real recordings: what noise does to the scores, and the coherences."""

from collections.abc import Iterable

import numpy as np
import soundfile
from scipy import signal

import earmeter
from earmeter.lab.simulate_headset import PAPER_SNR_DB
from earmeter.sinks.rows import print_table
from earmeter.sources import demo_sounds
from earmeter.sources.headset import HeadsetSource
from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies import real_pairs
from scripts.studies.corpus import DATA

_PAPER_HZ = 8000
_SCORES = "srmr-iem", "srmr-norm", "quality"


def _scores(sounds: Iterable[Floats]) -> Doubles:
    rows = [
        [earmeter.srmr(x, _PAPER_HZ, name).score for name in _SCORES[:2]]
        + [earmeter.quality(x, _PAPER_HZ).score]
        for x in sounds
    ]
    return np.asarray(np.mean(rows, axis=0))


def papers_scores() -> tuple[Doubles, Doubles]:
    """The mean scores of the SRMR-IEM paper's in-ear recordings, in quiet and in noise."""
    mouths = sorted((DATA / "in-ear/paper-stimuli").glob("*_ref*.wav"))
    quiet, noisy = (
        _scores(
            soundfile.read(path.with_name(path.name.replace("_ref", name)))[0] for path in mouths
        )
        for name in ("_iem", "_iem_N")
    )
    return quiet, noisy


def simulated_scores(sentences: list[Floats]) -> tuple[Doubles, Doubles]:
    """The same for default headsets in the demo's machine noise, each with another wearer."""
    pairs = []
    for wearer, sentence in enumerate(sentences):
        source = HeadsetSource(sentence, [demo_sounds.machine_noise()], wearer)
        source.steer(snr_db=PAPER_SNR_DB)
        stems = source.stems(sentence.size)
        inner = np.array(((stems.voice + stems.hiss)[:, 0], stems.mixture[:, 0]))
        pairs.append(resampled(inner, RATE_HZ, _PAPER_HZ))
    return _scores(pair[0] for pair in pairs), _scores(pair[1] for pair in pairs)


def coherences(count: int = 100) -> Doubles:
    """From 250 Hz to 1 kHz for the voice, and to 2 kHz for noise, of any headset: (count, 2)."""
    speech, noise, rows = demo_sounds.talk("john", "cori"), demo_sounds.machine_noise(), []
    for wearer in range(count):
        stems = HeadsetSource(speech, [noise], wearer, earpiece="any").stems(10 * RATE_HZ)
        voice, leak = (signal.coherence(*stem.T, nperseg=512)[1] for stem in stems[:2])
        rows.append((voice[8:32].mean(), leak[8:64].mean()))
    return np.array(rows)


def main() -> None:
    demo = [sentence for voice in demo_sounds.VOICES for sentence in demo_sounds.sentences(voice)]
    cases = {
        "the paper's recordings": papers_scores(),
        "its sentences, simulated": simulated_scores([c[1] for c in real_pairs.clips("paper")]),
        "the demo's, simulated": simulated_scores(demo),
    }
    print_table(
        [
            {"in quiet, in noise": name}
            | {score: f"{a:.2f}, {b:.2f}" for score, a, b in zip(_SCORES, *pair, strict=True)}
            for name, pair in cases.items()
        ]
    )
    print("Coherence of voice and noise, 5%, 50% and 95%:")
    print(np.percentile(coherences(), (5, 50, 95), axis=0).T.round(2))


if __name__ == "__main__":
    main()
