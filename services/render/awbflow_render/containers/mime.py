"""Reads MIME mail, as it travels and as it is saved in .eml files."""

import binascii
import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from email.errors import CloseBoundaryNotFoundDefect, MultipartInvariantViolationDefect, StartBoundaryNotFoundDefect
from email.message import EmailMessage
from email.parser import BytesFeedParser
from itertools import chain
from typing import cast

from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import SIGNED, TNEF
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.parser_errors import damage_from, is_refusal
from awbflow_render.containers import mime_headers, smime, tnef
from awbflow_render.containers.attachments import is_document
from awbflow_render.containers.body.lines import Line
from awbflow_render.containers.message import Attachment, Message, Unreadable, is_blank, is_rest_of_body, lines_of

HEAD_BYTES = 256 * 1024

_STARTS_WITH_HEADER = re.compile(rb"\s*(From .*\n)?[!-9;-~]+:")
_BLANK_LINE = re.compile(rb"\n\r?\n|\r\r")
_NEXT_IN_MBOX = re.compile(rb"\n\r?\nFrom \S+ .*\r?\n[!-9;-~]+:")
_UUENCODED = re.compile(rb"^begin [0-7]{3,4} ([^\r\n]+)\r?\n((?:[ -`]{0,90}\r?\n)+?)end\b", re.MULTILINE)
_DELIMITER = re.compile(r"^--(\S{1,100})[ \t]*\r?\n[Cc]ontent-", re.MULTILINE)
_ENCODING = "Content-Transfer-Encoding"
_BODY = ("text/plain", "text/html", "text/enriched")
_FOR_OTHER_DEVICES = ("text/watch-html", "text/x-amp-html")
_ENCRYPTED = ("multipart/encrypted", "application/x-microsoft-rpmsg-message")
_DEEPEST = 100

Part = Attachment | Unreadable | Message


def is_mime(head: bytes) -> bool:
    headers = _BLANK_LINE.split(head.removeprefix(codecs.BOM_UTF8).lstrip(), 1)[0]
    names = {line.partition(b":")[0] for line in headers.lower().splitlines()}
    usual = {b"from", b"to", b"date", b"subject", b"received", b"mime-version", b"message-id"}
    return _STARTS_WITH_HEADER.match(headers) is not None and len(names & usual) >= 2


def is_entity(content: bytes) -> bool:
    """Whether it is a mail's body with its own headers, as what S/MIME signs is."""
    headers = _BLANK_LINE.split(content[:HEAD_BYTES].lstrip(), 1)[0]
    return bool(_STARTS_WITH_HEADER.match(headers) and re.search(rb"(?im)^content-type:", headers))


def read(data: bytes, most_parts: int) -> Message:
    with _as_bad_document():
        return _message(_parsed(data), most_parts)


@contextmanager
def _as_bad_document() -> Iterator[None]:
    """Turns the email library's errors on malformed mail into BadDocument. It parses a header only when asked."""
    try:
        with damage_from("email", AttributeError):
            yield
    except RecursionError as error:
        if is_refusal(error, "email", RecursionError):
            raise BadDocument(Reason.NESTED_TOO_DEEP) from None
        raise


def _parsed(data: bytes) -> EmailMessage:
    data = mime_headers.indented(data.removeprefix(codecs.BOM_UTF8).lstrip())
    if data.startswith(b"From ") and _NEXT_IN_MBOX.search(data):  # all but its first mail would be lost
        raise BadDocument(Reason.NOT_A_DOCUMENT)
    parser = BytesFeedParser(policy=mime_headers.POLICY)
    for start in range(0, len(data), MEGABYTE):  # given at once, it would be held several times over
        parser.feed(data[start : start + MEGABYTE])
    return cast(EmailMessage, parser.close())


def _message(whole: EmailMessage, most_parts: int) -> Message:
    subject, sender, to, cc, date = (str(whole.get(name, "")) for name in ("Subject", "From", "To", "Cc", "Date"))
    walk = _Walk(most_parts)
    body = walk.body_of(whole, _DEEPEST)
    if _has(whole, CloseBoundaryNotFoundDefect):  # whole attachments may have gone with it
        walk.parts.append(Unreadable("missing end of the mail", Reason.DAMAGED_FILE))
    message = Message(subject, sender, to, cc, date, "In-Reply-To" in whole, mime_headers.is_automatic(whole), body)
    parts: Iterator[Part] = walk.read_parts()
    for winmail in walk.winmails:
        if winmail.subject in subject:  # it is only a wrapping
            message.body, parts = _merged(message.body, winmail.body), chain(parts, winmail.parts)
        else:
            parts = chain(parts, [winmail])
    return replace(message, parts=parts, body=[] if walk.is_encrypted else message.body)


