"""Reads one place on both pages by OCR, to see whether they say the same there."""

from dataclasses import dataclass

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from awbflow.documents.compare.filters import Image
from awbflow.documents.compare.text_lines import Lines
from awbflow.documents.readers.recogniser import ROWS, STEP, Recogniser
from awbflow.documents.readers.recognition import Recognition
from awbflow.documents.readers.regions import Framing, PageImage, Region

_FRAMING = Framing(ROWS, letter_rows=29, margin=0.4)
_NEAR = 4
_REACH = 0.55  # of a line's height
_GUESSED = " |'"  # what the reader makes of gaps, rules and the tails of the line above
_ALIKE = {"I": "l", "\N{FULLWIDTH COMMA}": ","}
_CONTEXT = (1.3, 2.6)  # line heights to either side; the cut falls in the best gap between these


class Readers:
    def __init__(self) -> None:
        self.recogniser = Recogniser()


@dataclass(frozen=True, slots=True)
class Readings:
    texts: tuple[str, str]
    is_in_figure: bool
    agree_here: bool
    confidence: float
    """These three are of the characters at the place itself. Those around it are only context."""
    digits_agree: bool

    @property
    def agree(self) -> bool:
        """Whether they agree here and in every digit, since a run of equal digits hides which was added."""
        return self.agree_here and self.digits_agree

    @property
    def dispute_a_figure(self) -> bool:
        """Whether they disagree here and either has a digit, however unsure the reader is."""
        return self.has_digits and not self.agree_here

    @property
    def differ_plainly(self) -> bool:
        """Whether they differ in their figures, or in more than the letter that a poor copy may garble."""
        one, other = ("".join(filter(str.isdigit, text)) for text in self.texts)
        return not self.agree and (bool(one and other and one != other) or Levenshtein.distance(*self.texts) > 2)

    @property
    def has_digits(self) -> bool:
        return any(character.isdigit() for text in self.texts for character in text)


@dataclass(frozen=True, slots=True)
class _Character:
    value: str
    confidence: float
    distance: float


def read_line(recogniser: Recogniser, ink: Image, box: tuple[slice, slice], is_upside_down: bool) -> Recognition:
    patch = ink[box]
    rows, columns = patch.shape
    darkest = max(int(patch.max()), 1)
    paper = np.pad(
        ~np.asarray(cv2.convertScaleAbs(patch, alpha=255 / darkest), np.uint8), 2 * rows, constant_values=255
    )
    region = Region(paper.shape[1] / 2, paper.shape[0] / 2, columns, max(rows - 4, 1), 180 * is_upside_down)
    return recogniser.read(PageImage(paper).cut(region, _FRAMING, STEP), region, _FRAMING)


class PlaceReader:
    def __init__(self, recogniser: Recogniser, inks: tuple[Image, Image], lines: Lines) -> None:
        self._recogniser, self._lines = recogniser, lines
        self._inks = [ink * (lines.rules == 0) for ink in inks]  # beside a word, a rule is read as a letter
        self._is_upside_down: bool | None = None

    def box_at(self, x: int, y: int) -> tuple[slice, slice] | None:
        """A few characters around a point, with two pixels above and below. None if it is in no line of type."""
        top, left = max(y - _NEAR, 0), max(x - _NEAR, 0)
        around = slice(top, y + _NEAR + 1), slice(left, x + _NEAR + 1)
        found = self._lines.labels[around]
        if not found.any():
            return None
        label = int(np.bincount(found[found > 0]).argmax())
        start, top, width, rows, area = map(int, self._lines.boxes[label - 1])
        height = max(area / width, 10)
        least, most = (round(share * height) for share in _CONTEXT)
        left, right = max(x - most, start), min(x + most, start + width)
        window = slice(top, top + rows), slice(left, right)
        inked = np.flatnonzero((self._lines.strokes[window] * (self._lines.labels[window] == label)).any(axis=1))
        if not len(inked) or inked[-1] - inked[0] < 6:
            return None
        band = slice(max(top + int(inked[0]) - 2, 0), top + int(inked[-1]) + 3)
        weight = np.maximum(*(ink[band, left:right] for ink in self._inks)).sum(axis=0, dtype=int)
        before, after = weight[: max(x - least - left, 1)], weight[-max(right - x - least, 1) :]
        return band, slice(left + int(before.argmin()), right - int(after[::-1].argmin()))

    def read(self, x: int, y: int) -> Readings | None:
        if (box := self.box_at(x, y)) is None:
            return None
        if self._is_upside_down is None:
            self._is_upside_down = self.is_upside_down()
        offset = (x - (box[1].start + box[1].stop) / 2) * (-1 if self._is_upside_down else 1)
        one, other = (
            _characters(read_line(self._recogniser, ink, box, self._is_upside_down), offset) for ink in self._inks
        )
        reach = _REACH * (box[0].stop - box[0].start)
        texts = "".join(each.value for each in one), "".join(each.value for each in other)
        disputed = [
            other[edit.dest_pos] if edit.tag == "insert" else one[edit.src_pos] for edit in Levenshtein.editops(*texts)
        ]
        agree_here = not any(each.distance <= reach for each in disputed)
        digits_agree = not any(each.value.isdigit() for each in disputed)
        nearest = (min(read, key=lambda each: each.distance).confidence if read else 0 for read in (one, other))
        return Readings(texts, any(map(_is_in_figure, (one, other))), agree_here, min(nearest), digits_agree)

    def is_upside_down(self) -> bool:
        """Whether the pages are upside down, judged on the starts of the two longest lines."""
        lines, votes = self._lines, 0.0
        for at in np.argsort(-lines.boxes[:, 2] * np.isfinite(lines.clarities))[:2]:
            left, top, width, rows, _ = map(int, lines.boxes[at])
            x = left + min(width // 2, 60)
            if box := self.box_at(x, top + int(np.flatnonzero(lines.labels[top : top + rows, x] == at + 1).mean())):
                for sign in 1, -1:
                    reading = read_line(self._recogniser, self._inks[0], box, sign > 0)
                    votes += sign * sum(sure**4 for sure in reading.confidences)
        return votes > 0


def _is_in_figure(characters: list[_Character]) -> bool:
    nearest = sorted((each for each in characters if each.value.isalnum()), key=lambda each: each.distance)[:2]
    return len(nearest) == 2 and all(each.value.isdigit() for each in nearest)


def _characters(reading: Recognition, offset: float) -> list[_Character]:
    found = zip(reading.text, reading.confidences, reading.offsets, strict=True)
    return [
        _Character(_ALIKE.get(one, one.lower()[0]), sure, abs(at - offset))
        for one, sure, at in found
        if one not in _GUESSED
    ]
