"""SVG geometry for showing a page upright, with outlines and close-ups of its differences."""

from dataclasses import dataclass

from awbflow.domain.differences import Side
from awbflow.domain.reading import Box

_RIM = 2.5  # points between a difference and its outline
_CLOSE_UP = 130, 36  # the least that one shows


@dataclass(frozen=True)
class Rectangle:
    x: float
    y: float
    width: float
    height: float

    def __str__(self) -> str:
        """As a viewBox."""
        return " ".join(f"{one:.1f}" for one in vars(self).values())


@dataclass(frozen=True)
class Frame:
    side: Side
    picture: str
    """The address of the page, turned."""

    @property
    def whole(self) -> Rectangle:
        return self._turned((0, 0, self.side.width, self.side.height))

    def outline(self, box: Box) -> Rectangle:
        return self._turned((box[0] - _RIM, box[1] - _RIM, box[2] + _RIM, box[3] + _RIM))

    def close_up(self, box: Box) -> Rectangle:
        """The view of one difference, always of one shape, with the words around it."""
        mark = self.outline(box)
        times = max(1, 1.1 * mark.width / _CLOSE_UP[0], 1.1 * mark.height / _CLOSE_UP[1])
        width, height = (times * least for least in _CLOSE_UP)
        return Rectangle(mark.x + (mark.width - width) / 2, mark.y + (mark.height - height) / 2, width, height)

    def _turned(self, box: Box) -> Rectangle:
        (left, top, right, bottom), width, height = box, self.side.width, self.side.height
        for _ in range(self.side.turn // 90):
            left, top, right, bottom, width, height = height - bottom, left, height - top, right, height, width
        return Rectangle(*(round(one, 1) for one in (left, top, right - left, bottom - top)))
