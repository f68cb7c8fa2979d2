"""Which number each caption belongs to. Nearness is judged on the page, never by the order of lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from awbflow.domain.decisions import Caption
from awbflow.domain.formats import NumberFormat, is_valid, valid_ends
from awbflow.domain.house_numbers import carriers_among
from awbflow.domain.layout import Frame, frame
from awbflow.domain.reading import Line
from awbflow_match import thresholds
from awbflow_match.extract import layout
from awbflow_match.extract.digit_runs import Run
from awbflow_match.extract.field_labels import Label, LabelStyle
from awbflow_match.extract.layout import Rows
from awbflow_match.extract.merge_readings import Place
from awbflow_match.extract.vocabulary import Term

_WRITING = re.compile(r"[^\W_]")
_SPECKS = 2
"""Characters that are too few to be a word or a value."""
_OWN_LABEL = re.compile(r"[^\W\d]{2}\.? ?[:#] ?$")
_CAPTION_END = re.compile(r"[^\W\d]{2}\.? ?(?:[:#]|\b(?:n[or°]|number|id|ref|code)\b)[ .:#]*$", re.IGNORECASE)
_GOES_ON = re.compile(r" ?(?:[,;/&+]|,? ?and)", re.IGNORECASE)


class _Nearest(NamedTuple):
    distance: float
    run: Run


class CaptionMatcher:
    """Pairs labels with numbers, among the lines of one page that are written in one direction."""

    def __init__(self, lines: Sequence[Line], unlabelled: Mapping[int, str], formats: Sequence[NumberFormat]) -> None:
        """`unlabelled` has, by a line's id(), its text with the captions that announce numbers blanked out."""
        self._lines = Rows((frame(line.box, line.turn), line) for line in lines)
        self._unlabelled = unlabelled
        self._formats = formats
        self._has_number = False
        self._places: dict[Run, Place] = {}
        self._runs = Rows[Run](())

    def lines_by(self, label: Label) -> Iterator[Line]:
        """The lines that could hold this label's number."""
        here, em = label.frame, layout.em(label.line)
        for there, line in self._lines.between(*_heights(label)):
            if here.along(there) > -thresholds.MOST_INDENT * em or (there.right > here.left and here.shares_row(there)):
                yield line

    def give_captions(
        self, labels: Sequence[Label], places: Sequence[Place], turn: int, *, is_label_page: bool
    ) -> list[Label]:
        """Sets each place's caption, and returns the labels that have no number by them."""
        self._places = {run: place for place in places for run in place.runs if _is_shown(run, turn)}
        self._runs = Rows((run.frame, run) for run in self._places)
        self._has_number = any(map(self._is_number, places))
        reached = {label: self._nearest(label) for label in labels}
        for label, found in reached.items():
            if found:
                place = self._places[found.run]
                caption = _caption(label, found, is_label_page)
                if _outranks(caption, found.distance, place):
                    place.caption, place.distance, place.label = caption, found.distance, label
        for found in filter(None, reached.values()):
            if self._places[found.run].caption in (Caption.NUMBER, Caption.MENTION):
                self._continue_list(found.run)
        return [
            label
            for label, found in reached.items()
            if found is None or self._places[found.run].caption is Caption.CONTRARY
        ]

    def lacking_numbers(self, labels: Sequence[Label]) -> list[Label]:
        """The labels that reach nothing of a number's shape, among the places last given captions."""
        return [
            label
            for label in labels
            if not ((found := self._nearest(label)) and any(run.fits for run in self._places[found.run].runs))
        ]

    def _nearest(self, label: Label) -> _Nearest | None:
        runs = [run for _, run in self._runs.between(*_heights(label))]
        if not runs:
            return None
        lines = self._lines.between(*_heights(label))
        found = [one for one in (self._beside(label, runs, lines), self._below(label, runs, lines)) if one]
        found = [one for one in found if not self._is_another_fields(one.run, label, lines)]
        return min(found, key=lambda one: (one.distance > 0 and not one.run.fits, one.distance), default=None)

    def _beside(self, label: Label, runs: list[Run], lines: list[tuple[Frame, Line]]) -> _Nearest | None:
        here, em, text = label.frame, layout.em(label.line), self._text(label.line)
        if own := [run for run in runs if run.line is label.line and run.start >= label.end]:
            run = min(own, key=lambda run: run.start)
            filler = text[label.end : run.start]
            return _Nearest(_length(filler) / 2, run) if _may_pass(label, filler) else None
        ahead = [run for run in runs if run.frame.left > here.right - 2 * em and here.shares_row(run.frame)]
        if not ahead:
            return None
        run = min(ahead, key=lambda run: max(run.frame.left - here.right, 0) + abs(run.frame.middle - here.middle))
        gap = max(run.frame.left - here.right, 0) / em
        filler = text[label.end : label.end + int(gap * em / max(here.width, 0.1) * (label.end - label.start))]
        if gap > (thresholds.REACH_BESIDE if label.is_firm else thresholds.TITLE_REACH_BESIDE):
            return None
        is_in_the_way = any(
            line is not label.line
            and here.right - em < there.left < run.frame.left - em
            and here.shares_row(there)
            and self._writing_before(line, run) > _SPECKS
            for there, line in lines
        )
        return None if is_in_the_way or not _may_pass(label, filler) else _Nearest(gap + 0.1, run)

    def _below(self, label: Label, runs: list[Run], lines: list[tuple[Frame, Line]]) -> _Nearest | None:
        here, em = label.frame, layout.em(label.line)
        if label.style is LabelStyle.SENTENCE:
            is_last = label.end == len(label.line.text) and not label.is_contrary
            return next((_Nearest(2, run) for run in runs if is_last and _starts_next_line(run, label.line)), None)
        if self._has_value(label, lines):
            return None
        indent = thresholds.MOST_INDENT * em if label.is_firm else em  # a small caption in the corner of its box
        under = [
            run
            for run in runs
            if _is_under(run.frame, here, indent if run.frame.left > here.left else em) and run.line is not label.line
        ]
        if not under:
            return None
        run = min(under, key=lambda run: run.frame.top + abs(run.frame.left - here.left) / 10)
        gap = max(run.frame.top - here.bottom, 0) / em
        if gap > (thresholds.REACH_BELOW if label.is_firm else thresholds.TITLE_REACH_BELOW):
            return None
        if self._has_own_label(run):
            return None
        is_in_the_way = any(
            _is_under(there, here, 0) and _is_under(run.frame, there, em) and _length(self._text(line)) > _SPECKS
            for there, line in lines
        )
        aside = max(-here.along(run.frame), 0) / em  # so the next column's header never wins a tie
        return None if is_in_the_way else _Nearest(1 + gap * thresholds.BELOW_COSTS + aside, run)

    def _is_another_fields(self, run: Run, label: Label, lines: list[tuple[Frame, Line]]) -> bool:
        """Whether the label's field is empty, and the run is the value of another that lies within its reach.

        Rules are not read, so this is judged by the writing alone. To be safe, it is never said of a valid number, and
        only on a page that has one.
        """
        if label.is_contrary or run.line is label.line or not self._has_number or self._is_number(self._places[run]):
            return False
        return self._has_own_caption(run, label) or _is_in_later_row(run, label, lines)

    def _is_number(self, place: Place) -> bool:
        return any(
            is_valid(run.value, self._formats) or any(valid_ends(run.value, carriers_among(self._formats)))
            for run in place.runs
            if not run.line.hidden
        )

    def _has_own_caption(self, run: Run, label: Label) -> bool:
        """Whether words such as "Payer no." stand just before the run or just above it."""
        if _CAPTION_END.search(self._text(run.line)[: run.start]):
            return True
        here, em = run.frame, layout.em(run.line)
        return any(
            line is not label.line
            and _CAPTION_END.search(self._text(line))
            and (
                0 < here.left - there.right < thresholds.OWN_CAPTION_REACH * em
                if here.shares_row(there)
                else _is_under(here, there, 0) and there.middle > label.frame.top
            )
            for there, line in self._lines.between(here.top - (thresholds.TITLE_REACH_BELOW + 1) * em, here.bottom)
        )

    def _has_value(self, label: Label, lines: list[tuple[Frame, Line]]) -> bool:
        """Whether it is filled in, as "Invoice no. 17" or "AWB: none" is, and so heads nothing under it."""
        rest = self._text(label.line)[label.end : label.end + thresholds.MOST_FILLER]
        if any(map(str.isdigit, rest[:6])) or (label.has_mark and _length(rest) > 1 and ":" not in rest):
            return True
        here, reach = label.frame, thresholds.TITLE_REACH_BESIDE * layout.em(label.line)
        return label.is_contrary and any(
            0 <= there.left - here.right < reach and here.shares_row(there) and any(map(str.isdigit, line.text[:6]))
            for there, line in lines
        )

    def _continue_list(self, run: Run) -> None:
        """Passes a number's caption on to those written alike after it, down a column or along a row."""
        while after := self._next_in_list(run):
            self._places[after].caption, self._places[after].label = Caption.MENTION, self._places[run].label
            run = after

    def _next_in_list(self, run: Run) -> Run | None:
        here, em = run.frame, layout.em(run.line)
        for there, other in self._runs.between(here.top, here.bottom + thresholds.ALIGNED_ROW_PITCH * em + here.height):
            caption = self._places[other].caption
            if caption is Caption.CONTRARY and _is_under(there, here, 0):
                return None  # another column starts here
            if caption or not other.fits or other.is_lookalike or len(other.value) != len(run.value):
                continue
            if other.line is run.line:
                is_next = 0 < other.start - run.end <= thresholds.MOST_FILLER
            elif _GOES_ON.fullmatch(run.line.text, run.end) and _starts_next_line(other, run.line):
                is_next = True
            elif here.shares_row(there):
                is_next = 0 < there.left - here.right < thresholds.TITLE_REACH_BESIDE * em
            else:
                is_in_reach = (
                    there.top - here.bottom < thresholds.ROW_PITCH * em or abs(there.left - here.left) < em / 2
                )
                is_next = is_in_reach and _is_under(there, here, -here.width / 2)
            if is_next and not self._has_own_label(other):
                return other
        return None

    def _has_own_label(self, run: Run) -> bool:
        """Whether the run follows a label that we do not know, such as "Booking:"."""
        same = self._places[run].runs
        return any(_OWN_LABEL.search(self._text(one.line), max(0, one.start - 8), one.start) for one in same)

    def _writing_before(self, line: Line, run: Run) -> int:
        start = next((one.start for one in self._places[run].runs if one.line is line), None)
        return _length(self._text(line)[:start][: thresholds.MOST_FILLER])

    def _text(self, line: Line) -> str:
        return self._unlabelled.get(id(line), line.text)


