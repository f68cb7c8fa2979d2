"""Compares two recommendations for a file page by page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from awbflow.domain.decisions import Disposition, Document, Recommendation
from awbflow.domain.dispositions import PROVED_NEEDLESS, documents_of, pages_of


@dataclass(frozen=True)
class PageFate:
    awbs: tuple[str, ...] = ()
    unfiled: str | None = None
    """Why it is open, or how it is left out."""

    def __str__(self) -> str:
        return " and ".join(filter(None, (*self.awbs, self.unfiled)))


@dataclass(frozen=True)
class PageChange:
    pages: tuple[int, ...]
    was: PageFate
    would_be: PageFate

    @property
    def kind(self) -> str:
        if self.would_be.awbs:
            return "move" if self.was.awbs else "are newly filed"
        return "open" if self.was.awbs else "wait for another reason"


def between(before: Recommendation, after: Recommendation) -> list[PageChange]:
    """What would change. That a page is proved blank, or an old cover, is no change: it is under no wrong number."""
    count = last_page(before, after)
    old, new = (documents_of(one, count) for one in (before, after))
    needless, was, would_be = set(pages_of(new, *PROVED_NEEDLESS)), _fates(old), _fates(new)
    changed = defaultdict(list)
    for page in (page for page in range(1, count + 1) if page not in needless and was[page] != would_be[page]):
        changed[was[page], would_be[page]].append(page)
    return [PageChange(tuple(pages), *fates) for fates, pages in changed.items()]


def last_page(*outcomes: Recommendation) -> int:
    parts = (part.pages for one in outcomes for parts in (one.documents, one.filings) for part in parts)
    return max((page for pages in parts for page in pages), default=0)


def _fates(documents: Sequence[Document]) -> dict[int, PageFate]:
    found = defaultdict[int, PageFate](PageFate)
    for one in documents:
        for page in one.pages:
            awbs, unfiled = found[page].awbs, found[page].unfiled
            if one.disposition is Disposition.FILED and one.awb:
                found[page] = PageFate(tuple(sorted({*awbs, one.awb})), unfiled)
            else:
                found[page] = PageFate(awbs, one.reason or one.disposition)
    return found
