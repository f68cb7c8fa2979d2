"""Ways to show a run of digits to the strong readers."""

from typing import cast

import cv2
import numpy as np

from awbflow.readers.recogniser import ROWS, STEP, Recogniser
from awbflow.readers.recognition import Recognition
from awbflow.readers.regions import Framing, Grey, Region, Sheet
from awbflow_ocr.runs import Run

_LETTER_ROWS = 27
_NARROW_PITCH, WIDE_PITCH = 16, 26  # columns a character: the recogniser answers once in eight, and costs by the column


def framing_for(run: Run, pitch: float = _NARROW_PITCH, letter_rows: float = _LETTER_ROWS) -> Framing:
    natural = run.region.length / run.characters * letter_rows / run.region.height
    return Framing(ROWS, letter_rows, stretch=min(max(pitch / natural, 0.5), 1.6), margin=0.3)


def look(recogniser: Recogniser, sheet: Sheet, region: Region, framing: Framing, *, tidy: bool = False) -> Recognition:
    cutting = upright_print(sheet.cut(region, framing, STEP))
    return recogniser.read(tidied(cutting) if tidy else cutting, region, framing)


def upright_print(cutting: Grey) -> Grey:
    """Dark on light, at full contrast."""
    darkest, middle, lightest = np.percentile(cutting[ROWS // 6 : -ROWS // 6, ::2], (3, 50, 97))
    stretched = np.clip((cutting - darkest) * (255 / max(lightest - darkest, 24)), 0, 255).astype(np.uint8)
    margins = np.median(cutting[[ROWS // 8, -ROWS // 8], ::2])
    is_white_on_black = max(middle, margins) - darkest < 0.35 * (lightest - darkest)
    return cast(Grey, 255 - stretched if is_white_on_black else stretched)


def tidied(cutting: Grey) -> Grey:
    """Without rules along or across it, and with ragged edges smoothed."""
    ink = 255 - cutting
    along = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, 2 * ROWS), np.uint8))
    across = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((ROWS - 4, 1), np.uint8))
    rules = cv2.dilate(cv2.max(along, across), np.ones((3, 3), np.uint8))
    bare = cv2.subtract(ink, rules)
    # Strokes that the rule crossed are joined up again.
    rejoined = cv2.min(ink, cv2.morphologyEx(bare, cv2.MORPH_CLOSE, np.ones((9, 1), np.uint8)))
    return np.asarray(255 - cv2.GaussianBlur(cv2.max(bare, rejoined), (0, 0), 1.0), np.uint8)
