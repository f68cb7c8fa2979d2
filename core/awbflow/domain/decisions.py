"""Observations, and what is made of them."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.reading import Box

SYSTEM = "system"


class Source(StrEnum):
    """Where a number was seen, in the order of our trust. The best source of a match is its method."""

    FILE_NAME = "filename"
    TEXT = "text"
    OCR = "ocr"


@dataclass(frozen=True, slots=True)
class Observation:
    value: str
    source: Source
    reader: str
    reader_version: str
    page: int | None = None
    box: Box | None = None
    confidence: float = 1.0


@dataclass(frozen=True, slots=True)
class Filing:
    awb: str
    pages: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Recommendation:
    status: Status
    reason: Reason | None = None
    method: Source | None = None
    filings: tuple[Filing, ...] = ()


@dataclass(frozen=True, slots=True)
class Pins:
    """Every input needed to repeat a decision."""

    observations: tuple[str, ...] = ()
    list_version: int = 0
    policy: str = ""
    readers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Decision:
    submission_id: str
    version: int
    """It supersedes version - 1. The first is 1."""
    outcome: Recommendation
    pins: Pins
    decided_at: datetime
    decided_by: str = SYSTEM
