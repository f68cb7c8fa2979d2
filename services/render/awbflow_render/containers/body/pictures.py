"""Tells a table or a passage that was pasted into a mail as a picture from a logo, a banner or an icon."""

import re
from contextlib import suppress
from enum import Enum, auto
from io import BytesIO

import cv2
import numpy as np
from PIL import Image, ImageOps

from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import PICTURES, kind_of
from awbflow.infra.sandbox.parser_errors import damage_from
from awbflow_render.containers.body.lines import Placed

cv2.setNumThreads(0)  # the sandbox allows no new threads
Image.init()  # its plugins can't be imported once the sandbox is locked
Image.MAX_IMAGE_PIXELS = None  # only small pictures are decoded

_SMALLEST_PAGE = 300  # pixels on the shorter side; a 4 by 6 inch label has more at 75 dpi
_SMALLEST_SQUARE_PAGE = 450  # on the longer side
_LARGEST_ICON, _THINNEST, _WIDEST_LOGO_AS_SHOWN, _LARGEST_LOGO, _MOST_PIXELS = 100, 10, 250, 1200, 3_000_000
_BANNER_SHAPE = 2
_TALLEST_CHARACTER, _NARROWEST_PASSAGE = 36, 250
_FEWEST_IN_A_ROW, _FEWEST_IN_A_TABLE, _FEWEST_IN_A_PASSAGE, _FEWEST_IF_SUSPECT = 6, 20, 14, 130  # characters
_DARK = 100
_MOST_ENLARGED, _PRINTED_PIXELS, _TALLEST_PIECE, _OVERLAP = 3, 3000, 600, 40
_NAMED_A_LOGO = re.compile(r"logo|banner|signat|icon|facebook|linkedin|twitter|instagram|youtube", re.IGNORECASE)


class Place(Enum):
    AMID_WORDS = auto()
    """Between the sender's first words and the signature."""
    SIGNATURE = auto()
    THREAD = auto()
    UNKNOWN = auto()


class Role(Enum):
    PAGE = auto()
    """It may be a photo or a scan of a whole document."""
    PASTED = auto()
    LOGO = auto()


def role_of(content: bytes, name: str, placed: Placed | None, place: Place) -> Role:
    """Judged by its own pixels, not its size in the mail: a phone shows a photographed page as a thumbnail."""
    if kind_of(content) not in PICTURES:
        return Role.LOGO if b"<svg" in content[:1024] and place is not Place.AMID_WORDS else Role.PAGE
    with suppress(BadDocument), damage_from("PIL"), Image.open(BytesIO(content)) as image:
        short, long = sorted(image.size)
        if long < _LARGEST_ICON or short < _THINNEST:
            return Role.LOGO
        is_offered_as_logo = bool(placed and placed.is_link) or bool(_NAMED_A_LOGO.search(_label(name, placed)))
        has_a_logos_place = is_offered_as_logo or place in (Place.SIGNATURE, Place.THREAD)
        if short >= _SMALLEST_PAGE and long >= _SMALLEST_SQUARE_PAGE:
            is_shown_small = bool(placed and (placed.width or long) <= _WIDEST_LOGO_AS_SHOWN) and long <= _LARGEST_LOGO
            has_a_logos_shape = image.width >= _BANNER_SHAPE * image.height or is_shown_small
            may_be_logo = has_a_logos_place and has_a_logos_shape and short * long <= _MOST_PIXELS
            return Role.LOGO if may_be_logo and not _is_writing(image, is_suspect=True) else Role.PAGE
        if short * long > _MOST_PIXELS:
            return Role.PAGE
        image.load()
        is_amid_words = place is Place.AMID_WORDS and not is_offered_as_logo
        is_suspect = is_offered_as_logo or (has_a_logos_place and _has_emblem(image))
        return Role.PASTED if is_amid_words or _is_writing(image, is_suspect=is_suspect) else Role.LOGO
    return Role.PAGE  # opened as a file of its own, it gets a reason


