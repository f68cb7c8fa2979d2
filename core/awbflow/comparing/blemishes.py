"""What one copy may have and the other lack, though they are the same page."""

import re

import numpy as np

from awbflow.comparing.imaging import Image, above, highest, inside_of, lowest
from awbflow.comparing.lines import rules_of
from awbflow.comparing.plates import Plate
from awbflow.comparing.reading import read_line
from awbflow.readers.recogniser import Recogniser

_HEADER_ROWS, _HEADER_HEIGHTS, _HEADER_SHARE = 64, (10, 36), 0.25
_TIME = re.compile(r"\d ?: ?\d\d")
_EDGE = 37
_PRINT = 80


def header_of(plate: Plate) -> tuple[slice, slice] | None:
    """Where a fax's header may be: one long line, standing clear in the top 8 mm of a fax."""
    if not plate.is_fax:
        return None
    band = plate.ink[:_HEADER_ROWS] > 128
    busy = np.flatnonzero(band.sum(axis=1) > 0.02 * band.shape[1])
    if not len(busy) or busy[-1] > _HEADER_ROWS - 6 or not _HEADER_HEIGHTS[0] <= np.ptp(busy) <= _HEADER_HEIGHTS[1]:
        return None
    rows = slice(max(int(busy[0]) - 3, 0), int(busy[-1]) + 6)
    columns = np.flatnonzero(band[rows].any(axis=0))
    return (
        (rows, slice(int(columns[0]), int(columns[-1]) + 1)) if np.ptp(columns) > _HEADER_SHARE * len(band.T) else None
    )


def is_fax_header(recogniser: Recogniser, plate: Plate, box: tuple[slice, slice]) -> bool:
    return bool(_TIME.search(read_line(recogniser, plate.ink, box, False).text))


def edges_of(ink: Image, seen_by_both: Image) -> Image:
    """A mask of the straight shadows along the edge of either scan."""
    edges: Image = highest(rules_of(above(ink, 12)), 7) & ~lowest(seen_by_both, _EDGE)
    return edges


def without_edges(ink: Image) -> Image:
    cleared: Image = ink * (1 - edges_of(ink, inside_of(ink)))
    return cleared


def without_desk(ink: Image, dim: Image) -> Image:
    """The grain of a desk is fainter than print, which stays."""
    if not dim.any():
        return ink
    cleared: Image = ink * ~(highest(dim, 25).view(bool) & (highest(ink, 7) < _PRINT))
    return cleared


def has_print(ink: Image, where: Image) -> bool:
    return bool(np.count_nonzero((ink >= _PRINT) & where.view(bool)) > 30)
