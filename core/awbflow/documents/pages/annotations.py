"""What people have added to a PDF's pages in a viewer. The clean copy keeps only how that looks."""

import html
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from pymupdf import mupdf

from awbflow.documents.pages.pdf import Document, items, low_level
from awbflow.domain.reading import Box, Comment

_NOT_ADDED = ("Link", "Popup")
_UNSEEN = mupdf.PDF_ANNOT_IS_HIDDEN
_MOST, _LONGEST = 200, 2000  # comments on a page, and characters in one
_TAG = re.compile(r"<[^<>]*>")


@dataclass(frozen=True, slots=True)
class Annotations:
    comments: tuple[Comment, ...]
    struck: tuple[Box, ...]


def annotations_of(document: Document) -> dict[int, Annotations]:
    """By page, counted from 1, for each to which something was added, whether or not it would show."""
    pdf = low_level(document)
    pages = (mupdf.pdf_lookup_page_obj(pdf, index) for index in range(document.page_count))
    return {number: found for number, page in enumerate(pages, 1) if (found := _on_page(page))}


def _on_page(page: mupdf.PdfObj) -> Annotations | None:
    added = [one for one in items(page.pdf_dict_gets("Annots")) if one.pdf_is_dict() and _kind(one) not in _NOT_ADDED]
    if not added:
        return None
    placement = mupdf.FzMatrix()
    mupdf.pdf_page_obj_transform(page, mupdf.FzRect(), placement)
    shown = [one for one in added if _kind(one) != "Widget" and not one.pdf_dict_gets("F").pdf_to_int() & _UNSEEN]
    comments = (
        Comment(text, _box(one.pdf_dict_gets("Rect").pdf_to_rect(), placement), _kind(one) == "FreeText")
        for one in shown
        if (text := _text(one))
    )
    struck = (box for one in shown if _kind(one) == "StrikeOut" for box in _marked(one, placement))
    return Annotations(tuple(islice(comments, _MOST)), tuple(islice(struck, _MOST)))


def _kind(annotation: mupdf.PdfObj) -> str:
    return str(annotation.pdf_dict_gets("Subtype").pdf_to_name())


def _text(annotation: mupdf.PdfObj) -> str:
    """Its plain text, or else its rich text without the markup."""
    plain, rich = (annotation.pdf_dict_gets(key).pdf_to_text_string()[: 10 * _LONGEST] for key in ("Contents", "RC"))
    text = (plain.strip() or html.unescape(_TAG.sub(" ", rich)).strip())[:_LONGEST]
    return "".join(character if character.isprintable() else "\n" for character in text.replace("\xa0", " "))


def _marked(annotation: mupdf.PdfObj, placement: mupdf.FzMatrix) -> Iterator[Box]:
    """A box for each line of the text that it marks."""
    corners = annotation.pdf_dict_gets("QuadPoints")
    if not corners.pdf_array_len():
        yield _box(annotation.pdf_dict_gets("Rect").pdf_to_rect(), placement)
    for first in range(0, min(corners.pdf_array_len(), 8 * _MOST), 8):
        yield _box(mupdf.fz_rect_from_quad(mupdf.pdf_to_quad(corners, first)), placement)


def _box(rect: mupdf.FzRect, placement: mupdf.FzMatrix) -> Box:
    shown = mupdf.fz_transform_rect(rect, placement)
    edges = shown.x0, shown.y0, shown.x1, shown.y1
    left, top, right, bottom = (round(edge, 2) if math.isfinite(edge) else 0 for edge in edges)  # JSON lacks infinity
    return left, top, right, bottom
