"""Where a page goes on a sheet of the site's paper, and at what scale."""

from dataclasses import dataclass
from itertools import product

from awbflow.domain.printing import Paper
from awbflow.domain.reading import Box

Size = tuple[float, float]
"""Width and height, in points."""

PAPER_SIZES = {Paper.LETTER: (612.0, 792.0), Paper.A4: (210 / 25.4 * 72, 297 / 25.4 * 72)}
MARGIN = 18  # printers leave up to a quarter of an inch bare

# The longer side over the shorter.
_PAPER_SHAPES = 1.25, 1.45  # Letter, the A sizes and faxes of them, which bring margins of their own
_LABEL_SHAPES = 1.45, 2.3

_FINEST_DPI, _FINEST_LABEL_DPI = 450, 650  # a small scan that claims more has a wrong resolution
_ENLARGED_DPI = 200
_SMALLEST_PAGE = 54  # no label's longer side is shorter
_LEGIBLE = 0.6  # 10-point type becomes 6
_WORTH_CUTTING = 1.1
_MOST_PARTS = 24
_GAP = 12
_OVERLAP = 0.06  # of a strip's width: a line that one part cuts is whole in the next


@dataclass(frozen=True, slots=True)
class Placement:
    part: Box
    """Of the page as it is displayed."""
    place: Box
    """On the sheet, from its top left corner."""


@dataclass(frozen=True, slots=True)
class Sheet:
    size: Size
    scale: float
    placements: tuple[Placement, ...]
    """One, unless the page is a strip that is cut into parts."""


def lay_out(page: Size, paper: Paper, scan_dpi: float = 0) -> Sheet:
    """Fits a page, upright and whole, on one sheet. `scan_dpi` is the resolution of a page that is a picture."""
    portrait = PAPER_SIZES[paper]
    sizes, wanted = (portrait, portrait[::-1]), _wanted_scale(page, scan_dpi)
    margin = 0 if _has_shape(page, _PAPER_SHAPES) else MARGIN
    best = max((_in_parts(page, size, 1, wanted, margin) for size in sizes), key=lambda sheet: sheet.scale)
    if best.scale < _LEGIBLE * min(wanted, portrait[0] / min(page)):
        for parts, size in product(range(2, _MOST_PARTS + 1), sizes):
            if (cut := _in_parts(page, size, parts, wanted, 2 * MARGIN)).scale > _WORTH_CUTTING * best.scale:
                best = cut
    return best


def _wanted_scale(page: Size, scan_dpi: float) -> float:
    """1, unless the page cannot be as small as it says."""
    if max(page) < _SMALLEST_PAGE:
        return float("inf")
    finest = _FINEST_LABEL_DPI if _has_shape(page, _LABEL_SHAPES) else _FINEST_DPI
    if scan_dpi <= finest:
        return 1
    return float("inf") if _has_shape(page, _PAPER_SHAPES) else scan_dpi / _ENLARGED_DPI


def _has_shape(page: Size, shapes: tuple[float, float]) -> bool:
    return shapes[0] <= max(page) / min(page) <= shapes[1]


def _in_parts(page: Size, sheet: Size, parts: int, most_scale: float, margin: float) -> Sheet:
    """Cuts a tall page into columns, or a wide one into rows, and centres them on the sheet."""
    is_wide = page[0] > page[1]
    (width, length), (across, along) = (page[::-1], sheet[::-1]) if is_wide else (page, sheet)
    overlap, gaps = _OVERLAP * width, (parts - 1) * _GAP
    each = (length + (parts - 1) * overlap) / parts
    scale = min(most_scale, (across - 2 * margin - gaps) / (parts * width), (along - 2 * margin) / each)
    left, top = (across - gaps - parts * width * scale) / 2, (along - each * scale) / 2

    def box(x: float, y: float, by: float) -> Box:
        return (y, x, y + each * by, x + width * by) if is_wide else (x, y, x + width * by, y + each * by)

    placements = (
        Placement(box(0, index * (each - overlap), 1), box(left + index * (width * scale + _GAP), top, scale))
        for index in range(parts)
    )
    return Sheet(sheet, scale, tuple(placements))
