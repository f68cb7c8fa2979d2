"""Cuts a file's pages into documents, by their headings, paging, references, parties and numbers."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz.distance import Levenshtein

from awbflow.domain.decisions import PageKind
from awbflow.domain.references import reference_key
from awbflow_match.page_facts import Cover, PageFacts, Party, Reference, ReferenceKind
from awbflow_match.rules.parties import Comparison, compare, is_among, is_plain, principals
from awbflow_match.thresholds import MOST_PARTIES, REFERENCE_SLIPS

CARRIERS_PAPERS = (PageKind.LABEL, PageKind.WAYBILL)
SHIPPERS_PAPERS = (PageKind.INVOICE, PageKind.PACKING_LIST, PageKind.CCD)
MAIN_PAPERS = (*CARRIERS_PAPERS, *SHIPPERS_PAPERS)
"""Each is about one shipment, so it needs a tie of its own. Other kinds are supporting papers."""


@dataclass(frozen=True, eq=False)
class Paper:
    """A document as it was cut, before anything is decided of it."""

    facts: tuple[PageFacts, ...]
    submission: str | None = None
    """None in the file that is being decided."""

    @cached_property
    def pages(self) -> tuple[int, ...]:
        return tuple(one.page for one in self.facts)

    @cached_property
    def kind(self) -> PageKind:
        return self.facts[0].kind

    @property
    def cover(self) -> Cover | None:
        return self.facts[0].cover if len(self.facts) == 1 else None

    @cached_property
    def parties(self) -> tuple[Party, ...]:
        return tuple(dict.fromkeys(party for one in self.facts for party in one.parties))[:MOST_PARTIES]

    @cached_property
    def references(self) -> tuple[Reference, ...]:
        return tuple(dict.fromkeys(reference for one in self.facts for reference in one.references))

    @cached_property
    def invoices(self) -> dict[str, bool]:
        """The keys of its invoice numbers, each with whether it was read without doubt."""
        found = sorted((one.is_sure, one.value) for one in self.references if one.kind is ReferenceKind.INVOICE)
        return {reference_key(value): is_sure for is_sure, value in found}

    @cached_property
    def reference_keys(self) -> set[str]:
        return {reference_key(one.value) for one in self.references}

    @cached_property
    def is_exact(self) -> bool:
        return all(one.is_exact for one in self.facts)

    @property
    def names_nobody(self) -> bool:
        return not self.invoices and not any(map(is_plain, self.parties))

    def compared_with(self, other: "Paper") -> Comparison:
        return compare(self.parties, other.parties, is_exact=self.is_exact and other.is_exact)


def split(pages: Sequence[PageFacts], numbers_on: Callable[[int], Set[str]]) -> Iterator[tuple[PageFacts, ...]]:
    """Yields each document's pages, and leaves out the blank ones. `numbers_on` gives a page's own AWBs."""
    written = [one for one in pages if not one.is_blank]
    document: list[PageFacts] = []
    numbers: set[str] = set()
    for at, page in enumerate(written):
        own = numbers_on(page.page)
        if document and not _continues(document, numbers, page, own, written[at + 1 : at + 3]):
            yield tuple(document)
            document, numbers = [], set()
        document.append(page)
        numbers |= own
    if document:
        yield tuple(document)


def _continues(
    before: Sequence[PageFacts], numbers: Set[str], page: PageFacts, own: Set[str], after: Sequence[PageFacts]
) -> bool:
    if page.cover or before[0].cover:
        return False
    document, new = Paper((before[0], before[-1])), Paper((page,))
    named = list(filter(is_plain, page.parties))
    has_only_letterhead = len(principals(named)) <= 1 and all(is_among(one, document.parties) for one in named)
    # A first page names both parties, and the shipper's next invoice is a digit away: only a later page may slip.
    shares_invoice = _shares_invoice(document, new, may_slip=len(principals(named)) <= 1)
    if shares_invoice is False or (page.kind is not PageKind.CONDITIONS and document.compared_with(new).conflicts):
        return False
    is_next = _is_next_by_paging(before, page, after)
    if page.kind in CARRIERS_PAPERS:
        return False
    if page.has_heading and page.kind is not PageKind.CONDITIONS:  # some programs print the title on every page
        is_same_kind = page.kind is document.kind
        if is_next is None:
            is_next = is_same_kind and has_only_letterhead and _repeats_title(document, new)
        return is_next and (is_same_kind or has_only_letterhead) and own <= numbers
    if shares_invoice or is_next:
        return is_next is not False or _number_of(page) != 1
    if not page.is_legible or (is_next is False and page.kind is not PageKind.CONDITIONS):
        return False
    # Nothing says that it goes on, so it must bring nothing of its own.
    is_stray_invoice = bool(new.invoices) and document.kind in CARRIERS_PAPERS
    return has_only_letterhead and own <= numbers and not page.other_numbers and not is_stray_invoice


def _shares_invoice(document: Paper, page: Paper, *, may_slip: bool) -> bool | None:
    """Whether they give one invoice number, perhaps but for a scan's slips. None if either gives none."""
    if not (document.invoices and page.invoices):
        return None
    slips = REFERENCE_SLIPS if may_slip and not (document.is_exact and page.is_exact) else 0
    return any(Levenshtein.distance(one, other) <= slips for one in document.invoices for other in page.invoices)


def _repeats_title(document: Paper, new: Paper) -> bool:
    """Whether a titled page with no count of its own is a later one: it lacks the first's parties, and is its like."""
    page, count = new.facts[0], document.facts[-1].paging
    if len(principals(document.parties)) < 2 or not page.is_legible or page.other_numbers:
        return False
    if new.invoices:
        return not new.invoices.keys().isdisjoint(document.invoices)
    return count.number < count.total if count and count.total else any(map(is_plain, page.parties))


def _is_next_by_paging(before: Sequence[PageFacts], page: PageFacts, after: Sequence[PageFacts]) -> bool | None:
    """Whether its own count makes it the document's next page. None if it has none."""
    number, last = _number_of(page), _number_of(before[-1])
    if number is None:
        return None
    if last is not None:
        return number == last + 1 or (number == last > 1 and len(before) == last)  # or "continued" once more
    following = [*map(_number_of, after), None, None]
    is_upside_down_pile = following[0] == number - 1 and following[1] != number
    return 1 < number <= len(before) + 1 and before[0].kind not in CARRIERS_PAPERS and not is_upside_down_pile


def _number_of(page: PageFacts) -> int | None:
    return page.paging.number if page.paging else None
