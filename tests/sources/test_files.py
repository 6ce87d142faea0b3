"""The files that people really have."""

import struct
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr

import earmeter
from earmeter.offline.intelligibility_rows import IntelligibilityRows
from earmeter.offline.score_rows import ScoreRows
from earmeter.settings.catalogue import load_measures
from earmeter.settings.preset_files import load_metric
from earmeter.sources.file import AudioFile
from tests import signals
from tests.signals import RATE

SPEECH = 4 * signals.speech(4)
MEASURES = [load_metric("srmr-norm"), "quality"]


def scores(path, measures=MEASURES):
    return [row["score"] for row in ScoreRows(load_measures(measures), False, None, ())(path)]


@pytest.fixture
def clean(wav):
    return scores(wav("clean.wav", SPEECH))


@pytest.mark.parametrize(
    ("container", "subtype", "within"),
    [
        ("WAV", "PCM_U8", 0.03), ("WAV", "PCM_16", 1e-3), ("WAV", "PCM_24", 1e-3),
        ("WAV", "PCM_32", 1e-3), ("WAV", "DOUBLE", 1e-3), ("WAVEX", "PCM_24", 1e-3),
        ("RF64", "FLOAT", 1e-3), ("FLAC", "PCM_24", 1e-3), ("AIFF", "PCM_16", 1e-3),
        ("OGG", "VORBIS", 0.03), ("OGG", "OPUS", 0.05), ("MP3", "MPEG_LAYER_III", 0.05),
    ],
)  # fmt: skip
def test_every_format_reads_alike_under_any_name(container, subtype, within, clean, tmp_path):
    path = tmp_path / "Prise 1 – 耳 (été).WAV"
    soundfile.write(path, SPEECH / 2, RATE, subtype, format=container)
    assert scores(path)[0] == pytest.approx(clean[0], rel=within)


@pytest.mark.parametrize("rate", [22050, 44100, 96000, 192000])
def test_the_rate_does_not_matter(rate, clean, wav):
    assert scores(wav("a.wav", soxr.resample(SPEECH, RATE, rate), rate)) == pytest.approx(
        clean, rel=0.03
    )


@pytest.mark.parametrize(("gain", "offset"), [(1e-4, 0), (0.25, 0.02), (0.02, 0.3)])
def test_a_very_low_level_or_a_dc_offset_does_not_matter(gain, offset, wav):
    measures = [*MEASURES, load_metric("srmr-iem"), load_metric("srmr")]
    expected = scores(wav("clean.wav", SPEECH), measures)
    assert scores(wav("a.wav", gain * SPEECH + offset), measures) == pytest.approx(
        expected, rel=0.02
    )
    live, plain = (signals.readings(x)[-1].scores for x in (gain * SPEECH + offset, SPEECH))
    assert live == pytest.approx(plain, rel=0.03)


def test_32_channels_get_a_row_each(wav, clean):
    assert scores(wav("a.wav", np.tile(SPEECH[:, None], 32))) == pytest.approx(32 * clean)


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("stated", [0, 6000, 0xFFFFFFFF])
def test_a_length_that_a_recorder_left_unfinished_loses_nothing(container, stated, tmp_path):
    soundfile.write(
        path := tmp_path / "a.wav", signals.twice(SPEECH / 2), RATE, "PCM_24", format=container
    )
    whole, data = AudioFile(path).whole(), bytearray(path.read_bytes())
    start = data.index(b"data") + 8
    if container == "RF64":
        struct.pack_into("<QQQ", data, 20, stated + start - 8, stated, stated // 6)
    else:
        struct.pack_into("<I", data, 4, stated and min(stated + start - 8, 0xFFFFFFFF))
        struct.pack_into("<I", data, start - 4, stated)
    path.write_bytes(data + b"\1\2")
    np.testing.assert_array_equal(AudioFile(path).whole(), whole)


@pytest.mark.parametrize(
    "trailer",
    [b"iXML" + struct.pack("<I", 9000) + b"x" * 9000, b"ID3\3" + b"x" * 9000, bytes(9000)],
)
def test_a_broadcast_wav_keeps_its_notes_out_of_the_audio(trailer, wav):
    path = wav("a.wav", SPEECH)
    data = path.read_bytes()
    body = b"WAVEbext" + struct.pack("<I", 603) + bytes(604) + data[12:] + trailer
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    np.testing.assert_array_equal(AudioFile(path).whole()[:, 0], SPEECH)


def test_one_file_for_each_microphone_reads_as_one_of_them_all(wav, command):
    pair = signals.noisy_headset(4)
    both, inner, outer = (
        wav("both.wav", pair),
        wav("ZOOM/T_Tr2.WAV", pair[:, 0]),
        wav("ZOOM/T_Tr10.WAV", pair[:, 1]),
    )
    logs = {
        command("monitor", "--file", *given, "--format", "csv").stdout
        for given in ([both], [inner, "--track", outer])
    }
    assert len(logs) == 1
    np.testing.assert_array_equal(AudioFile(inner.parent).whole(), pair)
    with pytest.raises(earmeter.InputError, match=r"not tracks of one take: .*is 4 s .* is 6 s"):
        AudioFile(inner, wav("other.wav", SPEECH))


def test_a_file_that_cannot_be_decoded_is_said_to_be(tmp_path):
    (tmp_path / "memo.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(500))
    with pytest.raises(
        earmeter.InputError, match=r"memo\.m4a: cannot decode it .*earmeter reads WAV"
    ):
        AudioFile(tmp_path / "memo.m4a")


def peak_bytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_long_file_takes_no_more_memory_and_scores_as_its_array_does(wav):
    names = "srmr-iem", "srmr-norm", "srmr-toolbox"
    measures, x = [*map(load_metric, names), "quality"], signals.speech(720)
    short, long = wav("short.wav", x[: x.size // 4]), wav("long.wav", x)
    scores(short, measures)
    (_, few), (found, many) = (
        peak_bytes(lambda p=path: scores(p, measures)) for path in (short, long)
    )
    assert many < 1.3 * few
    expected = [earmeter.srmr(x, RATE, name).score for name in names] + [
        earmeter.quality(x, RATE).score
    ]
    assert found == pytest.approx(expected, rel=1e-5)


def test_a_long_binaural_file_goes_stretch_by_stretch_to_the_same_estimate(wav):
    mixture = np.tile(sum(signals.scene(60, -5, 30)), (12, 1))
    mixture[: 125 * RATE] = 0
    path = wav("a.wav", mixture)
    (row,) = IntelligibilityRows(None, {}, [path], (), None, None, None, False)(path)
    assert row["score"] == pytest.approx(earmeter.intelligibility(mixture, RATE).score, abs=0.02)


@pytest.mark.parametrize("by_reference", [False, True])
def test_speech_that_is_drowned_half_the_time_is_half_understood(by_reference):
    speech, noise = signals.scene(0, 20, 32)
    noise[16 * RATE :] *= 100
    exact = earmeter.intelligibility(None, RATE, speech, noise).score
    found = earmeter.intelligibility(
        speech + noise, RATE, reference=signals.speech(32) if by_reference else None
    )
    assert found.score == pytest.approx(exact, abs=0.1)
    assert "drowns" in found.note
