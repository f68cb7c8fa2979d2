"""How a site's batches are made, and what their covers say."""

from dataclasses import dataclass
from enum import StrEnum

from msgspec import Struct

KEPT_DAYS, MOST_DAYS = 7, 3650
"""For which clearing spares a delivered batch: by default, and at most."""
SERIES = "PRINT_STACK_BATCH"
COVER_PAGES = 1


class Paper(StrEnum):
    LETTER = "letter"
    A4 = "a4"


class Tones(StrEnum):
    """The TIFF's colour mode."""

    GREY = "grey"
    COLOUR = "colour"
    BILEVEL = "bilevel"


class Tier(StrEnum):
    """How a filing's number was found, from the surest way to the least sure."""

    HIGH = "TH"
    MEDIUM = "TM"
    LOW = "TL"

    @classmethod
    def lowest(cls, *tiers: str) -> "Tier":
        return max(map(cls, tiers), key=list(cls).index)


class Printing(Struct, frozen=True):
    paper: Paper = Paper.LETTER
    tones: Tones = Tones.GREY
    series_by_tier: bool = False
    is_paused: bool = False
    """Batches close only on request."""

    def series_of(self, tier: Tier) -> str:
        return f"{SERIES}_{tier}" if self.series_by_tier else SERIES


@dataclass(frozen=True, slots=True)
class Note:
    """How the pages behind a cover bear on another batch."""

    class Kind(StrEnum):
        REPRINT = "reprint"
        CORRECTION = "correction"
        SUPPLEMENT = "supplement"
        CONTINUED = "continued"
        TO_BE_CONTINUED = "to_be_continued"

    kind: Kind
    batch: str | None = None
    awb: str | None = None
    """The one that a correction's pages were printed under."""
