"""The pipeline's topology: the live stages, and the topics and queues that feed each."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Inlet:
    topics: tuple[str, ...]
    queues: tuple[str, ...] = ()
    """In the outbox, where its backlog is held."""


class Extra(StrEnum):
    """Stages that no document waits for. Their backlog is in a table of its own, and is no sign of overload."""

    TRANSCRIBE = "transcribe"
    TAG = "tag"


DEEP = "ocr-deep"
INLETS = {
    "render": Inlet(("submitted",), ("submitted",)),
    "ocr": Inlet(("rendered",), ("rendered",)),
    DEEP: Inlet(("ocr-deep",), ("ocr-deep",)),
    "extract": Inlet(("rendered", "ocr-done"), ("rendered-text", "ocr-done")),
    "decide": Inlet(("candidates",), ("candidates",)),
    "dedup": Inlet(("matched",)),
    "batch": Inlet(("deduped",)),
    "build": Inlet(("batch-closed",), ("batch-closed",)),
    "deliver": Inlet(("batched",)),
    "transcribe": Inlet(("transcribe",)),
    "tag": Inlet(("tag",)),
}
PAUSABLE = ("inbox", "mail", "paperless", *INLETS)


@dataclass(frozen=True)
class Wait:
    """Events that a stage has yet to finish."""

    stage: str
    site: str | None
    """None for those on the bus, where the sites are mixed."""
    events: int
    seconds: float
    """Of the oldest."""
