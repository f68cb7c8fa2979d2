"""Puts together a page's facts."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rapidfuzz.fuzz import partial_ratio, ratio

from awbflow.domain.decisions import PageKind
from awbflow.domain.formats import NumberFormat
from awbflow.domain.reading import TEXT, Line
from awbflow_match.extract.facts.form import Form
from awbflow_match.extract.facts.headings import Heading, heading_of, large_rows
from awbflow_match.extract.facts.other_numbers import other_numbers
from awbflow_match.extract.facts.paging import paging_of
from awbflow_match.extract.facts.parties import Parties
from awbflow_match.extract.facts.references import References
from awbflow_match.extract.facts.sheets import Row, Sheet
from awbflow_match.extract.merge_readings import Place
from awbflow_match.extract.phrases import fold
from awbflow_match.page_facts import PageFacts, Paging, Party, ReferenceKind, Role

_READ_WELL, _READ_SURELY = 0.8, 0.95
"""The spotter takes Greek and Cyrillic for Latin letters, and is then less sure of them, but not by much."""
_FEW_CHARACTERS, _FEW_ROWS, _MOST_UNREAD = 3, 3, 0.4
_ALIKE, _RECENT_AGENTS = 75, 8
_STREET_LETTERS = 18
_UNTITLED = (PageKind.OTHER, PageKind.LABEL)
_LAST_LATIN = "\u024f"


class PageDescriber:
    """Describes one file's pages, in order."""

    def __init__(self, formats: Sequence[NumberFormat]) -> None:
        self._formats = formats
        self._letterheads: set[str] = set()
        self._agents: deque[tuple[str, str]] = deque(maxlen=_RECENT_AGENTS)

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
        """`is_unread`: the page shows something, of which nothing has been made, and it has not yet been read whole."""
        rows = [row for sheet in sheets for row in sheet.rows]
        others = other_numbers(sheets, lines, places, self._formats)
        is_label = has_label_captions or has_barcode
        forms = [form for sheet in sheets if (form := Form(sheet)).worded]
        if not forms:
            kind = PageKind.LABEL if is_label else PageKind.OTHER
            is_exact, is_legible = _is_exact(rows) and not is_unread, _is_legible(rows, is_unread=is_unread)
            return PageFacts(page, kind, is_label, other_numbers=others, is_exact=is_exact, is_legible=is_legible)

        parties, references = [Parties(form) for form in forms], [References(form) for form in forms]
        headings = [
            self._heading(*each, has_label_captions=has_label_captions, is_label=is_label)
            for each in zip(forms, parties, references, strict=True)
        ]
        # A label is often printed sideways on a sheet whose fullest writing is its instructions.
        kind, title, is_continued = next((one for one in headings if one.kind not in _UNTITLED), headings[0])
        has_pieces = has_label_captions or kind is PageKind.LABEL or (bool(others) and kind is PageKind.OTHER)
        paging = paging_of(forms[0].sheet, is_label=has_pieces) or (Paging(2) if is_continued else None)
        is_later = paging is not None and paging.number > 1
        if is_continued or (is_later and kind is PageKind.OTHER):  # so what stands out there heads a section
            title = None

        is_exact = _is_exact(
            set[Row]().union(*(some.rows for some in parties), *(some.rows for some in references)) or rows
        )
        is_on_label = has_label_captions or kind is PageKind.LABEL
        for some in parties if is_on_label or kind is PageKind.WAYBILL else ():
            some.give_roles_by_place(is_label=is_on_label)
        named = [party for some in parties for party in some.found]
        self._agents += (_start_of(party) for party in named if party.role is Role.AGENT)
        if not (is_exact or title):
            named = list(map(self._as_agent, named))
        is_strange = not forms[0].known or (title is not None and kind is PageKind.OTHER)
        names_someone = any(party.role is not Role.AGENT for party in named)
        return PageFacts(
            page,
            kind,
            has_heading=title is not None or kind is PageKind.LABEL,
            paging=paging,
            parties=tuple(dict.fromkeys(named)),
            references=tuple(dict.fromkeys(reference for some in references for reference in some.found)),
            other_numbers=others,
            is_exact=is_exact,
            is_legible=is_later or names_someone or _is_legible(rows, is_unread=is_unread, is_strange=is_strange),
        )

    def _heading(
        self, form: Form, parties: Parties, references: References, *, has_label_captions: bool, is_label: bool
    ) -> Heading:
        """Also notes as letterheads what stands out beside a known title, and reads the number that goes with it."""
        large = large_rows(form)
        firms = "\n".join(fold(party.name) for party in parties.found)
        names = parties.rows | {row for row in large if fold(row.text) in self._letterheads or fold(row.text) in firms}
        heading = heading_of(form, references.captions, names, has_label_captions=has_label_captions, is_label=is_label)
        if heading.title and heading.kind is not PageKind.OTHER:
            self._letterheads.update(fold(row.text) for row in large if row is not heading.title)
            is_invoice = heading.kind is PageKind.INVOICE
            references.add_own_number(heading.title, ReferenceKind.INVOICE if is_invoice else ReferenceKind.OTHER)
        return heading

    def _as_agent(self, party: Party) -> Party:
        """An agent of the last few pages is still one where its caption is misread, as small print often is."""
        name, street = _start_of(party)
        # Goods may be addressed to a broker's door, so the street alone is not enough.
        is_agent = any(
            ratio(name, other) > _ALIKE or (street and min(partial_ratio(name, other), ratio(street, theirs)) > _ALIKE)
            for other, theirs in self._agents
        )
        return replace(party, role=Role.AGENT) if is_agent and party.role is Role.UNKNOWN else party


def _start_of(party: Party) -> tuple[str, str]:
    return fold(party.name), fold("".join(party.address))[:_STREET_LETTERS]


def _is_exact(rows: Iterable[Row]) -> bool:
    return all(row.line.reader == TEXT for row in rows)


def _is_legible(rows: Sequence[Row], *, is_unread: bool, is_strange: bool = False) -> bool:
    """Whether we would know a name on it if it had one. `is_strange`: its title, or all of it, is unknown to us."""
    written = [row for row in rows if len(row.plain) > _FEW_CHARACTERS or not row.plain.isascii()]
    unread = sum(_is_unread(row, _READ_SURELY if is_strange else _READ_WELL) for row in written)
    if unread < _FEW_ROWS:  # such as a pencilled note
        return bool(written) or not is_unread
    return unread < _MOST_UNREAD * sum(not row.plain.replace(".", "").isdigit() for row in written)


def _is_unread(row: Row, least_confidence: float) -> bool:
    plain = row.plain
    if not plain.isascii() and sum(one > _LAST_LATIN and one.isalpha() for one in plain) > 1:
        return True
    return row.line.reader != TEXT and (row.line.confidence < least_confidence or 4 * plain.count("*") > len(plain))
