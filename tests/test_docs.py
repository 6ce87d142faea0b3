import re

import earmeter
from tests import signals

DOCS = signals.ROOT / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_api_examples_run(capsys):
    exec("\n".join(blocks("api.md", "python")), {})
    assert "(23, 8)" in capsys.readouterr().out


def test_the_preset_examples_load_and_run(tmp_path):
    for name, text in zip(("gentle", "rig"), blocks("presets.md", "toml"), strict=True):
        (tmp_path / f"{name}.toml").write_text(text)
    assert (
        earmeter.Monitor(tmp_path / "rig.toml", 16000).titles["iem.gentle"] == "In-ear Gentle IEM"
    )


def test_links_between_pages_lead_somewhere():
    pages = [signals.ROOT / "README.md", *DOCS.glob("*.md")]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []
