"""OpenCV's filters under short names."""

from typing import Any

import cv2
import numpy as np
import numpy.ma  # np.median imports it late, when the sandbox can no longer open files
from numpy.typing import NDArray

Image = NDArray[Any]
Size = tuple[int, int]
"""Columns and rows."""

cv2.setNumThreads(0)  # the sandbox allows no new threads


def size_of(image: Image) -> Size:
    return image.shape[1], image.shape[0]


def grey_of(picture: Image) -> Image:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def blurred(image: Image, sigma: float) -> Image:
    side = 2 * round(2.5 * sigma) + 1
    return cv2.GaussianBlur(image, (side, side), sigma)


def dilate(image: Image, columns: int, rows: int | None = None) -> Image:
    """The greatest value in a box around each pixel. It grows a mask."""
    return cv2.dilate(image, np.ones((rows or columns, columns), np.uint8))


def erode(image: Image, columns: int, rows: int | None = None) -> Image:
    return cv2.erode(image, np.ones((rows or columns, columns), np.uint8))


def shrunk(image: Image, times: int) -> Image:
    """Scales down by a whole factor. It is padded first to whole cells, which OpenCV averages many times faster."""
    columns, rows = size_of(image)
    if rows % times or columns % times:
        image = cv2.copyMakeBorder(image, 0, -rows % times, 0, -columns % times, cv2.BORDER_REPLICATE)
    return cv2.resize(image, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA)


def enlarged(image: Image, times: int, size: Size) -> Image:
    """Undoes `shrunk`."""
    return cv2.resize(image, None, fx=times, fy=times)[: size[1], : size[0]]


def above(image: Image, level: float) -> Image:
    mask: Image = (image > level).view(np.uint8)
    return mask


def inside_of(image: Image) -> Image:
    """A mask of all but its outermost pixels."""
    mask = np.zeros_like(image)
    mask[1:-1, 1:-1] = 1
    return mask


def blobs(mask: Image) -> tuple[Image, Image]:
    """Each pixel's blob, from 1, and a row for each blob: left, top, width, height and area."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask)
    return labels, boxes[1:]


def boxes_of(mask: Image) -> Image:
    """Left, top, width and height of each blob, several times faster than `blobs`."""
    outlines, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    boxes = [cv2.boundingRect(outline) for at, outline in enumerate(outlines) if tree[0, at, 3] < 0]
    return np.array(boxes, int).reshape(-1, 4)


def long_boxes(mask: Image, least: int) -> Image:
    """Those of `boxes_of` whose longer side is over `least`. Blobs a pixel apart are one."""
    if not mask.any():
        return np.zeros((0, 4), int)
    boxes = boxes_of(dilate(mask.astype(np.uint8), 2))
    long: Image = boxes[boxes[:, 2:].max(axis=1) > least]
    return long


def joined_to_border(mask: Image) -> Image:
    padded = np.pad(mask, 1, constant_values=1)
    cv2.floodFill(padded, None, (0, 0), (2,), flags=8)
    return above(padded[1:-1, 1:-1], 1)
