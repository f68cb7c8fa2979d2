"""Finds a PDF's negative pages and makes them dark on light, without encoding any picture again."""

import io
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import BinaryIO

import pymupdf
from PIL import Image
from PIL.ImageTransform import ExtentTransform
from pymupdf import mupdf

from awbflow.documents.pages.note_panel import hide_notes
from awbflow.documents.pages.page_forms import DRAW_PAGE, entries_of, numbers, rectangle, redraw, to_display
from awbflow.documents.pages.pdf import Document, items, low_level, open_pdf, save_pdf
from awbflow.documents.pages.polarity import SIDE, Polarity, is_mostly_dark, polarity_of
from awbflow.documents.pages.raster import rasterise
from awbflow.documents.pages.sizes import POINTS_PER_INCH
from awbflow.infra.sandbox.job import mapped

_GLANCE = 64  # pixels a side
_NOT_WHITE = [255] * 240 + [0] * 16
_LEAST_LENGTH, _LEAST_AREA = 0.75, 0.25  # of the page, for a negative within white margins. Less may be a banner.
_NEARLY_ALL = 0.96


def correct_negatives_in_file(pdf: BinaryIO, step: Callable[[], None]) -> None:
    """Corrects a PDF that has been written, and writes it again if it had any negative."""
    with mapped(pdf) as data, open_pdf(data) as document:
        if not correct_negatives(document, step):
            return
        save_pdf(document, corrected := io.BytesIO())
        spare = len(data) - corrected.tell()
    written = corrected.getvalue()
    end = written.rindex(b"startxref")
    pdf.seek(0)
    pdf.writelines((memoryview(written)[:end], b"\n" * spare, written[end:]))  # the sandbox cannot shorten a file


def correct_negatives(document: Document, step: Callable[[], None]) -> bool:
    """Inverts the pages that are negatives, and says whether there were any.

    A page that is merely black counts only beside a negative with print. Alone it may be a scan that failed, and
    would then be left out as blank.
    """
    dark: dict[int, tuple[Polarity, pymupdf.Rect]] = {}
    for number in range(1, document.page_count + 1):
        step()
        has_notes = hide_notes(document, number)  # they are dark on light already
        if found := _dark_area(document, number):
            dark[number] = found
        if has_notes:
            entries_of(document[number - 1]).pdf_dict_dels("CropBox")
    if all(polarity is Polarity.BLACK for polarity, _ in dark.values()):
        return False
    uses = Counter(image[0] for index in range(document.page_count) for image in document.get_page_images(index))
    for number, (_, area) in dark.items():
        xref = _only_picture(document[number - 1], area)
        if not (xref and uses[xref] == 1 and _invert_picture(document, xref)):
            _invert_area(document[number - 1], area)
    return True


def may_be_negative(sheet: Image.Image, place: Sequence[float] = ()) -> bool:
    """A quick test of a page that has been drawn at any resolution, on all of the sheet or at this place on it."""
    left, top, right, bottom = place or (0, 0, *sheet.size)
    every = max(min(right - left, bottom - top) / _GLANCE, 1)
    size = math.ceil((right - left) / every), math.ceil((bottom - top) / every)
    glance = sheet.transform(size, ExtentTransform((left, top, right, bottom)), fillcolor="white").convert("L")
    return (box := _within_margins(glance)) is not None and is_mostly_dark(glance.crop(box))


def _dark_area(document: Document, number: int) -> tuple[Polarity, pymupdf.Rect] | None:
    """What a page is, and where inside its white margins. None for a positive."""
    whole = document[number - 1].rect

    def drawn(side: float) -> Image.Image:
        length = min(max(whole.width, whole.height), 2 * min(whole.width, whole.height))  # a strip keeps its detail
        raster = rasterise(document, number, POINTS_PER_INCH * side / length, 4 * SIDE**2)
        return Image.frombytes("L", (raster.columns, raster.rows), raster.pixels)

    if not may_be_negative(drawn(_GLANCE)) or not (box := _within_margins(page := drawn(SIDE))):
        return None
    if (polarity := polarity_of(page.crop(box))) is Polarity.POSITIVE:
        return None
    area = pymupdf.Rect(box) * pymupdf.Matrix(whole.width / page.width, whole.height / page.height)
    return polarity, whole if abs(area) > _NEARLY_ALL * abs(whole) else area


def _within_margins(page: Image.Image) -> tuple[int, int, int, int] | None:
    """The box around all that is not white, if that is enough of the page to be a negative."""
    if (box := page.point(_NOT_WHITE).getbbox()) is None:
        return None
    across, down = (box[2] - box[0]) / page.width, (box[3] - box[1]) / page.height
    length = across if page.width > page.height else down
    return box if length >= _LEAST_LENGTH and across * down >= _LEAST_AREA else None


def _only_picture(page: pymupdf.Page, area: pymupdf.Rect) -> int | None:
    """The page's one picture, if it lies within the area and nothing else shows on it."""
    marks = [(kind, pymupdf.Rect(box) * page.rotation_matrix) for kind, box in page.get_bboxlog()]
    pictures, listed = [at for at, (kind, _) in enumerate(marks) if kind.startswith("fill-im")], page.get_images()
    if len(pictures) != 1 or len(listed) != 1:
        return None
    kind, place = marks.pop(pictures[0])
    others = marks[pictures[0] :] if kind == "fill-image" else marks  # a mask shows what lies under it
    if any(kind != "ignore-text" and box.intersects(place) for kind, box in others):
        return None
    shared = abs(place & area)
    return int(listed[0][0]) if shared > _NEARLY_ALL * abs(place & page.rect) and shared > 0.8 * abs(area) else None


def _invert_picture(document: Document, xref: int) -> bool:
    """Reverses a picture's Decode array, which every printer understands. False if that would not invert it."""
    pdf = low_level(document)
    entries = mupdf.pdf_load_object(pdf, xref)
    if "JPX" in document.xref_get_key(xref, "Filter")[1] or {"Mask", "SMask"} & {*document.xref_get_keys(xref)}:
        return False
    if entries.pdf_dict_gets("ImageMask").pdf_to_bool():
        colours = 1
    else:
        space = mupdf.pdf_load_colorspace(entries.pdf_dict_gets("ColorSpace"))
        if not (space.fz_colorspace_is_gray() or space.fz_colorspace_is_rgb()):
            return False
        colours = space.fz_colorspace_n()
    ranges = [one.pdf_to_real() for one in items(entries.pdf_dict_gets("Decode"))] or [0, 1] * colours
    document.xref_set_key(xref, "Decode", f"[{numbers(*(1 - value for value in ranges))}]")
    return True


def _invert_area(page: pymupdf.Page, area: pymupdf.Rect) -> None:
    """Lays white over the area in the blend mode Difference, which inverts text, drawings and pictures alike."""
    white = f"1 1 1 rg {rectangle(area * ~to_display(page))} f"
    redraw(page, f"q {white} Q {DRAW_PAGE} /Invert gs {white}", "/ExtGState<</Invert<</BM/Difference>>>>")
    page.parent.xref_set_key(page.xref, "Group", "<</S/Transparency/CS/DeviceRGB/I true>>")  # CMYK would not invert
