"""The types of observations, filings, recommendations, pins and decisions."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from awbflow.domain.archive import ArchiveAnswer
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.printing import Tier
from awbflow.domain.reading import Box, Depth, Doubt, Hidden

SYSTEM = "system"


class Source(StrEnum):
    """Where a number was seen, in the order of our trust. The best source of a match is its method."""

    FILE_NAME = "filename"
    SUBJECT = "subject"
    TEXT = "text"
    BARCODE = "barcode"
    OCR = "ocr"
    REPAIR = "repair"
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


class PageKind(StrEnum):
    LABEL = "label"
    WAYBILL = "waybill"
    INVOICE = "invoice"
    PACKING_LIST = "packing_list"
    CCD = "ccd"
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


@dataclass(frozen=True, slots=True)
class Recommendation:
    status: Status
    reason: Reason | None = None
    method: Source | None = None
    filings: tuple[Filing, ...] = ()
    """A case has some only if they had gone out before it was opened, and still stand."""
    proposals: tuple[Filing, ...] = ()
    """How a person might split a file that holds several shipments. Nothing is filed by them."""
    weighing: Weighing | None = None

    def tier(self, depth: int | None) -> Tier:
        """How sure the filing is, by its method. `depth` is how hard the file had to be read."""
        is_rescued = self.method is Source.ARCHIVE or (self.method is Source.OCR and depth == Depth.WHOLE_PAGES)
        if is_rescued or self.method is Source.REPAIR:
            return Tier.LOW
        return Tier.MEDIUM if self.method is Source.OCR else Tier.HIGH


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
