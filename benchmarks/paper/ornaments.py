"""Logos, rubber stamps, signatures and barcodes."""

import math
from random import Random

import cv2
import numpy as np
import zxingcpp

from benchmarks.paper import raster, words
from benchmarks.paper.fonts import measure
from benchmarks.paper.form import Form
from benchmarks.paper.sheet import Box, Picture, Sheet, Stroke, Text


def letterhead(form: Form) -> None:
    rng, x, y = form.rng, form.left, 36
    name = words.firm(rng)
    logo(form, rng, name)
    form.heading(x + 42, y + 14, name, 14, room=205, spot=True)
    form.lines(x + 42, y + 25, [rng.choice(words.PLACES), f"Tel {words.phone(rng)}  Fax {words.phone(rng)}"], 6)


def logo(form: Form, rng: Random, name: str) -> None:
    x, y = form.left, 36
    if rng.random() < 0.5:
        form.sheet.add(Box(x, y, 34, 34, spot=True), Text(x + 8, y + 26, name[0], form.printed.bold, 26, True, True))
    else:
        corners, step = rng.choice([(5, 2), (6, 1), (7, 3), (24, 1)])
        angles = [2 * math.pi * step * corner / corners for corner in range(corners + 1)]
        form.sheet.add(Stroke([(x + 17 + 16 * math.sin(a), y + 17 - 16 * math.cos(a)) for a in angles], 2.2, True))


def signature(form: Form, x: float, y: float) -> None:
    rng = form.rng
    slow, quick, length = rng.uniform(0.1, 0.3), rng.uniform(0.5, 0.9), rng.randint(60, 110)
    points = [
        (x + t + 5 * math.cos(quick * t), y - 7 + (11 - t / 14) * math.sin(quick * t) * math.cos(slow * t))
        for t in range(length)
    ]
    form.sheet.add(Stroke(points, 0.8, spot=True), Box(x - 6, y, 150, form.rule))
    form.heading(x - 6, y + 8, "Authorised signature", 6)


def stamp(form: Form) -> None:
    """A patchy, crooked stamp. It may cross a number only where grey tones keep the two apart."""
    rng, face = form.rng, form.printed.bold
    word, die = rng.choice(words.STAMPS), Sheet(150, 110)
    die.frame(15, 32, 120, 46, 1.8)
    size = min(19, 108 / measure(word, face, 1))
    die.add(Text(75 - measure(word, face, size) / 2, 56, word, face, size))
    die.add(Text(24, 71, rng.choice([words.date(rng), f"No {words.digits(rng, 12)}"]), face, 10))
    ink = raster.ink(die, 144)
    patches = np.random.default_rng(rng.getrandbits(32)).uniform(0.45, 1, (9, 12))
    ink = (ink * cv2.resize(patches, ink.shape[::-1])).astype(np.uint8)
    turn = cv2.getRotationMatrix2D((150, 110), rng.uniform(-25, 25), 1)
    ink = np.asarray(cv2.warpAffine(ink, turn, ink.shape[::-1]), np.uint8)
    box = Box(rng.uniform(20, form.right - 150), rng.uniform(20, form.bottom - 130), 150, 110, 0.8, spot=True)
    solid = form.limits.bilevel or form.limits.embedded_fonts
    if not (solid and any(box.meets(number) for number in form.sheet.numbers)):
        form.sheet.add(Picture(box, ink))


def barcode(form: Form, box: Box, payload: str, symbology: zxingcpp.BarcodeFormat) -> None:
    code = zxingcpp.create_barcode(payload, symbology)
    # Several pixels a module, so that a PDF viewer's smoothing leaves the edges sharp.
    pixels = np.asarray(zxingcpp.write_barcode_to_image(code, scale=4, add_quiet_zones=False))
    form.sheet.add(Picture(box, ~pixels))
