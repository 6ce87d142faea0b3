import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmeter import InputError
from earmeter.table import read_table


def scores(folder, text):
    path = folder / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, ["noise_name", "score"]).shares("score")


@pytest.mark.parametrize(
    "text",
    [
        "noise_name,score\na,0.25\nb,1\n",
        "\ufeffNoise Name;SCORE\r\na;0,25\r\n;\r\n\r\nb;1\r\n",
        "Test of 3 May; scores, by noise\n\n score \tnoise-name\t\n25\ta\t\n100\tb\t\n",
        'noise_name,score\na,"0,25"\nb,"1,0"',
        "noise_name,score\na,25 %\nb,100%",
        "sep=;\nnoise_name;Score (%)\na;25,0\nb;100",
    ],
)
def test_a_table_is_read_as_spreadsheets_save_it(tmp_path, text):
    assert scores(tmp_path, text) == [0.25, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("noise_name,result\na,1", "row 1: the column 'score' is missing"),
        ("x,y\n1,2", "no header row"),
        ("noise_name,score", "no rows"),
        ("noise_name,score,Score\na,1,1", "twice"),
        ("noise_name,score\na,1\nb,", "row 3: the column 'score' is empty"),
        ("noise_name,score\na,good", "row 2: 'good'.*not a number"),
        ("noise_name,score\na,0,25", "row 2: .*decimal comma"),
        ("noise_name,score,notes\na,0,25,", "row 2: .*decimal comma"),
        ("noise_name,score\na,0.5\nb,85", "row 3: 85 .* not a share"),
        ("noise_name,score\na,1\nb,4.5", "row 3: 4.5 .* not a share"),
        ("noise_name,score\na,50\nb,120", "row 3: 120"),
        ("noise_name,score\né,1".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_row_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        scores(tmp_path, text)


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*',;\n\r"%\0 ', "score", "noise_name", "1", "0.5", "e99", "-"])))
def test_any_text_gives_shares_or_an_input_error(tmp_path_factory, pieces):
    for header in ("", "noise_name,score\n"):
        with contextlib.suppress(InputError):
            assert all(
                0 <= s <= 1
                for s in scores(tmp_path_factory.getbasetemp(), header + "".join(pieces))
            )
