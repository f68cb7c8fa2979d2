"""Reads winmail.dat, in which Outlook wraps a mail in rich text and its attachments (MS-OXTNEF)."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import TNEF
from awbflow.domain.outcomes import Reason
from awbflow_render.containers import mapi
from awbflow_render.containers.message import Attachment, Message, Unreadable

# Attributes, without the upper half that gives their type
_NEXT_ATTACHMENT, _OF_MAIL, _OF_ATTACHMENT, _CODE_PAGE, _DATA, _TITLE = 0x9002, 0x9003, 0x9005, 0x9007, 0x800F, 0x8010
_AS_PROPERTIES = {0x8004: mapi.SUBJECT, 0x8008: mapi.CLASS, 0x800C: mapi.BODY}
# The types of MAPI properties
_OBJECT, _STRING, _UNICODE, _BINARY, _SEVERAL = 0x0D, 0x1E, 0x1F, 0x102, 0x1000
_SIZES = {**dict.fromkeys((2, 3, 4, 0x0A, 0x0B), 4), **dict.fromkeys((5, 6, 7, 0x14, 0x40), 8), 0x48: 16}
_FIRST_NAMED = 0x8000
_HEADER_BYTES, _GUID_BYTES, _SHORTEST_ATTRIBUTE = 6, 16, 11

Values = dict[int, tuple[int, memoryview]]
"""Each property's type and bytes."""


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


def read(data: bytes, most_parts: int) -> Message:
    reader, encoding = _Reader(data), "cp1252"
    mail: Values = {}
    parts: list[Values] = []
    reader.take(_HEADER_BYTES)
    while len(reader.rest) >= _SHORTEST_ATTRIBUTE or bytes(reader.rest).strip(b"\r\n\0"):  # mailers add a line end
        _level, attribute, _type = reader.number(1), reader.number(2), reader.number(2)
        value = reader.take(reader.number())
        reader.rest = reader.rest[2:]  # a checksum, which real files get wrong or leave off
        if attribute == _CODE_PAGE:
            with suppress(LookupError):
                encoding = codecs.lookup(f"cp{_Reader(value).number()}").name
        elif attribute in _AS_PROPERTIES:
            mail.setdefault(_AS_PROPERTIES[attribute], (_STRING, value))
        elif attribute == _OF_MAIL:
            mail |= _values(value)
        elif attribute == _NEXT_ATTACHMENT:
            if len(parts) >= most_parts:
                raise BadDocument(Reason.TOO_MANY_MEMBERS)
            parts.append({})
        elif attribute in (_DATA, _TITLE, _OF_ATTACHMENT):
            if not parts:
                raise BadDocument(Reason.DAMAGED_FILE)
            single = {mapi.CONTENT: (_BINARY, value)} if attribute == _DATA else {mapi.SHORT_NAME: (_STRING, value)}
            parts[-1] |= _values(value) if attribute == _OF_ATTACHMENT else single
    return replace(mapi.message_of(_typed(mail, encoding)), parts=(_part(one, encoding, most_parts) for one in parts))


def _part(values: Values, encoding: str, most_parts: int) -> Attachment | Unreadable | Message:
    its = _typed(values, encoding)
    name = its.first_text(mapi.LONG_NAME, mapi.SHORT_NAME)
    kind, content = values.get(mapi.CONTENT, (_OBJECT, memoryview(b"")))
    if kind != _OBJECT:
        content_id = its.text(mapi.CONTENT_ID)
        return Attachment(name, its.text(mapi.MEDIA_TYPE).lower(), bytes(content), bool(content_id), content_id)
    if not TNEF.starts(forwarded := bytes(content[_GUID_BYTES:])):  # a link, or an object of another program's
        return Unreadable(name, Reason.NOT_A_DOCUMENT)
    try:
        return read(forwarded, most_parts)
    except BadDocument as unreadable:
        return Unreadable(name, unreadable.reason)


def _typed(values: Values, encoding: str) -> mapi.Properties:
    encodings = {_STRING: encoding, _UNICODE: "utf-16-le"}
    texts = {tag: (value, encodings[kind]) for tag, (kind, value) in values.items() if kind in encodings}
    return mapi.Properties(
        lambda tag: str(*texts[tag], "replace").rstrip("\0") if tag in texts else "",
        lambda tag: bytes(values[tag][1]) if tag in values and tag not in texts else b"",
    )


def _values(data: memoryview) -> Values:
    return {tag: (kind, value) for tag, kind, value in _properties(_Reader(data))}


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
