"""Parses winmail.dat, in which Outlook wraps the attachments of a mail in rich text (MS-OXTNEF)."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason

SIGNATURE = b"\x78\x9f\x3e\x22"

# Attributes, without the upper half that gives their type
_SUBJECT, _DATA, _TITLE, _NEXT_ATTACHMENT, _PROPERTIES, _CODE_PAGE = 0x8004, 0x800F, 0x8010, 0x9002, 0x9005, 0x9007
# MAPI properties, and their types
_CONTENT, _LONG_NAME, _MEDIA_TYPE, _CONTENT_ID, _FIRST_NAMED = 0x3701, 0x3707, 0x370E, 0x3712, 0x8000
_OBJECT, _STRING, _UNICODE, _BINARY, _SEVERAL = 0x0D, 0x1E, 0x1F, 0x102, 0x1000
_SIZES = {**dict.fromkeys((2, 3, 4, 0x0A, 0x0B), 4), **dict.fromkeys((5, 6, 7, 0x14, 0x40), 8), 0x48: 16}
_GUID_BYTES = 16
_SHORTEST_ATTRIBUTE = 11


@dataclass
class Part:
    name: str = ""
    media_type: str = ""
    content: bytes | None = None
    """None for a link, or an object of another program's. A forwarded mail is TNEF again."""
    is_in_body: bool = False


@dataclass
class Winmail:
    subject: str = ""
    parts: list[Part] = field(default_factory=list)


class _Reader:
    def __init__(self, data: bytes | memoryview) -> None:
        self.rest = memoryview(data)

    def take(self, size: int) -> memoryview:
        if size > len(self.rest):
            raise BadDocument(Reason.DAMAGED_FILE)
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little")

    def padded(self) -> memoryview:
        value = self.take(size := self.number())
        self.rest = self.rest[-size % 4 :]
        return value


def read(data: bytes, most_parts: int) -> Winmail:
    reader, mail, encoding = _Reader(data), Winmail(), "cp1252"
    reader.take(len(SIGNATURE) + 2)
    while len(reader.rest) >= _SHORTEST_ATTRIBUTE or bytes(reader.rest).strip(b"\r\n\0"):  # mailers add a line end
        _level, attribute, _type = reader.number(1), reader.number(2), reader.number(2)
        value = reader.take(reader.number())
        reader.rest = reader.rest[2:]  # a checksum, which real files get wrong or leave off
        if attribute == _CODE_PAGE:
            with suppress(LookupError):
                encoding = codecs.lookup(f"cp{_Reader(value).number()}").name
        elif attribute == _SUBJECT:
            mail.subject = _text(value, encoding)
        elif attribute == _NEXT_ATTACHMENT:
            if len(mail.parts) >= most_parts:
                raise BadDocument(Reason.TOO_MANY_MEMBERS)
            mail.parts.append(Part())
        elif attribute in (_DATA, _TITLE, _PROPERTIES):
            if not mail.parts:
                raise BadDocument(Reason.DAMAGED_FILE)
            _fill(mail.parts[-1], attribute, value, encoding)
    return mail


def _fill(part: Part, attribute: int, data: memoryview, encoding: str) -> None:
    if attribute == _DATA:
        part.content = bytes(data)
    elif attribute == _TITLE:
        part.name = part.name or _text(data, encoding)
    else:
        for number, kind, value in _properties(_Reader(data)):
            text = _text(value, "utf-16-le" if kind == _UNICODE else encoding) if kind in (_STRING, _UNICODE) else ""
            if number == _CONTENT and kind == _OBJECT:
                inner = bytes(value[_GUID_BYTES:])
                part.content = inner if inner.startswith(SIGNATURE) else None
            elif number == _CONTENT:
                part.content = bytes(value)
            elif number == _LONG_NAME:
                part.name = text or part.name
            elif number == _MEDIA_TYPE:
                part.media_type = text.lower()
            elif number == _CONTENT_ID:
                part.is_in_body = bool(text)


def _properties(reader: _Reader) -> Iterator[tuple[int, int, memoryview]]:
    for _ in range(reader.number()):
        kind, number = reader.number(2), reader.number(2)
        if number >= _FIRST_NAMED:
            reader.take(_GUID_BYTES)
            _name = reader.padded() if reader.number() else reader.take(4)
        single = kind & ~_SEVERAL
        is_sized = single in (_OBJECT, _STRING, _UNICODE, _BINARY)
        if not is_sized and single not in _SIZES:
            raise BadDocument(Reason.DAMAGED_FILE)
        for _ in range(reader.number() if is_sized or kind & _SEVERAL else 1):
            yield number, kind, reader.padded() if is_sized else reader.take(_SIZES[single])


def _text(value: memoryview, encoding: str) -> str:
    return str(value, encoding, "replace").rstrip("\0")
