"""What a forwarder's page says beyond its captions: its house number in the corner, and whose paper it is."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import pairwise

from awbflow.domain.decisions import Caption, PageKind
from awbflow.domain.formats import IATA, NumberFormat, is_valid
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
from awbflow_match.thresholds import CLEAR_CONFIDENCE, CORNER_DEPTH, MOST_FILLER, REACH_BELOW, REACH_BESIDE, STANDS_OUT

_WORDING = Phrases(CONSOLIDATION_WORDS)
_GIVEN = (Caption.NUMBER, Caption.MASTER, Caption.MENTION)
_MAY_BE_WAYBILLS = (PageKind.WAYBILL, PageKind.LABEL, PageKind.OTHER)
_TOO_VAGUE = (Term.SHIPMENT, Term.CARRIER)
_GLUED_CAPTION = re.compile(r"H/?(?:AWB|BL)(?:NO|NR)?$")
_LISTED_ON = re.compile(r"[ ,;/&+]*(?:AND |UND |ET |Y )?", re.IGNORECASE)
_COUNT_AFTER = re.compile(r" +\d")
_NO_HOUSE = re.compile(r"N/?A\b|NIL|NONE|DIRE[CK]T|-+$", re.IGNORECASE)
_START_OF_HOUSE = re.compile(r"[A-Z]{0,6}[ /-]?[0-9]|[A-Z]{2,6}[/-]?$")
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
        self._last = self._with_level(facts, places, labels, text, sheets)
        return self._last

    def _with_level(
        self, facts: PageFacts, places: list[Place], labels: Sequence[Label], text: PageText, sheets: Sequence[Sheet]
    ) -> PageFacts:
        page = _Page(sheets)
        for sheet in sheets:
            _caption_across_skew(filter(self._is_house, places), labels, sheet)
        houses = [one for one in places if self._is_house(one) and one.caption is not Caption.CONTRARY]
        is_table = any(map(page.is_in_table, houses))
        titles = (one for one in labels if one.term in HOUSE_TERMS and one.style is LabelStyle.BARE)
        is_titled_house = facts.kind in _MAY_BE_WAYBILLS and any(page.is_title(one, is_table) for one in titles)
        if is_titled_house and facts.kind is not PageKind.WAYBILL and not _has_invoice(facts):
            facts = replace(facts, kind=PageKind.WAYBILL, has_heading=True)
        has_master = any(is_valid(run.value, self._carriers) for one in places for run in one.runs)
        # One house in a row of boxes may also be on an invoice whose title was not read.
        is_list = is_table and (
            facts.is_exact or len(houses) > 1 or bool(facts.paging) or facts.kind is PageKind.MANIFEST
        )
        if not is_titled_house and self._continues_manifest(facts, is_table=is_list, has_master=has_master):
            facts = replace(facts, kind=PageKind.MANIFEST, has_heading=False, other_numbers=())
        if facts.kind is PageKind.MANIFEST:  # its many parties and references are its houses'
            return replace(facts, parties=(), references=(), is_legible=True, level=Level.MASTER)

        is_cornered = facts.kind is PageKind.WAYBILL and _caption_corner(houses, page, is_titled_house=is_titled_house)
        is_headed_house = is_titled_house or is_cornered
        wording = set() if is_headed_house else page.wording(text)
        given = {one.runs[0].value for one in houses if one.caption in _GIVEN}
        if _is_plainly_masters(facts, wording, len(given)):
            return replace(facts, level=Level.MASTER)

        unknown = list(filter(self._is_unknown_house, places))
        if facts.kind is PageKind.WAYBILL and not given:
            unknown += self._unknown_in_corner(page, places)
        has_house = is_headed_house or given or unknown or page.has_unread_house(labels, places)
        level = Level.HOUSE if has_house else None
        is_listing = (is_table and _may_lack_its_title(facts)) or (given and self._may_continue_manifest(facts))
        is_waybill_in_doubt = facts.kind is PageKind.WAYBILL and given and not is_headed_house
        if (
            is_listing
            or (has_house and _is_per_manifest(facts, wording))
            or (is_waybill_in_doubt and self._is_headed_by_master(page, places))
        ):
            level = Level.EITHER
        elif wording and not (has_house or houses) and facts.kind in (PageKind.WAYBILL, PageKind.LETTER):
            level = Level.MASTER
        read = (run.value for one in unknown for run in one.runs if is_read_clearly(run))
        return replace(facts, level=level, other_numbers=tuple(dict.fromkeys((*facts.other_numbers, *read))))

    def _is_house(self, place: Place) -> bool:
        """Whether it fits a pattern, and is no carrier's number nor a part of one."""
        runs = [run for run in place.runs if not run.line.hidden]
        is_carriers = any(is_valid(run.value, self._carriers) for run in runs if not run.pattern)
        return not is_carriers and any(run.pattern and place.is_whole(run) for run in runs)

    def _is_headed_by_master(self, page: "_Page", places: Sequence[Place]) -> bool:
        """Whether a waybill's top has an airline's number as its own, and no house. A master's may name its house."""
        rows = page.corner_rows()
        at_top = [one for one in places if page.row_of(one) in rows and one.caption is not Caption.CONTRARY]
        own = (run for one in at_top if one.caption is not Caption.MASTER for run in one.runs)
        return any(IATA.passes(run.value) for run in own) and not any(map(self._is_house, at_top))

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
            for run in codes_in(row.line, row.text, is_prominent=True):
                if page.stands_out(row) and _is_alone(run):
                    place = next(iter(on_row), None) or Place([run])
                    places += [] if on_row else [place]
                    place.caption = Caption.NUMBER
                    yield place

    def _may_continue_manifest(self, facts: PageFacts) -> bool:
        """Whether it could be a later page of a manifest that gives each house a block of fields."""
        last = self._last
        is_after = last is not None and (last.kind is PageKind.MANIFEST or last.level is Level.EITHER)
        return _is_untitled(facts) and (facts.paging.number > 1 if facts.paging else is_after)

    def _continues_manifest(self, facts: PageFacts, *, is_table: bool, has_master: bool) -> bool:
        last = self._last
        is_titled_again = facts.kind is PageKind.MANIFEST and not has_master
        if not (last and last.kind is PageKind.MANIFEST and (is_titled_again or facts.kind in _MAY_BE_WAYBILLS)):
            return False
        if facts.paging and last.paging:
            is_next = facts.paging.number == last.paging.number + 1 and facts.paging.total == last.paging.total
            return is_next and (is_table or is_titled_again or _is_untitled(facts))
        is_complete = last.paging is not None and last.paging.number == last.paging.total
        is_first = facts.paging is not None and facts.paging.number == 1
        is_another_paper = not is_titled_again and (facts.has_heading or _has_invoice(facts))
        return is_table and not (is_complete or is_first or is_another_paper)


