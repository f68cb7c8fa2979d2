"""PDF portfolios, whose documents are attachments and whose pages are a cover."""

import re

from awbflow.documents.pages.attachments import catalog, in_name_tree
from awbflow.documents.pages.pdf import Document

_LONGEST_PLACEHOLDER = 1500  # characters
_VIEWER = re.compile(r"Acrobat|Adobe\W*Reader")
_LONG_NUMBER = re.compile(r"(\d[ -]?){8}")


def is_portfolio(document: Document) -> bool:
    return catalog(document).pdf_dict_gets("Collection").pdf_is_dict() and any(in_name_tree(document))


def has_placeholder_cover(document: Document) -> bool:
    """Whether the cover is blank or asks for Adobe's viewer, in any language. Any other may be paperwork."""
    if document.page_count != 1:
        return not document.page_count
    text = document[0].get_text()
    is_blank = not document[0].get_bboxlog() and document[0].first_annot is None
    asks_for_viewer = len(text) < _LONGEST_PLACEHOLDER and _VIEWER.search(text) is not None
    return is_blank or (asks_for_viewer and not _LONG_NUMBER.search(text))  # an invoice for software names it too


def without_attachments(document: Document) -> bytes:
    for key in ("Collection", "Names", "AF"):
        catalog(document).pdf_dict_dels(key)
    return bytes(document.tobytes(garbage=1, no_new_id=True))
