"""Takes what its sender wrote from a mail's body, and leaves the thread that it quotes.

Quotations are told mostly by their shape, since each mail program marks them in its user's language.
"""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from itertools import takewhile

from awbflow.domain.next_shipment import NEXT_SHIPMENT

_MOST_READ, _MOST_KEPT = 1_000_000, 20_000
_MAY_HOLD_A_NUMBER = re.compile(r"\d(?:\D{0,5}\d){6}")
_ADDRESS = re.compile(r"\w@\w")
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)|\b\d\d?[./-]\d\d?[./-]\d\d\b")
_HEADER = re.compile(r"\*?[^\W\d_]+(?:[ -][^\W\d_]+){0,2} ?[:：]")  # noqa: RUF001
_BANNER = re.compile(r"-{2,} ?[^\W\d_][^\d]{1,40}?-{2,}")
_ENDS_IN_COLON = re.compile(r"[:：]$")  # noqa: RUF001
_LONG_NUMBER = re.compile(r"\d{7}|\d{4}[ -]\d{4}")
_WROTE = re.compile(
    r"wrote|schrieb|écrit|escri|escrev|scritto|schreef|skrev|napis|naps|yazd|kirjoitti|写道|寫道|пише", re.IGNORECASE
)
_SUBJECT = re.compile(
    r"\*?(?:subject|betreff|objet|sujet|asunto|assunto|oggetto|onderwerp|[eä]mne|aihe|temat|předmět|tárgy|konu"
    r"|тема|θέμα|主题|主旨|件名|제목) ?[:：]",  # noqa: RUF001
    re.IGNORECASE,
)
_HEADERS_A_BLOCK, _FEWEST_HEADERS, _LONGEST_HEADER = 8, 2, 300

_UNSEEN_TAGS = {"head", "style", "script", "title", "s", "del", "strike", "blockquote"}
_UNSEEN_STYLE = re.compile(r"display:none|visibility:hidden|font-size:0(?![.\d])|line-through")
_QUOTE = re.compile(r"gmail_quote|yahoo_quoted|protonmail_quote|moz-cite-prefix|moz-forward-container")
_THREAD_FOLLOWS = re.compile(r"divRplyFwdMsg|appendonsend|OLK_SRC_BODY_SECTION|mail-editor-reference-message")
_BREAKS = {"p": "\n\n", "hr": "\n\n", "table": "\n\n", "td": " ", "th": " "} | dict.fromkeys(
    ("br", "div", "li", "tr"), "\n"
)
_NEVER_CLOSED = {"br", "hr", "img", "meta", "link", "input", "col", "wbr"}


def of_plain(body: str) -> str:
    """The fresh paragraphs in which there may be a number, each with the one before it."""
    lines = [" ".join(line.split()) for line in body[:_MOST_READ].splitlines()]
    paragraphs = re.split(r"\n{2,}", "\n".join(_unquoted(lines)).strip())
    if not any(map(_MAY_HOLD_A_NUMBER.search, paragraphs)):
        found = NEXT_SHIPMENT.search("\n".join(paragraphs))
        return found[0] if found else ""  # all that is needed to know that a reply's subject is left over
    if sum(map(len, paragraphs)) > _MOST_KEPT:
        wanted = {at - back for at, one in enumerate(paragraphs) if _MAY_HOLD_A_NUMBER.search(one) for back in (0, 1)}
        paragraphs = [one for at, one in enumerate(paragraphs) if at in wanted]
    return "\n\n".join(paragraphs)[:_MOST_KEPT]


def of_html(body: str) -> str:
    parser = _SeenText()
    try:
        parser.feed(body[:_MOST_READ])
        parser.close()
    except AssertionError:  # its answer to a broken declaration
        pass
    return of_plain("".join(parser.pieces))


def _unquoted(lines: list[str]) -> Iterator[str]:
    """An answer may stand between or under lines that are marked as quoted. An unmarked thread runs to the end."""
    written = [(at, line) for at, line in enumerate(lines) if line]
    left_out = set()
    for place, (at, line) in enumerate(written):
        ahead = [one for _, one in written[place : place + _HEADERS_A_BLOCK]]
        if line.startswith(">"):
            left_out.add(at)
        elif length := _attribution(ahead):
            if ahead[length:] and not ahead[length].startswith(">"):
                lines = lines[:at]
                break
            left_out.update(one for one, _ in written[place : place + length])
        elif _starts_headers(ahead) or (_BANNER.fullmatch(line) and ahead[1:] and _HEADER.match(ahead[1])):
            lines = lines[:at]
            break
    return ("" if at in left_out else line for at, line in enumerate(lines))


def _attribution(ahead: list[str]) -> int:
    """How many lines say who wrote and when, as "On DATE, NAME wrote:" does. Some programs wrap it."""
    for length in 1, 2:
        text, is_before_a_quote = " ".join(ahead[:length]), "".join(ahead[length:]).startswith(">")
        names_a_writer = is_before_a_quote or _ADDRESS.search(text) or _WROTE.search(text)
        if _ENDS_IN_COLON.search(text) and _YEAR.search(ahead[0]) and names_a_writer:
            return 0 if _has_long_number(text) else length
    return 0


def _starts_headers(ahead: list[str]) -> bool:
    """Whether these are a quoted mail's From, Sent, To and Subject, and no list of a shipment's details.

    They have a subject, or start with an address and have a date or another address.
    """
    if not _HEADER.match(ahead[0]):
        return False
    every = [line for line in ahead if _HEADER.match(line)]
    headers = list(takewhile(lambda line: _SUBJECT.match(line) or not _has_long_number(line), every))
    if len(headers) < _FEWEST_HEADERS or headers[0] != ahead[0]:
        return False
    addresses, is_dated = sum(bool(_ADDRESS.search(line)) for line in headers), any(map(_YEAR.search, headers))
    if any(map(_SUBJECT.match, headers)):
        return bool(addresses) or is_dated or not _SUBJECT.match(headers[0])
    return len(headers) > _FEWEST_HEADERS and bool(_ADDRESS.search(headers[0])) and (is_dated or addresses > 1)


def _has_long_number(line: str) -> bool:
    return any(_LONG_NUMBER.search(part) for part in re.split(r"\S*@\S*", line[:_LONGEST_HEADER]))


class _SeenText(HTMLParser):
    """The text that a reader sees, with each quotation as a line that is marked as quoted."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._skipping: str | None = None
        self._depth = 0
        self._has_ended = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        names, style = f"{given.get('id')} {given.get('class')}", given.get("style", "").replace(" ", "").lower()
        if tag == "body":  # its head need not have been closed
            self._skipping = None if self._skipping == "head" else self._skipping
        if self._skipping:
            self._depth += tag == self._skipping
            return
        self._has_ended |= bool(_THREAD_FOLLOWS.search(names))
        is_quote = tag == "blockquote" or _QUOTE.search(names)
        self.pieces.append("\n>\n" if is_quote else _BREAKS.get(tag, ""))
        is_unseen = tag in _UNSEEN_TAGS or "hidden" in given or _UNSEEN_STYLE.search(style)
        if (is_quote or is_unseen) and tag not in _NEVER_CLOSED:
            self._skipping, self._depth = tag, 1

    def handle_endtag(self, tag: str) -> None:
        if tag == self._skipping:
            self._depth -= 1
            self._skipping = tag if self._depth else None
        elif not self._skipping and tag in ("p", "table"):
            self.pieces.append("\n\n")

    def handle_data(self, data: str) -> None:
        if not (self._skipping or self._has_ended):
            self.pieces.append(re.sub(r"\s+", " ", data))
