"""Turns worn tiles into examples for both networks, and keeps them in numbered shards."""

import math
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import cv2
import numpy as np

from awbflow.documents.readers.model_spec import CELL, FRAMING, STEP
from awbflow.documents.readers.regions import Grey, PageImage, Region
from training import tiles, wear
from training.tiles import SIDE, Tile

SHARDS, TILES_A_SHARD = 16, 1000
CORE, BARS, HEIGHT, STAMP = range(4)
"""A tile's answers, as bytes. Lines all run across; training turns the tile to make them run down."""
_CORE_SHARE = 0.6
_UPSIDE_DOWN_SHARE = 0.06


def write_shards(folder: Path, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    missing = [number for number in range(SHARDS) if not (folder / f"{number}.npz").exists()]
    with ProcessPoolExecutor() as cores:
        list(cores.map(partial(_write_shard, folder, seed), missing))


def _write_shard(folder: Path, seed: int, number: int) -> None:
    chance = Random(f"{seed} {number}")
    pages, answers, cuttings, labels = [], [], [], []
    for _ in range(TILES_A_SHARD):
        tile = wear.worn(tiles.draw(chance), chance)
        sheet = PageImage(tile.pixels)
        pages.append(sheet.halved(1))
        answers.append(_answers(tile))
        for region, label in tile.lines:
            if min(region.bounds) >= 0 and max(region.bounds) <= SIDE:
                is_upside_down = len(label) > 3 and chance.random() < _UPSIDE_DOWN_SHARE
                found = _as_found(region.flipped() if is_upside_down else region, chance)
                cuttings.append(sheet.cut(found, FRAMING, STEP))
                labels.append("" if is_upside_down else label)
    widths = [cutting.shape[1] for cutting in cuttings]
    np.savez(
        folder / f"{number}.npz", pages=pages, answers=answers, strip=np.hstack(cuttings), widths=widths, labels=labels
    )


def _as_found(region: Region, chance: Random) -> Region:
    """As inexact as the finder, and sometimes worse."""
    slack = chance.choice([1, 1, 1, 2])
    before, after = (region.height * chance.uniform(-0.3, 0.6) for _ in range(2))
    region = region.part(-region.length / 2 - before, region.length / 2 + max(after, -before))
    tilt = math.degrees(chance.gauss(0, 0.08 * slack) * region.height / max(region.length, 3 * region.height))
    y, height = (
        region.y + region.height * chance.gauss(0, 0.05 * slack),
        region.height * math.exp(chance.gauss(0, 0.07 * slack)),
    )
    return replace(region, y=y, height=height, angle=region.angle + tilt)


def _answers(tile: Tile) -> Grey:
    fine = 2  # drawn finer than the cells, so that an edge cell holds the share that is covered
    maps = np.zeros((4, SIDE // fine, SIDE // fine), np.uint8)

    def fill(layer: int, corners: np.ndarray, value: int) -> None:
        cv2.fillConvexPoly(maps[layer], np.round((corners / fine - 0.5) * 16).astype(np.int32), value, shift=4)

    def corners(region: Region, share: float) -> np.ndarray:
        size = max(region.length - fine, 1), region.height * share - fine  # filling takes in the outline too
        return np.asarray(cv2.boxPoints(((region.x, region.y), size, region.angle)))

    for stamp in tile.stamps:
        fill(STAMP, corners(stamp, 1), 255)
    for barcode in tile.barcodes:
        fill(BARS, barcode, 255)
    for region, _ in tile.lines:
        fill(STAMP, corners(region, 1.6), 0)
        fill(CORE, corners(region, _CORE_SHARE), 255)
        fill(HEIGHT, corners(replace(region, length=region.length + 2 * CELL), 1.3), round(2 * region.height))
    size = SIDE // CELL, SIDE // CELL
    methods = {HEIGHT: cv2.INTER_NEAREST}
    return np.stack([cv2.resize(one, size, interpolation=methods.get(n, cv2.INTER_AREA)) for n, one in enumerate(maps)])
