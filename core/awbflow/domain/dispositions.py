"""What becomes of each page of a file, and how a new decision is made from the documents of the standing one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from awbflow.domain.decisions import Disposition, Document, Recommendation, Source
from awbflow.domain.outcomes import HELD, ONLY_A_PERSON_RELEASES, UNAIDED, Reason, Status
from awbflow.domain.ties import Tie, TieKind

Documents = tuple[Document, ...]
Fate = tuple[Disposition, str | None]
"""What is decided of a page, and the AWB that it is filed under or proposed for."""

BY_A_PERSON = Tie(TieKind.PERSON)
PROVED_NEEDLESS = (Disposition.BLANK, Disposition.OLD_COVER)
_BY_A_NUMBER = (TieKind.OWN_NUMBER, TieKind.MASTER_NUMBER, TieKind.INVOICE_NUMBER, TieKind.LIST_REFERENCE)


def documents_of(outcome: Recommendation, page_count: int | None) -> Documents:
    """Any decision's documents. If it was made without any, its pages that are not filed are open, or rejected."""
    if outcome.documents:
        return outcome.documents
    tie = BY_A_PERSON if outcome.method is Source.PERSON else None
    filed = [
        Document(one.pages, Disposition.FILED, awb=one.awb, tie=tie, method=outcome.method, weighing=outcome.weighing)
        for one in outcome.filings
    ]
    rest = set(range(1, (page_count or 0) + 1)).difference(pages_of(filed))
    if outcome.status not in HELD:
        return in_order([*filed, Document(tuple(sorted(rest)), Disposition.LEFT_OUT, tie=BY_A_PERSON)])
    waits = Document((), Disposition.OPEN, reason=outcome.reason, weighing=outcome.weighing)
    proposals = () if outcome.reason in UNAIDED else outcome.proposals
    proposed = only([replace(waits, pages=one.pages, awb=one.awb) for one in proposals], rest)
    return in_order([*filed, *proposed, replace(waits, pages=tuple(sorted(rest.difference(pages_of(proposed)))))])


def pages_of(documents: Iterable[Document], *dispositions: Disposition) -> tuple[int, ...]:
    """The pages of the documents with these dispositions, or with none given of all."""
    wanted = (one for one in documents if not dispositions or one.disposition in dispositions)
    return tuple(sorted({page for one in wanted for page in one.pages}))


def open_pages(documents: Iterable[Document]) -> tuple[int, ...]:
    return pages_of(documents, Disposition.OPEN)


def pages_open_for(documents: Iterable[Document], reasons: Collection[Reason]) -> tuple[int, ...]:
    return open_pages(one for one in documents if one.reason in reasons)


def fates(documents: Iterable[Document]) -> dict[int, set[Fate]]:
    found = defaultdict(set)
    for one in documents:
        for page in one.pages:
            found[page].add((one.disposition, one.awb))
    return dict(found)


def only(documents: Iterable[Document], pages: Iterable[int]) -> Documents:
    wanted = set(pages)
    return in_order(replace(one, pages=tuple(page for page in one.pages if page in wanted)) for one in documents)


def without(documents: Sequence[Document], pages: Iterable[int]) -> Documents:
    return only(documents, set(pages_of(documents)).difference(pages))


def replaced(documents: Sequence[Document], others: Sequence[Document]) -> Documents:
    """The documents, with the others in the place of whatever had their pages."""
    return in_order([*without(documents, pages_of(others)), *others])


def in_order(documents: Iterable[Document]) -> Documents:
    """Those that have pages, by their first."""
    return tuple(sorted((one for one in documents if one.pages), key=lambda one: one.pages[0]))


def has_erased_pages(documents: Iterable[Document]) -> bool:
    return any(one.disposition is Disposition.ERASED for one in documents)


def is_by_a_person(document: Document) -> bool:
    return document.tie == BY_A_PERSON


def is_final(status: str, documents: Sequence[Document]) -> bool:
    """Whether nothing is left for the system to decide: no page is open, or only a person can release them."""
    return status not in HELD or (bool(documents) and not _left_to_the_system(documents))


def is_same(standing: Sequence[Document], outcome: Recommendation, page_count: int | None) -> bool:
    """Whether the outcome gives each page the fate, the proposal and the reason that it has."""

    def said(documents: Iterable[Document]) -> set[object]:
        return {(page, one.disposition, one.awb, one.reason) for one in documents for page in one.pages}

    return said(standing) == said(documents_of(outcome, page_count))


