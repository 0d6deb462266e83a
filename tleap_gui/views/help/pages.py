"""Reading the manual's pages: as HTML that Qt can show, and as sections to search.

A page's path is the one that it has in the source tree, such as `/docs/guide.md`, so that its links hold as written.
"""

import html
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from urllib.parse import urljoin

from markdown_it import MarkdownIt
from markdown_it.token import Token

from tleap_gui.views.help.topics import CONTENTS

_RESOURCES = Path(str(files("resources")))
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_EXCERPT_BEFORE, _EXCERPT_LENGTH = 6, 120


@dataclass(frozen=True)
class Section:
    address: str
    """The page's path, and after # the heading's anchor."""
    title: str
    level: int
    text: str


@dataclass(frozen=True)
class Page:
    html: str
    sections: tuple[Section, ...]
    links: tuple[str, ...]
    """The addresses of its links and pictures."""


@dataclass(frozen=True)
class Match:
    section: Section
    page_title: str
    excerpt: str


def address_of(topic: str) -> str:
    """`topic` is written as a link in one of the pages would be."""
    return urljoin("/docs/", topic)


def locate(path: str) -> Path | None:
    """A wheel holds the manual in `resources`. In the source tree it is beside that."""
    places = (root / path.lstrip("/") for root in (_RESOURCES, _RESOURCES.parent))
    return next((place for place in places if place.is_file()), None)


@cache
def read_page(path: str) -> Page:
    """A file that is not Markdown, such as the licence, is shown as it is."""
    file = locate(path)
    text = file.read_text("utf-8") if file else "This page of the manual is missing. Install the app again."
    if not path.endswith(".md"):
        return Page(f"<pre>{html.escape(text)}</pre>", (), ())
    tokens, links = _MARKDOWN.parse(text), []
    for opening, block in pairwise(tokens):
        for token in block.children or ():
            if token.type == "image":
                opening.attrs["class"] = "picture"
            for attribute in token.attrs.keys() & {"href", "src"}:
                links.append(urljoin(path, str(token.attrs[attribute])))
                token.attrs[attribute] = links[-1]
    sections = []
    starts = [number for number, token in enumerate(tokens) if token.type == "heading_open"]
    for start, end in pairwise([*starts, len(tokens)]):
        title, body = _plain(tokens[start + 1]), " ".join(filter(None, map(_plain, tokens[start + 2 : end])))
        anchor = re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")  # as GitHub makes it
        tokens[start].attrs["id"] = anchor
        sections.append(Section(f"{path}#{anchor}", title, int(tokens[start].tag[1:]), body))
    return Page(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}), tuple(sections), tuple(links))


def contents() -> dict[str, list[Page]]:
    return {part: [read_page(address_of(f"{name}.md")) for name in names] for part, names in CONTENTS.items()}


def search(query: str) -> list[Match]:
    """The sections that hold every word. Those with the words in their heading come first, then by the phrase."""
    words, found = query.lower().split(), []
    for page in (page for pages in contents().values() for page in pages):
        for section in page.sections:
            title, text = section.title.lower(), section.text.lower()
            if words and all(word in title or word in text for word in words):
                phrase = " ".join(words)
                rank = -sum(word in title for word in words), -text.count(phrase)
                excerpt = _excerpt(section.text, text.find(phrase if phrase in text else words[0]))
                found.append((rank, Match(section, page.sections[0].title, excerpt)))
    return [match for _, match in sorted(found, key=lambda pair: pair[0])]


def _excerpt(text: str, position: int) -> str:
    start = text.rfind(" ", 0, max(position - _EXCERPT_BEFORE, 0)) + 1
    return ("…" if start else "") + text[start : start + _EXCERPT_LENGTH]


def _plain(token: Token) -> str:
    if token.children:
        return "".join(" " if child.type == "softbreak" else child.content for child in token.children)
    return " ".join(token.content.split())
