"""Unpacks MIME mail, as it travels and as it is saved in .eml files."""

import codecs
import email.policy
import encodings
import importlib
import pkgutil
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.errors import CloseBoundaryNotFoundDefect, MultipartInvariantViolationDefect, StartBoundaryNotFoundDefect
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from email.parser import BytesFeedParser
from typing import BinaryIO, cast

from awbflow.domain.containers import Contents
from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.parser_errors import damage_from, is_refusal
from awbflow_render.containers import fresh_text
from awbflow_render.containers.attachments import Attachment, is_document, take
from awbflow_render.containers.member_writer import Mail, MemberWriter

for _codec in pkgutil.iter_modules(encodings.__path__):  # a mail may name any, and the sandbox imports none late
    with suppress(ImportError, LookupError):
        importlib.import_module(f"encodings.{_codec.name}")

HEAD_BYTES = 256 * 1024

_STARTS_WITH_HEADER = re.compile(rb"\s*(From .*\n)?[!-9;-~]+:")
_BLANK_LINE = re.compile(rb"\n\r?\n|\r\r")
_NEXT_IN_MBOX = re.compile(rb"\n\r?\nFrom \S+ .*\r?\n[!-9;-~]+:")
_ENCODING = "Content-Transfer-Encoding"
_BODY = ("text/plain", "text/html", "text/enriched", "text/watch-html", "text/x-amp-html")

_HEADERS = HeaderRegistry()
# The parser of addresses fails on some that people do send.
_HEADERS.map_to_type("from", UnstructuredHeader)  # type: ignore[arg-type]
_POLICY = email.policy.default.clone(header_factory=_HEADERS)


def is_mime(head: bytes) -> bool:
    headers = _BLANK_LINE.split(head.removeprefix(codecs.BOM_UTF8).lstrip(), 1)[0]
    names = {line.partition(b":")[0] for line in headers.lower().splitlines()}
    usual = {b"from", b"to", b"date", b"subject", b"received", b"mime-version", b"message-id"}
    return _STARTS_WITH_HEADER.match(headers) is not None and len(names & usual) >= 2


def unpack_mime(source: BinaryIO, packing: MemberWriter) -> Contents:
    with _as_bad_document():
        message = _parsed(source.read())
        _take_mail(message, None, packing.room.depth, packing)
        return packing.contents(sender=str(message.get("From", "")))


def take_signed(content: bytes, mail: Mail, depth: int, packing: MemberWriter) -> None:
    """Takes the attachments of a signed mail, whose body Outlook keeps as the MIME that was signed."""
    with _as_bad_document():
        _take_parts(_parsed(content), mail, depth, packing)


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
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if data.startswith(b"From ") and _NEXT_IN_MBOX.search(data):  # all but its first mail would be lost
        raise BadDocument(Reason.NOT_A_DOCUMENT)
    parser = BytesFeedParser(policy=_POLICY)
    for start in range(0, len(data), MEGABYTE):  # given at once, it would be held several times over
        parser.feed(data[start : start + MEGABYTE])
    return cast(EmailMessage, parser.close())


def _take_mail(message: EmailMessage, outer: Mail | None, depth: int, packing: MemberWriter) -> None:
    """Takes a mail's attachments, and those of mail forwarded in it, each with the subjects that it came under."""
    if depth <= 0:
        raise BadDocument(Reason.NESTED_TOO_DEEP)
    mail = Mail.within(outer, str(message.get("Subject", "")), is_reply="In-Reply-To" in message)
    _take_parts(message, mail, depth, packing)


def _take_parts(whole: EmailMessage, mail: Mail, depth: int, packing: MemberWriter) -> None:
    mail = packing.with_text(mail, _fresh_text(whole))
    pending = [whole]
    while pending:
        part = pending.pop()
        media_type, name = part.get_content_type(), part.get_filename("")
        if _has(part, StartBoundaryNotFoundDefect, MultipartInvariantViolationDefect):
            packing.refuse(name or "unreadable part of the mail", Reason.DAMAGED_FILE, mail)
        elif media_type in ("message/rfc822", "message/global"):
            _take_mail(_forwarded(part), mail, depth - 1, packing)
        elif media_type in ("message/partial", "message/external-body"):  # what it stands for is elsewhere
            packing.refuse(name or "part of another mail", Reason.NOT_A_DOCUMENT, mail)
        elif part.get_content_maintype() == "multipart":
            pending += reversed(cast(list[EmailMessage], part.get_payload()))
        else:
            content = _content(part)
            is_body = media_type in _BODY and not (name or part.is_attachment() or is_document(content))
            if not is_body:
                is_in_body = "Content-ID" in part or not part.is_attachment()
                take(Attachment(name, media_type, content, is_in_body), mail, depth, packing)
    if _has(whole, CloseBoundaryNotFoundDefect):  # whole attachments may have gone with it
        packing.refuse("missing end of the mail", Reason.DAMAGED_FILE, mail)


def _fresh_text(whole: EmailMessage) -> str:
    """From its HTML if it has any, since that is what people see. Some programs cut the body at each attachment."""
    bodies: dict[str, list[str]] = {"text/html": [], "text/plain": []}
    pending = [whole]
    while pending:
        part = pending.pop()
        if part.get_content_maintype() == "multipart" and part.is_multipart():
            pending += reversed(cast(list[EmailMessage], part.get_payload()))
        elif part.get_content_type() in bodies and not (part.get_filename() or part.is_attachment()):
            content = _content(part)
            bodies[part.get_content_type()] += [] if is_document(content) else [_decoded(content, part)]
    html, plain = ("\n\n".join(parts) for parts in bodies.values())
    return fresh_text.of_html(html) if html.strip() else fresh_text.of_plain(plain)


def _decoded(content: bytes, part: EmailMessage) -> str:
    try:
        return content.decode(part.get_content_charset("utf-8"), "replace")
    except (LookupError, ValueError):
        return content.decode(errors="replace")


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
