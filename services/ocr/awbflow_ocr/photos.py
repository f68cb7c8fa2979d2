"""The photos on a page, and close-ups of their print: cut from their own pixels, straightened and enlarged."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from awbflow.documents.pages import boxes
from awbflow.documents.pages.pdf import Document
from awbflow.documents.pages.raster import Picture, large_pictures, rasterise_picture
from awbflow.documents.readers.barcodes import skew
from awbflow.documents.readers.recognition import Recognition
from awbflow.documents.readers.regions import Region
from awbflow.domain.formats import NumberFormat
from awbflow.domain.reading import Box, Line
from awbflow_ocr.digit_runs import promising_runs
from awbflow_ocr.print_finder import PrintMap
from awbflow_ocr.view import Points, View, corners, whole_page

CLOSE_UP = "close-up"

_CAMERA_SHAPES = (4 / 3, 16 / 9)
_DARKEST_PAPER, _DARKEST_TINTED_PAPER, _EVEN_TONES = 170, 150, 6  # grey levels
_FINER = 1.25
_LEGIBLE_HEIGHT, _CLEAR = 10, 0.95  # a line that needs no close-up: pixels, and the spotter's confidence
_NOISE = 0.65
_LABEL_SIDE = 1250  # pixels: a label's six inches as the networks like them, and a margin
_MOST_ZOOM = 2.5
_MARGIN = 0.015  # of the photo's longer side
_MOST_PHOTOS, _MOST_CLOSE_UPS, _MOST_PIXELS = 12, 24, 16_000_000  # a page, a photo, and all of its close-ups


class CloseUp(View):
    """A part of a photo, turned so that its print runs along the rows or the columns."""

    def __init__(self, photo: View, outline: Points, zoom: float, most_pixels: int) -> None:
        """Shows all of the outline, which is in the photo's pixels."""
        self._photo = photo
        left, top, width, height = cv2.boundingRect(outline.clip(0))
        turn = cv2.getRotationMatrix2D((0, 0), skew(photo.sheet.pixels[top : top + height, left : left + width]), 1)
        turned = outline @ turn[:, :2].T
        margin = _MARGIN * max(photo.sheet.pixels.shape)
        turn[:, 2] = margin - turned.min(0)
        size = np.ptp(turned, axis=0) + 2 * margin
        zoom = min(zoom, math.sqrt(most_pixels / size.prod()))
        columns, rows = (math.ceil(side) for side in zoom * size)
        self._to_photo = cv2.invertAffineTransform(zoom * turn)
        pixels = cv2.warpAffine(
            photo.sheet.pixels, zoom * turn, (columns, rows), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
        scale = zoom * photo.raster.scale
        super().__init__(replace(photo.raster, pixels=pixels.tobytes(), columns=columns, rows=rows, scale=scale))

    def on_page(self, points: Points) -> Points:
        return self._photo.on_page(points @ self._to_photo[:, :2].T + self._to_photo[:, 2])

    def box(self, pixels: tuple[float, float, float, float]) -> Box:
        return self._around(self.on_page(corners(pixels)))

    def box_of(self, region: Region) -> Box:
        return self._around(self.outline(region))

    def _around(self, outline: Points) -> Box:
        return self._kept_on_page([*outline.min(0).tolist(), *outline.max(0).tolist()])

    def shows(self, outline: Points) -> bool:
        """Whether an outline, in page points, lies wholly within it."""
        frame = self.on_page(corners((0, 0, self.raster.columns, self.raster.rows)))
        return all(cv2.pointPolygonTest(frame, point, False) > 0 for point in outline.tolist())

    def whole(self, regions: Sequence[Region]) -> list[Region]:
        """The lines that its edges do not cut, since a piece of a long number could pass for a shipment's."""
        size = self.raster.columns, self.raster.rows
        return [
            one
            for one in regions
            if min(*one.bounds[:2], *(side - edge for side, edge in zip(size, one.bounds[2:], strict=True)))
            > one.height
        ]


class Photo:
    def __init__(self, clean: Document, number: int, picture: Picture, most_pixels: int) -> None:
        self.box = picture.box
        self._source = clean, number, picture
        self._most_pixels = most_pixels

    @cached_property
    def view(self) -> View:
        return View(rasterise_picture(*self._source, self._most_pixels))

    @cached_property
    def _print(self) -> PrintMap:
        return PrintMap(self.view.sheet.pixels)

    def holds(self, box: Box) -> bool:
        return boxes.area(boxes.intersection(box, self.box)) > boxes.area(box) / 2

    def is_bare_at(self, box: Box) -> bool:
        """Whether a place is in this photo and has no print, as a carpet that was taken for a barcode has none."""
        return self.holds(box) and not self._print.has_print(self.view.in_pixels(corners(box)))

    def without_noise(self, page: View, spotted: Sequence[Recognition]) -> list[Recognition]:
        """The page's lines without those that the spotter made of a texture."""
        return [seen for seen in spotted if seen.confidence > _NOISE or not self.is_bare_at(page.box_of(seen.region))]

    def around(self, area: Box, scale: float, most_pixels: int) -> CloseUp:
        """An area of the page at `scale` pixels a point, or as near that as is of use."""
        zoom = min(max(scale / self.view.raster.scale, 0.7), _MOST_ZOOM)
        size = self.view.raster.columns - 1, self.view.raster.rows - 1
        return CloseUp(self.view, self.view.in_pixels(corners(area)).clip(0, size).astype("f4"), zoom, most_pixels)

    def close_ups(
        self, page: View, spotted: Sequence[Recognition], barcodes: Sequence[Line], zoom: float = 1
    ) -> Iterator[CloseUp]:
        """One of each patch of print that was too small or too slanted to be read in the view of the page."""
        for seen in filter(_is_legible, spotted):
            self._print.mark_read(self.view.in_pixels(page.outline(seen.region)))
        for line in barcodes:
            if line.text:
                self._print.mark_read(self.view.in_pixels(corners(line.box)))
        taken: list[CloseUp] = []
        pixels_left = min(_MOST_PIXELS, self._most_pixels)
        for patch in self._print.patches():
            if len(taken) < _MOST_CLOSE_UPS and not any(one.shows(self.view.on_page(patch)) for one in taken):
                fitting = min(max(_LABEL_SIDE / max(cv2.minAreaRect(patch)[1]), 1), _MOST_ZOOM)
                taken.append(CloseUp(self.view, patch, zoom * fitting, max(pixels_left * 2 // 3, _LABEL_SIDE**2)))
                pixels_left -= taken[-1].sheet.pixels.size
                yield taken[-1]


def photos_on(
    clean: Document, number: int, page: View | None, most_pixels: int, *, in_doubt: bool = False
) -> Iterator[Photo]:
    """The photos on a page, one at a time to save memory. `in_doubt`, also the scans that are finer than its view."""
    if pictures := large_pictures(clean, number):
        page = page or whole_page(clean, number, most_pixels)
        finer = _FINER * page.raster.scale if in_doubt else math.inf
        pictures = [one for one in pictures if one.columns > finer * boxes.sides(one.box)[0] or _is_photo(one, page)]
    return (Photo(clean, number, picture, most_pixels) for picture in pictures[:_MOST_PHOTOS])


def not_superseded(
    page: View, spotted: Sequence[Recognition], close_up: CloseUp, formats: Sequence[NumberFormat]
) -> list[Recognition]:
    """The page's lines without its poor readings of what a close-up shows. A valid number is always kept."""
    return [
        seen
        for seen in spotted
        if _is_legible(seen)
        or not close_up.shows(page.outline(seen.region))
        or any(run.value for run in promising_runs(seen, formats))
    ]


def _is_legible(seen: Recognition) -> bool:
    return seen.region.height >= _LEGIBLE_HEIGHT and seen.confidence >= _CLEAR


def _is_photo(picture: Picture, page: View) -> bool:
    """Whether it has a camera's shape, which no paper has, or a background that is too dark for a scan's."""
    (left, top), _, (right, bottom), _ = page.in_pixels(corners(picture.box)).clip(0).astype(int) // 8
    if not (eighth := page.sheet.halved(3)[top:bottom, left:right]).size:
        return False
    short, long = sorted((picture.columns, picture.rows))
    if any(math.isclose(long / short, shape, rel_tol=0.005) for shape in _CAMERA_SHAPES):
        return True
    background = cv2.dilate(eighth, np.ones((5, 5), np.uint8))
    dark, light = np.percentile(background[::4, ::4], (10, 90))
    return bool(dark < (_DARKEST_PAPER if light - dark > _EVEN_TONES else _DARKEST_TINTED_PAPER))
