"""A square of an invented page, with every line's place and text."""

from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray

from awbflow.documents.readers.regions import Grey, Region
from training import typefaces, wording
from training.typefaces import BASELINE, CAPITAL, ROWS

SIDE = 512
_FORMATS = zxingcpp.BarcodeFormat


@dataclass
class Tile:
    pixels: Grey = field(default_factory=lambda: np.full((SIDE, SIDE), 255, np.uint8))
    lines: list[tuple[Region, str]] = field(default_factory=list)
    barcodes: list[NDArray[np.float32]] = field(default_factory=list)
    """The four corners of each."""
    stamps: list[Region] = field(default_factory=list)


def draw(chance: Random) -> Tile:
    tile, top = Tile(), chance.randint(0, 20)
    sparse = chance.random() < 0.25
    while top < SIDE - 14:
        kind = chance.random()
        block = _barcode if kind < 0.05 else _picture if kind < 0.09 else _rows
        top = block(tile, top, chance) + chance.randint(2, 160 if sparse else 24)
    for _ in range(chance.choice([0, 0, 0, 1, 2])):
        _scribble(tile.pixels, chance)
    if chance.random() < 0.2:
        _stamp(tile, chance)
    return tile


def _rows(tile: Tile, top: int, chance: Random) -> int:
    """A paragraph, or some rows of a table."""
    size = chance.random()
    height = (
        10.3 * 2.25 ** chance.random()
        if size < 0.8
        else 23 * 2 ** chance.random()
        if size < 0.97
        else chance.uniform(46, 100)
    )
    face, squeeze = typefaces.choose(chance), chance.choice([1, 1, 1, chance.uniform(0.68, 1.2)])
    ruled, kind = chance.random() < 0.4, chance.random()
    paper, ink = (
        (255, chance.choice([0, 0, 0, 0, 40, 90]))
        if kind < 0.8
        else (chance.randint(175, 235), 0)
        if kind < 0.9
        else (chance.randint(0, 70), 255)
    )
    pitch = height * (chance.uniform(1.7, 3) if ruled or paper < 255 else 1.25 * 1.8 ** chance.random())
    for _ in range(chance.randint(1, 5 if height < 25 else 1)):
        baseline, x = top + (pitch + height) / 2, chance.uniform(4, 90)
        if baseline + 0.3 * height > SIDE:
            break
        if paper < 255:
            tile.pixels[top : round(top + pitch) + 1, max(0, round(x - chance.uniform(3, 50))) :] = paper
        while x < SIDE - 5 * height:
            text, boxed = wording.line(chance), chance.random() < 0.015
            tracking = chance.uniform(12, 30) if boxed else chance.choice([0, 0, 0, 0, chance.uniform(-1.5, 7)])
            space, weight = chance.choice([1, 1, 1, chance.uniform(0.8, 1.5)]), chance.choice([0] * 7 + [1, 2])
            scale = height / CAPITAL
            for shortened in (text, text[-14:].strip(), text[:5].strip()):
                line = typefaces.set_line(shortened, face, tracking, space, weight, boxed=boxed)
                if x + (length := line.shape[1] * scale * squeeze) < SIDE - 3:
                    _ink(tile.pixels, line, x, baseline - BASELINE * scale, scale * squeeze, scale, ink)
                    region = Region(x + length / 2, baseline - height / 2, length, height, 0)
                    tile.lines.append((region, typefaces.label(shortened)))
                    break
            gap = height * (chance.uniform(1.2, 5) if ruled else chance.uniform(2.6, 10))
            if ruled:
                rule = round(x + length + gap * chance.uniform(0.25, 0.8))
                tile.pixels[top : round(top + pitch), rule : rule + chance.randint(1, 3)] = ink
            x += length + gap
        if ruled or chance.random() < 0.12:  # between the rows, or under, on or through the letters
            rule = round(chance.choice([top + pitch] * 3 + [baseline + height * chance.uniform(-0.3, 0.3)] * 2))
            dashes = chance.choice([1, 1, 1, 1, 1, 4])
            tile.pixels[rule : rule + chance.randint(1, 3), chance.randint(0, 40) :: dashes] = ink
        top = round(top + pitch)
    return top + 1