class _Page:
    """Where things stand on a page."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._sheets, self._main = {sheet.turn: sheet for sheet in sheets}, sheets[0]
        legible = (row for row in self._main.rows if len(row.plain) > 3 and row.line.confidence >= CLEAR_CONFIDENCE)
        self._top = next(legible, self._main.rows[0]).frame.top

    def row_of(self, place: Place) -> Row | None:
        run = place.runs[0]
        return sheet.row_at(run.frame) if (sheet := self._sheets.get(run.line.turn)) else None

    def _row_of_label(self, label: Label) -> Row | None:
        return sheet.row_at(label.frame) if (sheet := self._sheets.get(label.line.turn)) else None

    def has_unread_house(self, labels: Sequence[Label], places: Sequence[Place]) -> bool:
        answered = {self._row_of_label(one.label) for one in places if one.label}
        asking = (one for one in labels if one.term in HOUSE_TERMS and one.is_firm)
        return any(self._may_be_filled_in(one) for one in asking if self._row_of_label(one) not in answered)

    def _may_be_filled_in(self, label: Label) -> bool:
        """Whether a caption could have a house that we have not made out. A direct shipment's is empty, or says so."""
        values = [label.line.text[label.end :].strip()]
        if not values[0] and (row := self._row_of_label(label)):
            sheet = self._sheets[label.line.turn]
            values = [one.text for one in (sheet.after(row, REACH_BESIDE), sheet.under(row.frame, REACH_BELOW)) if one]
        if any(map(_NO_HOUSE.match, values)):
            return False
        return label.line.reader != TEXT or any(map(_START_OF_HOUSE.match, values))

    def corner_rows(self) -> list[Row]:
        return self._main.between(0, self._top + CORNER_DEPTH * self._main.height)

    def stands_out(self, row: Row) -> bool:
        return row.size >= STANDS_OUT * self._main.usual_size

    def is_title(self, label: Label, has_table: bool) -> bool:
        """Whether it heads the page. A column's header does not, even if the other headers were not read."""
        row = self._main.row_at(label.frame) if label.line.turn == self._main.turn else None
        other_words = _WORD.findall(f"{label.line.text[: label.start]} {label.line.text[label.end :]}")
        if row is None or len(other_words) > _MOST_IN_TITLE:
            return False
        is_first = row in self._main.rows[:2] and len(self._main.level_with(row)) < _FEWEST_OTHER_CELLS
        return label.term is Term.HOUSE_NAME and (self.stands_out(row) or (is_first and not has_table))

    def wording(self, text: PageText) -> set[Wording]:
        titles = [row.line for row in self.corner_rows() if self.stands_out(row)]
        found = _WORDING.find(text)
        return {
            one.meaning for one in found if one.meaning is not Wording.MASTER_TITLE or text.lines[one.line] in titles
        }

    def is_in_table(self, place: Place) -> bool:
        """Whether it starts or stands in a row of figures, as a manifest's houses do."""
        run, row = place.runs[0], self.row_of(place)
        if row is None:
            return False
        sheet = self._sheets[run.line.turn]
        cells = sheet.level_with(row)
        has_figures = len(cells) >= _FEWEST_OTHER_CELLS and any(one.plain[0].isdigit() for one in cells)
        return has_figures or sheet.is_in_table(row) or bool(_COUNT_AFTER.match(run.line.text, run.end))


