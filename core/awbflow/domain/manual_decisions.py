"""A person's decision on a submission, and the page ranges in it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Refused

_RANGE = re.compile(r"([0-9]{1,6})(?:\s*[-\u2013]\s*([0-9]{1,6}))?")


@dataclass(frozen=True)
class ManualDecision:
    supersedes: int
    """The version of the decision that the person was looking at."""
    filings: tuple[Filing, ...] = ()
    """With none, the submission is rejected."""
    why: str | None = None


def cover_all_pages(filings: Sequence[Filing], page_count: int) -> tuple[Filing, ...]:
    """Gives one filing for each shipment. One with no pages takes those that no other has. None may be left over."""
    named = {page for filing in filings for page in filing.pages}
    rest = [page for page in range(1, page_count + 1) if page not in named]
    if beyond := [page for page in named if not 1 <= page <= page_count]:
        raise Refused(f"It has no page {min(beyond)}: its last is {page_count}.")
    takers = sum(not filing.pages for filing in filings)
    if takers > 1:
        raise Refused("With several shipments, say which pages are whose.")
    if bool(rest) != bool(takers):
        raise Refused(
            f"Page {rest[0]} would be filed nowhere." if rest else "No page is left for one of the shipments."
        )
    pages: dict[str, set[int]] = {}
    for filing in filings:
        pages.setdefault(filing.awb, set()).update(filing.pages or rest)
    return tuple(Filing(awb, tuple(sorted(its_pages))) for awb, its_pages in pages.items())


def moved(filings: Sequence[Filing], awb: str, where_to: Mapping[int, Sequence[str]]) -> tuple[Filing, ...]:
    """The filings with some pages of this AWB put under other numbers."""
    pages = {filing.awb: set(filing.pages) for filing in filings}
    for page in sorted(pages.get(awb, set()) & where_to.keys()):
        pages[awb].remove(page)
        for other in where_to[page]:
            pages.setdefault(other, set()).add(page)
    return tuple(Filing(number, tuple(sorted(its_pages))) for number, its_pages in pages.items() if its_pages)


def pages_in(text: str, most: int) -> tuple[int, ...]:
    """Parses page ranges, such as 1-3, 7."""
    pages: set[int] = set()
    for part in filter(None, map(str.strip, re.split("[,;]", text))):
        found = _RANGE.fullmatch(part)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= most:
            raise Refused(f"{part[:40]!r} is no page or range of pages from 1 to {most}.")
        pages.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return tuple(sorted(pages))
