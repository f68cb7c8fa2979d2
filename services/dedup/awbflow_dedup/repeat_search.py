"""Finds the originals of a filing's pages: the cheapest proof first, and each step only for the pages that are left."""

import time
from collections.abc import Callable, Collection, Sequence, Set
from dataclasses import dataclass
from functools import partial

import structlog

from awbflow.domain.errors import Erased, Failed
from awbflow.domain.screening import Evidence, Original, Repeat, RepeatStatus, Unchecked
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.telemetry.logs import describe
from awbflow_dedup.archive.cache import Archived
from awbflow_dedup.compare.types import ComparedFile
from awbflow_dedup.fingerprint_cache import FingerprintCache
from awbflow_dedup.originals import Filed

log = structlog.get_logger()


@dataclass(frozen=True)
class _Source:
    paper: Callable[[], ComparedFile]
    original: Callable[[int], Original]


class RepeatSearch:
    def __init__(self, filed: Filed, pages: Collection[int], fingerprints: FingerprintCache, seconds: float) -> None:
        self.repeats: dict[int, Repeat] = {}
        self._amended: dict[int, Original] = {}
        self.unchecked: Unchecked | None = None
        self._filed = filed
        self._pages = pages
        self._fingerprints = fingerprints
        self._ends_at = time.monotonic() + seconds

    @property
    def not_held(self) -> list[int]:
        held = {page for page, repeat in self.repeats.items() if repeat.standing is RepeatStatus.HELD}
        return [page for page in self._pages if page not in held]

    @property
    def pages_left(self) -> list[int]:
        """The pages that a comparison could still hold."""
        return self._filed.comparable(self.not_held)

    @property
    def amendments(self) -> dict[int, Original]:
        return {page: self._amended[page] for page in self.not_held if page in self._amended}

    def among_same_files(self, earlier: Sequence[Filed]) -> None:
        for other in (other for other in earlier if other.sha256 == self._filed.sha256):
            for page in set(other.pages).intersection(self._pages):
                same = Repeat(page, Original(page, other.filing_id), Evidence.SAME_FILE, RepeatStatus.HELD)
                self.repeats.setdefault(page, same)

    def among_filings(self, earlier: Sequence[Filed]) -> None:
        sources = [
            _Source(
                partial(self._fingerprints.paper, other.sha256, other.clean, pages, other.submission_id),
                partial(Original, filing_id=other.filing_id),
            )
            for other in earlier
            # The other pages of the very same file are pages of this one too, and those repeat nothing.
            if other.sha256 != self._filed.sha256 and (pages := other.comparable(other.pages))
        ]
        self._among(sources)

    def spare(self, kept: Collection[int], repeats: Set[Original]) -> None:
        """Never holds a page that went on for a repeat of it, which someone may have released for differing."""
        self.repeats = {
            page: one for page, one in self.repeats.items() if not (page in kept and one.original in repeats)
        }

    def among_archived(self, documents: Sequence[Archived], unchecked: Unchecked | None) -> None:
        if same := next((one for one in documents if one.sha256 == self._filed.sha256), None):
            for page in self.not_held:
                self.repeats[page] = Repeat(
                    page, Original(page, document=same.id), Evidence.SAME_FILE, RepeatStatus.HELD
                )
        sources = [
            _Source(
                partial(self._fingerprints.paper, one.sha256, one.clean, range(1, one.pages + 1)),
                partial(Original, document=one.id),
            )
            for one in documents
        ]
        self._among(sources)
        self.unchecked = unchecked or self.unchecked  # the archive's cause comes first, since waiting may cure it

    def _among(self, sources: Sequence[_Source]) -> None:
        if not (sources and self.pages_left):
            return
        usable = [(source, paper) for source in sources if (paper := self._paper(source))]
        try:
            filed = self._filed
            new = self._fingerprints.paper(filed.sha256, filed.clean, self.pages_left, filed.submission_id)
            seconds = max(0, self._ends_at - time.monotonic())
            comparison = self._fingerprints.comparer.compare(new, [paper for _, paper in usable], seconds)
        except (Failed, MissingObject, Erased) as error:
            self._give_up(error)
            return
        if not comparison.is_complete:
            self.unchecked = self.unchecked or Unchecked.TIME_LIMIT
        for change in comparison.changes:
            self._amended.setdefault(change.page, usable[change.paper][0].original(change.original_page))
        for one in comparison.likenesses:
            standing = RepeatStatus.POSSIBLE if one.evidence is Evidence.ALIKE else RepeatStatus.HELD
            if standing is RepeatStatus.HELD or one.page not in self.repeats:
                original = usable[one.paper][0].original(one.original_page)
                self.repeats[one.page] = Repeat(
                    one.page, original, one.evidence, standing, one.distance, one.similarity
                )

    def _paper(self, source: _Source) -> ComparedFile | None:
        """An original's fingerprints, or None if it fails: that must not keep the others from being compared."""
        if time.monotonic() > self._ends_at:
            self.unchecked = self.unchecked or Unchecked.TIME_LIMIT
            return None
        try:
            return source.paper()
        except (Failed, MissingObject, Erased) as error:
            self._give_up(error)
            return None

    def _give_up(self, error: Exception) -> None:
        """Notes that the check is incomplete. Printing a repeat is cheaper than holding up a document."""
        log.warning("comparison_failed", error=describe(error))
        self.unchecked = self.unchecked or Unchecked.COMPARISON_FAILED
