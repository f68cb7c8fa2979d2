"""Where a page goes on the site's paper, and at what scale."""

from dataclasses import dataclass
from itertools import product

from awbflow.domain.printing import Paper
from awbflow.domain.reading import Box

Size = tuple[float, float]
"""Width and height, in points."""

PAPER_SIZES = {Paper.LETTER: (612.0, 792.0), Paper.A4: (210 / 25.4 * 72, 297 / 25.4 * 72)}
MARGIN = 18  # printers leave up to a quarter of an inch bare
MOST_SHEETS = 25  # for one page

# The longer side over the shorter.
_PAPER_SHAPES = 1.25, 1.45  # Letter, the A sizes and faxes of them, which bring margins of their own
_LABEL_SHAPES = 1.45, 2.3

_FINEST_DPI, _FINEST_LABEL_DPI = 450, 650  # a small scan that claims more has a wrong resolution
_ENLARGED_DPI = 200
_SMALLEST_PAGE = 54  # no label's longer side is shorter
_LEGIBLE = 0.6  # 10-point type becomes 6
_AMPLE = 0.8
_WORTH_CUTTING = 1.1
_MOST_SIDE_BY_SIDE = 12
_GAP = 12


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


@dataclass(frozen=True, slots=True)
class _Cut:
    sheet: Size
    side_by_side: int
    length: float
    """Of each part, on the page."""
    scale: float


def sheets_needed(page: Size, paper: Paper, scan_dpi: float = 0) -> int:
    """1, unless the page is a strip that would be illegible on one sheet."""
    natural = _natural_scale(page, paper, scan_dpi)
    if _best_cut(page, paper, scan_dpi, 1).scale >= _LEGIBLE * natural:
        return 1
    counts = range(2, MOST_SHEETS)
    return next((n for n in counts if _best_cut(page, paper, scan_dpi, n).scale >= _AMPLE * natural), MOST_SHEETS)


def lay_out(page: Size, paper: Paper, scan_dpi: float = 0, sheets: int = 1) -> list[Sheet]:
    """Fits a page, upright and whole, on so many sheets. `scan_dpi` is the resolution of a page that is a picture.

    A tall page is cut into columns and a wide one into rows, which are centred on their sheets.
    """
    cut, is_wide = _best_cut(page, paper, scan_dpi, sheets), page[0] > page[1]
    width, (across, along) = min(page), cut.sheet[::-1] if is_wide else cut.sheet
    pitch = width * cut.scale + _GAP
    left, top = (across + _GAP - cut.side_by_side * pitch) / 2, (along - cut.length * cut.scale) / 2

    def box(x: float, y: float, by: float) -> Box:
        return (y, x, y + cut.length * by, x + width * by) if is_wide else (x, y, x + width * by, y + cut.length * by)

    def placement(sheet: int, column: int) -> Placement:
        start = (sheet * cut.side_by_side + column) * (cut.length - _overlap(page))
        return Placement(box(0, start, 1), box(left + column * pitch, top, cut.scale))

    columns = range(cut.side_by_side)
    return [Sheet(cut.sheet, cut.scale, tuple(placement(at, one) for one in columns)) for at in range(sheets)]


def _best_cut(page: Size, paper: Paper, scan_dpi: float, sheets: int) -> _Cut:
    sizes, wanted = (PAPER_SIZES[paper], PAPER_SIZES[paper][::-1]), _wanted_scale(page, scan_dpi)
    best = max((_cut(page, size, sheets, 1, wanted) for size in sizes), key=lambda cut: cut.scale)
    if best.scale < _AMPLE * _natural_scale(page, paper, scan_dpi):
        for side_by_side, size in product(range(2, _MOST_SIDE_BY_SIDE + 1), sizes):
            if (cut := _cut(page, size, sheets, side_by_side, wanted)).scale > _WORTH_CUTTING * best.scale:
                best = cut
    return best


def _cut(page: Size, sheet: Size, sheets: int, side_by_side: int, most_scale: float) -> _Cut:
    (width, whole), (across, along) = sorted(page), sheet[::-1] if page[0] > page[1] else sheet
    parts = sheets * side_by_side
    margins = 4 * MARGIN if parts > 1 else 0 if _has_shape(page, _PAPER_SHAPES) else 2 * MARGIN  # parts get a caption
    length, room = (whole + (parts - 1) * _overlap(page)) / parts, across - margins - (side_by_side - 1) * _GAP
    return _Cut(sheet, side_by_side, length, min(most_scale, room / side_by_side / width, (along - margins) / length))


def _overlap(page: Size) -> float:
    """What each part repeats of the one before, so that a line or a number that one cuts is whole in the other."""
    return min(page) * (0.15 if page[0] > page[1] else 0.06)


def _natural_scale(page: Size, paper: Paper, scan_dpi: float) -> float:
    """The scale that the page would have, if its length were no matter."""
    return min(_wanted_scale(page, scan_dpi), PAPER_SIZES[paper][0] / min(page))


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
