"""The types of a comparison: fingerprints, the files that are compared, and the result."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum
from typing import BinaryIO

from awbflow.domain.screening import Evidence

MOST_TEXT = 6000  # characters kept of a page


@dataclass(frozen=True, slots=True)
class Fingerprint:
    canonical: str
    """Equal only for pages that print alike. It survives re-saving."""
    text: str
    hashes: tuple[int, ...] = ()
    """Perceptual, at each quarter turn."""
    wording: str = ""
    """A hash of a born-digital page's characters, whatever their order."""
    is_blank: bool = False
    """It is one flat colour."""
    notes: str = ""
    """A hash of the notes below it, if it has any."""


@dataclass(frozen=True)
class ComparedFile:
    open: Callable[[], AbstractContextManager[BinaryIO]]
    """Opens its clean copy."""
    pages: Mapping[int, Fingerprint]
    """Those that take part, by their numbers from 1."""


@dataclass(frozen=True, slots=True)
class PageMatch:
    page: int
    paper: int
    """An index into the earlier papers."""
    original_page: int
    evidence: Evidence
    distance: int | None = None
    similarity: int | None = None


@dataclass(frozen=True, slots=True)
class Change:
    """A page that is much like an earlier one, and was proved to differ from it."""

    page: int
    paper: int
    original_page: int


@dataclass(frozen=True, slots=True)
class Comparison:
    likenesses: list[PageMatch]
    """At most one for each page. A page that is proved new has none."""
    is_complete: bool = True
    """False if time ran out first."""
    changes: tuple[Change, ...] = ()


class Verdict(StrEnum):
    """What comparing two pages can show."""

    SAME = "same"
    BLANK = "blank"
    """Neither page has a mark on it."""

    OTHER_TEXT = "other_text"
    OTHER_MARKS = "other_marks"

    UNALIGNED = "unaligned"
    OBSCURED = "obscured"
    """Some print is cut off or in shadow."""
    ILLEGIBLE = "illegible"
    NOISY = "noisy"
    OTHER_HEADER = "other_header"
    """They are the same, but for a fax header that may say something else."""
    UNEXPLAINED = "unexplained"
    """Something differs that may be a change or a blemish."""

    @property
    def is_change(self) -> bool:
        return self in (Verdict.OTHER_TEXT, Verdict.OTHER_MARKS)
