"""Telling a PDF that has lost pages from one that merely needs its index rebuilt. MuPDF "repairs" both."""

import mmap
import re

from pymupdf import mupdf

from awbflow.documents.pages.pdf import Document, items, low_level
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason

_OBJECT = re.compile(rb"\d\s{1,4}\d{1,5}\s{1,4}obj\b")


def check_ending(data: mmap.mmap) -> None:
    """Refuses a truncated PDF. Every revision ends in these markers, so an object after the last was cut off."""
    end = max(data.rfind(b"startxref", 0), data.rfind(b"%%EOF", 0))
    if end < 0 or _OBJECT.search(data, end):
        raise BadDocument(Reason.DAMAGED_FILE)


def checked_pages(document: Document, most: int) -> list[mupdf.PdfObj]:
    """Every page in the page tree, which must be as many as MuPDF will show."""
    pending = [mupdf.pdf_trailer(low_level(document)).pdf_dict_getp("Root/Pages")]
    seen: set[int] = set()
    pages = []
    while pending:
        node = pending.pop()
        if not node.pdf_is_dict():
            raise BadDocument(Reason.DAMAGED_FILE)
        kids = node.pdf_dict_gets("Kids")
        if not kids.pdf_is_array():
            pages.append(node)
            if len(pages) > most:
                raise BadDocument(Reason.TOO_MANY_PAGES)
            continue
        numbers = {node.pdf_to_num(), kids.pdf_to_num()} - {0}
        if numbers & seen:  # a loop
            raise BadDocument(Reason.DAMAGED_FILE)
        seen |= numbers
        pending += items(kids)
    if not pages or len(pages) != document.page_count:
        raise BadDocument(Reason.DAMAGED_FILE)
    lacking = any(map(_lacks_content, pages))  # looking can set off a repair, so it comes first
    if lacking and document.is_repaired:
        raise BadDocument(Reason.DAMAGED_FILE)
    return pages


def _lacks_content(page: mupdf.PdfObj) -> bool:
    contents = page.pdf_dict_gets("Contents")
    pictures = page.pdf_dict_gets_inheritable("Resources").pdf_dict_gets("XObject")
    parts = items(contents) if contents.pdf_is_array() else [contents]
    parts += [pictures.pdf_dict_get_val(index) for index in range(pictures.pdf_dict_len())]
    return any(part.pdf_is_indirect() and not part.pdf_is_stream() for part in parts)
