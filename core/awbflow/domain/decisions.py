"""The types of observations, documents, filings, recommendations, pins and decisions."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Protocol

from awbflow.domain.archive import ArchiveAnswer
from awbflow.domain.outcomes import FOREMOST, Reason, Status
from awbflow.domain.printing import Tier
from awbflow.domain.reading import Box, Doubt, Hidden
from awbflow.domain.ties import Tie

SYSTEM = "system"


class Source(StrEnum):
    """Where a number was seen, in the order of our trust. The best source of a match is its method."""

    UPLOAD = "upload"
    FILE_NAME = "filename"
    FOLDER = "folder"
    """The name of a folder or ZIP file that it came in."""
    SUBJECT = "subject"
    MAIL_TEXT = "mail_text"
    TEXT = "text"
    BARCODE = "barcode"
    OCR = "ocr"
    REPAIR = "repair"
    REFERENCE = "reference"
    """Only ever a method: the list gave the number for a reference on the page."""
    ARCHIVE = "archive"
    """Only ever a method: the number is unlisted, and the archive vouched for it."""
    PERSON = "person"


class Caption(StrEnum):
    """What the page says that a number is."""

    NUMBER = "number"
    """A shipment's number."""
    MENTION = "mention"
    """Perhaps one: it stands close by a title or a carrier's name."""
    MASTER = "master"
    """The master number of a multi-piece shipment, on the label of one piece."""
    CONTRARY = "contrary"
    """Something else, such as a phone or account number."""
    SENTENCE = "sentence"
    """It stands in a sentence, which does not plainly give it as this shipment's."""
    OTHER_SHIPMENT = "other_shipment"
    """Another shipment's, as after "replaces", "return of" or "previous"."""
    REPLY = "reply"
    """It is in the subject of a reply, and so may be left over from the last shipment."""


class PageKind(StrEnum):
    LABEL = "label"
    WAYBILL = "waybill"
    INVOICE = "invoice"
    PACKING_LIST = "packing_list"
    CCD = "ccd"
    CERTIFICATE = "certificate"
    SAFETY_SHEET = "safety_sheet"
    DECLARATION = "declaration"
    STATEMENT = "statement"
    MANIFEST = "manifest"
    LETTER = "letter"
    CONDITIONS = "conditions"
    COVER = "cover"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Observation:
    value: str
    """Without separators or carrier prefix. A character that could not be read is a question mark."""
    source: Source
    reader: str
    reader_version: str
    page: int | None = None
    box: Box | None = None
    confidence: float = 1.0
    place: int = 0
    """Shared by all sightings of one printed number."""
    turn: int = 0
    look: str = ""
    doubts: tuple[Doubt, ...] = ()
    """By index in the value."""
    hidden: Hidden | None = None
    is_whole: bool = True
    """It has the shape of one of the site's formats, and is not part of a longer number or code."""
    is_enclosed: bool = False
    """Letters are stuck to both its ends, as in the version stamp on a label."""
    caption: Caption | None = None
    is_prefixed: bool = False
    is_lookalike: bool = False
    """It is written like a date, a phone number or an HS code."""
    is_corrected: bool = False
    """It is struck through, has digits written above it by hand, or a sticky note contradicts it."""


@dataclass(frozen=True, slots=True)
class Filing:
    awb: str
    pages: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Weighing:
    """The estimated risk of the number that the hard rules let through."""

    awb: str
    slice: str
    basis: str
    """The slice whose record gave q: that one, or a parent."""
    q: float
    """The chance that accepting it is wrong."""
    accept_to: float
    reject_from: float
    pages: tuple[int, ...] = ()
    others: tuple["Weighing", ...] = ()
    """With `pages`, all that would have been filed of a case that is decided unaided, and so has no documents."""


class Disposition(StrEnum):
    """What becomes of a document's pages."""

    FILED = "filed"
    OPEN = "open"
    BLANK = "blank"
    OLD_COVER = "old_cover"
    LEFT_OUT = "left_out"
    """By a person, as a fax cover is."""
    NOT_PRINTED = "not_printed"
    """A person keeps it without printing it, as a statement of many AWBs is."""
    ERASED = "erased"
    """With their shipment. The file's other pages stay."""


