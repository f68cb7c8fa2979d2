"""Where a line of text lies on a page, and its pixels."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]
"""An image as rows of pixels, 0 for black."""

cv2.setNumThreads(1)  # we scale by processes


@dataclass(frozen=True, slots=True)
class Region:
    """A rotated box, in pixels, from the first letter to the last and from the baseline to the capitals' tops."""

    x: float
    y: float
    """With `x`, its centre."""
    length: float
    height: float
    angle: float
    """Degrees clockwise from rightwards to the direction of reading."""

    @property
    def turn(self) -> int:
        return round(self.angle / 90) % 4 * 90

    @property
    def direction(self) -> tuple[float, float]:
        return math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom of the upright box around it."""
        cos, sin = (abs(part) for part in self.direction)
        across, down = (self.length * cos + self.height * sin) / 2, (self.length * sin + self.height * cos) / 2
        return self.x - across, self.y - down, self.x + across, self.y + down

    def flipped(self) -> "Region":
        """The same place, read the other way up."""
        return replace(self, angle=(self.angle + 180) % 360)

    def part(self, start: float, end: float) -> "Region":
        """The stretch between two distances from its centre, in the direction of reading."""
        (cos, sin), middle = self.direction, (start + end) / 2
        return replace(self, x=self.x + middle * cos, y=self.y + middle * sin, length=end - start)


@dataclass(frozen=True, slots=True)
class Framing:
    """How a reader wants a line shown to it."""

    rows: int
    letter_rows: float
    stretch: float = 1.0
    margin: float = 0.6
    """Before and after the line, in letter heights."""

    def scale(self, region: Region) -> float:
        """Columns of the crop for each pixel along the line."""
        return self.stretch * self.letter_rows / region.height


class PageImage:
    """A page's pixels, with halved copies so that large type can be scaled down without aliasing."""

    def __init__(self, pixels: Grey) -> None:
        self.pixels = pixels
        self._levels = [pixels]

    def halved(self, times: int) -> Grey:
        while len(self._levels) <= times:
            last = self._levels[-1]
            rows, columns = (max(side // 2, 1) for side in last.shape)
            even = last[: 2 * rows, : 2 * columns]
            self._levels.append(np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8))
        return self._levels[times]

    def cut(self, region: Region, framing: Framing, columns_multiple: int = 1) -> Grey:
        """Crops a line, upright and centred."""
        wanted = (region.length + 2 * framing.margin * region.height) * framing.scale(region)
        columns = math.ceil(wanted / columns_multiple) * columns_multiple
        level = max(0, math.floor(math.log2(1.25 * region.height / framing.letter_rows)))
        shrink, (cos, sin) = 2.0**-level, region.direction
        along, down = shrink / framing.scale(region), shrink * region.height / framing.letter_rows
        to_page = np.array([[cos * along, -sin * down, 0], [sin * along, cos * down, 0]])
        centre = np.array([region.x, region.y]) * shrink - 0.5
        to_page[:, 2] = centre - to_page[:, :2] @ ((columns - 1) / 2, (framing.rows - 1) / 2)
        flags = (cv2.INTER_CUBIC if down < 0.7 else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
        size = columns, framing.rows
        cutting = cv2.warpAffine(self.halved(level), to_page, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(cutting, np.uint8)
