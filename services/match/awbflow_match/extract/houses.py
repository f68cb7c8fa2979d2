"""What a forwarder's page says beyond its captions: its house number in the corner, and whose paper it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from awbflow.domain.decisions import Caption, PageKind
from awbflow.domain.formats import NumberFormat, is_valid
from awbflow.domain.house_numbers import carriers_among
from awbflow.domain.reading import TEXT
from awbflow_match.extract.digit_runs import Run, codes_in
from awbflow_match.extract.facts.other_numbers import is_read_clearly
from awbflow_match.extract.facts.sheets import Row, Sheet
from awbflow_match.extract.field_labels import Label, LabelStyle
from awbflow_match.extract.merge_readings import Place
from awbflow_match.extract.phrases import PageText, Phrases
from awbflow_match.extract.vocabulary import CONSOLIDATION_WORDS, HOUSE_TERMS, Term, Wording
from awbflow_match.page_facts import Level, PageFacts, ReferenceKind
from awbflow_match.thresholds import CLEAR_CONFIDENCE, CORNER_DEPTH, MOST_FILLER, STANDS_OUT

_WORDING = Phrases(CONSOLIDATION_WORDS)
_GIVEN = (Caption.NUMBER, Caption.MASTER, Caption.MENTION)
_TOO_VAGUE = (Term.SHIPMENT, Term.CARRIER)
_GLUED_CAPTION = re.compile(r"H/?(?:AWB|BL)(?:NO|NR)?$")
_LISTED_ON = re.compile(r"[ ,;/&+]*(?:AND |UND |ET |Y )?", re.IGNORECASE)
_COUNT_AFTER = re.compile(r" +\d")
_WORD = re.compile(r"[^\W\d]{2,}")
_FEWEST_OTHER_CELLS, _MOST_IN_TITLE = 3, 2


class HousePages:
    """Looks at one file's pages in order, at a site that has house patterns."""

    def __init__(self, formats: Sequence[NumberFormat]) -> None:
        self._carriers = carriers_among(formats)
        self._last: PageFacts | None = None

    def correct_captions(self, places: Sequence[Place]) -> None:
        """Takes from a house number a caption that is too vague for it, and passes one along a row of numbers."""
        houses = list(filter(self._is_house, places))
        for place in houses:
            if place.label and place.label.term in _TOO_VAGUE:
                place.caption = place.label = None
            if not place.caption and any(_GLUED_CAPTION.search(run.line.text, 0, run.start) for run in place.runs):
                place.caption = Caption.NUMBER
        # As in "MAWB/HAWB: 176-12345675 / SZX-2701001", and in a list of houses that have several patterns.
        in_order = sorted(((run, one) for one in places for run in one.runs if run.fits), key=_along_its_line)
        for (run, place), (other, following) in pairwise(in_order):
            is_next = other.line is run.line and 0 < other.start - run.end <= MOST_FILLER
            is_passed_on = place.caption in _GIVEN and not following.caption and self._is_house(following)
            if is_next and is_passed_on and _LISTED_ON.fullmatch(run.line.text, run.end, other.start):
                following.caption, following.label = Caption.MENTION, place.label
        for place in houses:
            for run in place.runs:
                run.is_lookalike = run.value.isdigit() and place.caption not in _GIVEN

    def look(
        self, facts: PageFacts, places: list[Place], labels: Sequence[Label], text: PageText, sheets: Sequence[Sheet]
    ) -> PageFacts:
        """The page's facts with its level. It captions a waybill's corner, and may add that to `places`."""
        if not (sheets and sheets[0].usual_size):
            return facts
        page = _Page(sheets)
        titles = (one for one in labels if one.term in HOUSE_TERMS and one.style is LabelStyle.BARE)
        is_titled_house = facts.kind in _MAY_BE_WAYBILLS and any(map(page.is_title, titles))
        if is_titled_house and facts.kind is not PageKind.WAYBILL and not _has_invoice(facts):
            facts = replace(facts, kind=PageKind.WAYBILL, has_heading=True)
        houses = [one for one in places if self._is_house(one) and one.caption is not Caption.CONTRARY]
        is_table = any(map(page.is_in_table, houses))
        if not is_titled_house and self._continues_manifest(facts, houses, is_table=is_table):
            facts = replace(facts, kind=PageKind.MANIFEST, has_heading=False, other_numbers=())
        if facts.kind is PageKind.MANIFEST:  # its many parties and references are its houses'
            self._last = replace(facts, parties=(), references=(), is_legible=True, level=Level.MASTER)
            return self._last

        is_cornered = facts.kind is PageKind.WAYBILL and _caption_corner(houses, page, is_titled_house=is_titled_house)
        wording = {found.meaning for found in _WORDING.find(text)}
        wording.discard(None if page.has_title(text, Wording.MASTER_TITLE) else Wording.MASTER_TITLE)
        is_masters = facts.kind in _MAY_BE_MASTERS and not (is_titled_house or is_cornered)
        if is_masters and wording - {Wording.CONSOLIDATED}:
            self._last = replace(facts, level=Level.MASTER)
            return self._last

        unknown = [one for one in places if self._is_unknown_house(one)]
        if facts.kind is PageKind.WAYBILL and not any(one.caption in _GIVEN for one in houses):
            unknown += self._unknown_in_corner(page, places)
        level = None
        if is_table and facts.kind is PageKind.OTHER:
            level = Level.TABLE
        elif is_titled_house or unknown or any(one.caption in _GIVEN for one in houses):
            level = Level.HOUSE
        elif is_masters and wording and not houses:
            level = Level.MASTER
        read = (run.value for one in unknown for run in one.runs if is_read_clearly(run))
        self._last = replace(facts, level=level, other_numbers=tuple(dict.fromkeys((*facts.other_numbers, *read))))
        return self._last

    def _is_house(self, place: Place) -> bool:
        """Whether it fits a pattern, and is no carrier's number nor a part of one."""
        runs = [run for run in place.runs if not run.line.hidden]
        is_carriers = any(is_valid(run.value, self._carriers) for run in runs if not run.pattern)
        return not is_carriers and any(run.pattern and place.is_whole(run) for run in runs)

    def _is_unknown_house(self, place: Place) -> bool:
        """Whether a house's caption has a value that is none of the site's numbers."""
        is_captioned = place.caption is Caption.NUMBER and place.label and place.label.term in HOUSE_TERMS
        return bool(is_captioned) and not any(run.fits for run in place.runs)

    def _unknown_in_corner(self, page: "_Page", places: list[Place]) -> Iterator[Place]:
        """Codes that stand out where a waybill has its number: houses of another pattern, or misread ones."""
        for row in page.corner_rows():
            on_row = [one for one in places if page.row_of(one) is row]
            if any(one.caption is Caption.CONTRARY or any(run.fits for run in one.runs) for one in on_row):
                continue
            for run in codes_in(row.line, row.text):
                if page.stands_out(row) and _is_alone(run):
                    place = next(iter(on_row), None) or Place([run])
                    places += [] if on_row else [place]
                    place.caption = Caption.NUMBER
                    yield place

    def _continues_manifest(self, facts: PageFacts, houses: Sequence[Place], *, is_table: bool) -> bool:
        last = self._last
        if not (last and last.kind is PageKind.MANIFEST) or facts.kind not in _MAY_BE_WAYBILLS:
            return False
        if facts.paging and last.paging:
            is_next = facts.paging.number == last.paging.number + 1 and facts.paging.total == last.paging.total
            return is_next and (is_table or not (houses or facts.has_heading or _has_invoice(facts)))
        is_complete = last.paging is not None and last.paging.number == last.paging.total
        is_first = facts.paging is not None and facts.paging.number == 1
        return is_table and not (is_complete or is_first or facts.has_heading or _has_invoice(facts))


