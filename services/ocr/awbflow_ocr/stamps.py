"""Removes stamps and watermarks from over print. Their strokes are much broader than print's, and let it show."""

from dataclasses import replace

import cv2
import numpy as np

from awbflow.documents.readers.regions import Grey, Region
from awbflow_ocr.line_finder import LineFinder
from awbflow_ocr.view import View

_BROADER_THAN_PRINT, _BROADER_THAN_STAMPS = 3.2, 12  # points
_DARKEST, _LIGHTEST = 0.25, 0.8  # of the paper's brightness
_EVEN = 0.92
_LEAST_AREA = 150  # square points
_REACH = 130  # points by which a line may run on beyond the stamp
_TALLEST = 13  # points; larger type would be lifted with the stamp


def under_stamps(page: View, finder: LineFinder) -> tuple[View, list[Region]]:
    """The stamped part of a page with its stamps lifted off, and the lines that they lay on."""
    scale = page.raster.scale
    stamped = _stamped(page.sheet.halved(1), scale / 2)
    if cv2.countNonZero(stamped) < _LEAST_AREA * (scale / 2) ** 2:
        return page, []
    (x, y, across, down), reach = (2 * side for side in cv2.boundingRect(stamped)), round(_REACH * scale)
    left, top = max(x - reach, 0), max(y - reach, 0)
    pixels = _lifted(page.sheet.pixels[top : y + down + reach, left : x + across + reach], scale)
    rows, columns = pixels.shape
    origin = page.raster.origin[0] + left / scale, page.raster.origin[1] + top / scale
    part = View(replace(page.raster, pixels=pixels.tobytes(), columns=columns, rows=rows, origin=origin))

    def is_under(line: Region) -> bool:
        x0, y0, x1, y1 = line.bounds
        is_whole = min(x0, y0, columns - x1, rows - y1) > line.height
        within = stamped[round(top + y0) // 2 : round(top + y1) // 2, round(left + x0) // 2 : round(left + x1) // 2]
        return is_whole and line.height <= _TALLEST * scale and bool(within.any())

    return part, list(filter(is_under, finder.find(part.sheet).lines))


def _lifted(pixels: Grey, scale: float) -> Grey:
    smooth = np.asarray(cv2.GaussianBlur(pixels, (3, 3), 0.2 * scale), np.uint8)
    stamps = _without_strokes(smooth, _BROADER_THAN_PRINT * scale, cv2.MORPH_ELLIPSE)
    return np.asarray(cv2.divide(smooth, stamps, scale=255), np.uint8)


def _stamped(pixels: Grey, scale: float) -> Grey:
    stamps = _without_strokes(pixels, _BROADER_THAN_PRINT * scale)
    shade = cv2.divide(stamps, _without_strokes(stamps, _BROADER_THAN_STAMPS * scale), scale=255)
    marked = cv2.inRange(shade, np.array(255 * _DARKEST), np.array(255 * _LIGHTEST))
    even = cv2.compare(cv2.divide(pixels, stamps, scale=255), np.array(255 * _EVEN), cv2.CMP_GE)  # blurred print is not
    marked = cv2.bitwise_and(marked, even)
    return np.asarray(cv2.morphologyEx(marked, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)), np.uint8)


def _without_strokes(pixels: Grey, narrower_than: float, shape: int = cv2.MORPH_RECT) -> Grey:
    side = int(narrower_than) | 1
    return np.asarray(
        cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, cv2.getStructuringElement(shape, (side, side))), np.uint8
    )
