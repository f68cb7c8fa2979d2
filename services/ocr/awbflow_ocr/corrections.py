"""Finds the scanned numbers that are struck through, or have digits written by hand above or below them."""

from collections.abc import Sequence

from awbflow.documents.marks.handwriting import handwriting_beside
from awbflow.documents.marks.strikes import is_struck
from awbflow.documents.readers.recognition import Recognition
from awbflow.documents.readers.regions import PageImage, Region
from awbflow.documents.readers.spotter import Spotter
from awbflow.domain.formats import NumberFormat
from awbflow_ocr.digit_runs import Run, promising_runs

_FEWEST_DIGITS = 3
_LEGIBLE = 0.7
_MOST_MISREAD = 6


def corrected_among(
    sheet: PageImage,
    runs: Sequence[Run],
    spotted: Sequence[Recognition],
    formats: Sequence[NumberFormat],
    spotter: Spotter,
) -> list[Region]:
    """The promising `runs` that are corrected. A strike can spoil a digit, so the largest other runs are tried too."""
    promising = {run.region for run in runs}
    alike = (run for seen in spotted for run in promising_runs(seen, formats, all_of_them=True))
    misread = sorted((run for run in alike if run.region not in promising), key=lambda run: -run.region.height)
    struck = [run.region for run in misread[:_MOST_MISREAD] if is_struck(sheet, run.region, run.line)]
    return struck + [run.region for run in runs if is_corrected(sheet, run, spotter)]


def is_corrected(sheet: PageImage, run: Run, spotter: Spotter) -> bool:
    if is_struck(sheet, run.region, run.line):
        return True
    return any(map(_is_digits, spotter.read(sheet, handwriting_beside(sheet, run.region))))


def _is_digits(seen: Recognition) -> bool:
    """False for words, and for a date, an amount or a time."""
    text = seen.text.replace(" ", "")
    digits = sum(map(str.isdigit, text))
    is_punctuated = text.count("/") > 1 or any(mark in text.strip(".,:") for mark in ".,:")
    return digits >= max(_FEWEST_DIGITS, 0.7 * len(text)) and seen.confidence >= _LEGIBLE and not is_punctuated