_MAY_BE_WAYBILLS = (PageKind.WAYBILL, PageKind.LABEL, PageKind.OTHER)
_MAY_BE_MASTERS = (*_MAY_BE_WAYBILLS, PageKind.LETTER)


class _Page:
    """Where things stand on a page."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._sheets, self._main = {sheet.turn: sheet for sheet in sheets}, sheets[0]
        legible = (row for row in self._main.rows if len(row.plain) > 3 and row.line.confidence >= CLEAR_CONFIDENCE)
        self._top = next(legible, self._main.rows[0]).frame.top

    def row_of(self, place: Place) -> Row | None:
        run = place.runs[0]
        return sheet.row_at(run.frame) if (sheet := self._sheets.get(run.line.turn)) else None

    def corner_rows(self) -> list[Row]:
        return self._main.between(0, self._top + CORNER_DEPTH * self._main.height)

    def stands_out(self, row: Row) -> bool:
        return row.size >= STANDS_OUT * self._main.usual_size

    def is_title(self, label: Label) -> bool:
        """Whether it heads the page. A column's header, or a word in a box of goods, does not."""
        row = self._main.row_at(label.frame) if label.line.turn == self._main.turn else None
        if row is None or len(_WORD.findall(label.line.text[: label.start] + " " + label.line.text[label.end :])) > (
            _MOST_IN_TITLE
        ):
            return False
        is_first = row in self._main.rows[:2] and len(self._main.level_with(row)) < _FEWEST_OTHER_CELLS
        return label.term is Term.HOUSE_NAME and (self.stands_out(row) or is_first)

    def has_title(self, text: PageText, meaning: Wording) -> bool:
        lines = [text.lines[found.line] for found in _WORDING.find(text) if found.meaning is meaning]
        return any(row.line in lines and self.stands_out(row) for row in self.corner_rows())

    def is_in_table(self, place: Place) -> bool:
        """Whether it starts or stands in a row of figures, as a manifest's houses do."""
        run, row = place.runs[0], self.row_of(place)
        if row is None:
            return False
        sheet = self._sheets[run.line.turn]
        cells = sheet.level_with(row)
        has_figures = len(cells) >= _FEWEST_OTHER_CELLS and any(one.plain[0].isdigit() for one in cells)
        return has_figures or sheet.is_in_table(row) or bool(_COUNT_AFTER.match(run.line.text, run.end))


def _caption_corner(houses: Sequence[Place], page: _Page, *, is_titled_house: bool) -> bool:
    """Captions the house numbers that stand alone at a waybill's top, and says whether there are any."""
    rows, found = page.corner_rows(), False
    for place in houses:
        row, run = page.row_of(place), place.runs[0]
        if not (row and row in rows and place.caption in (None, Caption.MENTION) and _is_alone(run)):
            continue
        # Digits alone could be the shipper's account, which a waybill also has at its top, but in small print.
        if not run.value.isdigit() or page.stands_out(row) or (place.caption and is_titled_house):
            place.caption, found = Caption.NUMBER, True
            for one in place.runs:
                one.is_lookalike = False
    return found


def _is_alone(run: Run) -> bool:
    rest = run.line.text[: run.start] + run.line.text[run.end :]
    return sum(map(str.isalnum, rest)) <= (run.line.reader != TEXT)


def _has_invoice(facts: PageFacts) -> bool:
    return any(one.kind is ReferenceKind.INVOICE for one in facts.references)


def _along_its_line(found: tuple[Run, Place]) -> tuple[int, int]:
    return id(found[0].line), found[0].start
