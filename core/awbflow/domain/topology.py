"""The pipeline's topology: the live stages, and the topics and queues that feed each."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class StageInput:
    topics: tuple[str, ...]
    queues: tuple[str, ...] = ()
    """In the outbox, where its backlog is held."""


class Enrichment(StrEnum):
    """Stages that no document waits for. Their backlog is in a table of its own, and is no sign of overload."""

    TRANSCRIBE = "transcribe"
    TAG = "tag"


DEEP = "ocr-deep"
STAGE_INPUTS = {
    "render": StageInput(("submitted",), ("submitted",)),
    "ocr": StageInput(("rendered",), ("rendered",)),
    DEEP: StageInput(("ocr-deep",), ("ocr-deep",)),
    "extract": StageInput(("rendered", "ocr-done"), ("rendered-text", "ocr-done")),
    "decide": StageInput(("candidates",), ("candidates",)),
    "dedup": StageInput(("matched",)),
    "batch": StageInput(("deduped",)),
    "build": StageInput(("batch-closed",), ("batch-closed",)),
    "deliver": StageInput(("batched",)),
    "transcribe": StageInput(("transcribe",)),
    "tag": StageInput(("tag",)),
}
PAUSABLE = ("inbox", "mail", "paperless", *STAGE_INPUTS)


@dataclass(frozen=True)
class StageLag:
    """Events that a stage has yet to finish."""

    stage: str
    site: str | None
    """None for those on the bus, where the sites are mixed."""
    events: int
    seconds: float
    """Of the oldest."""
