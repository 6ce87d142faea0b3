import contextlib

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmeter import InputError
from earmeter.settings.preset_files import load_metric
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
        'noise_name,score,note\na,0.25,"loud,\nthen soft"\nb,1,"very" loud',
        "noise_name,score\ra,0.25\rb,1",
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
        ('noise_name,score,note\na,1,"loud\nb,1,ok\nc,0,ok', "line 2: a quotation mark opens"),
        ('noise_name,score,note\na,1,"loud\nb,1,ok\nc,0,12"\nd,1,', "line 2: a quotation mark"),
        ('noise_name,score,note\na,1,ok\nb,1,"loud\nc,0', "line 3: a quotation mark"),
        ("noise_name,Score (first),Score (second)\na,1,0", "column 2 and .* column 3"),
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_accents_survive_each_encoding_that_excel_and_notepad_use(tmp_path, encoding):
    (path := tmp_path / "t.txt").write_text("noise_name\tscore\nCafé – 5 €\t1", encoding)
    assert read_table(path, ["noise_name"]).texts("noise_name") == ["Café – 5 €"]
    path.write_text('title = "Café"\nrate_hz = 8000\ntop_modulation_hz = 40', encoding)
    assert load_metric(path).title == "Café"


def test_a_workbook_is_read_from_the_one_sheet_that_holds_the_table(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["Notes on the test"])
    sheet = book.create_sheet("Results")
    for row in (["3 May"], [], [None, "Noise name", "Score"], [None, 7, 0.25], [None, "b", 1]):
        sheet.append(row)
    book.save(path)
    table = read_table(path, ["noise_name", "score"])
    assert (table.texts("noise_name"), table.shares("score")) == (["7", "b"], [0.25, 1])
    assert [row for row, _ in table.rows] == [4, 5]
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="sheets Results and Results Copy"):
        read_table(path, ["noise_name", "score"])


def test_what_stands_in_brackets_tells_columns_apart(tmp_path):
    (path := tmp_path / "t.csv").write_text("file,POLQA (NB),POLQA (SWB),PESQ (NB)\na,1,2,3")
    table = read_table(path, ["file"], also=["polqa (swb)", "POLQA (NB)", "PESQ"])
    assert list(table.rows[0][1].values()) == ["a", "2", "1", "3"]
    with pytest.raises(InputError, match=r"'PESQ \(WB\)' is missing"):
        read_table(path, ["file"], also=["PESQ (WB)"])
