"""Puts a page on the site's paper, without drawing it again."""

import math

import pymupdf

from awbflow.documents.pages.page_forms import (
    DRAW_PAGE,
    entries_of,
    numbers,
    rectangle,
    redraw,
    set_content,
    to_display,
)
from awbflow.documents.pages.pdf import Document
from awbflow.documents.pages.sizes import POINTS_PER_INCH
from awbflow.domain.printing import Paper
from awbflow.domain.sheet_layout import MARGIN, PAPER_SIZES, Placement, Sheet, Size, lay_out, sheets_needed

_SAME = 0.01  # points
_SCAN_SHARE = 0.8
_FONT = "/Font<</Caption<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"


def fit_to_paper(document: Document, number: int, paper: Paper, count: int) -> tuple[list[Sheet], int]:
    """Puts `count` sheets of this paper in a page's place. Returns their layouts, and how many the page needs.

    A page that is such a sheet already is left alone.
    """
    page = document[number - 1]
    size, shown, xref = (page.rect.width, page.rect.height), to_display(page), page.xref
    if count == 1 and math.dist(sorted(size), PAPER_SIZES[paper]) < _SAME and _is_plain(page):
        return lay_out(size, paper), 1
    dpi = scan_dpi(page)
    sheets = lay_out(size, paper, dpi, count)
    contents = ["\n".join(_drawn(one, shown, sheet) for one in sheet.placements) for sheet in sheets]
    if is_cut := count > 1 or len(sheets[0].placements) > 1:
        contents = [f"{content}\n{_caption(size, sheets, at)}" for at, content in enumerate(contents)]
    redraw(page, contents[0], _FONT if is_cut else "")
    for key in ("CropBox", "Rotate", "UserUnit"):
        entries_of(page).pdf_dict_dels(key)
    document.xref_set_key(xref, "MediaBox", f"[0 0 {numbers(*sheets[0].size)}]")
    for index, content in enumerate(contents[1:], number):
        further = document.new_page(index, *sheets[0].size)
        for key in ("Resources", "Group"):
            document.xref_set_key(further.xref, key, document.xref_get_key(xref, key)[1])
        set_content(further, content)
    return sheets, sheets_needed(size, paper, dpi)


def _caption(page: Size, sheets: list[Sheet], index: int) -> str:
    """The operators that write, at a sheet's foot, which parts of a strip it has."""
    each = len(sheets[index].placements)
    order = "top to bottom" if page[0] > page[1] else "left to right"
    these = f"part {index + 1}" if each == 1 else f"parts {index * each + 1} to {(index + 1) * each}"
    words = f"One long page: {these} of {each * len(sheets)}{f', from {order}' * (each > 1)}. The parts overlap."
    return f"BT /Caption 8 Tf {2 * MARGIN} {MARGIN + 4} Td ({words}) Tj ET"


def _is_plain(page: pymupdf.Page) -> bool:
    """Whether the page is its whole MediaBox at full size. Many printers ignore CropBox and UserUnit."""
    media = sorted((page.mediabox.width, page.mediabox.height))
    return math.dist(media, sorted((page.rect.width, page.rect.height))) < _SAME


def scan_dpi(page: pymupdf.Page) -> float:
    """The resolution of a page that pictures cover, or else 0."""
    pictures = page.get_image_info()
    covered = sum(abs(pymupdf.Rect(one["bbox"])) for one in pictures)
    if covered < _SCAN_SHARE * abs(page.rect):
        return 0
    return POINTS_PER_INCH * math.sqrt(sum(one["width"] * one["height"] for one in pictures) / covered)


def _drawn(placement: Placement, shown: pymupdf.Matrix, sheet: Sheet) -> str:
    """The operators that draw a part of the page in its place."""
    part, place = pymupdf.Rect(placement.part), pymupdf.Rect(placement.place)
    upwards = pymupdf.Matrix(1, 0, 0, -1, 0, sheet.size[1])  # as PDF counts
    moved = pymupdf.Matrix(sheet.scale, 0, 0, sheet.scale, *(place.tl - part.tl * sheet.scale))
    drawn = f"{numbers(*(shown * moved * upwards))} cm {DRAW_PAGE}"
    frame = rectangle(place * upwards)
    outline = f" q 0.6 G 0.3 w {frame} S Q" if len(sheet.placements) > 1 else ""
    return f"q {frame} W n {drawn} Q{outline}"
