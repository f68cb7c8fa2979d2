"""What the steps of a conversion tell each other, and the limits that they share."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

import msgspec

from awbflow.domain.containers import Skipped
from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason

_MOST_LINES_A_PAGE = 100


class Flat(StrEnum):
    """The kinds of flat OpenDocument file, by their suffixes."""

    TEXT = "fodt"
    SHEETS = "fods"
    SLIDES = "fodp"


@dataclass(frozen=True, slots=True)
class Prepared:
    """A copy of the file that is ready for LibreOffice."""

    flat: Flat
    suffix: Annotated[str, msgspec.Meta(pattern=r"\A[a-z]{0,4}\Z")] = ""
    """Of its true format. Empty if we wrote it ourselves, as flat OpenDocument."""
    skipped: tuple[Skipped, ...] = ()
    is_encrypted: bool = False
    """It may open all the same: Excel encrypts a workbook that is only protected, under a password that all know."""


def check_size(markup_bytes: int, limits: Limits) -> None:
    if markup_bytes > limits.office_bytes:
        raise BadDocument(Reason.UNPACKS_TOO_LARGE)


def check_length(limits: Limits, *, lines: int = 0, pages: float = 0) -> None:
    """Refuses a file that is sure to be over the page limit, before time is spent on its pages."""
    if max(lines / _MOST_LINES_A_PAGE, pages) > limits.office_pages:
        raise BadDocument(Reason.TOO_MANY_PAGES)
