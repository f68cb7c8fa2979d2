"""How large an image may be, and how large a page it becomes."""

from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason

POINTS_PER_INCH = 72
BYTES_PER_PIXEL = 16  # four when decoded, and a few working copies

_SCREEN_DPI = 97  # cameras and editors write 72 or 96 whatever the picture shows
_PAPER_WIDTHS = (2 * POINTS_PER_INCH, 12.5 * POINTS_PER_INCH)  # from a small label to A3
_SHORTEST_SIDE, _LONGEST_SIDE = 3, 14_400  # what PDF allows
_LETTER = (612, 792)


def check_image_size(pixels: int, limits: Limits) -> None:
    if pixels * BYTES_PER_PIXEL > limits.memory_bytes:
        raise BadDocument(Reason.IMAGE_TOO_LARGE)


def check_page_count(pages: int, limits: Limits) -> None:
    if pages > limits.pages:
        raise BadDocument(Reason.TOO_MANY_PAGES)


def page_size(pixels: tuple[int, int], dpi: tuple[float, float] | None) -> tuple[float, float]:
    """An image's own size if that is a size of paper, and otherwise its shape fitted to Letter."""
    if dpi is None or not (min(dpi) > 0 and 1 / 5 <= dpi[0] / dpi[1] <= 5):
        dpi = (POINTS_PER_INCH, POINTS_PER_INCH)
    width, height = pixels[0] / dpi[0] * POINTS_PER_INCH, pixels[1] / dpi[1] * POINTS_PER_INCH
    short, long = sorted((width, height))
    if max(dpi) > _SCREEN_DPI and _PAPER_WIDTHS[0] <= short <= _PAPER_WIDTHS[1] and long <= _LONGEST_SIDE:
        return width, height
    scale = min(_LETTER[0] / short, _LETTER[1] / long)
    return max(width * scale, _SHORTEST_SIDE), max(height * scale, _SHORTEST_SIDE)
