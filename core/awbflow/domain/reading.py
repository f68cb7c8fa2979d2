"""What readers saw on a document's pages. Render and OCR store these; match reads them."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum

from awbflow.domain.outcomes import Reason

Box = tuple[float, float, float, float]
"""Left, top, right, bottom: points on the clean copy's page as it is displayed, from its top left corner."""

TEXT, BARCODE = "text", "barcode"
SPOTTER, PPOCR, TESSERACT = "spotter", "ppocr", "tesseract"
ABSENT = "absent"
"""In place of the version of a reader that is not installed."""


def touch(one: Box, other: Box) -> bool:
    """Whether two boxes overlap or share an edge."""
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]


class Hidden(StrEnum):
    """Why text that extracts is not on the page for a person to see."""

    INVISIBLE = "invisible"
    OBSCURED = "obscured"
    """A number that partly shows, as under a stamp."""
    OCR_LAYER = "ocr_layer"
    HINT = "hint"
    """It is not in the file at all, but in the text that paperless has for it."""
    TRANSPARENT = "transparent"
    OFF_PAGE = "off_page"
    MICROSCOPIC = "microscopic"
    NO_CONTRAST = "no_contrast"
    """Covered, clipped away, or the colour of its background."""


class Depth(IntEnum):
    """How hard a file is read, from its text alone to OCR of whole pages."""

    TEXT = 0
    FAST = 1
    LOOSE_ENDS = 2
    WHOLE_PAGES = 3


@dataclass(frozen=True, slots=True)
class Doubt:
    """A character that its reader was not sure of."""

    index: int
    confidence: float
    others: str = ""
    """What else the reader thought it might be, likeliest first."""


@dataclass(frozen=True, slots=True)
class Line:
    """A line that a reader saw. A barcode's holds only a number, never its payload, and no text if undecoded."""

    text: str
    box: Box
    reader: str
    turn: int = 0
    """Degrees clockwise by which the writing is turned on the page: 0, 90, 180 or 270."""
    confidence: float = 1.0
    doubts: tuple[Doubt, ...] = ()
    look: str = ""
    """Tells apart one reader's several looks at a place. For a barcode, its symbology."""
    hidden: Hidden | None = None
    is_master: bool = False
    """The barcode gives this number as its multi-piece shipment's master, not as its own."""


@dataclass(frozen=True, slots=True)
class Comment:
    """The text of a sticky note, a highlight or another annotation of a PDF."""

    text: str
    box: Box
    is_printed: bool = False
    """It is typed onto the page, so its words are among the page's lines too."""


@dataclass(frozen=True, slots=True)
class PageReading:
    page: int
    """Counted from 1."""
    width: float
    height: float
    lines: tuple[Line, ...]
    needs_ocr: bool = False
    """There is more on the page than this reading shows."""
    unread: tuple[Box, ...] = ()
    """Where that is. With none, it may be anywhere."""
    is_blank: bool = False
    """This reader proved that the page shows nothing."""
    corrected: tuple[Box, ...] = ()
    """The numbers that are struck through, or have digits written by hand above or below them."""
    comments: tuple[Comment, ...] = ()
    is_annotated: bool = False
    """The original had annotations or attachments here, whether or not they show."""
    has_notes: bool = False
    """The clean copy has notes below it."""
    is_bare_cover: bool = False
    """It is one of our own covers, and is proved to show nothing but what we printed."""


@dataclass(frozen=True, slots=True)
class Reading:
    readers: dict[str, str]
    """The version of each reader that took part, by name."""
    pages: tuple[PageReading, ...]
    depth: Depth = Depth.TEXT
    shortfall: Reason | None = None
    """Why this is not all there is to read. Such a file goes to review, whatever was found."""
    skipped: tuple[tuple[str, str], ...] = ()
    """What an Office file holds besides its pages: each part's name, and why it is left out."""
    edition: int = 0
    """Given as it is stored. One of an earlier edition lacks something that deciding needs."""
    has_attachments: bool = False
    """The original is a PDF with more in it than these pages, which is to be unpacked."""


@dataclass(frozen=True, slots=True)
class LooseEnd:
    """A place that deserves a closer look."""

    class Kind(StrEnum):
        RUN = "run"
        CAPTION = "caption"
        BARCODE = "barcode"

    kind: Kind
    page: int
    box: Box
    turn: int = 0
