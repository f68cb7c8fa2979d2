"""The kinds of file that we read, told apart by their first bytes and never by their names."""

import re
from dataclasses import dataclass
from enum import Enum, auto

HEAD_BYTES = 1024
"""How much of a file `kind_of` looks at."""


class Category(Enum):
    PDF = auto()
    PICTURE = auto()
    OFFICE = auto()
    """LibreOffice makes its pages. So it does for the ZIP and OLE files that hold one document."""
    CONTAINER = auto()
    """It holds other files."""


@dataclass(frozen=True, slots=True)
class FileKind:
    name: str
    """For a picture, Pillow's name for the format."""
    category: Category
    start: bytes | None
    """A pattern that its first bytes match, or None if they do not tell."""
    suffixes: tuple[str, ...]
    """The usual one first."""

    def starts(self, head: bytes) -> bool:
        return bool(self.start and re.match(self.start, head, re.DOTALL))


_HEIF_BRAND = rb"\0\0..ftyp(?:he[iv][cxms]|m[is]f[12])"
_AVIF_BRAND = rb"\0\0..ftyp(?:m[is]f[12](?:....){1,8}?)?avi[fs]"
_CMS = (
    rb"0(?:[\0-\x80]|\x81.|\x82..|\x83...|\x84....)\x06.\x2a\x86\x48\x86\xf7\x0d\x01(?:\x07[\x02-\x06]|\x09\x10\x01)"
    rb"|-----BEGIN (?:PKCS7|CMS)-----|MI\S{1,6}?(?:GCSqGSIb3DQEH|YJKoZIhvcNAQc|BgkqhkiG9w0BB)"  # the same in base64
)

PDF = FileKind("PDF", Category.PDF, rb"%PDF-", (".pdf",))
JPEG = FileKind("JPEG", Category.PICTURE, rb"\xff\xd8\xff", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"))
PNG = FileKind("PNG", Category.PICTURE, rb"\x89PNG\r\n\x1a\n", (".png",))
TIFF = FileKind("TIFF", Category.PICTURE, rb"II[*+]\0|MM\0[*+]", (".tif", ".tiff"))
AVIF = FileKind("AVIF", Category.PICTURE, _AVIF_BRAND, (".avif",))
HEIF = FileKind("HEIF", Category.PICTURE, _HEIF_BRAND, (".heic", ".heif", ".hif"))
WEBP = FileKind("WEBP", Category.PICTURE, rb"RIFF....WEBP", (".webp",))
GIF = FileKind("GIF", Category.PICTURE, rb"GIF8[79]a", (".gif",))
BMP = FileKind("BMP", Category.PICTURE, rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", (".bmp",))
JPEG2000 = FileKind(
    "JPEG2000", Category.PICTURE, rb"\0\0\0\x0cjP  \r\n\x87\n|\xff\x4f\xff\x51", (".jp2", ".j2k", ".jpf")
)
ZIP = FileKind(
    "ZIP", Category.CONTAINER, rb"PK\x03\x04|PK\x05\x06", (".zip", ".docx", ".xlsx", ".odt", ".ods", ".pptx")
)
OLE = FileKind("OLE", Category.CONTAINER, rb"\xd0\xcf\x11\xe0", (".msg", ".doc", ".xls"))
TNEF = FileKind("TNEF", Category.CONTAINER, rb"\x78\x9f\x3e\x22", (".dat",))
MAIL = FileKind("MAIL", Category.CONTAINER, None, (".eml",))
SIGNED = FileKind("SIGNED", Category.CONTAINER, _CMS, (".p7m",))
RTF = FileKind("RTF", Category.OFFICE, rb"\{\\rtf", (".rtf",))
TEXT = FileKind("TEXT", Category.OFFICE, None, (".txt", ".csv"))

# AVIF comes before HEIF, whose general brands it may use too.
KINDS = (PDF, JPEG, PNG, TIFF, AVIF, HEIF, WEBP, GIF, BMP, JPEG2000, ZIP, OLE, TNEF, MAIL, SIGNED, RTF, TEXT)
PICTURES = tuple(kind for kind in KINDS if kind.category is Category.PICTURE)
SUFFIXES = tuple(suffix for kind in KINDS for suffix in kind.suffixes)
IN_WORDS = "a PDF, picture, Word, Excel or text file, ZIP file or mail"

_TAR_OR_MAIL = re.compile(rb"\A.{257}ustar|^(from|subject|mime-version):", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1f]")
_UTF_16 = re.compile(rb"\xff\xfe|\xfe\xff|(?:[\t\n\r -~]\0){8}|(?:\0[\t\n\r -~]){8}")


def kind_of(head: bytes) -> FileKind | None:
    """The kind of the file that starts with these bytes, if they tell."""
    head = head[:HEAD_BYTES]
    if kind := next((kind for kind in KINDS if kind.starts(head)), None):
        return kind
    # A PDF may have a preamble, but a container that merely starts with one would lose its other members.
    preamble, is_pdf, _ = head.partition(b"%PDF-")
    return PDF if is_pdf and not _TAR_OR_MAIL.search(preamble) else None


def is_text(head: bytes) -> bool:
    """Whether a file starts as plain text, CSV or markup does. Text has no signature, so ask `kind_of` first."""
    head = head[:HEAD_BYTES].rstrip(b"\0")
    return bool(head and (_UTF_16.match(head) or not _CONTROL.search(head)))
