"""The events, one class for each topic. The fields are described in its schema, under schemas/."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from awbflow.domain.reading import LooseEnd
from awbflow.domain.topology import REPLAY_GROUPS


@dataclass(frozen=True)
class Event:
    topic: ClassVar[str]

    @property
    def subject(self) -> str:
        """The id of the submission or batch that this is about."""
        raise NotImplementedError

    def key(self, site: str) -> str:
        """The message key. Events with one key are handled in order."""
        return self.subject


@dataclass(frozen=True)
class SubmissionEvent(Event):
    submission_id: str

    @property
    def subject(self) -> str:
        return self.submission_id


@dataclass(frozen=True)
class Submitted(SubmissionEvent):
    topic = "submitted"
    sha256: str
    original: str
    is_retry: bool = False


@dataclass(frozen=True)
class ReadingEvent(SubmissionEvent):
    sha256: str
    clean: str
    readings: tuple[str, ...]


@dataclass(frozen=True)
class Rendered(ReadingEvent):
    topic = "rendered"
    ocr_pages: tuple[int, ...]


@dataclass(frozen=True)
class OcrDone(ReadingEvent):
    topic = "ocr-done"


@dataclass(frozen=True)
class OcrDeep(ReadingEvent):
    topic = "ocr-deep"
    loose_ends: tuple[LooseEnd, ...]
    pages: tuple[int, ...]
    checkpoint: str | None = None


@dataclass(frozen=True)
class Candidates(SubmissionEvent):
    topic = "candidates"
    observations: str


@dataclass(frozen=True)
class Decided(SubmissionEvent):
    topic = "decided"
    version: int
    status: str
    reason: str | None
    by_person: bool
    received_at: datetime
    documents: int = 0
    filed_documents: int = 0


@dataclass(frozen=True)
class PagesOpen(SubmissionEvent):
    topic = "pages-open"


@dataclass(frozen=True)
class Transcribe(SubmissionEvent):
    topic = "transcribe"
    pages_done: int = 0


@dataclass(frozen=True)
class Tag(SubmissionEvent):
    topic = "tag"


@dataclass(frozen=True)
class FilingEvent(SubmissionEvent):
    filing_id: str
    awb: str

    def key(self, site: str) -> str:
        return f"{site}/{self.awb}"


@dataclass(frozen=True)
class Matched(FilingEvent):
    topic = "matched"


@dataclass(frozen=True)
class Deduped(FilingEvent):
    topic = "deduped"
    kept_pages: tuple[int, ...]


@dataclass(frozen=True)
class BatchEvent(Event):
    batch_id: str

    @property
    def subject(self) -> str:
        return self.batch_id


@dataclass(frozen=True)
class BatchClosed(BatchEvent):
    topic = "batch-closed"


@dataclass(frozen=True)
class Batched(BatchEvent):
    topic = "batched"
    name: str
    pdf: str
    tiff: str


@dataclass(frozen=True)
class DeadLetter(Event):
    topic = "dead-letters"
    subject_id: str
    stage: str
    source_topic: str
    reason: str
    error: str
    payload: bytes

    @property
    def subject(self) -> str:
        return self.subject_id


_TO_DECISION = (Submitted, Rendered, OcrDone, OcrDeep, Candidates, Decided)
_EVENTS = (*_TO_DECISION, PagesOpen, Matched, Deduped, BatchClosed, Batched, Transcribe, Tag, DeadLetter)
TOPICS: dict[str, type[Event]] = {kind.topic: kind for kind in _EVENTS}
REPLAY_TOPICS = [*(one for one in TOPICS if any(one in read for read in REPLAY_GROUPS.values())), DeadLetter.topic]