@dataclass(frozen=True, slots=True)
class Document:
    """Pages of a submission that belong together, and what is decided of them."""

    pages: tuple[int, ...]
    disposition: Disposition
    kind: PageKind = PageKind.OTHER
    awb: str | None = None
    """What it is filed under. For an open one, what is proposed."""
    tie: Tie | None = None
    reason: Reason | None = None
    """Why it is open."""
    method: Source | None = None
    """How its shipment's number was read."""
    is_hard_read: bool = False
    """That number is only on pages that had to be read whole."""
    weighing: Weighing | None = None


@dataclass(frozen=True, slots=True)
class Recommendation:
    status: Status
    reason: Reason | None = None
    method: Source | None = None
    filings: tuple[Filing, ...] = ()
    """A case may have some too: only its other pages are open."""
    proposals: tuple[Filing, ...] = ()
    """Where a person might file the open pages. Nothing is filed by them."""
    weighing: Weighing | None = None
    documents: tuple[Document, ...] = ()
    """In order, with every page in one. There are none if the file was not cut, or a person must decide unaided.

    A page is in several only if it is under several AWBs, or stays filed while it is open again.
    """

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "Recommendation":
        """What a file's documents add up to. Its reason is an open one's, and its method the first filed's."""
        filed = [one for one in documents if one.disposition is Disposition.FILED]
        waiting = [one for one in documents if one.disposition is Disposition.OPEN]
        reasons = [one.reason for one in waiting]
        return cls(
            Status.NEEDS_REVIEW if waiting else Status.MATCHED,
            next((one for one in (*FOREMOST, *reasons) if one in reasons), None),
            filed[0].method if filed else None,
            by_shipment(filed),
            by_shipment(waiting),
            next((one.weighing for one in (*waiting, *filed) if one.weighing), None),
            tuple(documents),
        )

    def tier(self, pages: Collection[int] = ()) -> Tier:
        """How sure a filing of these pages is, by their methods."""
        wanted = set(pages)
        filed = [one for one in self.documents if one.disposition is Disposition.FILED and wanted & set(one.pages)]
        methods = {one.method for one in filed} or {self.method}
        if methods & {Source.ARCHIVE, Source.REPAIR} or any(
            one.is_hard_read and one.method is Source.OCR for one in filed
        ):
            return Tier.LOW
        return Tier.MEDIUM if methods & {Source.OCR, Source.REFERENCE} else Tier.HIGH


class _Pages(Protocol):
    @property
    def awb(self) -> str | None: ...

    @property
    def pages(self) -> Sequence[int]: ...


def by_shipment(parts: Iterable[_Pages]) -> tuple[Filing, ...]:
    """One filing for each AWB that these documents or filings have."""
    pages: dict[str, set[int]] = {}
    for one in parts:
        if one.awb:
            pages.setdefault(one.awb, set()).update(one.pages)
    return tuple(Filing(awb, tuple(sorted(its_pages))) for awb, its_pages in pages.items())


@dataclass(frozen=True, slots=True)
class Pins:
    """Every input needed to repeat a decision."""

    observations: tuple[str, ...] = ()
    readers: dict[str, str] = field(default_factory=dict)
    list_version: int = 0
    grace_since: datetime | None = None
    """Numbers that left the list after this time were in their grace period."""
    policy: int = 0
    policy_at: datetime | None = None
    """The instant that picked the policy's version."""
    calibrator: str = ""
    all_to_review: bool = False
    archive: ArchiveAnswer | None = None
    logic: str = ""
    """The version of the built-in rules."""
    release: str = ""
    manifest: str = ""
    """The id of the manifest that the deciding process had checked itself against."""
    manifest_signed: bool = False
    """Whether the deployment's release key had signed it."""
    follows: str | None = None
    """The submission with the same bytes whose decision this one takes over."""
    original: str | None = None
    """The submission whose pages it repeats, and whose refiling or withdrawal led to this decision."""
    leader: str | None = None
    """The submission that it came with, as an attachment or a mail's text, and whose pages a person has decided."""
    relatives: dict[str, str] = field(default_factory=dict)
    """The set of observations of each file that came with it and was looked at, by submission."""
    unread_relatives: dict[str, Reason] = field(default_factory=dict)

    @property
    def has_lost_relatives(self) -> bool:
        """Whether something that came with the file had been erased or lost."""
        return Reason.LOST_FROM_STORE in self.unread_relatives.values()


@dataclass(frozen=True, slots=True)
class Decision:
    submission_id: str
    version: int
    """It supersedes version - 1. The first is 1."""
    outcome: Recommendation
    pins: Pins
    decided_at: datetime
    decided_by: str = SYSTEM
    why: str | None = None
    approved_by: str | None = None
