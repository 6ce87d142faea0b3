"""Compressed files are read whole, whatever length they state, or refused with the place."""

import io
import json

import av
import numpy as np
import pytest
import soundfile

from earmeter import InputError
from earmeter.sources.file import AudioFile
from tests.signals import RATE, not_on_windows, speech, tone, white

SPEECH = 3 * speech(6)
SUBTYPES = {"MP3": "MPEG_LAYER_III", "OGG": "VORBIS", "FLAC": "PCM_24", "WAV": "PCM_16"}


def stored(kind, audio=SPEECH, rate=RATE):
    soundfile.write(data := io.BytesIO(), audio, rate, SUBTYPES[kind], format=kind)
    return data.getvalue()


def by_ffmpeg(container, codec, tracks=1, **options):
    with av.open(data := io.BytesIO(), "w", container, options) as file:
        for stream in [file.add_stream(codec, RATE, layout="mono") for _ in range(tracks)]:
            frame = av.AudioFrame.from_ndarray(SPEECH[None], "fltp", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            file.mux(stream.encode(frame) + stream.encode())
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def from_bytes(data):
        (path := tmp_path / "take").write_bytes(data)
        file = AudioFile(path)
        samples = file.whole()
        assert len(samples) == round(file.duration_s * file.sample_rate)
        return samples

    return from_bytes


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("mp3", "mp3", {"write_xing": "0"}),
        ("ipod", "aac", {}),
        ("mp4", "aac", {}),
        ("mp4", "alac", {}),
    ],
)
def test_an_mp3_with_no_length_and_a_phones_files_are_read_whole(read, container, codec, options):
    samples = read(by_ffmpeg(container, codec, **options))
    assert len(samples) == pytest.approx(SPEECH.size, abs=0.15 * RATE)
    assert samples.std() == pytest.approx(SPEECH.std(), rel=0.1)


def test_a_flac_file_of_unknown_length_is_read_to_the_last_bit(read):
    data = bytearray(stored("FLAC"))
    expected = soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)[0]
    data[22:26] = bytes(4)  # the count of samples
    np.testing.assert_array_equal(read(data), expected)


@pytest.mark.parametrize("kind", ["MP3", "OGG", "FLAC"])
def test_joined_files_are_read_to_the_end(read, kind):
    samples = read(stored(kind) + stored(kind, SPEECH[: 4 * RATE]))
    assert len(samples) == pytest.approx(10 * RATE, abs=0.2 * RATE)  # an encoder pads each part


@pytest.mark.parametrize("seed", range(4))
def test_a_picture_in_the_tag_between_joined_mp3_files_is_no_damage(read, seed):
    tagged = b"ID3\3\0\0\0\2\0\0" + np.random.default_rng(seed).bytes(2 << 14) + stored("MP3")
    assert len(read(2 * tagged)) == pytest.approx(12 * RATE, abs=0.3 * RATE)


@pytest.mark.parametrize("kind", ["MP3", "OGG", "FLAC"])
def test_a_hole_is_refused_with_its_time(read, kind):
    data = bytearray(stored(kind, white(20, 0.1)))
    data[len(data) // 2 : len(data) // 2 + 9000] = bytes(9000)
    with pytest.raises(InputError, match=r"damaged at (8|9|10)\.\d s"):
        read(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: stored("FLAC")[:60000], r"cut short at \d\.\d s of 6\.0 s"),
        (lambda: 2 * stored("WAV"), "several WAV files joined"),
        (lambda: stored("MP3") + stored("MP3", rate=44100), "rate or channels"),
        (lambda: stored("OGG") + stored("OGG", np.c_[SPEECH, SPEECH]), "rate or channels"),
        (lambda: by_ffmpeg("mp4", "aac", tracks=2), "2 audio tracks"),
        (lambda: b"ffconcat version 1.0\nfile other.wav\n", "cannot decode"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data())


@pytest.mark.parametrize("channels", [3, 4, 6, 8])
def test_an_ogg_file_keeps_the_order_of_its_channels(read, channels):
    levels = np.geomspace(0.05, 0.5, channels)
    found = read(stored("OGG", tone(1, 60, 1)[:, None] * levels))
    assert np.argsort(found.std(axis=0)).tolist() == list(range(channels))


@not_on_windows("symbolic links for every user")
def test_every_file_in_a_folder_gets_a_row_and_only_audio_can_fail(command, wav, tmp_path):
    wav("takes/a.wav", SPEECH)
    (tmp_path / "takes/linked").symlink_to(wav("elsewhere/b.wav", SPEECH).parent)
    (tmp_path / "takes/linked/loop").symlink_to(tmp_path / "takes")
    for name, data in {"c": stored("FLAC"), "notes.txt": b"Take 1", ".DS_Store": b"x"}.items():
        (tmp_path / "takes" / name).write_bytes(data)
    rows = map(json.loads, command("score", "takes", "--format", "json").stdout.splitlines())
    assert {row["file"]: bool(row["score"]) for row in rows} == {
        "takes/a.wav": True,
        "takes/c": True,
        "takes/linked/b.wav": True,
        "takes/notes.txt": False,
    }
    (tmp_path / "takes/d.mp4").write_bytes(b"broken")
    assert "d.mp4" in command("score", "takes", status=1).stdout


def test_a_tag_that_is_not_utf_8_is_no_obstacle(read):
    file = io.BytesIO()
    with soundfile.SoundFile(file, "w", RATE, 1, format="FLAC") as sound:
        sound.title = "Quebec"
        sound.write(speech(2))
    assert b"Quebec" in file.getvalue()
    assert len(read(file.getvalue().replace(b"Quebec", b"Qu\xe9bec"))) == 2 * RATE
