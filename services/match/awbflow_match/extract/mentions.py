"""Finds the numbers that a page only mentions, by the sentence or the field in which each stands."""

import re
from collections.abc import Sequence

from awbflow.domain.decisions import Caption
from awbflow.domain.formats import NumberFormat, is_valid
from awbflow.domain.reading import TEXT
from awbflow_match.extract.digit_runs import Run
from awbflow_match.extract.facts.sheets import Row, Sheet
from awbflow_match.extract.field_labels import Label
from awbflow_match.extract.merge_readings import Place
from awbflow_match.extract.sentences import CONTEXT, speaks_of_another, whose_between
from awbflow_match.thresholds import SENTENCE_WORDS, TITLE_REACH_BELOW, TITLE_REACH_BESIDE

_DIGITS = re.compile(r"\d(?:[ .-]{0,2}[A-Z*]?\d){5,}")
_CODE_START, _CODE_END = re.compile(r"\b(?!AWB|ALT|OLD)[A-Z]{1,3}$"), re.compile(r"^[A-Z]{1,2}\b")
"""Letters that are stuck to a number, and are no word."""
_WORD = re.compile(r"[^\W\d]{2,}")
_ENDED = re.compile(r"(?:[^\W\d]{4}|[\d)])[.!?。]$|\d$")
_LINE_GAP, _FEW_WORDS = 0.9, 4


def mark_mentions(places: Sequence[Place], sheets: Sequence[Sheet], formats: Sequence[NumberFormat]) -> None:
    """Gives the captions SENTENCE and OTHER_SHIPMENT in place of any that says less."""
    by_turn = {sheet.turn: sheet for sheet in sheets}
    for place in places:
        run = next((run for run in place.runs if not run.line.hidden), None)
        is_bare_number = place.caption is None and any(map(place.is_whole, place.runs))
        if run and (is_bare_number or place.caption in (Caption.NUMBER, Caption.MENTION)):
            place.caption = _whose(by_turn[run.line.turn], run, place.label) or place.caption
    # A number in a sentence yields only to one in a field. Beside a bare one, or another sentence, both are in doubt.
    spoken_of = (run.value for one in places if one.caption is Caption.SENTENCE for run in one.runs)
    if rivals := {value for value in spoken_of if is_valid(value, formats)}:
        for place in places:
            values = {run.value for run in place.runs if place.is_whole(run) and not run.line.hidden}
            is_given = place.caption in (None, Caption.NUMBER, Caption.MENTION)
            if is_given and values and rivals - values and not _is_field(place.label):
                place.caption = Caption.SENTENCE


def _is_field(label: Label | None) -> bool:
    return label is not None and (label.has_mark or len(_WORD.findall(label.line.text, 0, label.start)) <= 1)


def _whose(sheet: Sheet, run: Run, label: Label | None) -> Caption | None:
    if not (row := sheet.row_at(run.frame)):
        return None
    start, end = (run.start, run.end) if row.line is run.line else _span(row, sheet.level(run.frame).left)
    before = _CODE_START.sub("", row.text[max(0, start - CONTEXT) : start])
    after, is_exact = _CODE_END.sub("", row.text[end : end + CONTEXT]), row.line.reader == TEXT
    first = row
    if label and not _WORD.search(before) and (other := sheet.row_at(label.frame)) and other is not row:
        # A caption beside or above it. In a row of headers, the words before it are another column's.
        first = other
        before = f"{other.text[: other.text.find(_written(label)) + len(_written(label))] or other.text} "
        before += "" if _is_running(other) else ": "
    is_field = before.rstrip().endswith((":", "#")) and len(_WORD.findall(before)) <= _FEW_WORDS
    over = sheet.above(first.frame, _LINE_GAP)
    if over and not is_field and _runs_into(over, first):
        before = f"{over.text} {before}"
    elif any(_gives_as_another(one, is_field=is_field) for one in _captions_of(sheet, first)):
        return Caption.OTHER_SHIPMENT
    if not is_field and (below := sheet.under(row.frame, _LINE_GAP)) and _runs_into(row, below, may_end_in_digit=True):
        after = f"{after} {below.text}"
    return whose_between(
        before[-CONTEXT:], after[:CONTEXT], is_exact=is_exact, caption=_written(label) if label else ""
    )


def _written(label: Label) -> str:
    return label.line.text[label.start : label.end]


def _span(row: Row, left: float) -> tuple[int, int]:
    """Where a row has the number that starts here. It may be another reader's, or joined from pieces."""
    at = round(len(row.plain) * (left - row.frame.left) / max(row.frame.width, 1))
    nearest = min(
        _DIGITS.finditer(row.plain), key=lambda found: max(found.start() - at, at - found.end()), default=None
    )
    return nearest.span() if nearest else (max(at, 0), max(at, 0) + 14)


def _is_running(row: Row) -> bool:
    return len(_WORD.findall(row.plain, 0, CONTEXT)) >= SENTENCE_WORDS - 1 or len(row.plain.encode()) > 2 * max(
        len(row.plain), 20
    )


def _runs_into(row: Row, below: Row, *, may_end_in_digit: bool = False) -> bool:
    """Whether a sentence goes on from one row to the next, which happens only where the first is full."""
    here, there = row.frame, below.frame
    is_ended = _ENDED.search(row.plain) and not (may_end_in_digit and row.plain[-1].isdigit())
    is_set_alike = -row.size < here.left - there.left < 4 * row.size and 0.75 < row.size / below.size < 1.33
    is_full = here.right > there.right - 10 * row.size
    is_new = may_end_in_digit and row.line.reader == TEXT and below.text[0].isupper()
    return is_set_alike and is_full and _is_running(row) and not (is_ended or is_new or ":" in below.plain[:20])


def _captions_of(sheet: Sheet, row: Row) -> list[Row]:
    near = sheet.before(row, 2 * TITLE_REACH_BESIDE), sheet.above(row.frame, TITLE_REACH_BELOW)
    return [one for one in near if one and len(_WORD.findall(one.plain)) <= _FEW_WORDS]


def _gives_as_another(caption: Row, *, is_field: bool) -> bool:
    """Whether a caption such as "Replaces:" heads the row. One that has a value of its own heads nothing."""
    words, colon, value = caption.plain.partition(":")
    is_empty = not value.strip() and not any(map(str.isdigit, words))
    is_stamp = not colon and (is_field or " " not in words) and words.startswith("ORIGINAL")
    has_cue = is_empty and speaks_of_another(words, is_exact=caption.line.reader == TEXT)
    return has_cue and not is_stamp and (bool(colon) or not is_field)
