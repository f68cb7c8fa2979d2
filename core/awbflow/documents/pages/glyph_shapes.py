"""How much a blot of ink resembles each digit or letter, going by MuPDF's built-in fonts.

This reads nothing. It only tells what is worth OCR's time.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray
from pymupdf import mupdf

from awbflow.documents.pages.drawing import Pixels, ink

cv2.setNumThreads(0)  # the sandbox allows no new threads

LIKE_DIGITS = "OoDQlIi|!SsZzBg"

_FONTS = ("Helvetica", "Helvetica-Bold", "Helvetica-Oblique", "Times-Roman", "Times-Bold", "Times-Italic", "Courier")
_EM, _CELL = 32, 56  # pixels
_GRID = (10, 14)
# A blur as two matrices, which soften any number of outlines at once.
_SOFTEN_COLUMNS, _SOFTEN_ROWS = (cv2.GaussianBlur(np.eye(side, dtype=np.float32), (1, 3), 0.8) for side in _GRID)


def glyph_images(
    font: mupdf.FzFont, numbers: Sequence[int], upright: tuple[float, float, float, float]
) -> list[Pixels]:
    """Each glyph's ink, cropped. `upright` takes the font's space to ems, with y downwards."""
    a, b, c, d = (_EM * value for value in upright)
    placed = [(font, number, (a, b, c, d, place * _CELL + 8, _EM + 8)) for place, number in enumerate(numbers)]
    strip = ink(placed, (1, 0, 0, 1, 0, 0), _CELL * len(numbers), _CELL)
    found = []
    for cell in strip.reshape(_CELL, -1, _CELL).swapaxes(0, 1):
        left, top, width, height = cv2.boundingRect((cell > 48).view(np.uint8))
        found.append(cell[top : top + height, left : left + width])
    return found


def likeness(blots: Sequence[Pixels], characters: str) -> NDArray[np.float32]:
    """Scores with a row for each blot and a column for each character: at best 1, and about 0 for no resemblance."""
    known = np.concatenate([_known(character) for character in characters])
    scores: NDArray[np.float32] = (known @ _outlines(blots).T).reshape(len(characters), len(_FONTS), -1).max(axis=1).T
    return scores


def is_built_in(name: str, font: mupdf.FzFont) -> bool:
    """Whether it is one of MuPDF's own fonts. The name alone cannot tell, since an embedded font may take any."""
    program = font.m_internal.buffer
    return name in _FONTS and program is not None and program.len == _built_in(name).m_internal.buffer.len


@cache
def _known(character: str) -> NDArray[np.float32]:
    fonts = map(_built_in, _FONTS)
    blots = [glyph_images(font, [font.fz_encode_character(ord(character))], (1, 0, 0, -1))[0] for font in fonts]
    return _outlines(blots)


@cache
def _built_in(name: str) -> mupdf.FzFont:
    return mupdf.fz_new_base14_font(name)


def _outlines(blots: Sequence[Pixels]) -> NDArray[np.float32]:
    """A row for each, stretched to one size and softened, so that width and weight hardly count."""
    softened = _SOFTEN_ROWS @ np.array([_stretched(blot) for blot in blots]) @ _SOFTEN_COLUMNS.T
    values: NDArray[np.float32] = softened.reshape(len(blots), -1)
    values -= values.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    values /= np.where(lengths > 1e-3, lengths, np.inf)
    return values


def _stretched(blot: Pixels) -> cv2.typing.MatLike:
    if not blot.size:
        return np.zeros(_GRID[::-1], np.float32)
    height, width = blot.shape
    margin = max(0, round(0.55 * height) - width) // 2  # a 1 stays a stroke
    padded = np.zeros((height, width + 2 * margin), np.float32)
    padded[:, margin : margin + width] = blot
    return cv2.resize(padded, _GRID, interpolation=cv2.INTER_AREA)
