"""Opening and saving PDFs."""

import encodings.raw_unicode_escape  # noqa: F401  # PyMuPDF imports it late, when the sandbox can open no file
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import BinaryIO

import pymupdf
from pymupdf import mupdf

from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import OUT_OF_MEMORY

Document = pymupdf.Document

_PAGES_IN_MEMORY = 20  # a longer PDF is written as it goes
# MuPDF's codes for bad bytes. Others tell of the system, a wrong argument or an error in one of our callbacks.
_REFUSALS = (
    mupdf.FZ_ERROR_FORMAT,
    mupdf.FZ_ERROR_LIBRARY,
    mupdf.FZ_ERROR_LIMIT,
    mupdf.FZ_ERROR_REPAIRED,
    mupdf.FZ_ERROR_SYNTAX,
    mupdf.FZ_ERROR_UNSUPPORTED,
)
_CODE = re.compile(r"code=(\d+):")

pymupdf.TOOLS.mupdf_display_errors(False)


@contextmanager
def open_original(data: bytes | memoryview | mmap.mmap, password: str = "") -> Iterator[Document]:
    """Opens a PDF that a sender wrote. Unlike a copy of ours, it is itself at fault if it does not open."""
    try:
        with open_pdf(data, password) as document:
            yield document
    except pymupdf.FileDataError as error:
        raise BadDocument(Reason.DAMAGED_FILE) from error


@contextmanager
def open_pdf(data: bytes | memoryview | mmap.mmap, password: str = "") -> Iterator[Document]:
    """Opens a PDF. MuPDF parses lazily, so its refusal anywhere in the block means a damaged file."""
    try:
        with memoryview(data) as view, pymupdf.open(stream=view, filetype="pdf") as document:
            if not document.is_pdf:  # MuPDF trusts the content over the type that we name
                raise BadDocument(Reason.NOT_A_DOCUMENT)
            if document.needs_pass and not (password and document.authenticate(password)):
                raise BadDocument(Reason.PASSWORD_PROTECTED)
            yield document
        # When a decoder runs out of memory MuPDF only warns, and draws the page without that picture.
        if OUT_OF_MEMORY.search(pymupdf.TOOLS.mupdf_warnings()):
            raise MemoryError
    except (RuntimeError, mupdf.FzErrorBase) as error:
        if (code := _CODE.match(str(error))) and int(code[1]) in _REFUSALS:
            raise BadDocument(Reason.DAMAGED_FILE) from error
        raise
    finally:
        pymupdf.TOOLS.reset_mupdf_warnings()  # they pile up, and quote the document


def complaints() -> int:
    """A count that grows whenever MuPDF cannot draw something. It only warns, and leaves that part bare."""
    return len(pymupdf.TOOLS.mupdf_warnings(reset=False))


def new_pdf() -> Document:
    return pymupdf.open()


def save_pdf(document: Document, output: BinaryIO) -> None:
    """Write the PDF at the output's position. The same pages give the same bytes."""
    if (
        0 < document.page_count <= _PAGES_IN_MEMORY
    ):  # MuPDF writes a few bytes at a time, and each call to Python is slow
        options, written = mupdf.PdfWriteOptions(), mupdf.FzBuffer(0)
        options.do_garbage = options.do_compress = options.dont_regenerate_id = options.do_preserve_metadata = 1
        sink = mupdf.FzOutput(written)
        mupdf.pdf_write_document(low_level(document), sink, options)
        sink.fz_close_output()
        output.write(written.fz_buffer_storage_memoryview())
        return
    stream_pdf(document, output)


def stream_pdf(document: Document, output: BinaryIO) -> None:
    """Writes the PDF as it goes, and without any encryption."""
    start = output.tell()
    # Given an object with a name, PyMuPDF opens that path instead. And a PDF counts offsets from its own start.
    nameless = SimpleNamespace(
        write=output.write, tell=lambda: output.tell() - start, seek=output.seek, truncate=output.truncate
    )
    document.save(nameless, garbage=1, deflate=True, no_new_id=True)


def low_level(document: Document) -> mupdf.PdfDocument:
    return mupdf.pdf_document_from_fz_document(document.this)


def items(array: mupdf.PdfObj) -> list[mupdf.PdfObj]:
    """The members of a PDF array. Anything else has none."""
    return [array.pdf_array_get(index) for index in range(array.pdf_array_len())]
