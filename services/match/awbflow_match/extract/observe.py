"""From a file's name and readings to evidence. It never sees the list."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from awbflow.domain.decisions import Caption, Observation, PageKind, Source
from awbflow.domain.families import NO_CONTEXT, Context
from awbflow.domain.formats import FORMATS, format_of, is_valid, valid_ends
from awbflow.domain.house_numbers import carriers_among, formats_to_read, patterns_among
from awbflow.domain.layout import Frame
from awbflow.domain.long_forms import is_piece_id
from awbflow.domain.outcomes import Reason
from awbflow.domain.paperless import PAPERLESS
from awbflow.domain.policy import Rules
from awbflow.domain.reading import BARCODE, TEXT, Depth, Hidden, Line, LooseEnd, PageReading, Reading
from awbflow_match.evidence import Evidence, FileSummary
from awbflow_match.extract import layout, mail_text
from awbflow_match.extract.captions import CaptionMatcher
from awbflow_match.extract.columns import mark_columns
from awbflow_match.extract.digit_runs import Run, blanked
from awbflow_match.extract.facts.describe import PageDescriber
from awbflow_match.extract.facts.pieces import with_pieces
from awbflow_match.extract.facts.sheets import sheets_of
from awbflow_match.extract.field_labels import Label, LabelStyle, second_lines
from awbflow_match.extract.finders import finders
from awbflow_match.extract.fragments import pieced_together
from awbflow_match.extract.houses import HousePages
from awbflow_match.extract.layout import TooManyNumbers
from awbflow_match.extract.marks import Marks
from awbflow_match.extract.mentions import mark_mentions
from awbflow_match.extract.merge_readings import Place, places_of
from awbflow_match.extract.names import in_names
from awbflow_match.extract.phrases import PageText
from awbflow_match.extract.vocabulary import HOUSE_TERMS, Term
from awbflow_match.page_facts import PageFacts
from awbflow_match.rules.repairs import repair
from awbflow_match.thresholds import MOST_OBSERVATIONS, NEAR_LENGTH, OBSERVING_VERSION

_ANNOUNCED = (Caption.NUMBER, Caption.MASTER)
_LONGEST_VALUE = 40


def observe(
    name: str,
    readings: Sequence[Reading],
    rules: Rules,
    subject: str | None = None,
    hints: Sequence[str] = (),
    context: Context = NO_CONTEXT,
) -> Evidence:
    """Finds the numbers in a file's readings and in what it came with. The first reading is render's, of every page."""
    if context.is_mail_text:
        return mail_text.evidence_of(in_names(name, subject, rules, context), readings[0], rules, context.mails)
    marks = Marks(readings)
    readers = {reader: version for reading in readings for reader, version in reading.readers.items()}
    shortfall = next((reading.shortfall for reading in readings if reading.shortfall), None)

    fast = [page for reading in readings[1:] if reading.depth is Depth.FAST for page in reading.pages]
    illegible = tuple(page.page for page in fast if page.needs_ocr)
    read = {page.page for page in fast if not page.needs_ocr}
    whole = tuple(page.page for reading in readings if reading.depth is Depth.WHOLE_PAGES for page in reading.pages)
    read.update(whole)

    observer, pages = _Observer(rules, readers, in_names(name, subject, rules, context)), []
    try:
        for page in readings[0].pages:
            is_unread = page.needs_ocr and page.page not in read
            pages.append(observer.look_at_page(page, marks.lines_on(page.page), is_unread=is_unread))
    except TooManyNumbers:
        shortfall = shortfall or Reason.TOO_MANY_NUMBERS
        pages += [PageFacts(page.page, is_legible=False) for page in readings[0].pages[len(pages) :]]
    scanned = tuple(page.page for page in readings[0].pages if page.needs_ocr)
    observer.note_hints(hints if scanned else ())
    depth = max(reading.depth for reading in readings)
    kinds = tuple(page.kind for page in pages)
    survey = FileSummary(
        rules,
        readers,
        kinds,
        scanned,
        depth,
        shortfall,
        tuple(observer.unanswered),
        illegible,
        whole,
        context.carrier,
        context.mails,
    )
    return marks.added_to(Evidence(survey, tuple(observer.seen), tuple(pages)))


class _Observer:
    def __init__(self, rules: Rules, readers: dict[str, str], from_names: Sequence[Observation]) -> None:
        self.seen = [replace(seen, place=place) for place, seen in enumerate(from_names)]
        self.unanswered: list[LooseEnd] = []
        self._labels, self._runs = finders(rules)
        self._all_formats = formats_to_read(rules.formats)
        self._formats = carriers_among(self._all_formats)
        """Only a check digit lets a number be pieced together, repaired or found inside a longer one."""
        self._readers = readers
        self._describer = PageDescriber(self._all_formats)
        self._houses = HousePages(self._all_formats) if patterns_among(self._all_formats) else None

    def note_hints(self, values: Sequence[str]) -> None:
        for value in values:
            hint = Observation(value, Source.TEXT, PAPERLESS, OBSERVING_VERSION, hidden=Hidden.HINT)
            self.seen.append(replace(hint, place=len(self.seen)))

    def look_at_page(self, rendered: PageReading, lines: Sequence[Line], *, is_unread: bool) -> PageFacts:
        lines = [line for line in lines if not self._is_other_code(line)]
        page, sheets = rendered.page, sheets_of(lines, rendered.width, rendered.height)
        has_barcode = self._look_at_barcodes(page, [line for line in lines if line.reader == BARCODE])
        written = [line for line in lines if line.reader != BARCODE and line.text]
        text = PageText(list(layout.joined(line for line in written if not line.hidden)))
        labels = [label for label in self._labels.on(text) if not self._is_in_house_number(label)]
        labels += list(second_lines(labels, text.lines))
        has_label_captions = any(label.term in (Term.PIECE, Term.PIECE_MASTER) and label.is_firm for label in labels)

        hidden = [line for line in written if line.hidden]
        places, lonely = self._places(text.lines, hidden, labels, is_label_page=has_label_captions or has_barcode)
        places = list(filter(self._is_worth_keeping, places))
        has_number = has_barcode or any(place.caption in _ANNOUNCED for place in places)
        lonely = [label for label in lonely if _expects_number(label, has_number)]
        mark_columns(places, labels, sheets)
        if self._houses:
            self._houses.correct_captions(places)
        mark_mentions(places, sheets, self._formats)
        facts = self._describer.describe(
            page,
            sheets,
            lines,
            places,
            has_label_captions=has_label_captions,
            has_barcode=has_barcode,
            is_unread=is_unread,
        )
        facts = with_pieces(facts, lines, self._all_formats)
        if self._houses:
            facts = self._houses.look(facts, places, labels, text, sheets)
            lonely = [one for one in lonely if not (facts.kind is PageKind.MANIFEST and one.term in HOUSE_TERMS)]
        if rendered.needs_ocr:
            self._leave_open(page, lonely)
        for place in places:
            self._add([self._observation(page, place, run) for run in place.runs])
        return facts

    def _is_other_code(self, line: Line) -> bool:
        """Whether it is a barcode that passes no check digit and fits no pattern of the site's, as an order's does."""
        is_decoded = line.reader == BARCODE and bool(line.text)
        return is_decoded and not (
            is_valid(line.text, (*FORMATS.values(), *self._all_formats)) or is_piece_id(line.text)
        )

    def _is_in_house_number(self, label: Label) -> bool:
        """Whether it is only the start of a house number, as in HBL2701001."""
        houses = () if label.style is LabelStyle.CAPTION else self._runs.houses(label.line)
        return any(run.start <= label.start < run.end and run.value[0].isalpha() for run in houses)

    def _places(
        self, lines: Sequence[Line], hidden: Sequence[Line], labels: Sequence[Label], *, is_label_page: bool
    ) -> tuple[list[Place], list[Label]]:
        """The page's places with their captions, and the labels that have no number by them."""
        announcing = [label for label in labels if not label.is_contrary]
        spans = defaultdict(list)
        for label in announcing:
            spans[id(label.line)].append((label.start, label.end))
        unlabelled = {id(line): blanked(line.text, spans[id(line)]) for line in lines if id(line) in spans}
        turns = {label.line.turn for label in labels}
        around = {
            turn: CaptionMatcher([line for line in lines if line.turn == turn], unlabelled, self._all_formats)
            for turn in turns
        }
        asking = [label for label in announcing if label.is_firm or label.term is Term.HOUSE]
        near = [(label, id(line)) for label in asking for line in around[label.line.turn].lines_by(label)]
        by_caption = {line for _, line in near}
        by_house_caption = {line for label, line in near if label.term in HOUSE_TERMS}

        runs: list[Run] = []
        for line in (*lines, *hidden):
            runs += self._runs.in_line(
                line,
                unlabelled.get(id(line), line.text),
                by_caption=id(line) in by_caption,
                by_house_caption=id(line) in by_house_caption,
            )
            if len(self.seen) + len(runs) > MOST_OBSERVATIONS:
                raise TooManyNumbers
        pieced = list(islice(pieced_together(lines, self._formats, runs), MOST_OBSERVATIONS))
        if len(self.seen) + len(runs) + len(pieced) > MOST_OBSERVATIONS:
            raise TooManyNumbers
        places, fragments = places_of(runs), [Place([run]) for run in pieced]
        lonely = []
        for turn, surroundings in around.items():
            own = [label for label in labels if label.line.turn == turn]
            lonely += surroundings.give_captions(own, places, turn, is_label_page=is_label_page)
            if fragments:
                surroundings.give_captions(
                    surroundings.lacking_numbers(own), fragments, turn, is_label_page=is_label_page
                )
        return places + fragments, lonely

    def _look_at_barcodes(self, page: int, barcodes: Sequence[Line]) -> bool:
        """Observes a page's barcodes. Returns whether one holds a number of the site's."""
        before = len(self.seen)
        for line in barcodes:
            if format_of(line.text, self._all_formats):
                seen = Observation(line.text, Source.BARCODE, BARCODE, self._readers[BARCODE], page, line.box)
                caption = Caption.MASTER if line.is_master else None
                self.seen.append(replace(seen, place=len(self.seen), turn=line.turn, look=line.look, caption=caption))
        decoded = layout.Rows((Frame(*line.box), line) for line in barcodes if line.text)
        for line in barcodes:
            here = Frame(*line.box)
            if not line.text and not any(
                here.along(there) > here.width / 2 and here.shares_row(there)
                for there, _ in decoded.between(here.top - here.height, here.bottom + here.height)
            ):
                self.unanswered.append(LooseEnd(LooseEnd.Kind.BARCODE, page, line.box, line.turn))
        return len(self.seen) > before

    def _leave_open(self, page: int, labels: Sequence[Label]) -> None:
        for label in labels:
            box = layout.box_of(label.frame, label.line.turn)
            self.unanswered.append(LooseEnd(LooseEnd.Kind.CAPTION, page, box, label.line.turn))

    def _observation(self, page: int, place: Place, run: Run) -> Observation:
        line = run.line
        return Observation(
            run.value[:_LONGEST_VALUE],
            Source.TEXT if line.reader == TEXT else Source.OCR,
            line.reader,
            self._readers[line.reader],
            page,
            layout.box_of(run.frame, line.turn),
            line.confidence,
            place=len(self.seen),
            turn=line.turn,
            look=line.look,
            doubts=run.doubts[:_LONGEST_VALUE],
            hidden=line.hidden,
            is_whole=place.is_whole(run),
            is_enclosed=bool(run.lead and run.trail),
            caption=None if line.hidden else place.caption,
            is_prefixed=run.is_prefixed,
            is_lookalike=run.is_lookalike,
        )

    def _add(self, place: list[Observation]) -> None:
        if value := repair(place, self._formats):
            mended = replace(place[0], value=value, source=Source.REPAIR, doubts=(), look="", is_whole=True)
            place = [*place, replace(mended, reader="repair", reader_version=OBSERVING_VERSION)]
        self.seen += place

    def _is_worth_keeping(self, place: Place) -> bool:
        return place.caption in _ANNOUNCED or any(map(self._may_hold_number, place.runs))

    def _may_hold_number(self, run: Run) -> bool:
        is_near = any(-1 <= len(run.value) - one.length <= NEAR_LENGTH + 1 for one in self._formats)
        return run.fits or (is_near and run.line.reader != TEXT) or any(valid_ends(run.value, self._formats))


def _expects_number(label: Label, page_has_number: bool) -> bool:
    """Whether a label lacks a number that it should have. A lone "AWB" on a page that shows one is only a title."""
    is_field = label.style is LabelStyle.CAPTION and label.term is not Term.MASTER
    return label.is_firm and not label.is_contrary and (is_field or not page_has_number)
