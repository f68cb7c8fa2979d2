"""Unpacks Outlook's .msg files: a compound file with a stream for each property (MS-OXMSG)."""

from typing import BinaryIO

from olefile import STGTY_STORAGE, OleFileIO
from olefile.olefile import DEFECT_INCORRECT, OleDirectoryEntry

from awbflow.domain.containers import Contents
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.parser_errors import damage_from
from awbflow_render.containers import fresh_text
from awbflow_render.containers.attachments import Attachment, take
from awbflow_render.containers.member_writer import Mail, MemberWriter
from awbflow_render.containers.mime import take_signed

SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

_PROPERTIES, _ATTACHMENT, _VALUE = "__properties_version1.0", "__attach_version1.0_#", "__substg1.0_"
_SUBJECT, _SENDER_SMTP, _SENDER_ADDRESS, _SENDER_NAME = "0037", "5d01", "0c1f", "0c1a"
_LONG_NAME, _SHORT_NAME, _DISPLAY_NAME, _MEDIA_TYPE, _CONTENT_ID = "3707", "3704", "3001", "370e", "3712"
_BYTES, _OBJECT = f"{_VALUE}37010102", f"{_VALUE}3701000d"
_BODY, _HTML, _IN_REPLY_TO = "1000", "1013", "1042"
_STRINGS = {"001f": "utf-16-le", "001e": "cp1252"}


def unpack_msg(source: BinaryIO, packing: MemberWriter) -> Contents:
    # Without `raise_defects`, a file cut short would read as shorter.
    with damage_from("olefile", RecursionError), OleFileIO(source, raise_defects=DEFECT_INCORRECT) as file:
        mail = _Storage(file, file.root, [])
        if not mail.has(_PROPERTIES):  # an old Word or Excel file
            raise BadDocument(Reason.NOT_A_DOCUMENT)
        _take_mail(mail, None, packing.room.depth, packing)
        return packing.contents(sender=mail.text(_SENDER_SMTP, _SENDER_ADDRESS, _SENDER_NAME))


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
        return bytes(self._file.openstream([*self._path, name]).read())

    def text(self, *properties: str) -> str:
        """The text of the first of these properties that it has."""
        for name, encoding in ((f"{_VALUE}{one}{kind}", code) for one in properties for kind, code in _STRINGS.items()):
            if self.has(name) and (text := self.read(name).decode(encoding, "replace").rstrip("\0")):
                return text
        return ""


def _take_mail(message: _Storage, outer: Mail | None, depth: int, packing: MemberWriter) -> None:
    if depth <= 0:
        raise BadDocument(Reason.NESTED_TOO_DEEP)
    mail = Mail.within(outer, message.text(_SUBJECT), is_reply=bool(message.text(_IN_REPLY_TO)))
    mail = packing.with_text(mail, _fresh_text(message))
    for part in message.inside(_ATTACHMENT):
        name = part.text(_LONG_NAME, _SHORT_NAME, _DISPLAY_NAME)
        media_type, is_in_body = part.text(_MEDIA_TYPE).lower(), bool(part.text(_CONTENT_ID))
        if part.has(_BYTES) and media_type == "multipart/signed":
            take_signed(part.read(_BYTES), mail, depth, packing)
        elif part.has(_BYTES):
            take(Attachment(name, media_type, part.read(_BYTES), is_in_body), mail, depth, packing)
        elif forwarded := [one for one in part.inside(_OBJECT) if one.has(_PROPERTIES)]:
            _take_mail(forwarded[0], mail, depth - 1, packing)
        else:  # a link to a cloud drive, or an object of another program's
            packing.refuse(name, Reason.NOT_A_DOCUMENT, mail)


def _fresh_text(message: _Storage) -> str:
    if plain := message.text(_BODY):
        return fresh_text.of_plain(plain)
    as_bytes = f"{_VALUE}{_HTML}0102"
    return fresh_text.of_html(
        message.read(as_bytes).decode(errors="replace") if message.has(as_bytes) else message.text(_HTML)
    )
