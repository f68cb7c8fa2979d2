"""Makes a page's content into a form XObject, so that it can be drawn elsewhere or under something else."""

import pymupdf
from pymupdf import mupdf

from awbflow.documents.pages.pdf import Document, low_level

DRAW_PAGE = "/Page Do"


def redraw(page: pymupdf.Page, content: str, resources: str = "") -> None:
    """Gives a page new content, in which DRAW_PAGE draws what it showed, in the page's own coordinates.

    A form carries its patterns along and keeps its graphics state to itself, which a `cm` before the old content would
    not. No picture or font is touched.
    """
    document = page.parent
    pdf, bounds = low_level(document), page.rect * ~to_display(page)
    header = f"<</Type/XObject/Subtype/Form/BBox[{numbers(*bounds)}]/Resources<<>>>>"
    form = _add_stream(document, header, b"\n".join(document.xref_stream(one) or b"" for one in page.get_contents()))
    for key in ("Resources", "Group"):
        if (value := entries_of(page).pdf_dict_gets(key)).pdf_is_dict():
            mupdf.pdf_load_object(pdf, form).pdf_dict_puts(key, value)
    document.xref_set_key(page.xref, "Resources", f"<</XObject<</Page {form} 0 R>>{resources}>>")
    set_content(page, content)


def set_content(page: pymupdf.Page, content: str) -> None:
    page.parent.xref_set_key(page.xref, "Contents", f"{_add_stream(page.parent, '<<>>', content.encode())} 0 R")


def entries_of(page: pymupdf.Page) -> mupdf.PdfObj:
    return mupdf.pdf_page_from_fz_page(page.this).obj()


def to_display(page: pymupdf.Page) -> pymupdf.Matrix:
    """From the PDF's own coordinates to those of the page as it is displayed, with its CropBox, Rotate and UserUnit."""
    matrix = mupdf.FzMatrix()
    mupdf.pdf_page_obj_transform(entries_of(page), mupdf.FzRect(), matrix)
    return pymupdf.Matrix(matrix)


def rectangle(box: pymupdf.Rect) -> str:
    return f"{numbers(box.x0, box.y0, box.width, box.height)} re"


def numbers(*values: float) -> str:
    """Writes numbers for a PDF, which knows no exponents."""
    return " ".join(f"{value:.7f}".rstrip("0").rstrip(".") for value in values)


def _add_stream(document: Document, entries: str, data: bytes) -> int:
    xref: int = document.get_new_xref()
    document.update_object(xref, entries)
    document.update_stream(xref, data)
    return xref
