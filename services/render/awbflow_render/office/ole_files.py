"""Prepares the Office files that are compound files: doc, xls and ppt, and any that needs a password."""

import struct
from io import BytesIO

from olefile import OleFileIO

from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job
from awbflow.infra.sandbox.parser_errors import damage_from
from awbflow_render.office.formats import Flat, Prepared, check_size
from awbflow_render.office.formulas import freeze_xls, xls_records

_FILE_PASSWORD, _PICTURES, _CONTINUED = 0x2F, 0xEB, 0x3C
# Places in a Word file's header (MS-DOC).
_VERSION_AT, _FLAGS_AT, _CHARACTERS_AT, _TABLES_AT = 2, 10, 0x4C, 0x9A
_WORD_97, _IS_ENCRYPTED, _USES_SECOND_TABLE = 0xC1, 0x100, 0x200
_TABLES_OF_FIELDS = (16, 17, 18, 19, 48, 57, 59)  # of the text, headers, notes, comments and text boxes
_FIELD_BEGINS, _QUOTE = 0x13, 35  # LibreOffice shows a QUOTE field's saved text
# References, conditions, the file's own facts, dates, prompts, links, merged values and the user's name.
_CHANGING_FIELDS = {3, 7, *range(14, 26), 29, 30, 31, 32, 36, 38, 39, 45, 46, 59, 60, 61, 62, 64, 68, 85}


def prepare_ole(job: Job) -> Prepared | None:
    copy = BytesIO(job.source.read())
    with damage_from("olefile"), OleFileIO(copy, write_mode=True) as file:
        if file.exists("EncryptedPackage") or file.exists("EncryptedSummary"):
            raise BadDocument(Reason.PASSWORD_PROTECTED)
        if file.exists("WordDocument"):
            prepared = _prepare_doc(file, job.limits)
        elif name := next(filter(file.exists, ("Workbook", "Book")), None):
            prepared = _prepare_xls(file, name, job.limits)
        elif file.exists("PowerPoint Document"):
            prepared = Prepared(Flat.SLIDES, "ppt")
        else:
            return None
        job.output.write(copy.getvalue())
    return prepared


def _prepare_xls(file: OleFileIO, name: str, limits: Limits) -> Prepared:
    stream, size, is_picture = _read(file, name), 0, False
    for kind, start, end in xls_records(stream):
        if kind == _FILE_PASSWORD:
            check_size(len(stream), limits)
            return Prepared(Flat.SHEETS, "xls", is_encrypted=True)
        is_picture = kind == _PICTURES or (is_picture and kind == _CONTINUED)
        size += 0 if is_picture else end - start
        check_size(size, limits)
    if (frozen := freeze_xls(stream)) != stream:
        file.write_stream(name, frozen)
    return Prepared(Flat.SHEETS, "xls")


def _prepare_doc(file: OleFileIO, limits: Limits) -> Prepared:
    text = _read(file, "WordDocument")
    if len(text) < _TABLES_AT + 8 * (max(_TABLES_OF_FIELDS) + 1):
        raise BadDocument(Reason.DAMAGED_FILE)
    version, flags = (struct.unpack_from("<H", text, at)[0] for at in (_VERSION_AT, _FLAGS_AT))
    if flags & _IS_ENCRYPTED:
        raise BadDocument(Reason.PASSWORD_PROTECTED)
    name = "1Table" if flags & _USES_SECOND_TABLE else "0Table"
    if version >= _WORD_97 and file.exists(name):
        check_size(struct.unpack_from("<I", text, _CHARACTERS_AT)[0], limits)
        table = bytearray(_read(file, name))
        for number in _TABLES_OF_FIELDS:
            start, size = struct.unpack_from("<II", text, _TABLES_AT + 8 * number)
            marks = (size - 4) // 6  # a position for each and one more, and then two bytes for each
            for at in range(start + 4 * (marks + 1), min(start + size, len(table)) - 1, 2):
                if table[at] & 0x1F == _FIELD_BEGINS and table[at + 1] in _CHANGING_FIELDS:
                    table[at + 1] = _QUOTE
        file.write_stream(name, bytes(table))
    return Prepared(Flat.TEXT, "doc")


def _read(file: OleFileIO, name: str) -> bytes:
    content = bytes(file.openstream(name).read())
    if len(content) < file.get_size(name):
        raise BadDocument(Reason.DAMAGED_FILE)
    return content
