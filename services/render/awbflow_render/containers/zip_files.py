"""Unpacks ZIP files."""

import re
import struct
import zipfile
from contextlib import suppress
from functools import partial
from typing import BinaryIO

from awbflow.domain.containers import Contents, Skip
from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import SUFFIXES
from awbflow.domain.filenames import base_name, is_clutter
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.parser_errors import damage_from, is_refusal
from awbflow_render.containers.member_writer import MemberWriter

SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")

_OFFICE_PARTS = {"[Content_Types].xml", "mimetype", "Index/Document.iwa"}  # such a ZIP is one document
_ENCRYPTED, _NAMED_IN_UTF8 = 1, 0x800
_UNICODE_PATH = 0x7075


def unpack_zip(source: BinaryIO, packing: MemberWriter, most_bytes: int) -> Contents:
    with damage_from("zipfile", NotImplementedError):
        archive = zipfile.ZipFile(source)
    if not _OFFICE_PARTS.isdisjoint(archive.namelist()):
        raise BadDocument(Reason.NOT_A_DOCUMENT)

    entries = []
    for entry in archive.infolist():
        name = _name(entry)
        if re.search(r"[^/\\]\Z", name):  # not a folder
            if _is_system_file(name):
                packing.skip(name, Skip.SYSTEM_FILE)
            else:
                entries.append((name, entry))
    if not entries:
        raise BadDocument(Reason.EMPTY_FILE)
    # zipfile stops at the size that an entry declares, so a bomb is refused before a byte is inflated.
    packing.expect(len(entries), sum(entry.file_size for _, entry in entries if entry.file_size <= most_bytes))

    for name, entry in entries:
        if entry.flag_bits & _ENCRYPTED:
            packing.refuse(name, Reason.PASSWORD_PROTECTED)
            continue
        try:
            packing.add_stream(name, partial(archive.open, entry), entry.file_size)
        except Exception as error:
            if not is_refusal(error, "zipfile", NotImplementedError):
                raise
            is_unknown = isinstance(error, NotImplementedError)
            packing.refuse(name, Reason.UNKNOWN_COMPRESSION if is_unknown else Reason.DAMAGED_FILE)
    return packing.contents()


def _name(entry: zipfile.ZipInfo) -> str:
    """An entry's name. zipfile takes every unmarked one for DOS's, but a Mac's are UTF-8 and others add Unicode."""
    extra = entry.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        if kind == _UNICODE_PATH and size > 5:
            return extra[9 : 4 + size].decode(errors="replace")
        extra = extra[4 + size :]
    if not entry.flag_bits & _NAMED_IN_UTF8:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _is_system_file(path: str) -> bool:
    """Whether it is a system's clutter. A document whose name merely starts with a dot was put there on purpose."""
    name = base_name(path)
    return is_clutter(name) and (name.startswith(("._", "~$")) or not name.lower().endswith(SUFFIXES))
