import csv
import threading

import numpy as np
import pytest

import earmeter
from earmeter.sources.headset import HeadsetSource
from earmeter.sources.scene import SceneSource
from earmeter.sources.sofa import read_sofa
from tests import signals
from tests.signals import DATA, RATE, needs_data


def level_db(x):
    return 10 * np.log10(np.mean(np.square(x), axis=0))


def test_blocks_join_into_the_convolution_with_each_sources_responses():
    voice, first, second = signals.speech(2), signals.white(2), signals.white(2, seed=1)
    scene = SceneSource(voice, [first, second])
    scene.steer(-45, [(90, 6), (10, 12)])
    speech, noise = map(np.concatenate, zip(*(scene.stems(400) for _ in range(80)), strict=True))
    np.testing.assert_allclose(speech, signals.at(voice, -45), atol=1e-5)
    gains = [
        voice.std() / x.std() * 10 ** (-snr_db / 20) for x, snr_db in ((first, 6), (second, 12))
    ]
    np.testing.assert_allclose(
        noise, signals.at(first, 90) * gains[0] + signals.at(second, 10) * gains[1], atol=1e-4
    )
    left_db, right_db = level_db(speech)
    assert left_db > right_db + 3


def test_steering_makes_no_click():
    scene, blocks = SceneSource(signals.tone(1, 250), [signals.tone(1, 400)]), []
    for turn in range(40):
        scene.steer(90 * (-1) ** turn, [(-60 * (-1) ** turn, 30 * (turn % 2))])
        blocks.append(sum(scene.stems()))
    left = np.concatenate(blocks)[1024:, 0]
    power = np.abs(np.fft.rfft(left * np.hanning(left.size))) ** 2
    assert power[np.fft.rfftfreq(left.size, 1 / RATE) > 1500].sum() < 1e-7 * power.sum()


def test_an_impossible_placement_is_refused():
    with pytest.raises(earmeter.InputError, match="the SNR is nan"):
        SceneSource(signals.tone(1), [signals.white(1)]).steer(0, [(0, np.nan)])


@needs_data
def test_kemars_sofa_file_gives_the_shipped_head():
    head, x = read_sofa(DATA / "hrtf/mit-kemar/MIT_KEMAR_normal_pinna.sofa"), signals.speech(2)
    for azimuth_deg in (0, 45, -90):
        heard = np.column_stack([np.convolve(x, ear) for ear in head.response(azimuth_deg)])
        np.testing.assert_allclose(level_db(heard), level_db(signals.at(x, azimuth_deg)), atol=0.2)


_TURNS = np.radians(range(0, 360, 30))
_AROUND = np.column_stack((np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS))
_AHEAD = np.tile([1, 0, 0], (12, 1))


@pytest.mark.parametrize(
    ("stored", "remark"),
    [
        ({}, None),
        ({"SourcePosition": _AROUND + np.array([3, 2, 1]), "ListenerPosition": [[3, 2, 1]]}, None),
        ({"SourcePosition": _AHEAD, "ListenerView": _AROUND * [1, -1, 1]}, None),
        ({"swapped": True, "ReceiverPosition": [[0, -0.09, 0], [0, 0.09, 0]]}, None),
        ({"SourcePosition": _AROUND * [1, -1, 1]}, "clockwise"),
    ],
    ids=["plain", "listener elsewhere", "listener turns", "right ear first", "clockwise"],
)
def test_a_sofa_files_geometry_and_delays_are_honoured(tmp_path, stored, remark):
    said = []
    head = read_sofa(signals.write_sofa(tmp_path / "head.sofa", **stored), said.append)
    left, right = head.response(90)
    assert (left.sum(), right.sum()) == pytest.approx((0.25, 1), abs=0.02)
    assert left.argmax() - right.argmax() == 10
    assert [remark in text for text in said] == [True] * bool(remark)


def test_the_manifest_has_the_measured_direction_and_a_far_one_is_refused(command, tmp_path):
    signals.write_sofa(tmp_path / "front.sofa", range(-90, 91, 30))
    scene = "--sofa", "front.sofa", "--noise", "babble", "--snr", 0, "--speech-azimuth", 0
    command("simulate", "near", *scene, "--noise-azimuth", 65)
    (row,) = csv.DictReader((tmp_path / "near/manifest.csv").read_text().splitlines())
    assert float(row["noise_azimuth_deg"]) == 60
    assert "nearest" in command("simulate", "far", *scene, "--noise-azimuth", 180, status=2).stderr


def test_what_is_no_sofa_file_is_refused(wav):
    with pytest.raises(earmeter.InputError, match="not a SOFA file"):
        read_sofa(wav("head.wav", signals.white(1)))


@pytest.mark.parametrize("kind", [SceneSource, HeadsetSource])
def test_a_simulator_runs_as_a_source(kind):
    source, twin = (kind(signals.speech(2), [signals.white(2)]) for _ in range(2))
    block, stems = next(source.blocks(threading.Event())), twin.stems()
    np.testing.assert_allclose(block.samples, sum(stems), atol=1e-7)
