"""The ink around a number, cut out upright and at one size."""

from dataclasses import dataclass

import cv2
import numpy as np

from awbflow.documents.readers.regions import Framing, Grey, PageImage, Region

HEIGHT = 16
"""Of the number's digits, in pixels."""
_BROADEST_STROKE = 11  # pixels; anything broader is shading, a highlighter or a black bar
_FAINTEST_PRINT = 60  # grey levels


@dataclass(frozen=True, slots=True)
class Surroundings:
    ink: Grey
    """0 is paper, and 255 as dark as the number. The number lies in the middle."""
    number: Region
    """Where it is on the page."""

    @property
    def middle(self) -> float:
        return (len(self.ink) - 1) / 2

    @property
    def ends(self) -> tuple[float, float]:
        """The columns where the number starts and ends."""
        centre, reach = (self.ink.shape[1] - 1) / 2, self.number.length / 2 * HEIGHT / self.number.height
        return centre - reach, centre + reach

    def on_page(self, left: float, top: float, right: float, bottom: float) -> Region:
        scale, (cos, sin) = self.number.height / HEIGHT, self.number.direction
        along, down = scale * (left + right - self.ink.shape[1]) / 2, scale * (top + bottom - len(self.ink)) / 2
        x, y = self.number.x + along * cos - down * sin, self.number.y + along * sin + down * cos
        return Region(x, y, scale * (right - left), scale * (bottom - top), self.number.angle)


def surroundings(sheet: PageImage, number: Region, beside: float, above: float) -> Surroundings:
    """Cuts out a number with so many of its heights to each side, and so many above and below."""
    cutting = sheet.cut(number, Framing(2 * round((0.5 + above) * HEIGHT), HEIGHT, margin=beside))
    paper = cv2.morphologyEx(cutting, cv2.MORPH_CLOSE, np.ones((_BROADEST_STROKE,) * 2, np.uint8))
    ink = 255 - np.asarray(cv2.divide(cutting, paper, scale=255), np.uint8)
    top, left = (len(ink) - HEIGHT) // 2, round(beside * HEIGHT)
    digits = np.sort(ink[top : top + HEIGHT : 2, left : ink.shape[1] - left], axis=None)
    darkest = max(int(digits[-1 - len(digits) // 20]), _FAINTEST_PRINT)
    return Surroundings(np.asarray(cv2.convertScaleAbs(ink, alpha=255 / darkest), np.uint8), number)


def runs_of(mask: Grey, across: float, down: float) -> Grey:
    """The parts of a mask that hold a level or upright line of this size, in the digits' heights."""
    size = max(round(down * HEIGHT), 1) | 1, max(round(across * HEIGHT), 1) | 1
    return np.asarray(cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones(size, np.uint8)), np.uint8)
