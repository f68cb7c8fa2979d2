"""What kind of paper a page is, and whether it has a title as a document's first page does."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from awbflow.domain.decisions import PageKind
from awbflow.domain.reading import TEXT
from awbflow_match import address_shapes
from awbflow_match.extract.facts.form import Form, Known
from awbflow_match.extract.facts.form_words import Field
from awbflow_match.extract.facts.sheets import Row
from awbflow_match.extract.field_labels import ending_of, has_number_word

_NAMED_ANYWHERE = (PageKind.WAYBILL, PageKind.INVOICE, PageKind.PACKING_LIST, PageKind.CCD, PageKind.LABEL)
"""The kinds that a caption can give a page. The others need a title."""
_MOST_OTHER_WORDS = 5
_LARGER, _LARGER_IN_A_SCAN, _CLEARLY_LARGER = 1.12, 1.25, 1.35
"""Than the page's usual writing."""
_HEAD, _UPPER = 0.2, 0.42
"""How far below the page's first line a title may be, as shares of the page's height."""
_FIRST_ROWS, _MOST_LARGE = 3, 6
_WORD = re.compile(r"[^\W\d]{2,}")
_NO_TITLE = re.compile(
    r"\W*(?:COPY|COPIE|KOPIE|COPIA|ORIGINAL|DUPLICAT|DRAFT|PAID|RECEIVED|URGENT|APPROVED|FEDEX|DHL"
    r"|(?:\w+ )?\d\d?[.:] \w)"
)
"""A stamp, a carrier's logo or a numbered section."""


class Heading(NamedTuple):
    kind: PageKind = PageKind.OTHER
    title: Row | None = None
    is_continued: bool = False


class _Named(NamedTuple):
    """A row that names a kind of paper. They sort by how far they are to be believed."""

    is_title: bool
    is_bare: bool
    size: int
    order: int
    kind: PageKind
    row: Row


def heading_of(
    form: Form, with_values: Set[tuple[Row, Known]], names: Set[Row], *, has_label_captions: bool, is_label: bool
) -> Heading:
    """The largest title decides, since an invoice may well mention its waybill. Rows in `names` are no titles."""
    named = sorted(_named(form, with_values, has_label_captions=has_label_captions), key=lambda one: one[:4])
    best = named[-1] if named else None
    plainest = max((one for one in named if one.kind in _NAMED_ANYWHERE), key=lambda one: one[1:4], default=None)
    is_manifest = best is not None and best.is_title and best.kind is PageKind.MANIFEST
    # Screening compares these pages, whatever else heads them. But a manifest's shaded header can read as "A8A".
    if plainest and plainest.kind is PageKind.CCD and not is_manifest:
        best = plainest
    is_continued = _is_continued(form, best.row if best else None)
    if best and best.is_title:
        return Heading(best.kind, best.row, is_continued)
    unknown = None if is_label else next(iter(_unknown_titles(form, names)), None)
    if unknown and not (best and (best.kind is PageKind.CCD or best.row is unknown)):
        return Heading(PageKind.OTHER, unknown, is_continued)
    greeting = None if is_label else next((row for row in form.known if _is_greeting(form, row)), None)
    if best and (not greeting or best.kind is PageKind.CCD or form.opening(best.row)):
        return Heading(best.kind, unknown or greeting, is_continued)
    return Heading(
        PageKind.LETTER if greeting else PageKind.LABEL if is_label else PageKind.OTHER, greeting, is_continued
    )


def large_rows(form: Form) -> list[Row]:
    """The rows near the top whose writing is clearly larger than the rest, the largest first."""
    least = _CLEARLY_LARGER * form.sheet.usual_size
    return sorted(
        (row for row in form.worded if row.size >= least and _depth(form, row) < _UPPER), key=lambda row: -row.size
    )


