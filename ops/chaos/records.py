"""The chaos run's records of what went into the product, and what came out."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

MAIL_TEXT = "mail text.pdf"
PROVISIONAL = "processing_incomplete"
SET_ASIDE = "SET_ASIDE"
TOO_LARGE = "file_too_large"


class Expected(StrEnum):
    FILED = auto()
    FILED_OR_REVIEWED = auto()
    """A scan: review is a correct outcome of any reading."""
    REVIEWED = auto()
    PARTLY_FILED = auto()
    QUARANTINED = auto()
    EXPANDED = auto()


@dataclass(frozen=True)
class Sheet:
    awb: str | None
    """On the cover before it, or in its file's name."""
    mark: str


@dataclass(frozen=True)
class SentFile:
    """A file or a member of one, and what should become of it. No two share a name."""

    site: str
    name: str
    fate: Expected
    awb: str | None = None
    marks: tuple[str, ...] = ()
    """One for each page. Only an exact repeat shares them."""
    reason: str | None = None
    """A stack that is to be filed in part has one too. Its marks are those of the pages that are to be filed."""
    others: tuple[Sheet, ...] = ()
    """A stack's pages of further shipments."""
    ruled: tuple[Sheet, ...] | None = None
    """All that is filed of it once a person has decided, who rejects it if that is nothing."""

    @property
    def sheets(self) -> tuple[Sheet, ...]:
        """What the system should file, if it files any of it."""
        return (*(Sheet(self.awb, mark) for mark in self.marks), *self.others)


@dataclass(frozen=True)
class Decision:
    version: int
    status: str
    reason: str | None
    awbs: tuple[str, ...] = ()
    is_by_person: bool = False


@dataclass(frozen=True)
class Result:
    """A submission, as the API tells of it."""

    site: str
    name: str
    id: str
    status: str
    reason: str | None
    awb: str | None
    is_held: bool = False
    """Every page of it was held back as a repeat."""
    verdicts: tuple[Decision, ...] = ()


@dataclass(frozen=True)
class Delivery:
    """A file that the printer took away."""

    site: str
    folder: str
    name: str
    pages: int = 0
    sheets: tuple[Sheet, ...] = ()
    seqs: tuple[int, ...] = ()
    """Of its covers."""
    text: str = ""
    """Of a correction notice."""


@dataclass(frozen=True)
class WebhookMessage:
    """A webhook message that took effect."""

    site: str
    subject: str
    """A submission's id, or a batch's name."""
    verdict: Decision | None = None


@dataclass(frozen=True)
class Junk:
    topic: str
    payload: bytes
    reader: str | None
    """The stage that reads its topic."""


@dataclass(frozen=True)
class DeadLetter:
    stage: str
    topic: str
    reason: str


@dataclass(frozen=True)
class Replayed:
    """What a replay found of one submission."""

    id: str
    result: str


@dataclass
class Records:
    acknowledged: list[SentFile] = field(default_factory=list)
    receipts: list[tuple[str, str]] = field(default_factory=list)
    """A file's name, and an id that the API answered it with."""
    junk: list[Junk] = field(default_factory=list)
    to_replay: set[str] = field(default_factory=set)
    """The ids of documents that had been decided when the replay began."""

    results: list[Result] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)
    notices: list[WebhookMessage] = field(default_factory=list)
    replayed: list[Replayed] = field(default_factory=list)
    letters: list[DeadLetter] = field(default_factory=list)
    letters_on_topic: list[bytes] = field(default_factory=list)
