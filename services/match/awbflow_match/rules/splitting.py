"""Cuts a file's pages into documents, by their titles, paging, references, parties and numbers."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from awbflow.domain.decisions import PageKind
from awbflow_match.page_facts import PageFacts, Paging
from awbflow_match.rules.papers import CARRIERS_PAPERS, Paper
from awbflow_match.rules.parties import is_among, is_plain, principals
from awbflow_match.thresholds import REFERENCE_SLIPS


def split(pages: Sequence[PageFacts], numbers: Mapping[int, Set[str]]) -> Iterator[tuple[PageFacts, ...]]:
    """Yields each document's pages, and leaves out the blank ones. `numbers` has each page's own AWBs."""
    written = _without_file_paging([one for one in pages if not one.is_blank], numbers)
    orders = Paper(tuple(one for one in written if one.has_heading)).orders
    awaited: set[Paging] = set()
    document: list[PageFacts] = []
    shown: set[str] = set()
    for at, page in enumerate(written):
        if document:
            is_next = _is_next_by_paging(document, page, written[at + 1 : at + 3])
            if page.paging in awaited and not any(map(is_plain, page.parties)):
                is_next = False
            if not _Boundary(document, shown, page, numbers[page.page], is_next, orders).is_within_a_document():
                yield tuple(document)
                awaited.update(_missing_page(document))
                document, shown = [], set()
        document.append(page)
        shown |= numbers[page.page]
    if document:
        yield tuple(document)


class _Boundary:
    """The place between the pages so far and the next one."""

    def __init__(
        self,
        before: Sequence[PageFacts],
        shown: Set[str],
        page: PageFacts,
        own: Set[str],
        is_next: bool | None,
        orders: Set[str],
    ) -> None:
        """`is_next` is what the page's count says, if it has one. `orders` are those of the file's titled pages."""
        self._page, self._is_next = page, is_next
        self._document, self._new = Paper((before[0], before[-1])), Paper((page,))
        self._last = before[-1].paging
        self._is_titled = page.has_heading and page.kind is not PageKind.CONDITIONS
        self._brings_number = not own <= shown
        self._has_other_number = bool(shown) and self._brings_number
        self._has_other_order = self._new.orders.isdisjoint(self._document.orders) and bool(self._new.orders & orders)
        named = list(filter(is_plain, page.parties))
        self._has_one_party = len(principals(named)) <= 1
        self._has_only_letterhead = self._has_one_party and all(is_among(one, self._document.parties) for one in named)

    def is_within_a_document(self) -> bool:
        return not self._starts_anew() and (self._says_it_goes_on() or self._brings_nothing())

    def _starts_anew(self) -> bool:
        page, document = self._page, self._document
        if page.cover or document.facts[0].cover or page.kind in CARRIERS_PAPERS:
            return True
        if page.kind is PageKind.CONDITIONS:
            return self._has_other_number
        if self._new.invoices and document.invoices:
            is_another = not self._shares_invoice()
        else:
            is_another = bool(document.orders) and self._has_other_order
        is_first = page.paging is not None and page.paging.number == 1
        is_other_title = self._is_titled and self._has_other_number
        return is_another or is_first or is_other_title or document.compared_with(self._new).conflicts

    def _says_it_goes_on(self) -> bool:
        if not self._is_titled:
            return bool(self._is_next) or self._shares_invoice()
        # Some programs print the title on every page.
        is_same_kind = self._page.kind is self._document.kind
        if self._is_next is not None:
            return self._is_next and (is_same_kind or (self._has_only_letterhead and not self._brings_number))
        is_later_page = self._document.has_both_sides and self._has_only_letterhead and self._is_plain_page()
        if not (is_same_kind and is_later_page):
            return False
        if self._new.invoices:
            return not self._new.invoices.keys().isdisjoint(self._document.invoices)
        return not self._is_complete() if self._last and self._last.total else not self._new.names_nobody

    def _brings_nothing(self) -> bool:
        """Whether it has nothing of its own but the same letterhead, and so continues the page before it."""
        if self._is_titled or not self._has_only_letterhead or not self._is_plain_page():
            return False
        if self._page.kind is PageKind.CONDITIONS:
            return True
        is_closed = self._document.kind in CARRIERS_PAPERS or self._is_complete()
        return self._is_next is None and (self._new.names_nobody or not is_closed)

    def _is_plain_page(self) -> bool:
        return self._page.is_legible and not self._brings_number and not self._page.other_numbers

    def _is_complete(self) -> bool:
        return self._last is not None and self._last.number == self._last.total

    def _shares_invoice(self) -> bool:
        # A first page names both parties, and the shipper's next invoice is a digit away: only a later page may slip.
        may_slip = self._has_one_party and not (self._document.is_exact and self._new.is_exact)
        distances = (
            Levenshtein.distance(one, other) for one in self._document.invoices for other in self._new.invoices
        )
        return any(distance <= REFERENCE_SLIPS * may_slip for distance in distances)


def _without_file_paging(pages: list[PageFacts], numbers: Mapping[int, Set[str]]) -> list[PageFacts]:
    """Drops a count that runs through several documents, as a fax machine or a PDF editor adds one."""
    counted = [one for one in pages if one.paging and one.paging.number == one.page]
    kinds = {one.kind for one in counted if one.has_heading or one.kind in CARRIERS_PAPERS} - {PageKind.CONDITIONS}
    shipments = {frozenset(numbers[one.page]) for one in counted if len(numbers[one.page]) == 1}
    is_through_the_file = len(counted) > len(pages) / 2 and counted[-1].page == pages[-1].page
    if is_through_the_file and (len(kinds) > 1 or len(shipments) > 1 or not kinds.isdisjoint(CARRIERS_PAPERS)):
        dropped = {one.page for one in counted}
        return [replace(one, paging=None) if one.page in dropped else one for one in pages]
    return pages


def _is_next_by_paging(before: Sequence[PageFacts], page: PageFacts, after: Sequence[PageFacts]) -> bool | None:
    """Whether its own count makes it the document's next page. None if it has none."""
    count, last = page.paging, before[-1].paging
    if count is None:
        return None
    if last and last.total and (last.number == last.total or (count.total not in (None, last.total) and page.is_exact)):
        return False
    if last:
        is_continued_again = count == last and not count.total and count.number > 1
        return count.number == last.number + 1 or is_continued_again
    following = [one.paging and one.paging.number for one in after] + [None, None]
    is_last_page_first = following[0] == count.number - 1 and following[1] != count.number
    return 1 < count.number <= len(before) + 1 and before[0].kind not in CARRIERS_PAPERS and not is_last_page_first


def _missing_page(document: Sequence[PageFacts]) -> list[Paging]:
    """The page that a document still lacks. A later one that bears that count may be its, or the next document's."""
    first = document[0].paging
    is_short = first and first.number == 1 and first.total and len(document) < first.total
    return [Paging(len(document) + 1, first.total)] if first and is_short else []
