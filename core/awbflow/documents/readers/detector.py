"""The slow, general line finder: PP-OCRv6's detector."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from awbflow.documents.readers.networks import Floats, ppocr_input, ppocr_network
from awbflow.documents.readers.regions import Grey, Region

_STRIDE = 32  # each side of the network's input is a multiple of this
_TEXT_PIXEL, _TEXT_REGION = 0.3, 0.5
_BAND_PIXELS = 300_000
_THINNEST = 3
_GROWTH = 1.6
_LETTER_SHARE = 0.56  # of the height of the box around a line


class Detector:
    def __init__(self) -> None:
        self._network = ppocr_network("det")

    def find(self, page: Grey, most_pixels: int) -> list[Region]:
        """Look at the page scaled down to about `most_pixels`, to which the cost is in proportion.

        Each region runs along its longer side, rightwards or downwards. Which way up it is, only reading can tell.
        """
        scale = min(1.0, math.sqrt(most_pixels / page.size))
        rows, columns = (max(round(side * scale / _STRIDE), 1) * _STRIDE for side in page.shape)
        scaled = np.asarray(cv2.resize(page, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
        likelihood = np.vstack(list(self._in_bands(scaled)))
        stretch = np.array([page.shape[1] / columns, page.shape[0] / rows], np.float32)
        marked = cv2.dilate((likelihood > _TEXT_PIXEL).astype(np.uint8), np.ones((2, 2), np.uint8))

        regions = []
        for outline in cv2.findContours(marked, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            left, top, width, height = cv2.boundingRect(outline)
            inside = np.zeros((height, width), np.uint8)
            cv2.fillPoly(inside, [outline], 1, offset=(-left, -top))
            score = likelihood[top : top + height, left : left + width][inside > 0].mean()
            if score >= _TEXT_REGION and min(cv2.minAreaRect(outline)[1]) >= _THINNEST:
                (x, y), (length, thickness), angle = cv2.minAreaRect(outline.astype(np.float32) * stretch)
                regions.append(_line(x, y, length, thickness, angle))
        return regions

    def _in_bands(self, page: Grey) -> Iterator[Floats]:
        """Runs the network a band at a time. It needs some 150 bytes a pixel, and keeps the most it ever needed."""
        bands = math.ceil(page.size / _BAND_PIXELS)
        rows = math.ceil(len(page) / bands / _STRIDE) * _STRIDE
        for top in range(0, len(page), rows):
            above = min(top, _STRIDE)  # so that a line at the seam is seen whole
            yield self._network.run(ppocr_input(page[top - above : top + rows + _STRIDE]))[0, above : above + rows]


def _line(x: float, y: float, length: float, thickness: float, angle: float) -> Region:
    """Grows a marked core to its line. The network shrinks it by an amount that follows from its area and outline."""
    if thickness > length:
        length, thickness, angle = thickness, length, angle + 90
    margin = _GROWTH * length * thickness / (length + thickness)
    return Region(x, y, length + margin / 2, _LETTER_SHARE * (thickness + margin), (angle + 45) % 180 - 45)