def _ink(page: Grey, line: Grey, x: float, y: float, across: float, down: float, shade: int) -> None:
    size = max(1, round(line.shape[1] * across)), max(1, round(ROWS * down))
    cover = cv2.resize(line, size, interpolation=cv2.INTER_AREA if down < 1 else cv2.INTER_LINEAR)
    left, top = round(x), round(y)
    place = page[max(top, 0) : top + size[1], left : left + size[0]]
    share = cover[max(-top, 0) :][: place.shape[0], : place.shape[1]] / np.float32(255)
    place[:] = place + (shade - place.astype(np.float32)) * share


def _barcode(tile: Tile, top: int, chance: Random) -> int:
    digits = "".join(chance.choices("0123456789", k=chance.randint(10, 34)))
    kind = chance.choice([_FORMATS.Code128] * 3 + [_FORMATS.Code39, _FORMATS.PDF417, _FORMATS.PDF417])
    is_stacked = kind == _FORMATS.PDF417
    code = zxingcpp.create_barcode(digits * (chance.randint(4, 12) if is_stacked else 1), kind)
    bars = np.asarray(zxingcpp.write_barcode_to_image(code, add_quiet_zones=False))
    module = chance.uniform(1.6, 6)
    size = round(bars.shape[1] * module), chance.randint(70 if is_stacked else 36, 220)
    bars = cv2.resize(bars.repeat(4, axis=0).repeat(4, axis=1), size, interpolation=cv2.INTER_AREA)
    left = chance.randint(0, max(0, SIDE - size[0]))
    place = tile.pixels[top : top + size[1], left : left + size[0]]
    place[:] = bars[: place.shape[0], : place.shape[1]]
    right, bottom = left + place.shape[1], top + place.shape[0]
    tile.barcodes.append(np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32))
    return int(bottom)


def _picture(tile: Tile, top: int, chance: Random) -> int:
    """A logo, a photograph or the desk beside the page."""
    rows, left = chance.randint(30, 170), chance.choice([0, chance.randint(0, 300)])
    place = tile.pixels[top : top + rows, left : left + chance.randint(60, SIDE)]
    grain = np.random.default_rng(chance.getrandbits(32))
    blots = grain.normal(chance.uniform(30, 200), chance.uniform(5, 90), (chance.randint(2, 30), chance.randint(2, 40)))
    picture = cv2.resize(blots, place.shape[::-1], interpolation=cv2.INTER_CUBIC)
    place[:] = np.clip(picture, 0, 255) if chance.random() < 0.6 else (picture > blots.mean()) * 255
    return top + rows


def _scribble(page: Grey, chance: Random) -> None:
    x, y, steps = chance.uniform(0, SIDE), chance.uniform(0, SIDE), np.arange(0, chance.uniform(8, 40), 0.3)
    xs = x + steps * chance.uniform(3, 9) + np.sin(steps * chance.uniform(0.6, 1.5)) * chance.uniform(4, 22)
    ys = y + np.cos(steps * chance.uniform(0.6, 1.5)) * chance.uniform(6, 35) * np.sin(steps * 0.23 + x)
    pen = np.full_like(page, 255)
    cv2.polylines(pen, [np.stack([xs, ys], 1).astype(np.int32)], False, chance.randint(0, 130), chance.randint(1, 3))
    np.minimum(page, pen, out=page)


def _stamp(tile: Tile, chance: Random) -> None:
    """What lies under it is still to be found and read."""
    word = typefaces.set_line(
        chance.choice(wording.WORDS).upper() * chance.randint(1, 2), typefaces.choose(chance), 3, 1, 0, boxed=False
    )
    word = np.pad(word, ((0, 0), (12, 12)))
    if chance.random() < 0.5:
        cv2.rectangle(word, (1, 1), (word.shape[1] - 2, ROWS - 4), 255, 2)
    scale, angle = chance.uniform(0.8, 2.4), chance.uniform(-25, 25)
    x, y = chance.uniform(0, SIDE), chance.uniform(0, SIDE)
    placing = cv2.getRotationMatrix2D((word.shape[1] / 2, ROWS / 2), -angle, scale)
    placing = placing + np.array([[0, 0, x - word.shape[1] / 2], [0, 0, y - ROWS / 2]])
    cover = cv2.warpAffine(word, placing, (SIDE, SIDE))
    np.minimum(tile.pixels, 255 - cv2.convertScaleAbs(cover, alpha=chance.uniform(0.25, 0.7)), out=tile.pixels)
    tile.stamps.append(Region(x, y, word.shape[1] * scale, ROWS * scale, angle))
