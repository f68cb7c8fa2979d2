"""What readers saw on a document's pages. Render and OCR store these; match reads them."""

from dataclasses import dataclass

Box = tuple[float, float, float, float]
"""Left, top, right, bottom: points on the clean copy's page as it is displayed, from its top left corner."""


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    box: Box
    reader: str
    turn: int = 0
    """Degrees clockwise by which the writing is turned on the page: 0, 90, 180 or 270."""
    confidence: float = 1.0


@dataclass(frozen=True, slots=True)
class PageReading:
    page: int
    """Counted from 1."""
    width: float
    height: float
    lines: tuple[Line, ...]
    needs_ocr: bool = False


@dataclass(frozen=True, slots=True)
class Reading:
    readers: dict[str, str]
    """The version of each reader that took part, by name."""
    pages: tuple[PageReading, ...]