def _is_shown(run: Run, turn: int) -> bool:
    return run.line.turn == turn and not run.line.hidden


def _heights(label: Label) -> tuple[float, float]:
    here, em = label.frame, layout.em(label.line)
    return here.top - em, here.bottom + (thresholds.REACH_BELOW + 2) * em


def _is_in_later_row(run: Run, label: Label, lines: list[tuple[Frame, Line]]) -> bool:
    """Whether a field beside the label's has its whole value above the run, which then is in the next row of boxes."""
    here, em = label.frame, layout.em(label.line)
    captions = [there for there, _ in lines if here.along(there) < 0 and abs(there.middle - here.middle) < em]
    return any(
        _is_under(there, caption, 0) and there.middle > here.bottom and there.bottom < run.frame.top
        for there, _ in lines
        for caption in captions
    )


def _is_under(lower: Frame, upper: Frame, slack: float) -> bool:
    return lower.middle > upper.middle and not lower.shares_row(upper) and lower.along(upper) > -slack


def _starts_next_line(run: Run, line: Line) -> bool:
    above = frame(line.box, line.turn)
    is_next = _is_under(frame(run.line.box, run.line.turn), above, 0)
    return run.fits and run.start == 0 and is_next and run.frame.top - above.bottom < layout.em(line)


