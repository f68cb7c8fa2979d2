"""Reading a page without OCR, and saying whether that is all there is to read."""

import pymupdf

from awbflow.documents.pages.artwork import Artwork, read_artwork
from awbflow.documents.pages.clipped import clipped_numbers
from awbflow.documents.pages.corrections import find_corrections
from awbflow.documents.pages.drawing import Drawing
from awbflow.documents.pages.fonts import check_fonts, has_unmapped_text, misdrawn
from awbflow.documents.pages.ocr_regions import parts_to_read
from awbflow.documents.pages.pdf import Document, complaints
from awbflow.documents.pages.raster import rasterise
from awbflow.documents.pages.visibility import mark_hidden
from awbflow.documents.pages.words import words_of
from awbflow.domain.reading import Box, Hidden, PageReading

_PAGES_CACHED = 16  # MuPDF would keep every page's fonts and pictures
_SOME_TEXT = 100  # characters; with fewer, the artwork is the document
_BLANK_DPI, _BLANK_PIXELS = 100, 2_000_000


def read_text(document: Document, number: int) -> PageReading:
    complained, page = complaints(), document[number - 1]
    drawing = Drawing(page)
    words, bars = check_fonts([word for span in drawing.spans for word in words_of(span)])
    text = mark_hidden(drawing, words)
    visible = [row for row in text.rows if not row.words[0].hidden]
    false = misdrawn(visible)
    for word in (word for row in false for word in row.words):
        word.hidden = Hidden.INVISIBLE  # the page shows other digits than these
    artwork = Artwork(unread=[drawing.box]) if text.is_scan else read_artwork(drawing, text.rows, bars)
    clipped = [] if text.is_scan else list(clipped_numbers(page, drawing.spans))
    corrections = find_corrections(drawing, text.rows)
    if number % _PAGES_CACHED == 0:
        pymupdf.TOOLS.store_shrink(100)

    lines = (*(row.line() for row in text.rows), *clipped, *artwork.barcodes)
    unread = artwork.unread + text.unsettled + corrections.unread + [row.box for row in false]
    if has_unmapped_text(visible):
        unread.append(drawing.box)
    parts: tuple[Box, ...] = ()
    if unread and sum(len(row.text) for row in visible) >= _SOME_TEXT:
        parts = parts_to_read(drawing.box, unread, [row.box for row in text.rows], artwork.pieces)
    is_blank = not (lines or unread) and _is_white(document, number, drawing) and complaints() == complained
    width, height = round(drawing.box[2], 2), round(drawing.box[3], 2)
    return PageReading(number, width, height, lines, bool(unread), parts, is_blank, tuple(corrections.struck))


def _is_white(document: Document, number: int, drawing: Drawing) -> bool:
    if not (drawing.marks or drawing.spans):
        return True
    return not rasterise(document, number, _BLANK_DPI, _BLANK_PIXELS, in_colour=True).pixels.strip(b"\xff")
