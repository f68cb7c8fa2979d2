"""Ways to crop and preprocess a run of digits for the strong readers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from awbflow.documents.readers.recogniser import ROWS, STEP, Recogniser
from awbflow.documents.readers.recognition import Recognition
from awbflow.documents.readers.regions import Framing, Grey, PageImage
from awbflow_ocr.digit_runs import Run


@dataclass(frozen=True, slots=True)
class Preprocessing:
    """One way to scale and clean a run's pixels. Each fails on other damage."""

    name: str
    pitch: float
    """Columns a character. The recogniser answers once in eight, and costs by the column."""
    letter_rows: float
    prepare: Callable[[Grey], Grey] | None = None
    margin: float = 0.3

    def framing(self, run: Run) -> Framing:
        natural = run.region.length / run.characters * self.letter_rows / run.region.height
        return Framing(ROWS, self.letter_rows, min(max(self.pitch / natural, 0.5), 1.6), self.margin)

    def read(self, run: Run, sheet: PageImage, recogniser: Recogniser) -> Recognition:
        framing = self.framing(run)
        cutting = dark_on_light(sheet.cut(run.region, framing, STEP))
        return recogniser.read(self.prepare(cutting) if self.prepare else cutting, run.region, framing)


def dark_on_light(cutting: Grey) -> Grey:
    """The crop as dark print on light paper, at full contrast."""
    darkest, middle, lightest = np.percentile(cutting[ROWS // 6 : -ROWS // 6, ::2], (3, 50, 97))
    stretched = np.clip((cutting - darkest) * (255 / max(lightest - darkest, 24)), 0, 255).astype(np.uint8)
    margins = np.median(cutting[[ROWS // 8, -ROWS // 8], ::2])
    is_white_on_black = max(middle, margins) - darkest < 0.35 * (lightest - darkest)
    return cast(Grey, 255 - stretched if is_white_on_black else stretched)


def without_rules(cutting: Grey) -> Grey:
    """The crop without ruled lines along or across it, and with ragged edges smoothed."""
    ink = 255 - cutting
    along = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, 2 * ROWS), np.uint8))
    across = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((ROWS - 4, 1), np.uint8))
    rules = cv2.dilate(cv2.max(along, across), np.ones((3, 3), np.uint8))
    bare = cv2.subtract(ink, rules)
    # Strokes that the rule crossed are joined up again.
    rejoined = cv2.min(ink, cv2.morphologyEx(bare, cv2.MORPH_CLOSE, np.ones((9, 1), np.uint8)))
    return np.asarray(255 - cv2.GaussianBlur(cv2.max(bare, rejoined), (0, 0), 1.0), np.uint8)


def _darkest(cutting: Grey) -> Grey:
    """Keeps only the darkest ink. Print under a stamp is darker than the stamp alone."""
    return np.asarray(cv2.add(cutting, cutting), np.uint8)


def _softened(cutting: Grey) -> Grey:
    """Joins the dots and dashes that a fax leaves of thin strokes."""
    return dark_on_light(np.asarray(cv2.GaussianBlur(cutting, (0, 0), 1.5), np.uint8))


NARROW = Preprocessing("narrow", 16, 33)
TIDIED = Preprocessing("tidied", 22, 32, without_rules)
LAST_RESORTS = (
    Preprocessing("wide", 26, 25, margin=1),
    Preprocessing("darkest", 16, 34, _darkest),
    Preprocessing("softened", 16, 34, _softened),
)
