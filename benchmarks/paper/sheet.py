"""A page as a list of marks. Lengths are points from the top left; tone runs from 0, paper, to 1, full ink."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Colour = tuple[int, int, int]
LETTER, A4, LABEL = (612.0, 792.0), (595.0, 842.0), (288.0, 432.0)


@dataclass(frozen=True)
class Text:
    x: float
    baseline: float
    text: str
    face: str
    size: float
    white: bool = False
    spot: bool = False
    invisible: bool = False


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    tone: float = 1
    spot: bool = False

    def meets(self, other: "Box") -> bool:
        across = self.x < other.x + other.width and other.x < self.x + self.width
        return across and self.y < other.y + other.height and other.y < self.y + self.height


@dataclass(frozen=True)
class Stroke:
    points: list[tuple[float, float]]
    width: float
    spot: bool = False


@dataclass(frozen=True)
class Picture:
    """Ink, 0 to 255, laid over whatever lies in the box."""

    box: Box
    ink: Pixels


Mark = Text | Box | Stroke | Picture


@dataclass
class Sheet:
    """Marks are black, or in the sheet's one spot colour. `numbers` says where air waybill numbers were put."""

    width: float
    height: float
    spot_colour: Colour = (30, 60, 160)
    marks: list[Mark] = field(default_factory=list)
    numbers: list[Box] = field(default_factory=list)
    fax_header: str = ""  # a fax machine makes one up if this is empty

    def add(self, *marks: Mark) -> None:
        self.marks.extend(marks)

    def frame(self, x: float, y: float, width: float, height: float, weight: float = 0.6, spot: bool = False) -> None:
        self.add(*(Box(x, edge, width + weight, weight, spot=spot) for edge in (y, y + height)))
        self.add(*(Box(edge, y, weight, height, spot=spot) for edge in (x, x + width)))
