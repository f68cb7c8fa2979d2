"""Makes a mail of the MAPI properties in which Outlook keeps one, in a .msg file or a winmail.dat."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.parser import HeaderParser
from email.utils import format_datetime
from typing import NamedTuple

import compressed_rtf

from awbflow.domain.errors import BadDocument
from awbflow.infra.sandbox.parser_errors import damage_from
from awbflow_render.containers import mime_headers
from awbflow_render.containers.body import rtf_body
from awbflow_render.containers.body.html_body import of_html
from awbflow_render.containers.body.lines import Line, of_plain
from awbflow_render.containers.message import Message, is_blank, lines_of

SUBJECT, CLASS, BODY = 0x37, 0x1A, 0x1000
LONG_NAME, SHORT_NAME, DISPLAY_NAME, MEDIA_TYPE, CONTENT_ID, CONTENT = 0x3707, 0x3704, 0x3001, 0x370E, 0x3712, 0x3701
_SENDER_SMTP, _SENDER_ADDRESS, _SENDER_NAME, _TO, _CC = 0x5D01, 0xC1F, 0xC1A, 0xE04, 0xE03
_SENT_AT, _HEADERS, _IN_REPLY_TO, _RTF, _HTML, HTML_CODE_PAGE = 0x39, 0x7D, 0x1042, 0x1009, 0x1013, 0x3FDE
_AUTOMATIC_CLASSES = ("report.", "ipm.note.rules.", "ipm.recall", "ipm.outlook.recall")
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)


class Properties(NamedTuple):
    """Each gives the empty value for a property that is missing, or is of the other sort."""

    text: Callable[[int], str]
    data: Callable[[int], bytes]

    def number(self, tag: int, size: int = 4) -> int:
        return int.from_bytes(self.data(tag)[:size], "little")

    def first_text(self, *tags: int) -> str:
        return next(filter(None, map(self.text, tags)), "")


def message_of(its: Properties) -> Message:
    """Without its attachments."""
    name, address = its.text(_SENDER_NAME), its.first_text(_SENDER_SMTP, _SENDER_ADDRESS)
    sender = f"{name} <{address}>" if name and "@" in address and name != address else name or address
    headers = HeaderParser().parsestr(its.text(_HEADERS))
    is_automatic = its.text(CLASS).lower().startswith(_AUTOMATIC_CLASSES) or mime_headers.is_automatic(headers)
    addressed = its.text(SUBJECT), sender, its.text(_TO), its.text(_CC), str(headers.get("Date") or _sent_at(its))
    return Message(*addressed, bool(its.text(_IN_REPLY_TO)), is_automatic, _body(its))


def _sent_at(its: Properties) -> str:
    with suppress(OverflowError):
        if ticks := its.number(_SENT_AT, 8):
            return format_datetime(_EPOCH + timedelta(microseconds=ticks // 10))
    return ""


def _body(its: Properties) -> list[Line]:
    """From the richest form that it has, since the plain one lacks tables and pictures, and shows hidden text."""
    if html := its.data(_HTML):
        code_page = its.number(HTML_CODE_PAGE)
        body = lines_of(html, f"cp{code_page}" if code_page else None, is_html=True)
    else:
        body = of_html(its.text(_HTML) or _from_rtf(its))
    return of_plain(its.text(BODY)) if is_blank(body) else body


def _from_rtf(its: Properties) -> str:
    if not (packed := its.data(_RTF)):
        return ""
    try:
        with damage_from("compressed_rtf", Exception):  # it raises no other type
            rtf = compressed_rtf.decompress(packed)
    except BadDocument:
        if its.text(BODY):
            return ""
        raise
    return rtf_body.html_of(rtf)