def _named(form: Form, with_values: Set[tuple[Row, Known]], *, has_label_captions: bool) -> Iterator[_Named]:
    for order, (row, some) in enumerate(form.known.items()):
        titles = [one for one in some if one.meaning.kind]
        if not titles:
            continue
        known = min(titles, key=lambda one: (one.meaning.kind is not PageKind.CCD, one.meaning.is_weak))
        kind, is_weak = known.meaning.kind, known.meaning.is_weak
        assert kind
        end, has_word, has_mark = ending_of(row.text, known.end)
        rest = row.plain
        for one in some:
            if one.meaning.kind or one.meaning.field is Field.CONTINUED:
                rest = rest[: one.start] + " " * (one.end - one.start) + rest[one.end :]
        others = len(_WORD.findall(rest[: known.start] + rest[end:]))
        is_caption = has_word or has_mark or has_number_word(row.text, known.start, known.end)
        is_caption = is_caption or (row, known) in with_values
        has_digits = any(word.isdigit() for word in rest.split())
        is_for_number = (is_caption or has_digits) and (kind is PageKind.WAYBILL or is_weak)
        is_numbered_title = kind is PageKind.CERTIFICATE and _is_large(form, row)
        if (
            others > _MOST_OTHER_WORDS
            or (is_for_number and not is_numbered_title)
            or (is_caption and has_label_captions)
        ):
            continue
        depth = _depth(form, row)
        if _is_large(form, row):
            is_title = depth < _UPPER or not (is_weak or is_caption)
        elif (
            is_caption
            or ":" in rest
            or row.plain.endswith(".")
            or row.size < form.sheet.usual_size / _LARGER_IN_A_SCAN**2
        ):
            is_title = False
        elif row in form.worded[:_FIRST_ROWS]:
            is_title = others <= (0 if known.meaning.field else 3)
        else:
            is_title = not is_weak and depth < (_UPPER if not others else _HEAD if others <= 2 else 0)
        if is_title or kind in _NAMED_ANYWHERE:
            yield _Named(is_title, not is_caption or is_title, round(row.size), -order, kind, row)


def _is_large(form: Form, row: Row) -> bool:
    return row.size >= (_LARGER if row.line.reader == TEXT else _LARGER_IN_A_SCAN) * form.sheet.usual_size


def _depth(form: Form, row: Row) -> float:
    return (row.frame.top - form.worded[0].frame.top) / form.sheet.height


def _unknown_titles(form: Form, names: Set[Row]) -> Iterator[Row]:
    for row in large_rows(form)[:_MOST_LARGE]:
        letters, opening = sum(map(str.isalpha, row.plain)), form.opening(row)
        is_worded = letters >= (4 if row.plain.isascii() else 2) and len(_WORD.findall(row.plain)) <= 8
        is_caption = opening is not None and (opening.meaning.role or opening.meaning.field)
        is_words = is_worded and 2 * letters > len(row.plain) and row.line.confidence >= 0.8
        is_over_table = any(map(form.sheet.is_in_table, form.sheet.between(0, row.frame.bottom)))  # so it is a stamp
        if is_words and not (
            is_over_table
            or row in names
            or is_caption
            or _NO_TITLE.match(row.plain)
            or address_shapes.is_firm(row.plain)
        ):
            yield row


def _is_greeting(form: Form, row: Row) -> bool:
    opening = form.opening(row)
    return opening is not None and opening.meaning.field is Field.GREETING


def _is_continued(form: Form, title: Row | None) -> bool:
    """Whether its title, or a short line at its top, says that it goes on from another page."""
    for row, some in form.known.items():
        for known in some:
            if known.meaning.field is Field.CONTINUED and _depth(form, row) < _HEAD:
                after = row.plain[known.end :]
                is_last = not re.search(r"\w", after) or re.match(r" (?:FROM|SHEET|PAGE)\b|[)*]", after)
                if is_last and (row is title or len(_WORD.findall(row.plain[: known.start])) <= 3):
                    return True
    return False
