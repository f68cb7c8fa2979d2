"""Parses the few header fields that are fetched: those that the site's rules need, and that identify a message."""

import hashlib
import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.utils import parseaddr

from awbflow.domain.mail import MailHeaders

_IDENTIFYING = ("message-id", "date", "from", "subject", "received")
_IMPORTANT = {
    "importance": ("high",),
    "x-priority": ("1", "2"),
    "priority": ("urgent",),
    "x-msmail-priority": ("high",),
}
FIELDS = (*_IDENTIFYING, *_IMPORTANT)
MOST_BYTES = 64 * 1024
_LONGEST_VALUE = 2000


def read(block: bytes) -> tuple[MailHeaders, str]:
    """Parses the heading and fingerprints it. Mail sent again came another way, so its Received lines differ."""
    fields: dict[str, list[str]] = {name: [] for name in FIELDS}
    for line in re.sub(rb"\r?\n[ \t]+", b" ", block[:MOST_BYTES]).splitlines():
        name, _, value = line.decode(errors="replace").partition(":")
        fields.get(name.strip().lower(), []).append(value.strip()[:_LONGEST_VALUE])
    first = {name: values[0] if values else "" for name, values in fields.items()}
    is_important = any(first[name].lower().startswith(values) for name, values in _IMPORTANT.items())
    heading = MailHeaders(_address(first["from"]), _decoded(first["subject"]), is_important)
    # Without spaces or encodings, since a server may fold and encode the same header in more than one way.
    known_by = [first["message-id"], first["date"], heading.sender, heading.subject, *fields["received"]]
    return heading, hashlib.sha256(ascii(["".join(one.split()) for one in known_by]).encode()).hexdigest()


def _address(value: str) -> str:
    """The address in a From field, taken before any decoding, or a display name could pass for it."""
    if bracketed := re.search(r"<([^<>\s\"]+@[^<>\s\"]+)>$", value):  # parseaddr gives up on a name with a bare comma
        return bracketed[1]
    with suppress(RecursionError):
        return parseaddr(value)[1]
    return ""


def _decoded(value: str) -> str:
    with suppress(HeaderParseError):
        return "".join(_text(part, charset) for part, charset in decode_header(value))
    return value


def _text(part: str | bytes, charset: str | None) -> str:
    if isinstance(part, str):
        return part
    try:
        return part.decode(charset or "raw-unicode-escape", "replace")
    except (LookupError, ValueError):
        return part.decode("ascii", "replace")
