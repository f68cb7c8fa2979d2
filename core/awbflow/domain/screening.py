"""What screening for repeats can find."""

from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, replace
from enum import StrEnum

_RESEND_PAGES, _RESEND_PERCENT = 5, 70


class Screened(StrEnum):
    CLEAN = "clean"
    CLEAN_UNCHECKED = "clean_unchecked"
    REJECTED = "rejected"
    SPLIT = "split"
    KEPT_WHOLE = "kept_whole"


class Unchecked(StrEnum):
    """Why pages went on without being compared with all that they might repeat."""

    ARCHIVE_OFF = "archive_off"
    ARCHIVE_NO_TOKEN = "archive_no_token"
    ARCHIVE_TOKEN_EXPIRED = "archive_token_expired"
    ARCHIVE_TIMEOUT = "archive_timeout"
    ARCHIVE_UNREACHABLE = "archive_unreachable"
    ARCHIVE_BAD_REPLY = "archive_bad_reply"
    UNREADABLE_IN_ARCHIVE = "unreadable_in_archive"
    """A document there is locked, damaged or past a limit. Waiting cannot help."""
    COMPARISON_FAILED = "comparison_failed"
    TIME_LIMIT = "time_limit"

    @property
    def is_archive_fault(self) -> bool:
        return self.startswith("archive_")


class Evidence(StrEnum):
    SAME_FILE = "same_file"
    SAME_PAGE = "same_page"
    """The canonical page hashes are equal."""
    SAME_CONTENT = "same_content"
    """The pages were aligned, and nothing on either is missing from the other."""
    ALIKE = "alike"
    """They look or read alike, but neither that they are the same nor that they differ was proved."""


class RepeatStatus(StrEnum):
    """Whether a page that has an original is held back, or why it is printed."""

    HELD = "held"
    """It is not printed. With any other standing it is."""
    POSSIBLE = "possible"
    KEPT_WHOLE = "kept_whole"
    RELEASED = "released"


class Likeness(StrEnum):
    """How a page that is like an earlier one is listed for people."""

    POSSIBLE = "possible"
    AMENDED = "amended"
    HELD = "held"


@dataclass(frozen=True, slots=True)
class Original:
    """A page of a filing, or else of a document in the archive."""

    page: int
    filing_id: str | None = None
    document: str | None = None


@dataclass(frozen=True, slots=True)
class Repeat:
    page: int
    original: Original
    evidence: Evidence
    standing: RepeatStatus
    distance: int | None = None
    """Bits between the perceptual hashes."""
    similarity: int | None = None
    """Of the texts, from 0 to 100."""


@dataclass(frozen=True)
class Screening:
    """The result of screening one filing."""

    pages: tuple[int, ...]
    repeats: tuple[Repeat, ...] = ()
    """At most one for each page, in order."""
    unchecked: Unchecked | None = None

    @property
    def kept_pages(self) -> tuple[int, ...]:
        held = self._pages_that_are(RepeatStatus.HELD)
        return tuple(page for page in self.pages if page not in held)

    @property
    def outcome(self) -> Screened:
        if self._pages_that_are(RepeatStatus.HELD):
            return Screened.SPLIT if self.kept_pages else Screened.REJECTED
        if self._pages_that_are(RepeatStatus.KEPT_WHOLE):
            return Screened.KEPT_WHOLE
        return Screened.CLEAN_UNCHECKED if self.unchecked else Screened.CLEAN

    @property
    def is_resend(self) -> bool:
        proven = sum(repeat.evidence is not Evidence.ALIKE for repeat in self.repeats)
        return proven > _RESEND_PAGES and 100 * proven >= _RESEND_PERCENT * len(self.pages)

    def open_pages(self, batched: Set[int]) -> list[int]:
        """The pages that another screening may judge anew: the held, and the unchecked that can still be held."""
        if not self.unchecked:
            return sorted(self._pages_that_are(RepeatStatus.HELD))
        beyond_recall = batched | self._pages_that_are(RepeatStatus.RELEASED)
        return [page for page in self.pages if page not in beyond_recall]

    def rescreened(
        self, pages: Collection[int], found: Mapping[int, Repeat], unchecked: Unchecked | None
    ) -> "Screening":
        """A copy with these pages judged anew. If that is none of them, nothing has been checked either."""
        repeats = {repeat.page: repeat for repeat in self.repeats if repeat.page not in pages} | dict(found)
        if unchecked and unchecked.is_archive_fault:  # its silence takes back nothing that it has shown
            repeats |= {
                one.page: one for one in self.repeats if one.standing is RepeatStatus.HELD and one.original.document
            }
        in_order = tuple(repeats[page] for page in sorted(repeats))
        return Screening(self.pages, in_order, unchecked if pages else self.unchecked)

    def with_holds_only_on(self, proofs: Collection[Evidence]) -> "Screening":
        weak = {one.page for one in self.repeats if one.standing is RepeatStatus.HELD and one.evidence not in proofs}
        return self.with_status(weak, RepeatStatus.POSSIBLE)

    def with_released(self, pages: Collection[int]) -> "Screening":
        """A copy in which those of these pages that are held are released."""
        return self.with_status(self._pages_that_are(RepeatStatus.HELD).intersection(pages), RepeatStatus.RELEASED)

    def whole(self) -> "Screening":
        """A copy that prints its repeats too if any page is kept, for a site that does not split files."""
        held = self._pages_that_are(RepeatStatus.HELD)
        return self.with_status(held, RepeatStatus.KEPT_WHOLE) if self.kept_pages else self

    def with_status(self, pages: Set[int], standing: RepeatStatus) -> "Screening":
        repeats = (replace(one, standing=standing) if one.page in pages else one for one in self.repeats)
        return replace(self, repeats=tuple(repeats))

    def _pages_that_are(self, standing: RepeatStatus) -> set[int]:
        return {repeat.page for repeat in self.repeats if repeat.standing is standing}
