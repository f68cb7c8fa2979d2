"""Finding the lines of text on a page."""

import math

import cv2
import numpy as np

from awbflow.readers.models import Grey, Network, resized
from awbflow.readers.regions import Region

_STRIDE = 32  # each side of the network's input is a multiple of this
_TEXT_PIXEL, _TEXT_REGION = 0.3, 0.5
_THINNEST = 3
_GROWTH = 1.6


class Detector:
    def __init__(self) -> None:
        self._network = Network("PP-OCRv6_det_small.onnx")

    def find(self, page: Grey, most_pixels: int) -> list[Region]:
        """Look at the page scaled down to about `most_pixels`, to which the cost is in proportion.

        Each region runs along its longer side, rightwards or downwards. Which way up it is, only reading can tell.
        """
        scale = min(1.0, math.sqrt(most_pixels / page.size))
        rows, columns = (max(round(side * scale / _STRIDE), 1) * _STRIDE for side in page.shape)
        likelihood = self._network.run(resized(page, columns, rows))[0]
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
                regions.append(_grown(Region(x, y, length, thickness, angle)))
        return regions


def _grown(core: Region) -> Region:
    """The network marks only the core of a line, shrunk by an amount that follows from its area and outline."""
    margin = _GROWTH * core.length * core.height / (core.length + core.height)
    region = Region(core.x, core.y, core.length + margin, core.height + margin, core.angle)
    if region.height > region.length:
        region = region.turned(90)
    return region.turned(180) if region.turn >= 180 else region
