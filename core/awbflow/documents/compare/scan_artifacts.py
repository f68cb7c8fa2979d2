"""Scan artifacts, such as edge shadows and a desk's grain, which only one copy of the same page may have."""

import numpy as np

from awbflow.documents.compare.filters import Image, above, dilate, erode, inside_of
from awbflow.documents.compare.text_lines import rules_of

_EDGE = 37
_PRINT = 80


def edges_of(ink: Image, seen_by_both: Image) -> Image:
    """A mask of the straight shadows along the edge of either scan."""
    edges: Image = dilate(rules_of(above(ink, 12)), 7) & ~erode(seen_by_both, _EDGE)
    return edges


def without_edges(ink: Image) -> Image:
    cleared: Image = ink * (1 - edges_of(ink, inside_of(ink)))
    return cleared


def without_desk(ink: Image, dim: Image) -> Image:
    """The ink without the grain of a desk behind the page. That is fainter than print, which stays."""
    if not dim.any():
        return ink
    cleared: Image = ink * ~(dilate(dim, 25).view(bool) & (dilate(ink, 7) < _PRINT))
    return cleared


def has_print(ink: Image, where: Image) -> bool:
    return bool(np.count_nonzero((ink >= _PRINT) & where.view(bool)) > 30)
