"""What a page says of itself and of whom it concerns. This is page text, so it is kept in the object store alone."""

from dataclasses import dataclass
from enum import StrEnum

from awbflow.domain.decisions import PageKind


class Role(StrEnum):
    SHIPPER = "shipper"
    """Also the exporter, sender or consignor."""
    SELLER = "seller"
    """Also the supplier or vendor."""
    CONSIGNEE = "consignee"
    """Where the goods go."""
    BUYER = "buyer"
    """Also the customer or importer, and whom to bill."""
    MAKER = "maker"
    AGENT = "agent"
    """One whom many shipments share: a broker, forwarder, carrier, bank or notify party."""
    UNKNOWN = "unknown"
    """It has no caption that we know, as a letterhead has none."""


@dataclass(frozen=True, slots=True)
class Party:
    role: Role
    name: str
    address: tuple[str, ...] = ()
    """The lines under its name, without phone and tax numbers."""


class ReferenceKind(StrEnum):
    INVOICE = "invoice"
    ORDER = "order"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Reference:
    kind: ReferenceKind
    value: str
    is_sure: bool = True
    """Its reader had no doubt of any digit."""


@dataclass(frozen=True, slots=True)
class Paging:
    """A page's own count, as in "page 2 of 3"."""

    number: int
    total: int | None = None


@dataclass(frozen=True, slots=True)
class Cover:
    """One of our own batch covers."""

    awb: str
    pages: int | None = None
    """How many it says are behind it."""
    is_written_on: bool = False


class Level(StrEnum):
    """Whose paper a forwarder's page says that it is."""

    HOUSE = "house"
    """It is titled as a house's, or gives a house number, whether or not that can be read."""
    MASTER = "master"
    """It is a manifest, or speaks of a consolidation as a whole."""
    EITHER = "either"
    """It shows a house, but may be an untitled page of a manifest, or the master's waybill."""


@dataclass(frozen=True, slots=True)
class PageFacts:
    page: int
    kind: PageKind = PageKind.OTHER
    has_heading: bool = False
    """It has a title, known or not, as a document's first page does."""
    paging: Paging | None = None
    parties: tuple[Party, ...] = ()
    references: tuple[Reference, ...] = ()
    other_numbers: tuple[str, ...] = ()
    """Waybill numbers that it gives as its own, in formats that the site does not handle."""
    is_exact: bool = True
    """Its words are the file's own text, and no reading of pixels."""
    is_legible: bool = True
    """Enough of its writing was read to tell whom it names."""
    is_blank: bool = False
    """Proved so."""
    cover: Cover | None = None
    level: Level | None = None