def merged(
    standing: Sequence[Document], fresh: Recommendation, page_count: int | None, *, has_lost_relatives: bool = False
) -> Recommendation:
    """A new recommendation, taken only for the open pages that the system may still decide."""
    free = _left_to_the_system(standing)
    if (has_lost_relatives or has_erased_pages(standing)) and (fresh.documents or fresh.filings):
        free -= _moved_since(standing, documents_of(fresh, page_count))
    kept = without(standing, free)
    if not kept or (not fresh.documents and all(one.disposition in PROVED_NEEDLESS for one in kept)):
        return fresh
    if fresh.reason in UNAIDED:  # too late for that, since its other pages show what was read
        fresh = Recommendation(Status.NEEDS_REVIEW, Reason.NOT_AUTOMATED)
    anew = documents_of(fresh, page_count)
    taken = only(_unless_overruled(anew, kept), free)
    return Recommendation.of(replaced(standing, taken))


def reopened(
    documents: Sequence[Document],
    awb: str,
    pages: Collection[int],
    reason: Reason,
    *,
    still_filed: Collection[int] = (),
    where_to: Mapping[int, Sequence[str]] | None = None,
) -> Documents:
    """The documents with these pages of a shipment open again, and proposed for it or for `where_to`.

    A page that is `still_filed` meanwhile is in two documents: one filed and one open.
    """
    filed = only((one for one in documents if one.disposition is Disposition.FILED), pages)
    ours, others = [one for one in filed if one.awb == awb], [one for one in filed if one.awb != awb]
    proposed = [*moved(ours, awb, where_to or {}), *others]
    waiting = [replace(one, disposition=Disposition.OPEN, reason=reason) for one in proposed]
    if where_to is None:  # what is open already keeps its reason and its proposal
        already = only((one for one in documents if one.disposition is Disposition.OPEN), pages)
        waiting = [*without(waiting, pages_of(already)), *already]
    return replaced(documents, [*only(ours, still_filed), *others, *waiting])


def moved(
    documents: Iterable[Document], awb: str, where_to: Mapping[int, Sequence[str]], method: Source | None = None
) -> Documents:
    """The documents with some pages of this AWB put under the numbers to which their originals have gone."""
    found: list[Document] = []
    for one in documents:
        is_ours = one.disposition is Disposition.FILED and one.awb == awb
        leaving = [page for page in one.pages if is_ours and page in where_to]
        found += without([one], leaving)
        for other in dict.fromkeys(other for page in leaving for other in where_to[page]):
            pages = tuple(page for page in leaving if other in where_to[page])
            found.append(Document(pages, one.disposition, one.kind, other, Tie(TieKind.REPEAT), method=method))
    return in_order(found)


def _left_to_the_system(documents: Sequence[Document]) -> set[int]:
    return set(open_pages(documents)).difference(pages_open_for(documents, ONLY_A_PERSON_RELEASES))


def _moved_since(standing: Sequence[Document], fresh: Sequence[Document]) -> set[int]:
    """The pages that may be given to another shipment only because their own has been erased, and is no rival now."""
    proposed = {page: one.awb for one in standing if one.disposition is Disposition.OPEN for page in one.pages}
    return {
        page
        for one in fresh
        for page in one.pages
        if one.awb != proposed.get(page) and (proposed.get(page) or not (one.tie and one.tie.kind in _BY_A_NUMBER))
    }


def _unless_overruled(fresh: Sequence[Document], kept: Sequence[Document]) -> list[Document]:
    """Leaves open each document whose tie rests on a page that is filed elsewhere, or is held for a person."""
    stands = fates(one for one in kept if one.disposition in (Disposition.FILED, Disposition.OPEN))
    shipments = {one.awb for one in kept if one.disposition is Disposition.FILED}
    filed = [one for one in fresh if one.disposition is Disposition.FILED]
    resting_on: defaultdict[int, list[Document]] = defaultdict(list)
    for one in filed:
        tied_to = [one.tie.page] if one.tie and one.tie.page and not one.tie.submission else []
        for page in (*one.pages, *tied_to):
            resting_on[page].append(one)
    doubted = [one for one in filed if one.tie and one.tie.kind is TieKind.ONLY_SHIPMENT and shipments - {one.awb}]
    for page, fate in stands.items():
        doubted += (one for one in resting_on[page] if (Disposition.FILED, one.awb) not in fate)
    overruled = set()
    while doubted:
        if (one := doubted.pop()) not in overruled:
            overruled.add(one)
            doubted += (other for page in one.pages if page not in stands for other in resting_on[page])
    in_doubt = {one: replace(one, disposition=Disposition.OPEN, reason=Reason.SEVERAL_TIES) for one in overruled}
    return [in_doubt.get(one, one) for one in fresh]
