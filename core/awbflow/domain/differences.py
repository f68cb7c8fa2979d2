"""Where two pages differ, for a person to see."""

from dataclasses import dataclass

from awbflow.domain.reading import Box


@dataclass(frozen=True)
class Difference:
    boxes: tuple[Box, Box]
    """On the new page, and on the earlier."""
    is_sure: bool
    """Or else a blemish may explain it."""


@dataclass(frozen=True)
class Side:
    width: float
    height: float
    turn: int = 0
    """Clockwise, to bring it upright."""


@dataclass(frozen=True)
class Differences:
    sides: tuple[Side, Side]
    found: list[Difference]
    """The likeliest changes first."""
    left_out: int = 0
    is_aligned: bool = False
    is_thorough: bool = False
    """Both are clear enough that a changed figure would have shown."""
