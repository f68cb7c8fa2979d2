"""Where a line of text lies in an image."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from awbflow.readers.models import Grey


@dataclass(frozen=True, slots=True)
class Region:
    """A rotated box, in pixels."""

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
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom of the upright box around it."""
        cos, sin = (abs(part) for part in self._direction)
        across, down = (self.length * cos + self.height * sin) / 2, (self.length * sin + self.height * cos) / 2
        return self.x - across, self.y - down, self.x + across, self.y + down

    def turned(self, degrees: int) -> "Region":
        """The same place, read in a direction that is a multiple of 90 degrees further clockwise."""
        length, height = (self.height, self.length) if degrees % 180 else (self.length, self.height)
        return replace(self, length=length, height=height, angle=(self.angle + degrees) % 360)

    def cut_from(self, image: Grey) -> Grey:
        """Its pixels, turned upright."""
        cos, sin = self._direction
        size = (max(round(self.length), 1), max(round(self.height), 1))
        half_length, half_height = (size[0] - 1) / 2, (size[1] - 1) / 2
        to_image = np.array(
            [
                [cos, -sin, self.x - 0.5 - half_length * cos + half_height * sin],
                [sin, cos, self.y - 0.5 - half_length * sin - half_height * cos],
            ]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(image, to_image, size, flags=flags, borderMode=cv2.BORDER_REPLICATE), np.uint8)

    @property
    def _direction(self) -> tuple[float, float]:
        return math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
