"""All that a decision takes from a file. With a list version, it is enough to repeat the decision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from awbflow.domain.decisions import Caption, Observation, PageKind, Source
from awbflow.domain.formats import NumberFormat, passes_check_digit, valid_but_for_a_digit
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import Rules
from awbflow.domain.reading import SPOTTER, Depth, LooseEnd
from awbflow.domain.ties import Carrier
from awbflow_match.page_facts import PageFacts
from awbflow_match.thresholds import CLEAR_CONFIDENCE, MOST_LEADING_ZEROS

NAMES = (Source.UPLOAD, Source.FILE_NAME, Source.FOLDER, Source.SUBJECT, Source.MAIL_TEXT)
"""The sources that speak of a whole file."""
EXACT = (*NAMES, Source.TEXT, Source.BARCODE)


@dataclass(frozen=True)
class FileSummary:
    """What was looked at, how hard and by which readers, whether or not they saw a number."""

    rules: Rules
    readers: dict[str, str]
    page_kinds: tuple[PageKind, ...]
    scanned: tuple[int, ...]
    """The pages that need OCR."""
    depth: Depth
    shortfall: Reason | None
    unanswered: tuple[LooseEnd, ...]
    """Captions on scanned pages with no number by them, and barcodes that were not decoded."""
    illegible: tuple[int, ...] = ()
    """Pages of which the fast read made nothing, though they are not blank."""
    read_whole: tuple[int, ...] = ()
    carrier: Carrier | None = None
    """The PDF that the file was attached inside."""
    mails: tuple[str, ...] = ()
    """The mails that it came in, outermost first."""
    is_mail_text: bool = False

    @property
    def pages(self) -> int:
        return len(self.page_kinds)


@dataclass(frozen=True)
class Evidence:
    survey: FileSummary
    observations: tuple[Observation, ...]
    pages: tuple[PageFacts, ...] = ()
    """One for each page, or none if they are not to be had."""
    relatives: Mapping[str, "Evidence"] = field(default_factory=dict)
    """Of the other files in the same mail or ZIP file, by submission."""


def is_clear(seen: Observation) -> bool:
    """Whether a strong OCR reader was sure of every character."""
    if seen.source is not Source.OCR or seen.reader == SPOTTER:
        return False
    return min(seen.confidence, *(doubt.confidence for doubt in seen.doubts), 1.0) >= CLEAR_CONFIDENCE


def is_placeholder(value: str) -> bool:
    return len(set(value)) == 1 or value.startswith("0" * (MOST_LEADING_ZEROS + 1))


def misread_from(seen: Observation, formats: Sequence[NumberFormat]) -> set[str]:
    """The numbers of which an optical reading may be a slip, unless its caption says that it is something else."""
    if seen.source is not Source.OCR or seen.caption is Caption.CONTRARY:
        return set()
    if seen.is_whole:
        return valid_but_for_a_digit(seen.value, formats)
    # A stamp hides a digit, or a speck adds one.
    value, cuts = seen.value, range(len(seen.value) + 1)
    others: list[str] = []
    if any(len(value) == one.length - 1 for one in formats):
        others += (value[:at] + digit + value[at:] for at in cuts for digit in "0123456789")
    if any(len(value) == one.length + 1 for one in formats):
        others += (value[:at] + value[at + 1 :] for at in cuts)
    return {other for other in others if passes_check_digit(other, formats)}
