"""What the HTML pages share. A page needs no other file, and runs no script."""

from collections.abc import Iterable
from html import escape

from earmeter.text import printable

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; media-src data:">
<title>{title}</title><style>
body {{ font: 15px/1.45 system-ui, sans-serif; max-width: 1000px; margin: 2em auto; padding: 0 1em;
  color: #1b2129; background: #fff; overflow-wrap: anywhere }}
h3 {{ margin: 1.2em 0 .2em; font-size: 1em }} p {{ margin: .3em 0; color: #55606e }}
table {{ border-collapse: collapse }} th {{ text-align: left; font-weight: 600 }}
td, th {{ overflow-wrap: break-word }}
td, th {{ padding: .15em 1.4em .15em 0; border-bottom: 1px solid #e3e7ec; vertical-align: top }}
svg {{ width: 100%; font-size: 11px; fill: #55606e }} .grid {{ stroke: #e3e7ec }}
.trace {{ fill: none; stroke: #0072b2; stroke-width: 1.5; stroke-linecap: round }}
audio {{ vertical-align: middle; margin: .2em 1.5em .2em .4em }}
.gap {{ fill: #8883 }} .marker {{ stroke: #d55e00 }}
</style></head><body><h1>{title}</h1>
{body}
<p>These are estimates: no certified fit test, and no medical device.</p></body></html>
"""


def html_text(value: object) -> str:
    return escape(printable(str(value)))


def html_table(rows: Iterable[Iterable[object]], heading: Iterable[str] = ()) -> str:
    lines = [f"<th>{html_text(cell)}</th>" for cell in heading]
    for row in rows:
        lines += ["<tr>", *(f"<td>{html_text(cell)}</td>" for cell in row)]
    return f"<table>{''.join(lines)}</table>"


def page(title: str, parts: Iterable[str]) -> str:
    """The `parts` are HTML, and the `title` is text."""
    return _PAGE.format(title=html_text(title), body="\n".join(parts))