def as_pngs(content: bytes) -> tuple[list[bytes], int]:
    """A pasted picture as it is drawn, and its own width in pixels.

    It is dark on light, smooth at a printer's resolution, and in overlapping pieces if it is taller than a page.
    """
    with Image.open(BytesIO(content)) as image:
        drawn = _on_white(image)
    shades = drawn.convert("L").histogram()
    if 2 * max(shades[:_DARK]) > sum(shades):  # one dark shade fills it, as in a screenshot in dark mode
        drawn = ImageOps.invert(drawn)
    times, pngs = max(1, min(_MOST_ENLARGED, _PRINTED_PIXELS // drawn.width)), []
    for top in range(0, max(1, drawn.height - _OVERLAP), _TALLEST_PIECE - _OVERLAP):
        piece = drawn.crop((0, top, drawn.width, min(top + _TALLEST_PIECE, drawn.height)))
        piece.resize((times * piece.width, times * piece.height), Image.Resampling.BICUBIC).save(
            png := BytesIO(), "PNG"
        )
        pngs.append(png.getvalue())
    return pngs, drawn.width


def _label(name: str, placed: Placed | None) -> str:
    """Outlook describes pictures by itself, in sentences that call anything a logo."""
    return f"{name} {placed.label if placed and len(placed.label.split()) < 4 else ''}"


def _on_white(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def _has_emblem(image: Image.Image) -> bool:
    """Whether it has a coloured ground, or a filled shape that is thicker than any stroke of small type."""
    pixels = np.asarray(_on_white(image))
    is_marked = (np.abs(pixels - np.median(pixels, axis=(0, 1))).max(axis=2) > 60).astype(np.uint8)
    is_filled = cv2.morphologyEx(is_marked, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8)).mean() > 0.005
    return bool(is_filled or ((np.ptp(pixels, axis=2) > 40) & (pixels.mean(axis=2) < 160)).mean() > 0.5)


def _is_writing(image: Image.Image, *, is_suspect: bool) -> bool:
    """Whether it is a table, or a passage in one size of type on a plain ground. A suspect passage must be long."""
    pixels = np.asarray(_on_white(image))
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    contrast = cv2.absdiff(grey, cv2.medianBlur(grey, 21))
    faint = (contrast > 18).astype(np.uint8)
    across, down = (cv2.morphologyEx(faint, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) for shape in ((1, 61), (41, 1)))
    marks = cv2.connectedComponentsWithStats(((contrast > 70) & (across == 0) & (down == 0)).astype(np.uint8))[2][1:]
    marks = marks[(marks[:, 3] >= 5) & (marks[:, 2] <= 8 * marks[:, 3]) & (marks[:, 3] <= 12 * marks[:, 2])]
    left, _, width, height, _ = marks.T
    if not len(marks) or (usual := float(np.median(height))) > _TALLEST_CHARACTER:
        return False
    characters = int(np.maximum(width // height, 1).sum())  # small ones run together
    rules = np.count_nonzero(np.diff((across.mean(axis=1) > 0.6).astype(np.int8), prepend=0) == 1)
    order = np.argsort(left)
    gaps = np.count_nonzero(left[order][1:] - np.maximum.accumulate((left + width)[order])[:-1] > 1.5 * usual)
    has_large_type = (width * height)[height > 2 * usual].sum() > 0.25 * (width * height).sum()
    is_one_row = image.height < 5 * usual and gaps > 1
    fewest = _FEWEST_IN_A_ROW if is_one_row else _FEWEST_IN_A_TABLE
    if rules + gaps > 1 and not has_large_type and characters >= fewest:
        return True
    is_plain = ((np.ptp(pixels, axis=2) < 40) | (grey > 200)).mean() > 0.5
    is_like_a_note = image.width >= _NARROWEST_PASSAGE or image.height < 4 * usual
    may_be_short = is_like_a_note and not (is_suspect or has_large_type)
    return bool(is_plain) and characters >= (_FEWEST_IN_A_PASSAGE if may_be_short else _FEWEST_IF_SUSPECT)
