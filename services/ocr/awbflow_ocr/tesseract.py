"""Tesseract, the independent second reader.

It is a program, which the sandbox cannot start. So it runs from here, and is given only bare pixels that we encode.
"""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import BinaryIO, ClassVar

from awbflow.domain.errors import Failed, Unavailable
from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import ABSENT, TESSERACT, Box, Line

_BORDER = 16


@dataclass(frozen=True, slots=True)
class LineCrop:
    """One upright line, whose grey pixels follow those of the one before in a file."""

    WIDEST: ClassVar[int] = 1500
    columns: int
    rows: int
    box: Box
    turn: int
    look: str


def is_installed() -> bool:
    return shutil.which("tesseract") is not None


@cache
def version() -> str:
    if not is_installed():
        return ABSENT
    import pytesseract

    os.environ["OMP_THREAD_LIMIT"] = "1"  # we scale by processes
    if "eng" not in pytesseract.get_languages():
        raise Unavailable("Tesseract has no English data (eng.traineddata)")
    return str(pytesseract.get_tesseract_version())


def read(cuttings: Sequence[LineCrop], pixels: BinaryIO, seconds: float) -> list[Line]:
    """Reads the crops in one call, stacked as a page, because starting Tesseract costs more than reading a line."""
    if not cuttings or version() == ABSENT:
        return []
    import pytesseract
    from PIL import Image

    if any(not (0 < one.columns <= LineCrop.WIDEST and 0 < one.rows <= 100) for one in cuttings) or len(cuttings) > 400:
        raise Failed(Reason.PROCESSING_FAILED)
    pitch = max(one.rows for one in cuttings) + 2 * _BORDER
    page = Image.new("L", (max(one.columns for one in cuttings) + 2 * _BORDER, pitch * len(cuttings)), 255)
    pixels.seek(0)
    for row, one in enumerate(cuttings):
        line = Image.frombytes("L", (one.columns, one.rows), pixels.read(one.columns * one.rows))
        page.paste(line, (_BORDER, row * pitch + _BORDER))
    try:
        table = pytesseract.image_to_data(page, "eng", "--psm 6 --dpi 300", output_type="string", timeout=seconds)
    except pytesseract.TesseractError as error:
        raise Failed(Reason.PROCESSING_FAILED) from error
    except RuntimeError as error:  # pytesseract's word for a time-out
        raise Failed(Reason.TIME_LIMIT) from error

    words: list[list[tuple[str, float]]] = [[] for _ in cuttings]
    for entry in table.splitlines()[1:]:
        *_, top, _, height, confidence, text = entry.split("\t")
        if text.strip():
            words[min((int(top) + int(height) // 2) // pitch, len(words) - 1)].append((text, float(confidence) / 100))
    return [
        Line(
            " ".join(text for text, _ in found),
            one.box,
            TESSERACT,
            one.turn,
            round(min(c for _, c in found), 3),
            look=one.look,
        )
        for one, found in zip(cuttings, words, strict=True)
        if found
    ]