def _length(text: str) -> int:
    return len(_WRITING.findall(text))


def _may_pass(label: Label, filler: str) -> bool:
    """Whether the caption still means the number after these characters."""
    letters = _length(filler)
    if sum(map(str.isdigit, filler)) > (not label.is_contrary):
        return False
    if label.is_contrary or label.has_mark:
        return letters <= _SPECKS
    return letters <= thresholds.MOST_FILLER


def _caption(label: Label, found: _Nearest, is_label_page: bool) -> Caption:
    if label.is_contrary:
        return Caption.CONTRARY
    if label.term is Term.PIECE_MASTER or (label.term is Term.MASTER and is_label_page):
        return Caption.MASTER
    if label.term is Term.SHIPMENT:  # as often a shipper's own reference
        return Caption.MENTION
    is_next_word = found.distance <= 1 and found.run.line is label.line and not found.run.is_lookalike
    return Caption.NUMBER if label.is_firm or is_next_word else Caption.MENTION


def _outranks(caption: Caption, distance: float, place: Place) -> bool:
    """The nearer caption wins, except that a mention adds nothing to one that announces the number."""
    both = {caption, place.caption}
    if Caption.MENTION in both and both & {Caption.NUMBER, Caption.MASTER}:
        return caption is not Caption.MENTION
    return distance < place.distance
