"""A 12-megapixel photograph of labels on a parcel."""

import math
from collections.abc import Sequence
from random import Random

import cv2
import numpy as np
from zxingcpp import BarcodeFormat

from benchmarks.devices import effects
from benchmarks.devices.files import Scan
from benchmarks.paper import ornaments, raster, words
from benchmarks.paper.form import Form, Limits
from benchmarks.paper.sheet import Box, Pixels, Sheet

WIDTH, HEIGHT = 4032, 3024
_OVERSAMPLING = 2  # a sensor averages the light on each of its pixels


def photo(labels: Sequence[tuple[Sheet, float]], rng: Random) -> Scan:
    """Each of at most two labels comes with the pixels an inch that it gets. They lie at any angle, among stickers."""
    scene = _parcel(rng)
    columns, row = rng.sample([0.29, 0.71], 2), rng.uniform(0.42, 0.58)
    for (sheet, dpi), column in zip(labels, columns, strict=False):
        _stick(scene, sheet, dpi, (column * WIDTH, row * HEIGHT), rng)
    for column, edge in rng.sample([(0.2, 0.14), (0.5, 0.16), (0.8, 0.86), (0.5, 0.84)], rng.randint(1, 3)):
        _stick(scene, _sticker(rng), rng.uniform(80, 130), (column * WIDTH, edge * HEIGHT), rng)
    pixels = effects.lit(effects.blur(scene, rng.uniform(0.5, 1.0)), effects.unevenness(rng, 0.65, (3, 4)))
    pixels = effects.noisy(pixels, rng, rng.uniform(2, 5), black=rng.uniform(15, 45), white=245)
    colour = cv2.merge([cv2.convertScaleAbs(pixels, alpha=gain) for gain in (0.85, 0.95, 1)])
    return Scan(effects.as_pixels(colour), (360, 360), rng.randint(75, 92))


def _parcel(rng: Random) -> Pixels:
    """Ribbed cardboard or a white mailer, with tape and a pen's scrawl, on boards or on a carpet."""
    floor = effects.unevenness(rng, 0.35, rng.choice([(60, 4), (500, 660)]))
    scene = effects.as_pixels(cv2.resize(floor // rng.choice([1, 2, 3]), (WIDTH, HEIGHT)))
    tone = rng.choice([135, 155, 175, 235])
    ribs = cv2.resize(effects.unevenness(rng, 0.92, (6, 260)), (WIDTH, HEIGHT))
    face = np.zeros_like(scene)
    inset = [(rng.uniform(0, 0.08) * WIDTH, rng.uniform(0, 0.08) * HEIGHT) for _ in range(4)]
    corners = np.abs(np.array([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)]) - inset)
    cv2.fillConvexPoly(face, corners.astype(np.int32), (255,))
    cv2.copyTo(cv2.convertScaleAbs(ribs, alpha=tone / 255), face, scene)
    for _ in range(rng.randint(1, 2)):
        ends = (200, rng.randrange(HEIGHT)), (WIDTH - 200, rng.randrange(HEIGHT))
        cv2.line(scene, *ends, (tone * rng.uniform(0.6, 1.08),), rng.randint(150, 260))
    origin = rng.randrange(300, 2400), rng.choice([480, 2750])
    cv2.putText(scene, rng.choice(words.STAMPS), origin, cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 6, (35,), 14)
    return scene


def _sticker(rng: Random) -> Sheet:
    """A product's or a warehouse's sticker, with numbers that are no shipment's."""
    form = Form(rng, Limits(), (216, 108))
    form.heading(10, 22, words.firm(rng).upper(), 13, room=196)
    form.lines(10, 36, [f"PO {words.digits(rng, 8)}   {words.weight(rng)}", f"Tel {words.phone(rng)}"], 8)
    payload, symbology = rng.choice([(12, BarcodeFormat.EAN13), (8, BarcodeFormat.Code128)])
    ornaments.barcode(form, Box(24, 56, 150, 40), words.digits(rng, payload), symbology)
    return form.sheet


def _stick(scene: Pixels, sheet: Sheet, dpi: float, centre: tuple[float, float], rng: Random) -> None:
    """Lays a sheet on the scene, turned and in perspective."""
    paper = cv2.convertScaleAbs(raster.grey(sheet, _OVERSAMPLING * dpi), alpha=0.86, beta=30)
    height, width = paper.shape
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    angle = math.radians(rng.choice([rng.uniform(0, 360), rng.gauss(rng.choice([0, 90, 180, 270]), 6)]))
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    leaning = [[rng.uniform(-0.06, 0.06) * min(width, height) for _ in range(2)] for _ in corners]
    seen = (corners - corners.mean(0) + leaning) @ turn + _OVERSAMPLING * np.array(centre)
    left, top = np.maximum(seen.min(0) // _OVERSAMPLING, 0).astype(int)
    right, bottom = (seen.max(0) // _OVERSAMPLING + 2).astype(int)
    area = scene[top:bottom, left:right]
    fine = cv2.resize(area, None, fx=_OVERSAMPLING, fy=_OVERSAMPLING)
    perspective = cv2.getPerspectiveTransform(corners, (seen - _OVERSAMPLING * np.array([left, top])).astype("f4"))
    cv2.warpPerspective(paper, perspective, fine.shape[::-1], fine, borderMode=cv2.BORDER_TRANSPARENT)
    area[:] = cv2.resize(fine, area.shape[::-1], interpolation=cv2.INTER_AREA)