def _is_plainly_masters(facts: PageFacts, wording: Set[Wording], houses: int) -> bool:
    """Whether it is the master's though it may name houses: its waybill, or a pre-alert's letter about several."""
    if facts.kind is PageKind.WAYBILL:
        is_said = Wording.CONSOLIDATED in wording and Wording.AS_PER_MANIFEST in wording
        return is_said or Wording.CONSOLIDATION_AS_PER in wording or Wording.MASTER_TITLE in wording
    is_letter = facts.kind in (PageKind.LETTER, PageKind.OTHER) and not _has_invoice(facts)
    return is_letter and houses > 1 and bool(wording)


def _is_per_manifest(facts: PageFacts, wording: Set[Wording]) -> bool:
    return facts.kind in _MAY_BE_WAYBILLS and not wording.isdisjoint(
        (Wording.AS_PER_MANIFEST, Wording.CONSOLIDATION_AS_PER)
    )


def _caption_across_skew(houses: Iterable[Place], labels: Sequence[Label], sheet: Sheet) -> None:
    """Gives each number the caption that is level with it once a scan is straightened, however far to its left."""
    firm = (one for one in labels if one.line.turn == sheet.turn and one.has_mark and one.is_alone)
    by_row = {sheet.row_at(one.frame): one for one in firm}
    for place in houses:
        run = place.runs[0]
        is_scanned = run.line.turn == sheet.turn and run.line.reader != TEXT
        row = sheet.row_at(run.frame) if is_scanned and _is_alone(run) else None
        before = sheet.before(row, REACH_BESIDE) if row else None
        if before and (label := by_row.get(before)):
            if label.is_contrary:
                place.caption = Caption.CONTRARY
            elif label.term in HOUSE_TERMS and not place.caption:
                place.caption, place.label = Caption.NUMBER, label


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
    return found


def _is_alone(run: Run) -> bool:
    rest = run.line.text[: run.start] + run.line.text[run.end :]
    return sum(map(str.isalnum, rest)) <= (run.line.reader != TEXT)


def _may_lack_its_title(facts: PageFacts) -> bool:
    """Whether it has no title that we know. A scan may have its kind from a barcode or a column's header alone."""
    is_guessed = not facts.is_exact and (facts.kind is PageKind.LABEL or not facts.has_heading)
    return facts.kind is PageKind.OTHER or (is_guessed and not _has_invoice(facts))


def _is_untitled(facts: PageFacts) -> bool:
    return facts.kind is PageKind.OTHER and not (facts.has_heading or _has_invoice(facts))


def _has_invoice(facts: PageFacts) -> bool:
    return any(one.kind is ReferenceKind.INVOICE for one in facts.references)


def _along_its_line(found: tuple[Run, Place]) -> tuple[int, int]:
    return id(found[0].line), found[0].start
