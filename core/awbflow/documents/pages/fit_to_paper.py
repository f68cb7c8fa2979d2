"""Puts a page on the site's paper, without drawing it again."""

import math

import pymupdf

from awbflow.documents.pages.page_forms import DRAW_PAGE, entries_of, numbers, rectangle, redraw, to_display
from awbflow.documents.pages.pdf import Document
from awbflow.documents.pages.sizes import POINTS_PER_INCH
from awbflow.domain.printing import Paper
from awbflow.domain.sheet_layout import MARGIN, PAPER_SIZES, Placement, Sheet, lay_out

_SAME = 0.01  # points
_SCAN_SHARE = 0.8
_FONT = "/Font<</Caption<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"


def fit_to_paper(document: Document, number: int, paper: Paper) -> Sheet:
    """Makes a page a sheet of this paper, and returns its layout. One that is such a sheet already is left alone."""
    page = document[number - 1]
    size = page.rect.width, page.rect.height
    if math.dist(sorted(size), PAPER_SIZES[paper]) < _SAME and _is_plain(page):
        return lay_out(size, paper)
    sheet = lay_out(size, paper, _scan_dpi(page))
    content = [_drawn(one, to_display(page), sheet) for one in sheet.placements]
    if is_cut := len(content) > 1:
        order = "top to bottom" if size[0] > size[1] else "left to right"
        caption = f"One long page in {len(content)} parts, from {order}. Each repeats the end of the one before."
        content.append(f"BT /Caption 8 Tf {2 * MARGIN} {MARGIN + 4} Td ({caption}) Tj ET")
    redraw(page, "\n".join(content), _FONT if is_cut else "")
    for key in ("CropBox", "Rotate", "UserUnit"):
        entries_of(page).pdf_dict_dels(key)
    document.xref_set_key(page.xref, "MediaBox", f"[0 0 {numbers(*sheet.size)}]")
    return sheet


def _is_plain(page: pymupdf.Page) -> bool:
    """Whether the page is its whole MediaBox at full size. Many printers ignore CropBox and UserUnit."""
    media = sorted((page.mediabox.width, page.mediabox.height))
    return math.dist(media, sorted((page.rect.width, page.rect.height))) < _SAME


def _scan_dpi(page: pymupdf.Page) -> float:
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
    if len(sheet.placements) == 1:
        return f"q {drawn} Q"
    frame = rectangle(place * upwards)
    return f"q {frame} W n {drawn} Q q 0.6 G 0.3 w {frame} S Q"
