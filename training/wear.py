"""What printers, scanners, fax machines and cameras do to a tile."""

from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from awbflow.documents.readers.model_spec import PAGE_DPI
from awbflow.documents.readers.regions import Region
from training.tiles import SIDE, Tile

Pixels = NDArray[Any]


def worn(tile: Tile, chance: Random) -> Tile:
    angle = chance.gauss(0, 1.6) if chance.random() < 0.8 else chance.uniform(-16, 16)
    placing = cv2.getRotationMatrix2D((SIDE / 2 - 0.5, SIDE / 2 - 0.5), -angle, 1)

    def moved(region: Region) -> Region:
        x, y = placing @ (region.x - 0.5, region.y - 0.5, 1) + 0.5
        return replace(region, x=x, y=y, angle=region.angle + angle)

    pixels: Pixels = cv2.warpAffine(tile.pixels, placing, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderValue=255)
    pixels = pixels.astype(np.float32)
    if chance.random() < 0.12:
        pixels = _dropouts(pixels, chance)
    if chance.random() < 0.12:  # a copy of a copy
        pixels = _bilevel(_blurred(pixels, chance.uniform(0.5, 1.1)), chance)
    pixels = chance.choices([_clean, _scanner, _fax, _camera], [1, 3, 3.5, 3])[0](pixels, chance)
    method = chance.choice([cv2.INTER_LINEAR, cv2.INTER_LINEAR, cv2.INTER_NEAREST_EXACT])
    return Tile(
        np.clip(cv2.resize(pixels, (SIDE, SIDE), interpolation=method), 0, 255).astype(np.uint8),
        [(moved(region), text) for region, text in tile.lines],
        [np.asarray(cv2.transform(corners[np.newaxis], placing)[0], np.float32) for corners in tile.barcodes],
        [moved(region) for region in tile.stamps],
    )


def _clean(pixels: Pixels, chance: Random) -> Pixels:
    return _sampled(pixels, dpi := chance.choice([96, 110, 150, PAGE_DPI, PAGE_DPI]), dpi)


def _scanner(pixels: Pixels, chance: Random) -> Pixels:
    dpi = chance.choice([150, 200, 200, 300])
    pixels = _noisy(_blurred(_sampled(pixels, dpi, dpi), chance.uniform(0.3, 0.9)), chance.uniform(1, 8), chance)
    return _bilevel(pixels, chance) if chance.random() < 0.55 else _jpeg(_faded(pixels, chance), chance.randint(35, 85))


def _fax(pixels: Pixels, chance: Random) -> Pixels:
    dpi = chance.choice([(204, 98), (204, 98), (204, 98), (98, 204), (98, 204), (204, 196), (204, 196)])
    pixels = _bilevel(_blurred(_sampled(pixels, *dpi), chance.uniform(0.3, 0.7)), chance)
    pixels[_grain(pixels, chance) > chance.uniform(2.7, 4.2)] = 0
    for _ in range(chance.choice([0, 0, 1, 2, 3])):  # dust on the glass, or a dead element
        along = pixels if chance.random() < 0.5 else pixels.T
        along[chance.randrange(len(along))] = chance.choice([0, 0, 255])
    return pixels


def _camera(pixels: Pixels, chance: Random) -> Pixels:
    """Also a cheap scan of a faded copy."""
    dpi = chance.uniform(105, 190)
    pixels = _faded(_blurred(_sampled(pixels, dpi, dpi), chance.uniform(0.4, 0.55 + dpi / 280)), chance)
    light = np.array([[chance.uniform(0.55, 1.02) for _ in range(3)] for _ in range(3)], np.float32)
    pixels *= cv2.resize(light * 0.6 + chance.uniform(0.2, 0.42), pixels.shape[::-1])
    return _jpeg(_noisy(pixels, chance.uniform(1, 7), chance), chance.randint(20, 75))


def _dropouts(pixels: Pixels, chance: Random) -> Pixels:
    """A thermal head's dead dots, or a dot matrix."""
    along = pixels if chance.random() < 0.5 else pixels.T
    if chance.random() < 0.3:
        along[:: chance.randint(3, 4)] = 255
    for _ in range(chance.randint(2, 14)):
        along[(row := chance.randrange(SIDE)) : row + chance.choice([1, 1, 2])] = 255
    return pixels


def _sampled(pixels: Pixels, across: float, down: float) -> Pixels:
    size = round(SIDE * across / PAGE_DPI), round(SIDE * down / PAGE_DPI)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if min(size) < SIDE else cv2.INTER_LINEAR)


def _blurred(pixels: Pixels, sigma: float) -> Pixels:
    return cv2.GaussianBlur(pixels, (5, 5), sigma)


def _faded(pixels: Pixels, chance: Random) -> Pixels:
    ink, paper = chance.uniform(0, 145), chance.uniform(215, 255)
    return pixels * np.float32((paper - ink) / 255) + np.float32(ink)


def _bilevel(pixels: Pixels, chance: Random) -> Pixels:
    """Enough noise turns shading into dither."""
    noise = chance.uniform(2, 18) if chance.random() < 0.85 else chance.uniform(18, 35)
    return (_noisy(pixels, noise, chance) > chance.uniform(120, 205 - noise)) * np.float32(255)


def _noisy(pixels: Pixels, deviation: float, chance: Random) -> Pixels:
    return np.asarray(pixels + _grain(pixels, chance) * np.float32(deviation))


def _grain(like: Pixels, chance: Random) -> Pixels:
    return _noise()[chance.randrange(1000) :, chance.randrange(1000) :][: like.shape[0], : like.shape[1]]


@cache
def _noise() -> Pixels:
    return np.random.default_rng(0).standard_normal((2000, 2000), np.float32)


def _jpeg(pixels: Pixels, quality: int) -> Pixels:
    _, data = cv2.imencode(".jpg", np.clip(pixels, 0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))
