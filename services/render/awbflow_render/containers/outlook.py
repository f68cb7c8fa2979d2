"""Reads Outlook's .msg files: a compound file with a stream for each property (MS-OXMSG)."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

from olefile import STGTY_STORAGE, OleFileIO
from olefile.olefile import DEFECT_INCORRECT, OleDirectoryEntry

from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import SIGNED
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.parser_errors import damage_from
from awbflow_render.containers import mapi, mime, smime
from awbflow_render.containers.body.charsets import decoded
from awbflow_render.containers.message import Attachment, Message, Unreadable, is_blank, is_rest_of_body, lines_of

_PROPERTIES, _ATTACHMENT, _VALUE = "__properties_version1.0", "__attach_version1.0_#", "__substg1.0_"
_BYTES, _OBJECT = f"{_VALUE}37010102", f"{_VALUE}3701000d"
_CODE_PAGE = 0x3FFD
_ENTRY = struct.Struct("<HH4x8s")
_HEADER_OF_FILE, _HEADER_OF_FORWARDED = 32, 24


@contextmanager
def opened(source: BinaryIO, most_parts: int) -> Iterator[Message]:
    # Without `raise_defects`, a file cut short would read as shorter.
    with damage_from("olefile", RecursionError), OleFileIO(source, raise_defects=DEFECT_INCORRECT) as file:
        mail = _Storage(file, file.root, [])
        if not mail.has(_PROPERTIES):  # an old Word or Excel file
            raise BadDocument(Reason.NOT_A_DOCUMENT)
        yield _message(mail, _HEADER_OF_FILE, most_parts)


class _Storage:
    def __init__(self, file: OleFileIO, entry: OleDirectoryEntry, path: list[str]) -> None:
        self._file = file
        self._entries: dict[str, OleDirectoryEntry] = entry.kids_dict
        self._path = path

    def has(self, name: str) -> bool:
        return name in self._entries

    def inside(self, prefix: str) -> list["_Storage"]:
        return [
            _Storage(self._file, entry, [*self._path, name])
            for name, entry in sorted(self._entries.items())
            if name.startswith(prefix) and entry.entry_type == STGTY_STORAGE
        ]

    def read(self, name: str) -> bytes:
        return bytes(self._file.openstream([*self._path, name]).read()) if self.has(name) else b""

    def properties(self, fixed: dict[int, bytes]) -> mapi.Properties:
        """`fixed` are the values of its mail that have no stream of their own."""
        code_page = int.from_bytes((fixed.get(_CODE_PAGE) or fixed.get(mapi.HTML_CODE_PAGE, b""))[:4], "little")

        def text(tag: int) -> str:
            wide, narrow = (self.read(f"{_VALUE}{tag:04x}{kind}") for kind in ("001f", "001e"))
            return (wide.decode("utf-16-le", "replace") or decoded(narrow, f"cp{code_page}")).rstrip("\0")

        return mapi.Properties(text, lambda tag: self.read(f"{_VALUE}{tag:04x}0102") or fixed.get(tag, b""))


def _message(mail: _Storage, header_bytes: int, most_parts: int) -> Message:
    entries = mail.read(_PROPERTIES)[header_bytes:]
    entries = entries[: len(entries) - len(entries) % _ENTRY.size]
    fixed = {tag: value for kind, tag, value in _ENTRY.iter_unpack(entries) if kind in (0x03, 0x40)}  # numbers, times
    message = mapi.message_of(mail.properties(fixed))
    attached, signed = [], []
    for part in mail.inside(_ATTACHMENT):
        its = part.properties(fixed)
        name = its.first_text(mapi.LONG_NAME, mapi.SHORT_NAME, mapi.DISPLAY_NAME)
        if is_rest_of_body(name):
            message.body += lines_of(its.data(mapi.CONTENT), None, is_html=not name.lower().endswith(".txt"))
        elif inside := _signed(its, name, most_parts):
            message.body = message.body if is_blank(inside.body) else inside.body
            signed.append(inside.parts)
        else:
            attached.append((part, its, name))
    return replace(message, parts=chain(*signed, (_part(*one, most_parts) for one in attached)))


def _signed(its: mapi.Properties, name: str, most_parts: int) -> Message | None:
    """The body and attachments of a signed mail, which Outlook keeps in one attachment, as they travelled."""
    if its.text(mapi.MEDIA_TYPE).lower() == "multipart/signed":
        return mime.read(its.data(mapi.CONTENT), most_parts)
    if name.lower() in ("smime.p7m", "") and SIGNED.starts(content := its.data(mapi.CONTENT)):
        try:
            inside = smime.signed_content(content) or b""
        except BadDocument as unreadable:
            return Message(parts=[Unreadable(name or "smime.p7m", unreadable.reason)])
        return mime.read(inside, most_parts) if mime.is_entity(inside) else None
    return None


def _part(part: _Storage, its: mapi.Properties, name: str, most_parts: int) -> Attachment | Unreadable | Message:
    if part.has(_BYTES):
        content_id = its.text(mapi.CONTENT_ID)
        return Attachment(name, its.text(mapi.MEDIA_TYPE).lower(), part.read(_BYTES), bool(content_id), content_id)
    if forwarded := [one for one in part.inside(_OBJECT) if one.has(_PROPERTIES)]:
        return _message(forwarded[0], _HEADER_OF_FORWARDED, most_parts)
    return Unreadable(name, Reason.NOT_A_DOCUMENT)  # a link to a cloud drive, or an object of another program's
