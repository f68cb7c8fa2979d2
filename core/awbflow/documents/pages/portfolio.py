"""PDF portfolios, whose documents are attachments and whose pages are a cover."""

import re
from collections.abc import Iterator

from pymupdf import mupdf

from awbflow.documents.pages.pdf import Document, items, low_level
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason

_LONGEST_PLACEHOLDER = 1500  # characters
_VIEWER = re.compile(r"Acrobat|Adobe\W*Reader")
_LONG_NUMBER = re.compile(r"(\d[ -]?){8}")


def is_portfolio(document: Document) -> bool:
    return _root(document).pdf_dict_gets("Collection").pdf_is_dict() and next(attachments(document), None) is not None


def attachments(document: Document) -> Iterator[tuple[str, int]]:
    """Each attachment's name, and its stream's number or 0. PyMuPDF's own list would merge those of one name."""
    pending, seen = [_root(document).pdf_dict_getp("Names/EmbeddedFiles")], set[int]()
    while pending:
        node = pending.pop()
        kids = node.pdf_dict_gets("Kids")
        numbers = {node.pdf_to_num(), kids.pdf_to_num()} - {0}
        if numbers & seen:  # a loop
            raise BadDocument(Reason.DAMAGED_FILE)
        seen |= numbers
        pending += reversed(items(kids))
        for attachment in items(node.pdf_dict_gets("Names"))[1::2]:
            name = attachment.pdf_dict_getsa("UF", "F").pdf_to_text_string()
            stream = attachment.pdf_dict_gets("EF").pdf_dict_getsa("UF", "F")
            yield name, stream.pdf_to_num() if stream.pdf_is_stream() else 0


def has_placeholder_cover(document: Document) -> bool:
    """Whether the cover is blank or asks for Adobe's viewer, in any language. Any other may be paperwork."""
    if document.page_count != 1:
        return not document.page_count
    text = document[0].get_text()
    is_blank = not document[0].get_bboxlog() and document[0].first_annot is None
    asks_for_viewer = len(text) < _LONGEST_PLACEHOLDER and _VIEWER.search(text) is not None
    return is_blank or (asks_for_viewer and not _LONG_NUMBER.search(text))  # an invoice for software names it too


def without_attachments(document: Document) -> bytes:
    for key in ("Collection", "Names"):
        _root(document).pdf_dict_dels(key)
    return bytes(document.tobytes(garbage=1, no_new_id=True))


def _root(document: Document) -> mupdf.PdfObj:
    return mupdf.pdf_trailer(low_level(document)).pdf_dict_gets("Root")
