"""Finds the line that a fax machine prints above a page, and says whether two of them differ only as they must."""

import re
from dataclasses import dataclass

import cv2
import numpy as np

from awbflow.documents.compare.filters import Image, blurred, dilate
from awbflow.documents.compare.normalize import PageInk
from awbflow.documents.compare.reread import read_line
from awbflow.documents.readers.recogniser import Recogniser

Box = tuple[slice, slice]

_ROWS, _HEIGHTS, _SHARE = 64, (10, 36), 0.25
_SURE = 0.8
_SLACK = 4
_OTHER_STROKE = 70

_MONTH = r"(?:JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)"
_DAY, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:20)?\d\d(?! ?:)"
_TIME = re.compile(r"(?:[01]?\d|2[0-3]) ?: ?[0-5]\d(?: ?: ?[0-5]\d)?(?: ?[AP]M\b)?")
_DATE = re.compile(
    rf"(?<![\d.,/-])(?:20\d\d[-/.]{_DAY}[-/.]{_DAY}|{_DAY}[-/.]{_DAY}[-/.]{_YEAR}"
    rf"|(?:{_DAY}[-/. ]*{_MONTH}|{_MONTH}[-/. ]*{_DAY})[-/., ]+{_YEAR})"
    r"(?: ?\(?(?:MON|TUE|WED|THU|FRI|SAT|SUN)\b\)?)?"
)
_PAGES = re.compile(r"(?:(?<![A-Z])(?:PAGE|PG|P)[.: ]*\d{1,3}(?: ?(?:/|OF) ?\d{1,3})?|(?<= )\d{1,3} ?/ ?\d{1,3}) *$")
# Bare digits may be an AWB, an order or a sum, so a phone number needs its plus, its caption or its usual groups.
_PHONE = re.compile(
    r"\+\d[\d ().-]{6,16}\d"
    r"|(?:(?<=\bFAX)|(?<=\bTEL)|(?<=\bPHONE))[.:# ]*(?:NO[.: ]*)?\(?\d[\d ()-]{5,15}\d"
    r"|(?<![\d#-])(?<!\d )(?:1[ -])?(?:\(\d{3}\) ?|\d{3}[ -])\d{3}[ -]\d{4}(?![\d-])"
)
_BARE_PHONE = re.compile(r"(?:^|(?<=\0)|(?<=\bFROM)|(?<=\bTO))[: ]*\d{10,11}(?![\d.,])")


@dataclass(frozen=True)
class Header:
    words: list[str]
    """What stands between its date, time, phone numbers and page count."""
    inks: list[Image]
    """The same as pictures, since a reader passes over what it cannot read."""


def header_box(plate: PageInk) -> Box | None:
    """Where a header may be: one long line, standing clear in the top 8 mm of a fax."""
    if not plate.is_fax:
        return None
    band = plate.ink[:_ROWS] > 128
    busy = np.flatnonzero(band.sum(axis=1) > 0.02 * band.shape[1])
    if not len(busy) or busy[-1] > _ROWS - 6 or not _HEIGHTS[0] <= np.ptp(busy) <= _HEIGHTS[1]:
        return None
    rows = slice(max(int(busy[0]) - 3, 0), int(busy[-1]) + 6)
    columns = np.flatnonzero(band[rows].any(axis=0))
    return (rows, slice(int(columns[0]), int(columns[-1]) + 1)) if np.ptp(columns) > _SHARE * len(band.T) else None


def read_header(recogniser: Recogniser, plate: PageInk, box: Box | None) -> Header | None:
    """Reads a fax header. None unless there is a line with a time in it."""
    if box is None:
        return None
    reading, ink = read_line(recogniser, plate.ink, box, False), plate.ink[box].copy()
    text = "".join(character.upper()[0] for character in reading.text)
    if not _TIME.search(text):
        return None
    masked, middles = without_routine(text), np.array(reading.offsets) + ink.shape[1] / 2
    reach = 0.45 * len(ink)
    for run in re.finditer(r"\0(?:[\0 ]*\0)?", masked):
        if min(reading.confidences[at] for at in range(*run.span()) if text[at].isalnum()) < _SURE:
            masked = masked[: run.start()] + text[slice(*run.span())] + masked[run.end() :]
            continue
        for at in range(*run.span()):
            if text[at] != " ":
                ink[:, max(round(middles[at] - reach), 0) : round(middles[at] + reach)] = 0
    return Header(masked.replace("\0", " ").split(), _pieces(ink))


def without_routine(text: str) -> str:
    """With NUL for each character of its date, time, page count and phone numbers. A second date or time stays."""
    for pattern, count in (_DATE, 1), (_TIME, 1), (_PAGES, 1), (_PHONE, 2), (_BARE_PHONE, 2):
        text = pattern.sub(lambda found: "\0" * len(found[0]), text, count)
    return text


def say_the_same(one: Header | None, other: Header | None) -> bool:
    """Whether two headers agree. A page without one is like one whose header holds only the routine."""
    one, other = (each or Header([], []) for each in (one, other))
    return (
        "".join(one.words) == "".join(other.words)
        and len(one.inks) == len(other.inks)
        and all(map(_look_alike, one.inks, other.inks))
    )


def _pieces(ink: Image) -> list[Image]:
    """Splits a header's ink at wide gaps, since a longer date moves what follows. A speck is no piece."""
    columns = np.flatnonzero(dilate(ink.max(axis=0, keepdims=True), len(ink), 1)[0] > 128)
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1) if len(columns) else []
    return [piece for run in runs if np.count_nonzero((piece := ink[:, run[0] : run[-1] + 1]) > 128) > 2]


def _look_alike(one: Image, other: Image) -> bool:
    one, other = _softened(one), _softened(other)
    if np.abs(np.subtract(one.shape, other.shape)).max() > _SLACK // 2:
        return False
    field = np.pad(other, _SLACK)
    _, _, (x, y), _ = cv2.minMaxLoc(cv2.matchTemplate(field, one, cv2.TM_SQDIFF))
    return bool(cv2.absdiff(field[y : y + one.shape[0], x : x + one.shape[1]], one).max() <= _OTHER_STROKE)


def _softened(ink: Image) -> Image:
    x, y, columns, rows = cv2.boundingRect((ink > 128).view(np.uint8))
    return blurred(np.pad(ink[y : y + rows, x : x + columns], _SLACK), 1.2)
