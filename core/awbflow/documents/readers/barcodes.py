"""Reading barcodes from grey pixels. A payload can hold names and addresses, so only its numbers leave this module."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray
from zxingcpp import BarcodeFormat, Binarizer

from awbflow.domain import barcodes
from awbflow.domain.reading import BARCODE, Box, Line, touch

cv2.setNumThreads(0)  # the sandbox allows no new threads

_CARRYING = {
    BarcodeFormat.Code128: barcodes.CODE_128,
    BarcodeFormat.Code39: barcodes.CODE_39,
    BarcodeFormat.Codabar: barcodes.CODABAR,
    BarcodeFormat.PDF417: barcodes.PDF417,
}
# These never hold our number. Decoding them says that they are no loose end.
_OTHER_BARS = (BarcodeFormat.EANUPC, BarcodeFormat.ITF, BarcodeFormat.Code93)
_SQUARES = (BarcodeFormat.QRCode, BarcodeFormat.DataMatrix, BarcodeFormat.Aztec)
_CARRYING_FORMATS = zxingcpp.BarcodeFormats(list(_CARRYING))
_BAR_FORMATS = zxingcpp.BarcodeFormats([*_CARRYING, *_OTHER_BARS])
_SQUARE_FORMATS = zxingcpp.BarcodeFormats(list(_SQUARES))
_ALL_FORMATS = zxingcpp.BarcodeFormats([*_CARRYING, *_OTHER_BARS, *_SQUARES])
_GS1_128 = "]C1"

_MARGIN = 16  # pixels of paper, since a crop may have cut off the quiet zone
_LEAST_SKEW = 0.7  # degrees
_CROP_PIXELS = 1_000_000  # anything larger is a page, most of which is not barcode
_MOST_PIXELS = 16_000_000  # for an enlarged look


@dataclass(frozen=True, slots=True)
class Barcodes:
    lines: list[Line]
    """One for each number, and one without text for each barcode that was located but could not be decoded."""
    decoded: list[Box]
    """Every barcode that was decoded, whether or not it holds a number."""


@dataclass(frozen=True, slots=True)
class _Preprocessing:
    """One way to prepare the pixels."""

    zoom: float = 1
    angle: float = 0
    """Degrees anticlockwise."""
    blur: float = 0
    """A radius in pixels. A negative one sharpens."""
    binarizer: Binarizer = Binarizer.LocalAverage


@dataclass(frozen=True, slots=True)
class _Symbol:
    symbology: str
    payload: str | None
    box: Box
    turn: int


def read_barcodes(
    image: NDArray[np.uint8],
    scale: float,
    origin: tuple[float, float] = (0, 0),
    *,
    thorough: bool = False,
    bars_first: bool = False,
) -> Barcodes:
    """Decodes barcodes. `scale` is pixels a point, and `origin` the image's top left corner in page points.

    With `bars_first`, QR codes and their like are looked for only if no bars decode.
    """
    if not image.size:
        return Barcodes([], [])
    picture = np.full((image.shape[0] + 2 * _MARGIN, image.shape[1] + 2 * _MARGIN), image.max())
    picture[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] = image
    symbols = _decode(picture, _Preprocessing(), _BAR_FORMATS if bars_first else _ALL_FORMATS)
    if bars_first and not _all_decoded(symbols):
        symbols += _decode(picture, _Preprocessing(), _SQUARE_FORMATS)
    if thorough or not _all_decoded(symbols):
        for look in _fallbacks(picture, thorough):
            symbols += _decode(picture, look, _CARRYING_FORMATS)
            if not thorough and _all_decoded(symbols):
                break

    left, top = (start - _MARGIN / scale for start in origin)
    lines, decoded = [], []
    for symbol in _distinct(symbols):
        x0, y0, x1, y1 = (side / scale for side in symbol.box)
        box = (round(left + x0, 2), round(top + y0, 2), round(left + x1, 2), round(top + y1, 2))
        line = Line("", box, BARCODE, symbol.turn, look=symbol.symbology)
        if symbol.payload is None:
            lines.append(line)
        else:
            decoded.append(box)
            numbers = barcodes.numbers_in(symbol.symbology, symbol.payload)
            lines += [replace(line, text=found.number, is_master=found.is_master) for found in numbers]
    return Barcodes(lines, decoded)


def _all_decoded(symbols: list[_Symbol]) -> bool:
    return bool(symbols) and all(symbol.payload is not None for symbol in _distinct(symbols))


def _fallbacks(picture: NDArray[np.uint8], thorough: bool) -> Iterator[_Preprocessing]:
    """More ways to try, likeliest first: enlarge narrow bars, sharpen soft ones, blur speckled or ragged ones."""
    pixels = picture.size
    lean = skew(picture)
    zoom = min(2, math.sqrt(_MOST_PIXELS / pixels)) if pixels < _MOST_PIXELS else 1
    sharpen, soften = -1.5 * zoom, 0.6 * zoom
    if thorough or pixels <= _CROP_PIXELS:
        yield _Preprocessing(zoom, lean)
        yield _Preprocessing(zoom, lean, sharpen, Binarizer.GlobalHistogram)
    elif lean:
        yield _Preprocessing(1, lean)
    if thorough:
        yield _Preprocessing(zoom, lean, soften)
        yield _Preprocessing(1, 0, 0, Binarizer.GlobalHistogram)
        yield _Preprocessing(1, lean, 1.2, Binarizer.GlobalHistogram)
        yield _Preprocessing(0.6, lean)
        if pixels <= 4 * _CROP_PIXELS:
            yield _Preprocessing(zoom, lean, sharpen, Binarizer.FixedThreshold)
            yield _Preprocessing(0.75 * zoom, lean, sharpen)
        # A label stuck on a page has a skew of its own.
        yield from (_Preprocessing(1, lean + angle) for angle in (-3, 3, -7, 7))


def skew(picture: NDArray[np.uint8]) -> float:
    """Degrees clockwise by which edges lean from the axes. Quadrupling their angles makes the four turns alike."""
    shrink = 1 / math.ceil(math.sqrt(picture.size / _CROP_PIXELS))
    small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    grey = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1.5)  # or the pixel grid would win
    across, down = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    real, imaginary = across * across - down * down, 2 * across * down
    angle = math.degrees(math.atan2(2 * np.vdot(real, imaginary), np.vdot(real, real) - np.vdot(imaginary, imaginary)))
    return angle / 4 if abs(angle / 4) >= _LEAST_SKEW else 0


def _prepared(picture: NDArray[np.uint8], look: _Preprocessing) -> cv2.typing.MatLike:
    seen: cv2.typing.MatLike = picture
    if look.zoom != 1:
        method = cv2.INTER_CUBIC if look.zoom > 1 else cv2.INTER_AREA
        seen = cv2.resize(seen, None, fx=look.zoom, fy=look.zoom, interpolation=method)
    if look.angle:
        height, width = seen.shape
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), look.angle, 1)
        wider, higher = (math.ceil(side) for side in abs(turn[:, :2]) @ (width, height))
        turn[:, 2] += (wider - width) / 2, (higher - height) / 2
        seen = cv2.warpAffine(seen, turn, (wider, higher), borderValue=int(picture[0, 0]))
    if look.blur:
        blurred = cv2.GaussianBlur(seen, (0, 0), abs(look.blur))
        seen = blurred if look.blur > 0 else cv2.addWeighted(seen, 2.5, blurred, -1.5, 0)
    return seen


def _decode(picture: NDArray[np.uint8], look: _Preprocessing, formats: zxingcpp.BarcodeFormats) -> list[_Symbol]:
    seen = _prepared(picture, look)
    cos, sin = math.cos(math.radians(look.angle)), math.sin(math.radians(look.angle))
    symbols = []
    try:
        located = zxingcpp.read_barcodes(
            seen, formats, try_downscale=False, try_invert=False, binarizer=look.binarizer, return_errors=True
        )
    except ValueError:  # how zxing refuses some damaged PDF417s
        return []
    for found in located:
        if not found.valid and found.symbology not in _CARRYING:
            continue
        at = found.position
        corners = [
            ((corner.x - seen.shape[1] / 2) / look.zoom, (corner.y - seen.shape[0] / 2) / look.zoom)
            for corner in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)
        ]
        xs = [picture.shape[1] / 2 + x * cos - y * sin for x, y in corners]
        ys = [picture.shape[0] / 2 + x * sin + y * cos for x, y in corners]
        symbology = _CARRYING.get(found.symbology, found.symbology.name.lower())
        symbols.append(
            _Symbol(
                barcodes.GS1_128 if found.symbology_identifier == _GS1_128 else symbology,
                found.bytes.decode("latin-1") if found.valid else None,
                (min(xs), min(ys), max(xs), max(ys)),
                round((found.rotation + look.angle) / 90) % 4 * 90,
            )
        )
    return symbols


def _distinct(symbols: list[_Symbol]) -> list[_Symbol]:
    """One symbol for each barcode, however many tries saw it. Decodings that disagree are all kept."""
    kept: list[_Symbol] = []
    for symbol in sorted(symbols, key=lambda symbol: symbol.payload is None):
        for index, other in enumerate(kept):
            if symbol.payload in (None, other.payload) and touch(symbol.box, other.box):
                if symbol.payload == other.payload:
                    lefts, tops, rights, bottoms = zip(symbol.box, other.box, strict=True)
                    kept[index] = replace(other, box=(min(lefts), min(tops), max(rights), max(bottoms)))
                break
        else:
            kept.append(symbol)
    return kept
