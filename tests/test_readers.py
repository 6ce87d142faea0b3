"""Whatever is in a preset, a table or a recording, the outcome is a result or an InputError."""

import shutil
from contextlib import suppress

import pytest
import tomli_w
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import earmeter
from earmeter.engine.session import Session
from earmeter.lab.ratings import read_ratings
from earmeter.lab.train import Manifest
from earmeter.settings.preset_files import load_metric
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter.sinks.report import report
from earmeter.sources.recording import Recording
from earmeter.weights import SHIPPED
from earmeter_dsp.srmr.metric import Metric
from tests import signals

RECORDING = signals.ROOT / "tests/recordings/format-1"
many = settings(max_examples=120, suppress_health_check=list(HealthCheck))

_WORDS = st.sampled_from(
    [*Rig.__struct_fields__, *Metric.__struct_fields__, "format", "iem", "oem", "left",
     "srmr", "dnn",
     "canceller", "extender", "step", "on", "range_db", "edges_hz", "gains_db", "", "\0", "~x", "/"]
)  # fmt: skip
_VALUES = st.recursive(
    _WORDS
    | st.text(max_size=5)
    | st.integers(-2, 9)
    | st.floats()
    | st.booleans()
    | st.dates()
    | st.just(10**400),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=3),
    max_leaves=5,
)
_SCRAPS = st.binary(max_size=4) | st.sampled_from(
    [
        b"nan",
        b"inf",
        b"-",
        b"1e99",
        b"9" * 30,
        b"\n",
        b",",
        b'"',
        b"=",
        b"\xff" * 4,
        b"\0" * 4,
        b"[",
        b"set",
        b"gap",
    ]
)
_DAMAGE = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 8), _SCRAPS), min_size=1, max_size=3)


def damaged(data, damage, within=None):
    for share, length, scrap in damage:
        at = round(share * (within or len(data)))
        data = data[:at] + scrap + data[at + length :]
    return data


def outcome(read):
    with suppress(earmeter.InputError):
        return read()
    return "refused"


@many
@given(st.dictionaries(_WORDS, _VALUES, max_size=2))
def test_a_preset_with_any_keys(tmp_path, table):
    path = tmp_path / "p.toml"
    path.write_text(tomli_w.dumps({"channels": {"iem": 1, "oem": 2}} | table), "utf-8")
    assert outcome(lambda: earmeter.Monitor(path, 8000).push(signals.noisy_headset()[:1300]))
    path.write_text(tomli_w.dumps({"rate_hz": 8000, "top_modulation_hz": 40} | table), "utf-8")
    assert outcome(lambda: load_metric(path))


@many
@given(_DAMAGE)
def test_a_preset_with_any_damage(tmp_path, damage):
    path = tmp_path / "p.toml"
    path.write_bytes(damaged((RECORDING / "preset.toml").read_bytes(), damage))
    assert outcome(lambda: load_rig(path))
    path.write_bytes(damaged((SHIPPED / "metrics/srmr-iem.toml").read_bytes(), damage))
    assert outcome(lambda: load_metric(path))


@many
@given(_DAMAGE)
def test_a_manifest_or_a_table_of_ratings_with_any_damage(tmp_path, damage):
    (tmp_path / "a.wav").touch()
    rows = "".join(f"a.wav,a.wav,n{n % 2},0.{n},a.wav,{n}\n" for n in range(12))
    path = tmp_path / "t.csv"
    path.write_bytes(damaged(f"speech,noise,noise_name,score,file,rating\n{rows}".encode(), damage))
    assert outcome(lambda: Manifest(path, "score", {"noise_name": ["n1"]}))
    assert outcome(lambda: read_ratings(path, (), None))


@pytest.mark.parametrize("name", ["recording.toml", "events.csv", "readings.csv", "audio.wav"])
@settings(many, max_examples=50)
@given(_DAMAGE)
def test_a_recording_with_any_damage(tmp_path, name, damage):
    shutil.copytree(RECORDING, tmp_path, dirs_exist_ok=True)
    header_bytes = 100 if name == "audio.wav" else None
    (tmp_path / name).write_bytes(damaged((RECORDING / name).read_bytes(), damage, header_bytes))

    def replay():
        source = Recording(tmp_path)
        return [None, *Session(source, source.usual_rig(), real_time=False).readings()]

    assert outcome(replay)
    assert outcome(lambda: report(Recording(tmp_path)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("windw_s = 4", "p.toml: unknown key 'windw_s'; did you mean 'window_s'"),
        ("window_s = 9000", "p.toml: window_s is 9000, but must be from 1 to 600"),
        ("#" * 2_000_000, "at most 1,000,000 bytes"),
        ("metrics.iem = [" + "{rate_hz = 8000, top_modulation_hz = 40}," * 500 + "]", "at most 16"),
    ],
    ids=["misspelt", "impossible", "huge", "many metrics"],
)
def test_a_refusal_names_the_file_the_key_and_the_range(text, message, tmp_path):
    (tmp_path / "p.toml").write_text(f"{text}\n[channels]\niem = 1")
    with pytest.raises(earmeter.InputError, match=message):
        load_rig(tmp_path / "p.toml")
