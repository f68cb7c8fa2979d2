"""A page's own text, and whether that is all there is to read."""

import math
from typing import Any

import pymupdf
from pymupdf import mupdf

from awbflow.domain.reading import Line, PageReading
from awbflow.pages.pdf import Document
from awbflow.pages.sizes import POINTS_PER_INCH

READER = "text"

# ActualText would let a file claim one number and show another.
_TEXT_FLAGS = pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.TEXT_IGNORE_ACTUALTEXT
_PAINTED = mupdf.FZ_STEXT_FILLED | mupdf.FZ_STEXT_STROKED

# Pictures worth reading: more than logos and barcodes take, less than a 4 x 6 inch label does.
_PICTURE_AREA = 12 * POINTS_PER_INCH**2
_PICTURE_SHARE = 0.4  # of a page too small for that
_UNMAPPED_SHARE = 0.1  # of the characters
_FEW_CHARACTERS = 200  # a header or a stamp
_MANY_CURVES = 200  # a few words drawn as outlines


def read_text(document: Document, number: int) -> PageReading:
    page = document[number - 1]
    drawing = page.get_displaylist()  # unlike the page's own methods, it works in displayed coordinates
    blocks = _text_page(drawing, _TEXT_FLAGS).extractDICT()["blocks"]
    lines = tuple(line for block in blocks for found in block.get("lines", ()) if (line := _line(found)))
    characters = "".join(line.text for line in lines).replace(" ", "")
    needs_ocr = (
        not _usable(characters)
        or _picture_area(drawing) >= min(_PICTURE_AREA, _PICTURE_SHARE * abs(page.rect))
        or (len(characters) < _FEW_CHARACTERS and _curves(page) >= _MANY_CURVES)
    )
    return PageReading(number, round(page.rect.width, 2), round(page.rect.height, 2), lines, needs_ocr)


def _text_page(drawing: pymupdf.DisplayList, flags: int) -> pymupdf.TextPage:
    return pymupdf.TextPage(drawing.get_textpage(flags))


def _line(found: dict[str, Any]) -> Line | None:
    # Unpainted text is some other program's OCR, or worse. We read such a page ourselves.
    spans = [span for span in found["spans"] if span["alpha"] and span["char_flags"] & _PAINTED]
    text = " ".join("".join(span["text"] for span in spans).split())
    if not text:
        return None
    if not text.isprintable():  # control codes and lone surrogates, which JSON and databases refuse
        text = "".join(character if character.isprintable() else "\ufffd" for character in text.replace("\xad", "-"))
    lefts, tops, rights, bottoms = zip(*(span["bbox"] for span in spans), strict=True)
    box = (round(min(lefts), 2), round(min(tops), 2), round(max(rights), 2), round(max(bottoms), 2))
    across, down = found["dir"]
    return Line(text, box, READER, turn=round(math.atan2(down, across) / (math.pi / 2)) % 4 * 90)


def _usable(characters: str) -> bool:
    return any(map(str.isalnum, characters)) and characters.count("\ufffd") < _UNMAPPED_SHARE * len(characters)


def _picture_area(drawing: pymupdf.DisplayList) -> float:
    """Summed, because some scanners store a page in strips."""
    page = drawing.rect
    pictures = _text_page(drawing, pymupdf.TEXT_PRESERVE_IMAGES).extractIMGINFO()
    return float(sum(abs(page & picture["bbox"]) for picture in pictures))


def _curves(page: pymupdf.Page) -> int:
    return sum(item[0] == "c" for path in page.get_cdrawings() for item in path["items"])
