"""Makes a page's fingerprint: the hashes and text by which its repeats are found without opening it."""

import encodings.raw_unicode_escape  # noqa: F401  # PyMuPDF imports it late, when the sandbox can open no file
import hashlib
import unicodedata

import cv2
import imagehash
import numpy as np
import PIL.Image
import PIL.ImageFile  # Pillow imports it late too
import scipy.fftpack  # noqa: F401  # and ImageHash this

from awbflow.documents.compare.filters import Image, above, dilate, erode, shrunk
from awbflow.documents.compare.normalize import DPI, flattened
from awbflow.documents.pages.appearance import in_colour, page_info
from awbflow.documents.pages.pdf import Document
from awbflow_dedup.compare.types import MOST_TEXT, Fingerprint

_THUMBNAIL = 600  # pixels, about
_SKEWS = np.radians(np.arange(-6, 6.1, 0.5))
_MOST_POINTS = 8000


def fingerprint_of(document: Document, number: int, most_pixels: int) -> Fingerprint:
    makeup = page_info(document, number)
    colours = in_colour(document, number, DPI, most_pixels)
    characters = "".join(sorted("".join(unicodedata.normalize("NFKC", makeup.text).split()))).encode(errors="replace")
    canonical = hashlib.sha256(f"{colours.shape} {makeup.width:.0f} {makeup.height:.0f}".encode())
    canonical.update(colours.data)
    if colours.shape[1] < makeup.width * DPI / 72 - 1:  # drawn too small to be sure of showing every character
        canonical.update(makeup.text.encode(errors="replace"))
    return Fingerprint(
        canonical.hexdigest(),
        " ".join(makeup.text.split())[:MOST_TEXT].encode(errors="replace").decode(),
        _perceptual_hashes(cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)),
        hashlib.sha256(characters).hexdigest()[:16] if characters and not makeup.is_scan else "",
        is_blank=bool(colours.min() == colours.max()),
        notes=hashlib.sha256(makeup.notes.encode(errors="replace")).hexdigest()[:16] if makeup.notes else "",
    )


def _perceptual_hashes(grey: Image) -> tuple[int, ...]:
    """Hashes the print alone, straightened and cropped: margins, light and skew move more bits than content."""
    ink, dim, _ = flattened(shrunk(grey, max(1, round(max(grey.shape) / _THUMBNAIL))))
    ink = cv2.subtract(ink, dilate(erode(ink, 7), 7)) * (1 - dim)
    ink[:4] = ink[-4:] = ink[:, :4] = ink[:, -4:] = 0
    ink *= above(ink, 24)
    cells = cv2.resize(_print_of(ink).astype(np.float32), (32, 32), interpolation=cv2.INTER_AREA)
    picture = PIL.Image.fromarray(cv2.convertScaleAbs(cells, alpha=255 / max(float(cells.max()), 1)))
    return tuple(int(str(imagehash.phash(picture.rotate(turn))), 16) for turn in (0, 90, 180, 270))


def _print_of(ink: Image) -> Image:
    ys, xs = np.nonzero(ink)
    if len(xs) < 50:
        return ink
    ys, xs = (axis[:: len(axis) // _MOST_POINTS + 1] for axis in (ys, xs))

    def turned(angle: float) -> tuple[Image, Image]:
        return xs * np.cos(angle) + ys * np.sin(angle), ys * np.cos(angle) - xs * np.sin(angle)

    def tidiness(angle: float) -> int:
        return sum(int((np.bincount(((axis - axis.min()) / 2).astype(int)) ** 2).sum()) for axis in turned(angle))

    angle = max(_SKEWS, key=tidiness)
    (left, right), (top, bottom) = (np.percentile(axis, (1.5, 98.5)) + np.array([-8, 8]) for axis in turned(angle))
    matrix = np.array([[np.cos(angle), np.sin(angle), -left], [-np.sin(angle), np.cos(angle), -top]])
    return cv2.warpAffine(ink, matrix, (int(right - left), int(bottom - top)))
