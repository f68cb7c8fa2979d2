"""Boxes as seen by someone who has turned the page to read them."""

from typing import NamedTuple

from awbflow.domain.reading import Box


class Frame(NamedTuple):
    """A box in which the writing runs from left to right."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def width(self) -> float:
        return self.right - self.left

    def along(self, other: "Frame") -> float:
        """Their overlap in the direction of writing. A gap between them is negative."""
        return min(self.right, other.right) - max(self.left, other.left)

    def across(self, other: "Frame") -> float:
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def shares_row(self, other: "Frame") -> bool:
        return self.across(other) >= min(self.height, other.height) / 2


def frame(box: Box, turn: int) -> Frame:
    left, top, right, bottom = box
    match turn % 360:
        case 90:
            return Frame(top, -right, bottom, -left)
        case 180:
            return Frame(-right, -bottom, -left, -top)
        case 270:
            return Frame(-bottom, left, -top, right)
    return Frame(left, top, right, bottom)
