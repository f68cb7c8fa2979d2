"""A mail's body as lines, whether it was written in plain text, HTML or RTF."""

import re
from dataclasses import dataclass
from html import escape

PICTURE = "\ufffc"
"""Stands in a line's markup for each of its pictures."""
MOST_CHARACTERS, MOST_LINES = 1_000_000, 20_000

_QUOTE_MARKS = re.compile(r"^(?:\s*>)+")
_IN_COLUMNS = re.compile(r"\S(?: {3,}|\t)\S")
_UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u200b\ufeff\ufffc\ud800-\udfff]")
_PICTURE_IN_PLAIN = re.compile(r"\[cid:([^\]\s]{1,200})\]|<(image\d{3,}\.\w{3,4})>")


@dataclass(frozen=True)
class Placed:
    """A picture's place in the body."""

    source: str
    label: str = ""
    is_link: bool = False
    width: int | None = None
    """As it is shown, in pixels."""


@dataclass(frozen=True)
class Line:
    text: str = ""
    """What a reader sees, with a tab between cells."""
    deciding: str = ""
    """The same, without what is struck through or too faint to read."""
    markup: str = ""
    """HTML of our own making, in which the sender's text is escaped."""
    pictures: tuple[Placed, ...] = ()
    is_row: bool = False
    is_quoted: bool = False
    starts_thread: bool = False
    is_highlighted: bool = False
    inks: frozenset[str] = frozenset()
    """The colours of its words, but for links: "grey", which black is too, "red", "green" or "blue"."""


_TOO_LONG = "[The text is too long, and the rest of it is only in the mail's original.]"
TOO_LONG = Line(_TOO_LONG, markup=escape(_TOO_LONG))


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def of_plain(body: str) -> list[Line]:
    is_cut, body = len(body) > MOST_CHARACTERS, printable(body[:MOST_CHARACTERS])
    tag = "tt" if _IN_COLUMNS.search(body) else "span"
    lines: list[Line] = []
    for written in body.splitlines():
        if len(lines) == MOST_LINES:
            return [*lines, TOO_LONG]
        bare = _QUOTE_MARKS.sub("", written)
        text = " ".join(_PICTURE_IN_PLAIN.sub("", bare).split())
        pictures = tuple(Placed(f"cid:{one[1] or one[2]}") for one in _PICTURE_IN_PLAIN.finditer(bare))
        shown = escape(_PICTURE_IN_PLAIN.sub(PICTURE, bare).expandtabs().rstrip())
        markup = f'<{tag} class="spaced">{shown}</{tag}>' if shown else ""
        lines.append(Line(text, text, markup, pictures, is_quoted=bare != written))
    return [*lines, TOO_LONG] if is_cut else lines
