"""Lays a mail's text out: as pages to print, and as plain text to show."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from html import escape
from itertools import groupby

from awbflow.documents.pages import html_pages
from awbflow.domain.containers import MailText, Skip
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow_render.containers.body.lines import PICTURE, TOO_LONG, Line, printable
from awbflow_render.containers.body.pictures import as_pngs
from awbflow_render.containers.body.words import Words
from awbflow_render.containers.message import Message

_CSS = """
body { font-family: sans-serif; font-size: 10.5pt; line-height: 1.3; margin: 0; overflow-wrap: break-word }
table { border-collapse: collapse; margin: 4pt 0 }
td { border: 0.5pt solid #555; padding: 2pt 4pt; font-size: 9.5pt; vertical-align: top; overflow-wrap: normal }
.headers { border-bottom: 1pt solid black; padding-bottom: 6pt; margin-bottom: 10pt }
.quoted { border-left: 1pt solid #555; padding-left: 8pt; font-size: 9pt }
.spaced { white-space: pre-wrap }
tt { font-family: monospace; font-size: 9pt }
"""
_LINES_OF_THREAD, _LONGEST_HEADER, _MOST_SHOWN = 40, 1000, 100_000
_MOST_LINES_A_PAGE = 60
_POINTS_A_PIXEL = 0.75  # as on a screen
_WIDEST_PICTURE, _WIDEST_ON_ITS_SIDE = 500, 680  # points; a quoted one is indented
_WIDEST_UPRIGHT = 1200  # pixels; the type in a wider picture would be too small
_CUT = "[The rest of the quoted thread is not printed. It is in the mail's original.]"

Pictures = Mapping[str, bytes | str]
"""By its source, each picture that is drawn, or the words that stand in its place."""


def _headers_of(message: Message) -> list[str]:
    """From, To, Cc, Date and Subject, each on one line."""
    given = message.sender, message.to, message.cc, message.date, message.subject
    return [" ".join(printable(one).split())[:_LONGEST_HEADER] for one in given]


def as_text(message: Message, words: Words, pictures: Pictures, left_out: Skip | None) -> MailText:
    own = set(words.own)

    def shown(at: int, line: Line) -> str:
        its = (pictures[one.source] for one in line.pictures if one.source in pictures)
        text = " ".join([line.text, *(one if isinstance(one, str) else "[picture]" for one in its)]).strip()
        return f"> {text}" if text and at not in own else text

    text = re.sub(r"\n{3,}", "\n\n", "\n".join(shown(*one) for one in enumerate(message.body))).strip()
    text = text if len(text) <= _MOST_SHOWN else f"{text[:_MOST_SHOWN]}\n{TOO_LONG.text}"
    sender, to, cc, date, subject = _headers_of(message)
    return MailText(sender, to, cc, date, subject, text, left_out)


def as_pdf(message: Message, words: Words, pictures: Pictures, most_pages: int, step: Callable[[], None]) -> bytes:
    lines, own = message.body, set(words.own)
    last = max((at for at in own if lines[at].markup), default=0)
    thread = [at for at, line in enumerate(lines) if at > last and line.markup]
    if thread[_LINES_OF_THREAD:] and not words.needs_thread:
        lines = [*lines[: thread[_LINES_OF_THREAD]], Line(), Line(_CUT, markup=_CUT)]
    if sum(bool(line.text) for line in lines) > _MOST_LINES_A_PAGE * most_pages:  # laying them out would take long
        raise BadDocument(Reason.TOO_MANY_PAGES)
    files: dict[str, bytes] = {}
    tags, widest = {}, 0
    for source, picture in pictures.items():
        if isinstance(picture, str):
            tags[source] = escape(picture)
        else:
            pngs, width = as_pngs(picture)
            files |= (pieces := {f"{len(files) + at}.png": one for at, one in enumerate(pngs)})
            points = min(width * _POINTS_A_PIXEL, _WIDEST_ON_ITS_SIDE if width > _WIDEST_UPRIGHT else _WIDEST_PICTURE)
            tags[source] = "<br>".join(f'<img src="{one}" style="width:{points}pt">' for one in pieces)
            step()
            widest = max(widest, width)
    named = zip(("From", "To", "Cc", "Date", "Subject"), _headers_of(message), strict=True)
    head = "".join(f"<div><b>{name}:</b> {escape(value)}</div>" for name, value in named if value)
    elsewhere = "".join(f"<p>{tag}</p>" for source, tag in tags.items() if source not in words.places)
    for keeps_tables in True, False:
        body = "".join(_blocks(lines, own, tags, keeps_tables=keeps_tables))
        html = f'<div class="headers">{head}</div>{body}{elsewhere}'
        if pdf := html_pages.pdf_of(html, _CSS, files, most_pages, step, is_wide=widest > _WIDEST_UPRIGHT):
            return pdf
    raise BadDocument(Reason.PRINT_FAILED)


def _blocks(lines: Sequence[Line], own: set[int], tags: Mapping[str, str], *, keeps_tables: bool) -> Iterator[str]:
    marked = [(_with_pictures(line, tags), line, at in own) for at, line in enumerate(lines)]
    while marked and not marked[-1][0]:
        marked.pop()
    was_blank = True
    for (is_own, is_table), group in groupby(marked, lambda one: (one[2], one[1].is_row and keeps_tables)):
        yield "<div>" if is_own else '<div class="quoted">'
        if is_table:
            yield f"<table>{''.join(f'<tr>{markup}</tr>' for markup, _, _ in group)}</table>"
            was_blank = False
        for markup, line, _ in () if is_table else group:
            if markup or not was_blank:
                yield f'<div dir="{_direction(line.text)}">{markup.replace("</td>", " | ") or "&#160;"}</div>'
            was_blank = not markup
        yield "</div>"


def _with_pictures(line: Line, tags: Mapping[str, str]) -> str:
    first, *rest = line.markup.split(PICTURE)
    markup = first + "".join(tags.get(one.source, "") + after for one, after in zip(line.pictures, rest, strict=False))
    return markup if line.text or line.is_row or any(one.source in tags for one in line.pictures) else ""


def _direction(text: str) -> str:
    first = next((kind for one in text if (kind := unicodedata.bidirectional(one)) in ("L", "R", "AL")), "L")
    return "ltr" if first == "L" else "rtl"
