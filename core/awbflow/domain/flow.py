"""The live stages that take events, and where those wait."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Inlet:
    topics: tuple[str, ...]
    queues: tuple[str, ...] = ()
    """In the outbox, where its backlog is held."""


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
}
PAUSABLE = ("inbox", "mail", *INLETS)


@dataclass(frozen=True)
class Wait:
    """Events that a stage has yet to finish."""

    stage: str
    site: str | None
    """None for those on the bus, where the sites are mixed."""
    events: int
    seconds: float
    """Of the oldest."""
