"""One measure gives one score, whichever selector chooses its rows."""

from copy import copy
from itertools import pairwise

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

import earmeter
from earmeter.engine.channel import Channels
from earmeter.engine.front_end import FrontEnd, gathered
from earmeter.engine.hop_times import HopCutter
from earmeter.engine.last_seconds import LastSeconds
from earmeter.measures.earpiece import Attenuation, InEarSnr, WearerSpeaking
from earmeter.measures.intelligibility import ReferenceIntelligibility, StemIntelligibility
from earmeter.measures.measure import Placed
from earmeter.offline.whole_recording import WholeRecording
from earmeter.settings.catalogue import load_measures
from earmeter.settings.preset_files import shipped_names
from earmeter.settings.rig_files import load_rig
from earmeter.tuning.excerpt import Excerpt
from tests import signals
from tests.signals import RATE

EXAMPLE = signals.ROOT / "examples/bass_share.py"
NAMES = *shipped_names("metric"), "quality", "intelligibility", "pesq", "stoi", "estoi", EXAMPLE
MEASURES = [
    *load_measures(NAMES),
    *(kind() for kind in (StemIntelligibility, ReferenceIntelligibility, InEarSnr)),
    *(kind() for kind in (WearerSpeaking, Attenuation)),
]
SUMMARY_OF_MOMENTS = {"wearer-speaking": np.mean, "attenuation": np.median}


def sounds_for(roles):
    """10 s by role, in the order of the roles."""
    voice, (speech, noise) = signals.speech(10), signals.scene(60, 0, 10)
    known = {"speech": voice + signals.white(10, 0.004), "reference": voice}
    known |= zip(("iem", "oem"), signals.noisy_headset(8).T, strict=True)
    for prefix, ears in (("", speech + noise), ("speech-", speech), ("noise-", noise)):
        known |= {f"{prefix}left": ears[:, 0], f"{prefix}right": ears[:, 1]}
    return {role: known[role].astype(np.float32) for role in roles}


def live(measure, audio, columns, hops_between_scores=1):
    measure = copy(measure)
    measure.hops_between_scores = hops_between_scores
    window = LastSeconds("", Placed(measure, measure.roles), load_rig("single", window_s=20), RATE)
    front_end, pieces = (
        FrontEnd(RATE, gathered(window.wishes)),
        HopCutter(RATE, 1).push(audio, True),
    )
    scores = [window.step(front_end.push_piece(piece, columns))[0] for piece in pieces]
    if summary := SUMMARY_OF_MOMENTS.get(measure.name):
        return summary([score.value for score in scores if not score.reason])
    return scores[-1].value


@pytest.mark.parametrize("measure", MEASURES, ids=lambda m: f"{m.name}-{len(m.roles)}")
def test_the_same_speech_scores_the_same_live_as_a_file_and_as_an_excerpt(measure):
    sounds = sounds_for(measure.roles)
    audio, columns = np.column_stack([*sounds.values()]), {r: n for n, r in enumerate(sounds)}
    recording = WholeRecording([measure], RATE, columns, gate=measure.runs_live)
    recording.push(audio, last=True)
    as_a_file = pytest.approx(recording.assessment(measure).score, rel=1e-5)
    assert Excerpt(sounds, RATE).assess([measure])[measure.name].score == as_a_file
    if measure.runs_live:
        assert live(measure, audio, columns) == as_a_file


def test_a_score_that_is_worked_out_seldom_is_up_to_date_in_a_pause():
    (measure,), audio = load_measures(["srmr"]), np.pad(signals.speech(3), (0, RATE))[:, None]
    in_speech, in_the_pause = (
        [live(measure, part, {"speech": 0}, hops) for hops in (1, 1000)]
        for part in (audio[: 2 * RATE], audio)
    )
    assert in_speech[0] != in_speech[1]
    assert in_the_pause[0] == in_the_pause[1]


@given(st.lists(st.integers(0, 60_000), max_size=5), st.sampled_from([8000, 11025, 44100]))
def test_a_file_scores_the_same_in_any_blocks(cuts, rate):
    audio = soxr.resample(signals.speech(3), RATE, rate)[:, None]
    measures = load_measures(["srmr-iem", "quality", "srmr-toolbox"])
    whole, cut = (WholeRecording(measures, rate, {"speech": 0}) for _ in range(2))
    whole.push(audio, last=True)
    for start, end in pairwise([0, *sorted(cuts), None]):
        cut.push(audio[start:end], last=end is None)
    for measure in measures:
        assert cut.assessment(measure).score == pytest.approx(whole.assessment(measure).score, 1e-5)


def test_the_front_end_runs_only_what_is_asked_for():
    hops = Channels(RATE, {"iem": ["spectra"]}).push({"iem": signals.speech(1.1)}, 17)["iem"]
    assert hops.spectra.shape == (17, 4, 257)
    assert not any(hasattr(hops, name) for name in ("voice", "modulation", "samples"))


@pytest.mark.parametrize("preset", ["single", "binaural"])
def test_after_a_gap_every_stage_is_as_new(preset):
    audio = sum(signals.scene(60, 5, 6))
    used, fresh = (earmeter.Monitor(preset, RATE) for _ in range(2))
    used.push(audio[::-1][: 40 * 1024 + 500] + 0.1)
    used.gap(1)
    used.push(np.zeros((523, 2)))
    assert [r.scores for r in used.push(audio)[1:]] == [r.scores for r in fresh.push(audio)]
