import numpy as np

from earmeter.weights import SHIPPED, estimator_weights, read_arrays, talker_weights
from earmeter_dsp.binaural.estimator.blind import PairListener, guess
from earmeter_dsp.network import Stack
from earmeter_dsp.spectra import FRAMES_PER_HOP, MEL16, ShortTimeSpectra
from earmeter_dsp.speech_gate import SpeechGate
from scripts.studies import estimator_examples, estimator_scenes, train_estimator
from tests import signals


def spectra():
    mixture = sum(signals.scene(60, 0, estimator_scenes.HOPS * 0.064)).astype(np.float32)
    return np.stack([ShortTimeSpectra().push(ear) for ear in mixture.T])


def test_the_kernels_compute_the_network_that_was_trained():
    ears, weights = spectra(), estimator_weights()
    scene = estimator_scenes.Scene(estimator_scenes.Talker(ears, MEL16.power(ears[0])), 0 * ears)
    example = estimator_examples.labelled(scene, np.random.default_rng(0))
    batch = estimator_examples.Examples(*(field[None] for field in example))
    stored = {
        k: v.astype(np.float32) for k, v in read_arrays(SHIPPED / "models/estimator.npz").items()
    }
    presence, _, _, trained, *_ = train_estimator.forward(stored, batch, hedge=False)

    voices = [SpeechGate(talker_weights().gate).push(ear) for ear in ears]
    rows, odds = PairListener(weights).push(*voices)
    said = guess(weights, rows[(odds > 0) & example.windows[0]])
    # Training stores its features as bytes, which is all that differs.
    np.testing.assert_allclose(
        Stack(weights.voice).push(voices[0].features)[:, 0], presence[0, 0], atol=0.5
    )
    np.testing.assert_allclose(said.effective_db, trained.effective_db[0, 0], atol=0.3)
    np.testing.assert_allclose(said.kept, trained.kept[0, 0], atol=0.03)
    np.testing.assert_allclose(said.snrs_db, trained.snrs_db[0, 0], atol=0.6)


def test_hop_by_hop_gives_what_one_block_gives():
    ears, weights = spectra(), estimator_weights()
    whole, _ = PairListener(weights).push(
        *(SpeechGate(talker_weights().gate).push(ear) for ear in ears)
    )
    pair, left, right = (
        PairListener(weights),
        SpeechGate(talker_weights().gate),
        SpeechGate(talker_weights().gate),
    )
    hops = np.split(ears, ears.shape[1] // FRAMES_PER_HOP, axis=1)
    stepped = np.concatenate([pair.push(left.push(a), right.push(b))[0] for a, b in hops])
    np.testing.assert_allclose(stepped, whole, atol=1e-3)
