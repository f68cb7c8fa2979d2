"""Puts together a page's facts."""

from collections.abc import Sequence

from awbflow.domain.decisions import PageKind
from awbflow.domain.formats import NumberFormat
from awbflow.domain.reading import TEXT, Line
from awbflow_match.extract.facts.form import Form
from awbflow_match.extract.facts.headings import heading_of, large_rows
from awbflow_match.extract.facts.other_numbers import other_numbers
from awbflow_match.extract.facts.paging import paging_of
from awbflow_match.extract.facts.parties import Parties
from awbflow_match.extract.facts.references import References
from awbflow_match.extract.facts.sheets import Row, Sheet
from awbflow_match.extract.merge_readings import Place
from awbflow_match.extract.phrases import fold
from awbflow_match.page_facts import PageFacts, Paging, ReferenceKind

_READ_WELL = 0.8
_FEW_ROWS, _MOST_UNREAD = 3, 0.35
_LAST_LATIN = "\u024f"


class PageDescriber:
    """Describes one file's pages, in order."""

    def __init__(self, formats: Sequence[NumberFormat]) -> None:
        self._formats = formats
        self._letterheads: set[str] = set()

    def describe(
        self,
        page: int,
        sheets: Sequence[Sheet],
        lines: Sequence[Line],
        places: Sequence[Place],
        *,
        has_label_captions: bool,
        has_barcode: bool,
        is_unread: bool,
    ) -> PageFacts:
        """`is_unread`: the page shows something, of which the fast read made nothing or has not been asked."""
        rows = [row for sheet in sheets for row in sheet.rows]
        others = other_numbers(rows, lines, places, self._formats)
        is_label = has_label_captions or has_barcode
        forms = [form for sheet in sheets if (form := Form(sheet)).worded]
        if not forms:
            kind = PageKind.LABEL if is_label else PageKind.OTHER
            is_exact, is_legible = _is_exact(rows) and not is_unread, _is_legible(rows, is_unread=is_unread)
            return PageFacts(page, kind, is_label, other_numbers=others, is_exact=is_exact, is_legible=is_legible)

        parties, references = [Parties(form) for form in forms], [References(form) for form in forms]
        headings = [
            heading_of(
                form,
                numbers.captions,
                named.rows | {row for row in large_rows(form) if fold(row.text) in self._letterheads},
                has_label_captions=has_label_captions,
                is_label=is_label,
            )
            for form, named, numbers in zip(forms, parties, references, strict=True)
        ]
        kind, title, is_continued = next(
            (one for one in headings if one.kind not in (PageKind.OTHER, PageKind.LABEL)), headings[0]
        )
        if title and kind is not PageKind.OTHER and title is headings[0].title:
            self._letterheads.update(fold(row.text) for row in large_rows(forms[0]) if row is not title)
            references[0].add_own_number(
                title, ReferenceKind.INVOICE if kind is PageKind.INVOICE else ReferenceKind.OTHER
            )
        paging = paging_of(forms[0].sheet, is_label=kind is PageKind.LABEL or has_label_captions)
        found = tuple(dict.fromkeys(party for some in parties for party in some.found))
        is_exact = _is_exact([row for some in (*parties, *references) for row in some.rows] or rows)
        return PageFacts(
            page,
            kind,
            has_heading=(title is not None or kind is PageKind.LABEL) and not is_continued,
            paging=paging or (Paging(2) if is_continued else None),
            parties=found,
            references=tuple(dict.fromkeys(reference for some in references for reference in some.found)),
            other_numbers=others,
            is_exact=is_exact,
            is_legible=_is_legible(rows, is_unread=is_unread) and (bool(found) or not _is_in_other_script(rows)),
        )


def _is_exact(rows: Sequence[Row]) -> bool:
    return all(row.line.reader == TEXT for row in rows)


def _is_legible(rows: Sequence[Row], *, is_unread: bool) -> bool:
    unread = [row for row in rows if row.line.reader != TEXT and _is_garbled(row)]
    if len(unread) < _FEW_ROWS:
        return len(rows) > len(unread) or not is_unread
    return sum(row.frame.width for row in unread) < _MOST_UNREAD * sum(row.frame.width for row in rows)


def _is_garbled(row: Row) -> bool:
    return row.line.confidence < _READ_WELL or 4 * row.plain.count("*") > len(row.plain)


def _is_in_other_script(rows: Sequence[Row]) -> bool:
    """Whether much of it is in a script in which we would not know a name if we saw one."""
    foreign = [
        row for row in rows if not row.plain.isascii() and sum(c > _LAST_LATIN and c.isalpha() for c in row.plain) > 1
    ]
    return len(foreign) >= _FEW_ROWS and len(foreign) > _MOST_UNREAD * len(rows)
