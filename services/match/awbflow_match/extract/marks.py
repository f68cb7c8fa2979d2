"""Carries into the evidence what only pixels or a PDF's structure show: blank pages, corrected numbers and covers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from awbflow.domain.decisions import Observation, PageKind, Source
from awbflow.domain.layout import frame
from awbflow.domain.reading import Box, Line, PageReading, Reading
from awbflow_match.evidence import Evidence
from awbflow_match.extract.comments import with_comments
from awbflow_match.extract.covers import SeenCover
from awbflow_match.page_facts import PageFacts
from awbflow_match.thresholds import MOST_REPAIRED


class Marks:
    def __init__(self, readings: Sequence[Reading]) -> None:
        """The first reading is render's, of every page."""
        self._readings = readings
        self._pages: defaultdict[int, list[PageReading]] = defaultdict(list)
        for reading in readings:
            for page in reading.pages:
                self._pages[page.page].append(page)
        self._covers = {page: cover for page, some in self._pages.items() if (cover := SeenCover.among(some))}

    def lines_on(self, page: int) -> list[Line]:
        """What all readers saw there, but for a cover's notes, whose numbers are other shipments'."""
        if cover := self._covers.get(page):
            return cover.own_lines()
        return [line for reading in self._pages[page] for line in reading.lines]

    def added_to(self, evidence: Evidence) -> Evidence:
        on_page: defaultdict[int | None, list[Observation]] = defaultdict(list)
        for seen in evidence.observations:
            on_page[seen.page].append(seen)
        struck = {place for page in self._pages for place in _corrected(on_page[page], self._pages[page])}
        observed = [
            replace(seen, is_corrected=True) if seen.place in struck else seen for seen in evidence.observations
        ]
        observed = with_comments(observed, self._readings[0], evidence.survey.rules)

        on_covers = defaultdict(list)
        for seen in observed:
            if seen.page in self._covers:
                on_covers[seen.page].append(seen)
        pages = tuple(self._described(facts, on_covers[facts.page]) for facts in evidence.pages)
        blank = {facts.page for facts in pages if facts.is_blank}
        scanned = tuple(page for page in evidence.survey.scanned if page not in blank)  # nothing is left to read there
        survey = replace(evidence.survey, page_kinds=tuple(facts.kind for facts in pages), scanned=scanned)
        return replace(evidence, survey=survey, observations=tuple(observed), pages=pages)

    def _described(self, facts: PageFacts, observed: Sequence[Observation]) -> PageFacts:
        if _is_blank(self._pages[facts.page]):
            return PageFacts(facts.page, is_exact=facts.is_exact, is_blank=True)
        if cover := self._covers.get(facts.page):
            said = cover.facts(observed)
            return PageFacts(facts.page, PageKind.COVER, has_heading=True, is_exact=facts.is_exact, cover=said)
        return facts


def _is_blank(readings: Sequence[PageReading]) -> bool:
    """Whether a reader proved it so, and nobody found anything else there. A scanner's own OCR may have."""
    lines = (line for page in readings for line in page.lines)
    has_words = any(not line.hidden or sum(map(str.isalnum, line.text)) > 1 for line in lines)
    return any(page.is_blank for page in readings) and not (has_words or readings[0].is_annotated)


def _corrected(observed: Sequence[Observation], readings: Sequence[PageReading]) -> Iterator[int]:
    """The places of a page's corrected numbers. Nobody strikes out a barcode, so it goes with its printed number."""
    marked = [box for page in readings for box in page.corrected]
    struck = [seen for seen in observed if seen.box and any(_lies_on(box, seen.box, seen.turn) for box in marked)]
    yield from (seen.place for seen in struck)
    values = {seen.value for seen in struck}
    for seen in observed:
        if seen.source is Source.BARCODE and any(
            Levenshtein.distance(seen.value, one) <= MOST_REPAIRED for one in values
        ):
            yield seen.place


def _lies_on(mark: Box, number: Box, turn: int) -> bool:
    here, there = frame(mark, turn), frame(number, turn)
    return here.along(there) > min(here.height, there.height) / 2 and here.shares_row(there)
