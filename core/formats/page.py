"""The pieces of an HTML page. Every text that they are given stays text."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; color: #1c1e22 }
table { border-collapse: collapse; margin: 1em 0 } img { max-width: 100% }
th, td { padding: .3em .8em; border-bottom: 1px solid #ddd; text-align: left; font-variant-numeric: tabular-nums }
figure { display: inline-block; vertical-align: top; width: 19.5em; margin: 0 .6em 1em 0 }
figcaption { font-size: 85%; overflow-wrap: anywhere }
"""


def document(title: str, pieces: Iterable[str]) -> str:
    head = f'<!doctype html><meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    return "\n".join([head, text("h1", title), *pieces])


def text(tag: str, content: str) -> str:
    return f"<{tag}>{escape(content)}</{tag}>"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(text(tag, cell) for cell in cells)}</tr>"

    return f"<table>{line('th', header) if header else ''}{''.join(line('td', row) for row in rows)}</table>"


def picture(data: bytes, kind: str, description: str) -> str:
    """Held within the page. `kind` is 'svg+xml' or 'jpeg'."""
    return f'<img src="data:image/{kind};base64,{b64encode(data).decode()}" alt="{escape(description)}">'


def figure(image: str, caption: str) -> str:
    return f"<figure>{image}{text('figcaption', caption)}</figure>"
