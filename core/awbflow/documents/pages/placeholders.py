"""Detects dynamic XFA forms, whose pages are only a placeholder for their content."""

from pymupdf import mupdf

from awbflow.documents.pages.pdf import Document, items, low_level
from awbflow.domain.outcomes import Reason


def shortfall_of(document: Document, pages: list[mupdf.PdfObj]) -> Reason | None:
    root = mupdf.pdf_trailer(low_level(document)).pdf_dict_gets("Root")
    if root.pdf_dict_getp("AcroForm/XFA").pdf_is_null() or any(map(_has_fields, pages)):
        return None
    # Not every dynamic form says that it is one. In any language, its placeholder asks for Adobe's viewer.
    if root.pdf_dict_gets("NeedsRendering").pdf_to_bool() or (len(pages) == 1 and document[0].search_for("Adobe")):
        return Reason.DYNAMIC_FORM
    return None


def _has_fields(page: mupdf.PdfObj) -> bool:
    """Whether a page has form fields, as a static form's do. A placeholder has at most a signature."""
    kinds = (note.pdf_dict_gets_inheritable("FT").pdf_to_name() for note in items(page.pdf_dict_gets("Annots")))
    return any(kind in ("Tx", "Ch", "Btn") for kind in kinds)
