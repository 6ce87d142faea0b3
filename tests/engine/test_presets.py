import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import earmeter
from earmeter.cli.typed import parse_channels
from earmeter.settings.model_files import load_model
from earmeter.settings.preset_files import load_metric, shipped_names
from earmeter.settings.rig_files import load_rig
from earmeter.weights import SHIPPED, read_arrays, write_arrays
from tests import signals
from tests.signals import RATE

METRIC = """
rate_hz = 8000
top_modulation_hz = 40
[weighting]
edges_hz = [2000]
gains_db = [-15, 15]
[limit]
range_db = 30
"""


def test_the_eight_metrics_and_four_rigs_ship():
    assert len(shipped_names("metric")) == 8
    assert shipped_names("rig") == ("binaural", "both", "headset", "single", "tuning")


@pytest.mark.parametrize("text", [METRIC, "\ufeff" + METRIC.replace("\n", "\r\n"), METRIC.upper()])
def test_a_users_metric_scores_files_and_runs_live(tmp_path, text):
    (tmp_path / "mine.toml").write_bytes(text.encode())
    (tmp_path / "rig.toml").write_text(
        '[channels]\niem = 1\n[metrics]\niem = ["mine.toml", "SRMR-IEM-30"]'
    )
    x = signals.speech(3)
    assert (
        earmeter.srmr(x, RATE, tmp_path / "mine.toml").score
        == earmeter.srmr(x, RATE, "srmr-iem-30").score
    )
    scores = signals.readings(x, tmp_path / "rig.toml")[-1].scores
    assert scores["iem.mine"] == scores["iem.srmr-iem-30"] > 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("range_db", "rang_db", "limit: unknown key 'rang_db'; did you mean 'range_db'"),
        ("= 30", "= 0", "range_db is 0, but must be from 1 to 200"),
        ("= 30", "= nan", "range_db is nan"),
        ("= 30", '= 30\npeak = "top"', "limit.peak: must be band-average or time-average"),
        ("= 30", "= 30,5", "not valid TOML.*line 8"),
        ("8000", "44100", "must be 8000 or 16000"),
        ("rate_hz = 8000", "", "'rate_hz' is missing"),
        ("rate_hz", "format = 2\nrate_hz", "format is 2"),
        ("-15, 15", "1", "one value more than edges_hz"),
        ("rate_hz", "#" * 2**20 + "\nrate_hz", "at most 1,000,000 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_metric_names_its_file_key_and_range(tmp_path, old, new, cause):
    (tmp_path / "mine.toml").write_text(METRIC.replace(old, new))
    with pytest.raises(earmeter.InputError, match=f"mine.toml: .*{cause}"):
        load_metric(tmp_path / "mine.toml")


def test_a_toolbox_metric_cannot_run_live(tmp_path):
    (tmp_path / "rig.toml").write_text('channels = {iem = 1}\nmetrics = {iem = "srmr-toolbox"}')
    with pytest.raises(earmeter.InputError, match="needs a whole file"):
        load_rig(tmp_path / "rig.toml")


VALUES = st.sampled_from(
    ["1", "-3", "1e400", "nan", '"x"', "[]", "[[1]]", "{}", "{iem=1}", "{iem=[1]}", "true"]
)
KEYS = st.sampled_from(
    ["channels", "metrics", "window_s", "model", "format", "rate_hz", "limit", "name"]
)


@settings(max_examples=200)
@given(st.binary(max_size=30) | st.dictionaries(KEYS, VALUES))
def test_any_preset_gives_a_result_or_an_input_error(tmp_path_factory, content):
    if isinstance(content, dict):
        content = "\n".join(f"{key} = {value}" for key, value in content.items()).encode()
    path = tmp_path_factory.getbasetemp() / "any.toml"
    path.write_bytes(content)
    with contextlib.suppress(earmeter.InputError):
        assert load_rig(path).channels
    with contextlib.suppress(earmeter.InputError):
        assert load_metric(path).rate_hz in (8000, 16000)


def test_channels_are_read_as_people_type_them():
    assert parse_channels(" IEM = 2; oem=1, ") == {"iem": 2, "oem": 1}
    for text in ("iem", "iem=one", "iem=1,iem=2"):
        with pytest.raises(earmeter.InputError, match="iem"):
            parse_channels(text)


def test_every_shipped_model_is_small_and_has_a_card():
    cards = (signals.ROOT / "docs/models.md").read_text()
    paths = list((SHIPPED / "models").glob("*.npz"))
    assert len(paths) == 6
    for path in paths:
        assert path.stat().st_size < 2_000_000
        assert f"`{path.name}`" in cards


def test_a_damaged_or_pickled_model_is_refused(tmp_path):
    arrays, path = read_arrays(SHIPPED / "models/rf.npz"), tmp_path / "model.npz"
    for damage in (
        lambda: path.write_bytes(b"PK junk"),
        lambda: np.savez(path, format=1, kind=np.array({"a": 1})),
        lambda: np.savez(path, format=2, **arrays),
        lambda: write_arrays(path, arrays | {"children": arrays["children"][:5]}),
        lambda: write_arrays(path, arrays | {"kind": "cnn"}),
    ):
        damage()
        with pytest.raises(earmeter.InputError, match=r"model\.npz"):
            load_model(path)


def test_a_released_preset_opens_with_the_cancellers_retired_threshold():
    path = signals.ROOT / "tests/recordings/format-1/preset.toml"
    assert "freeze_db" in path.read_text()
    values = earmeter.Monitor(path, RATE).values
    assert (values["canceller.step"], values["extender.from_hz"]) == (0.04, 600)
    assert "canceller.freeze_db" not in values
