"""Finds the scanned numbers that are struck through, or have digits written by hand above or below them."""

from collections.abc import Iterator, Sequence, Set
from itertools import islice

from awbflow.documents.marks.handwriting import handwriting_beside
from awbflow.documents.marks.reversed_print import is_struck_in_reverse
from awbflow.documents.marks.strikes import is_struck
from awbflow.documents.readers.recognition import Recognition
from awbflow.documents.readers.regions import PageImage
from awbflow.documents.readers.spotter import Spotter
from awbflow.domain.formats import NumberFormat
from awbflow_ocr.digit_runs import Run, promising_runs

_FEWEST_DIGITS = 3
_LEGIBLE = 0.7
_MOST_MISREAD, _GROUP = 2, 4


def is_corrected(sheet: PageImage, run: Run, spotter: Spotter) -> bool:
    if is_struck(sheet, run.region, run.line) or is_struck_in_reverse(sheet, run.region):
        return True
    return any(map(_is_digits, spotter.read(sheet, handwriting_beside(sheet, run.region))))


def struck_and_misread(
    sheet: PageImage, unpromising: Sequence[Recognition], formats: Sequence[NumberFormat], on_page: Set[str]
) -> Iterator[Run]:
    """A strike can spoil a digit. This tries the runs that are like a number `on_page`, or with none the largest."""
    groups = {value[at : at + _GROUP] for value in on_page for at in (0, _GROUP, len(value) - _GROUP)}

    def is_alike(seen: Recognition) -> bool:
        text = seen.text.replace(" ", "")
        return not groups or any(text[at : at + _GROUP] in groups for at in range(len(text)))

    alike = filter(is_alike, sorted(unpromising, key=lambda seen: -seen.region.height))
    runs = (run for seen in alike for run in promising_runs(seen, formats, all_of_them=True))
    return (run for run in islice(runs, _MOST_MISREAD) if is_struck(sheet, run.region, run.line))


def _is_digits(seen: Recognition) -> bool:
    """False for words, and for a date, an amount or a time."""
    text = seen.text.replace(" ", "").replace("/", "1", 1)  # a written 1 leans
    digits = sum(map(str.isdigit, text))
    is_punctuated = any(mark in text.strip(".,:") for mark in "/.,:")
    return digits >= max(_FEWEST_DIGITS, 0.7 * len(text)) and seen.confidence >= _LEGIBLE and not is_punctuated
