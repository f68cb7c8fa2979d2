"""What screening for repeats can find."""

from dataclasses import dataclass
from enum import StrEnum

_RESEND_PAGES, _RESEND_SHARE = 5, 0.7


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
    def is_the_archives(self) -> bool:
        return self.startswith("archive_")


class Evidence(StrEnum):
    SAME_FILE = "same_file"
    SAME_PAGE = "same_page"
    """The canonical page hashes are equal."""
    SAME_CONTENT = "same_content"
    """The pages were aligned, and nothing on either is missing from the other."""
    ALIKE = "alike"
    """They look or read alike, but neither that they are the same nor that they differ was proved."""


class Standing(StrEnum):
    """Of a page that has an original."""

    HELD = "held"
    """It is not printed. With any other standing it is."""
    POSSIBLE = "possible"
    KEPT_WHOLE = "kept_whole"
    RELEASED = "released"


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
    standing: Standing
    distance: int | None = None
    """Bits between the perceptual hashes."""
    similarity: int | None = None
    """Of the texts, from 0 to 100."""


def outcome_of(pages: int, repeats: list[Repeat], unchecked: Unchecked | None) -> Screened:
    standings = [repeat.standing for repeat in repeats]
    if held := standings.count(Standing.HELD):
        return Screened.REJECTED if held == pages else Screened.SPLIT
    if Standing.KEPT_WHOLE in standings:
        return Screened.KEPT_WHOLE
    return Screened.CLEAN_UNCHECKED if unchecked else Screened.CLEAN


def is_resend(pages: int, repeats: list[Repeat]) -> bool:
    proven = sum(repeat.evidence is not Evidence.ALIKE for repeat in repeats)
    return proven > _RESEND_PAGES and proven >= _RESEND_SHARE * pages
