import pytest
from PySide6.QtWidgets import QFileDialog

from earmeter.errors import InputError
from earmeter.ui.controls.saving import save_as


def write(path):
    path.write_text("kept")


def refuse(path):
    raise InputError("there is nothing to save")


@pytest.mark.parametrize(
    ("name", "writer", "expected"),
    [
        ("a.toml", write, ["Saved {}"]),
        ("gone/a.toml", write, ["{} was not saved: No such file or directory"]),
        ("a.toml", refuse, ["there is nothing to save"]),
        ("", write, []),
    ],
)
def test_saving_says_how_it_went(tmp_path, monkeypatch, name, writer, expected):
    path, said = name and str(tmp_path / name), []
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (path, ""))
    save_as(None, "Save", "a.toml", "*.toml", writer, said.append)
    assert said == [text.format(path) for text in expected]
