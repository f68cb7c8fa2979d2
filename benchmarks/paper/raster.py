"""Draw a sheet as pixels, with a rasteriser other than the one the product reads PDFs with."""

from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw

from benchmarks.paper import fonts
from benchmarks.paper.sheet import Box, Picture, Pixels, Sheet, Stroke, Text

SPOT_AS_GREY = 0.75
_font = lru_cache(maxsize=64)(fonts.load)


def grey(sheet: Sheet, dpi: float) -> Pixels:
    """The page as a grey sensor sees it: 255 is paper."""
    return ~ink(sheet, dpi)


def ink(sheet: Sheet, dpi: float) -> Pixels:
    plate = _blank(sheet, dpi)
    _draw(sheet, dpi / 72, plate, plate, SPOT_AS_GREY)
    return plate


def plates(sheet: Sheet, dpi: float) -> tuple[Pixels, Pixels]:
    """Black ink and spot ink apart, which is cheaper than drawing three channels."""
    black, spot = _blank(sheet, dpi), _blank(sheet, dpi)
    _draw(sheet, dpi / 72, black, spot, 1)
    return black, spot


def _blank(sheet: Sheet, dpi: float) -> Pixels:
    return np.zeros((round(sheet.height * dpi / 72), round(sheet.width * dpi / 72)), np.uint8)


def _draw(sheet: Sheet, scale: float, black: Pixels, spot: Pixels, spot_strength: float) -> None:
    for mark in sheet.marks:
        coloured = mark.box.spot if isinstance(mark, Picture) else mark.spot
        plate, strength = (spot, spot_strength) if coloured else (black, 1.0)
        match mark:
            case Text(invisible=False):
                _write(plate, mark, scale)
            case Box():
                _area(plate, mark, scale)[:] = round(255 * mark.tone * strength)
            case Stroke():
                points = np.rint(np.array(mark.points) * scale).astype(np.int32)
                cv2.polylines(plate, [points], False, (255 * strength,), max(1, round(mark.width * scale)), cv2.LINE_AA)
            case Picture():
                area = _area(plate, mark.box, scale)
                fitted = cv2.resize(mark.ink, area.shape[::-1], interpolation=cv2.INTER_AREA)
                np.maximum(area, cv2.convertScaleAbs(fitted, alpha=mark.box.tone * strength), out=area)


def _area(plate: Pixels, box: Box, scale: float) -> Pixels:
    left, top = max(0, round(box.x * scale)), max(0, round(box.y * scale))
    return plate[top : top + max(1, round(box.height * scale)), left : left + max(1, round(box.width * scale))]


def _write(plate: Pixels, line: Text, scale: float) -> None:
    x, baseline, em = line.x * scale, round(line.baseline * scale), line.size * scale
    for character in line.text:
        if character != " ":
            glyph, right, down = _glyph(line.face, round(em), character)
            left, top = round(x) + right, baseline + down
            area = plate[top : top + glyph.shape[0], left : left + glyph.shape[1]]
            if area.shape != glyph.shape:  # off the paper
                pass
            elif line.white:
                np.minimum(area, ~glyph, out=area)
            else:
                np.maximum(area, glyph, out=area)
        x += em * fonts.advance(line.face, character)


@lru_cache(maxsize=60_000)
def _glyph(face: str, em: int, character: str) -> tuple[Pixels, int, int]:
    """One character and its offset from the pen. Pasting these is many times faster than drawing each line."""
    font = _font(face, em)
    left, top, right, bottom = map(int, font.getbbox(character, anchor="ls"))
    image = Image.new("L", (max(1, right - left), max(1, bottom - top)))
    ImageDraw.Draw(image).text((-left, -top), character, 255, font, anchor="ls")
    return np.asarray(image), left, top
