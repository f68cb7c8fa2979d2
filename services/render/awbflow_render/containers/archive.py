"""ZIP files."""

import lzma
import re
import zipfile
import zlib
from functools import partial
from typing import BinaryIO

from awbflow.domain.containers import Contents, Skip
from awbflow.domain.errors import BadDocument
from awbflow.domain.filenames import base_name, is_clutter
from awbflow.domain.outcomes import Reason
from awbflow_render.containers.packing import Packing

SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")

_OFFICE_PARTS = {"[Content_Types].xml", "mimetype", "Index/Document.iwa"}  # such a ZIP is one document
_DOCUMENTS = (".pdf", ".tif", ".tiff", ".png", ".jpg", ".jpeg")
_ENCRYPTED = 1
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)


def unpack_zip(source: BinaryIO, packing: Packing, most_bytes: int) -> Contents:
    try:
        archive = zipfile.ZipFile(source)
    except (*_DAMAGE, NotImplementedError) as error:
        raise BadDocument(Reason.DAMAGED_FILE) from error
    if not _OFFICE_PARTS.isdisjoint(archive.namelist()):
        raise BadDocument(Reason.NOT_A_DOCUMENT)

    entries = []
    for entry in archive.infolist():
        if re.search(r"[^/\\]\Z", entry.filename):  # not a folder
            if _is_system_file(entry.filename):
                packing.skip(entry.filename, Skip.SYSTEM_FILE)
            else:
                entries.append(entry)
    if not entries:
        raise BadDocument(Reason.EMPTY_FILE)
    # zipfile stops at the size that an entry declares, so a bomb is refused before a byte is inflated.
    packing.expect(len(entries), sum(entry.file_size for entry in entries if entry.file_size <= most_bytes))

    for entry in entries:
        if entry.flag_bits & _ENCRYPTED:
            packing.refuse(entry.filename, Reason.PASSWORD_PROTECTED)
            continue
        try:
            packing.add_stream(entry.filename, partial(archive.open, entry), entry.file_size)
        except NotImplementedError:
            packing.refuse(entry.filename, Reason.UNKNOWN_COMPRESSION)
        except _DAMAGE:
            packing.refuse(entry.filename, Reason.DAMAGED_FILE)
    return packing.contents()


def _is_system_file(path: str) -> bool:
    """A document whose name merely starts with a dot was put there on purpose."""
    name = base_name(path)
    return is_clutter(name) and (name.startswith(("._", "~$")) or not name.lower().endswith(_DOCUMENTS))
