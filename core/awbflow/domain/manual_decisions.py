"""A person's decision on a submission, and the page ranges in it."""

import re
from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from awbflow.domain import dispositions
from awbflow.domain.decisions import Disposition, Document, Filing, Recommendation, Source, by_shipment
from awbflow.domain.dispositions import BY_A_PERSON, PROVED_NEEDLESS, Fate, open_pages, pages_of
from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import Status

_RANGE = re.compile(r"([0-9]{1,6})(?:\s*[-\u2013]\s*([0-9]{1,6}))?")


@dataclass(frozen=True)
class ManualDecision:
    """What a person says of some pages. The others stay as they are. With nothing said, the file is rejected."""

    supersedes: int
    """The version of the decision that the person was looking at."""
    filings: tuple[Filing, ...] = ()
    """One may be without pages. It takes the rest of the open pages, or if none is left the rest of the filed."""
    why: str | None = None
    left_out: tuple[int, ...] = ()
    not_printed: tuple[int, ...] = ()
    accept: bool = False
    """The open pages that are not named go where they are proposed."""
    whole_file: bool = False
    """The filed pages of a case are meant too, by a rejection or by a filing without pages."""

    @property
    def is_rejection(self) -> bool:
        return not (self.filings or self.left_out or self.not_printed or self.accept)

    @property
    def fates(self) -> dict[int, set[Fate]]:
        """What it says of each page that it names."""
        return dispositions.fates(
            [
                *(Document(one.pages, Disposition.FILED, awb=one.awb) for one in self.filings),
                Document(self.left_out, Disposition.LEFT_OUT),
                Document(self.not_printed, Disposition.NOT_PRINTED),
            ]
        )

    def is_met_by(self, filings: Sequence[Filing]) -> bool:
        """Whether these filings do all that it asks."""
        given = ManualDecision(self.supersedes, tuple(filings)).fates
        return not self.is_rejection and all(given.get(page) == fate for page, fate in self.fates.items())


def spelled_out(ruling: ManualDecision, documents: Sequence[Document]) -> ManualDecision:
    """The decision with each page that it means named, and with one filing for each shipment."""
    named, every = ruling.fates, pages_of(documents)
    if beyond := named.keys() - every:
        raise Refused(f"It has no page {min(beyond)}: its last is {len(every)}.")
    if erased := named.keys() & pages_of(documents, Disposition.ERASED):
        raise Refused(f"Page {min(erased)} has been erased.")
    if twice := [page for page, fate in named.items() if len({disposition for disposition, _ in fate}) > 1]:
        raise Refused(f"Page {min(twice)} can be filed, left out or kept unprinted, but only one of these.")
    if sum(not one.pages for one in ruling.filings) > 1:
        raise Refused("With several shipments, say which pages are whose.")
    waiting = dispositions.without([one for one in documents if one.disposition is Disposition.OPEN], named)
    accepted = by_shipment(waiting) if ruling.accept else ()
    if ruling.accept and not (accepted or named or ruling.filings):
        raise Refused("Nothing is proposed for it, so there is nothing to accept.")
    taken = {*named, *(page for one in accepted for page in one.pages)}
    rest = _rest(ruling, documents, taken)
    if not rest and not all(one.pages for one in ruling.filings):
        raise Refused("No page is left for one of the shipments.")
    filings = by_shipment([*(Filing(one.awb, one.pages or rest) for one in ruling.filings), *accepted])
    left_out, not_printed = (tuple(sorted(set(pages))) for pages in (ruling.left_out, ruling.not_printed))
    return replace(ruling, filings=filings, left_out=left_out, not_printed=not_printed, accept=False)


def outcome_of(ruling: ManualDecision, documents: Sequence[Document]) -> Recommendation:
    """What a decision that is spelled out makes of the standing documents. Those that it confirms keep their ties."""
    if ruling.is_rejection:
        ruling = replace(ruling, left_out=pages_to_decide(documents))
    stands, waiting = dispositions.fates(documents), set(open_pages(documents))
    changes = {page: fate for page, fate in ruling.fates.items() if fate != stands[page]}
    decided = list(dispositions.without(documents, changes))
    for one in documents:
        pages: defaultdict[Fate, list[int]] = defaultdict(list)
        for page in one.pages:
            for fate in sorted(changes.pop(page, ())):
                pages[fate].append(page)
        for (disposition, awb), its in pages.items():
            if (disposition, awb) == (one.disposition, one.awb) and waiting.isdisjoint(its):
                decided.append(replace(one, pages=tuple(its)))
            else:
                method = Source.PERSON if awb else None
                decided.append(Document(tuple(its), disposition, one.kind, awb, BY_A_PERSON, method=method))
    outcome = Recommendation.of(dispositions.in_order(decided))
    if not pages_of(decided, Disposition.FILED, Disposition.OPEN, Disposition.NOT_PRINTED):
        return replace(outcome, status=Status.REJECTED)
    return replace(outcome, method=Source.PERSON, weighing=None)


def pages_to_decide(documents: Sequence[Document]) -> tuple[int, ...]:
    """The pages that a decision on the whole file means."""
    return pages_of(one for one in documents if one.disposition not in (*PROVED_NEEDLESS, Disposition.ERASED))


def _rest(ruling: ManualDecision, documents: Sequence[Document], taken: Set[int]) -> tuple[int, ...]:
    """The pages that a filing without any takes. What is left out stays so, unless there is nothing else."""
    waiting = () if ruling.whole_file else open_pages(documents)
    rest = tuple(page for page in waiting if page not in taken)
    if rest or (waiting and (ruling.accept or ruling.left_out or ruling.not_printed)):
        return rest
    others = pages_of(documents, Disposition.FILED, Disposition.OPEN)
    others = others or pages_to_decide(documents)
    return tuple(page for page in others if page not in taken)


def pages_in(text: str, most: int) -> tuple[int, ...]:
    """Parses page ranges, such as 1-3, 7."""
    pages: set[int] = set()
    for part in filter(None, map(str.strip, re.split("[,;]", text))):
        found = _RANGE.fullmatch(part)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= most:
            raise Refused(f"{part[:40]!r} is no page or range of pages from 1 to {most}.")
        pages.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return tuple(sorted(pages))