class _Walk:
    """Goes through one mail's parts, and tells its body from what is attached."""

    def __init__(self, most_parts: int) -> None:
        self._most_parts = most_parts
        self.parts: list[EmailMessage | Part] = []
        self.winmails: list[Message] = []
        self.is_encrypted = False

    def body_of(self, part: EmailMessage, depth: int) -> list[Line]:
        if depth <= 0:
            raise BadDocument(Reason.NESTED_TOO_DEEP)
        media_type, name = part.get_content_type(), part.get_filename("")
        if media_type in _ENCRYPTED or name.lower().endswith(".rpmsg"):
            self._refuse(name or "encrypted mail", Reason.ENCRYPTED_MAIL)
        elif _has(part, StartBoundaryNotFoundDefect, MultipartInvariantViolationDefect):
            if not part.get_boundary() and (found := _DELIMITER.search(text := str(part.get_payload()))):
                header = f'Content-Type: {media_type}; boundary="{found[1]}"\n\n'
                return self.body_of(_parsed((header + text).encode(errors="surrogateescape")), depth // 2)
            self._refuse(name or "unreadable part of the mail", Reason.DAMAGED_FILE)
        elif media_type in ("message/partial", "message/external-body"):  # what it stands for is elsewhere
            self._refuse(name or "part of another mail", Reason.NOT_A_DOCUMENT)
        elif part.get_content_maintype() == "multipart":
            bodies = [self.body_of(one, depth - 1) for one in cast(list[EmailMessage], part.get_payload())]
            if media_type == "multipart/alternative":  # the last is the one that people see
                return next((one for one in reversed(bodies) if not is_blank(one)), [])
            return [line for one in bodies for line in one]
        elif part.is_multipart():
            self.parts.append(part)
        else:
            return self._body_in(part, media_type, name, depth)
        return []

    def _body_in(self, part: EmailMessage, media_type: str, name: str, depth: int) -> list[Line]:
        content, is_attached = _content(part), bool(name or part.is_attachment())
        try:
            if TNEF.starts(content):
                self.winmails.append(tnef.read(content, self._most_parts))
                return []
            if SIGNED.starts(content) and is_entity(inside := smime.signed_content(content) or b""):
                return self.body_of(_parsed(inside), depth // 2)
        except BadDocument as unreadable:
            self._refuse(name or "unreadable part of the mail", unreadable.reason)
            return []
        is_text = is_rest_of_body(name) or (media_type in _BODY and not is_attached)
        if is_text and not is_document(content):
            if content.lstrip().startswith(b"-----BEGIN PGP MESSAGE-----"):
                self._refuse("encrypted mail", Reason.ENCRYPTED_MAIL)
            is_html = media_type == "text/html" or name.lower().endswith((".htm", ".html"))
            return lines_of(_UUENCODED.sub(self._take_uuencoded, content), part.get_content_charset(), is_html=is_html)
        if is_attached or media_type not in _FOR_OTHER_DEVICES:
            self.parts.append(part)
        return []

    def _take_uuencoded(self, found: re.Match[bytes]) -> bytes:
        name = found[1].decode(errors="replace")
        try:  # some programs pad a line beyond the length that it states
            lines = (one[: (((one[0] - 32) & 63) * 4 + 5) // 3] for one in found[2].splitlines() if one)
            self.parts.append(Attachment(name, "", b"".join(map(binascii.a2b_uu, lines))))
        except binascii.Error:
            self._refuse(name, Reason.DAMAGED_FILE)
        return b""

    def _refuse(self, name: str, reason: Reason) -> None:
        self.parts.append(Unreadable(name, reason))
        self.is_encrypted |= reason is Reason.ENCRYPTED_MAIL and name.lower().startswith(("message", "encrypted"))

    def read_parts(self) -> Iterator[Part]:
        for part in self.parts:
            with _as_bad_document():
                read = self._read(part) if isinstance(part, EmailMessage) else part
            yield read

    def _read(self, part: EmailMessage) -> Part:
        if (media_type := part.get_content_type()) in ("message/rfc822", "message/global"):
            return _message(_forwarded(part), self._most_parts)
        content_id = str(part.get("Content-ID") or part.get("Content-Location") or "").strip("<> ")
        is_in_body = "Content-ID" in part or not part.is_attachment()
        return Attachment(part.get_filename(""), media_type, _content(part), is_in_body, content_id)


def _merged(plain: list[Line], rich: list[Line]) -> list[Line]:
    """A winmail.dat's body, which the mail repeats as plain text. If that says other things, both are kept."""
    words, known = ({word for line in one for word in re.findall(r"\w+", line.text)} for one in (plain, rich))
    return rich if words <= known else [*plain, *rich]


def _content(part: EmailMessage) -> bytes:
    if _ENCODING in part:  # with a space or a comment after its name, the library would leave the encoding on
        part.replace_header(_ENCODING, part[_ENCODING].cte)
    return cast(bytes | None, part.get_payload(decode=True)) or b""


def _has(part: EmailMessage, *defects: type) -> bool:
    return any(isinstance(one, defects) for one in part.defects)


def _forwarded(part: EmailMessage) -> EmailMessage:
    """The mail inside a part. The standard forbids base64 here, so the library leaves it on. Some programs use it."""
    inner = cast(EmailMessage, part.get_payload(0))
    if _ENCODING not in part or part[_ENCODING].cte != "base64" or inner.keys():
        return inner
    inner[_ENCODING] = "base64"
    return _parsed(cast(bytes, inner.get_payload(decode=True)))
