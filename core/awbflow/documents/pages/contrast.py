"""Asking the pixels whether a line shows.

The line's place is painted with and without its glyphs. A glyph shows if it makes a difference nearly everywhere that
it has ink. Contrast within its box would not do: a scan, a rule or other text can supply that.
"""

import math
from enum import Enum, auto

import numpy as np

from awbflow.documents.pages.drawing import Drawing, ink
from awbflow.documents.pages.rows import Row
from awbflow.documents.pages.words import ASCENT, DESCENT

_PIXELS_AN_EM = 20
_WIDEST = 8000  # pixels
_ASKEW = 1e-5  # radians
_INKED = 96  # of 255: a pixel that is more than a glyph's fringe
_CLEAR, _FAINT = 40, 14  # differences in grey levels

# Shares of a glyph's ink.
_LEAST_OWN = 0.55  # the rest may fall on a rule that is as dark
_MOST_LOST = 0.1  # an 8 needs to lose little more to pass for a 9
_TRACE = 0.15
# Shares of the paper around that ink, which is as dark as it.
_CLUTTER, _CLUTTER_AMONG_TEXT = 0.4, 0.04


class Visibility(Enum):
    SHOWN = auto()
    HIDDEN = auto()
    UNCLEAR = auto()


def letter_visibility(drawing: Drawing, row: Row, *, among_text: bool) -> list[Visibility]:
    """Whether each letter shows. `among_text` says that other text lies on the same spot, and may make a muddle."""
    cos, sin = row.words[0].span.direction
    start, length = row.words[0].start, max(max(word.end for word in row.words) - row.words[0].start, row.size)
    top = min(word.baseline - ASCENT * word.size for word in row.words)
    bottom = max(word.baseline + DESCENT * word.size for word in row.words)
    scale = min(
        _PIXELS_AN_EM / min(word.size for word in row.words), _WIDEST / length, 8 * _PIXELS_AN_EM / (bottom - top)
    )
    if cos and sin:  # MuPDF snaps level glyphs to the grid, and rounding would level them in some paintings only
        cos, sin = cos - _ASKEW * sin, sin + _ASKEW * cos
    matrix = (cos * scale, -sin * scale, sin * scale, cos * scale, -start * scale, -top * scale)
    size = math.ceil(length * scale), math.ceil((bottom - top) * scale)

    placed = []
    for word in row.words:
        font, span = word.span.face, word.span
        for _, index, _, _ in word.letters:
            _, number, origin, _ = span.characters[index]
            placed.append((font, number, (*span.matrix, *origin)))
    cover = ink(placed, matrix, *size)
    shown = drawing.paint(matrix, *size).astype(np.float32)
    behind = drawing.paint(matrix, *size, [glyph for word in row.words for glyph in word.glyphs]).astype(np.float32)

    inked = cover >= _INKED
    effect = np.floor((shown - behind) * 255 / np.maximum(cover, _INKED))  # as if the glyph had covered the pixel
    own = inked & (abs(effect) >= _CLEAR)
    inks = np.sort((behind + effect)[own])
    colour = inks[len(inks) // 2] if len(inks) else -255
    already_inked = abs(behind - colour) < _CLEAR
    layers = (inked, own, inked & (abs(effect) >= _FAINT), inked & ~own & ~already_inked, ~inked & already_inked)
    # A column has too few pixels to overflow a byte.
    totals = np.zeros((size[0] + 1, len(layers)), np.int32)  # of all columns before each
    totals[1:] = np.array(layers).view(np.uint8).sum(axis=1, dtype=np.uint8).cumsum(axis=1, dtype=np.int32).T
    edges = np.array([letter[2:] for word in row.words for letter in word.letters])
    columns = ((edges - start) * scale).round().astype(int).clip(0, size[0])

    found = []
    most_clutter = _CLUTTER_AMONG_TEXT if among_text else _CLUTTER
    counts = (totals[columns[:, 1]] - totals[columns[:, 0]]).tolist()
    for (whole, clear, faint, lost, clutter), (left, right) in zip(counts, columns.tolist(), strict=True):
        paper = (right - left) * size[1] - whole
        if not whole:  # a blank glyph, or one so fine that it has only fringe
            found.append(Visibility.UNCLEAR)
        elif faint <= _TRACE * whole:
            found.append(Visibility.HIDDEN)
        elif clear >= _LEAST_OWN * whole and lost <= _MOST_LOST * whole and clutter <= most_clutter * paper:
            found.append(Visibility.SHOWN)
        else:
            found.append(Visibility.UNCLEAR)
    return found
