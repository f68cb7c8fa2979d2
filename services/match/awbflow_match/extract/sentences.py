"""Tells whether the words around a number give it as this shipment's."""

from awbflow.domain.decisions import Caption
from awbflow.domain.reading import Line


def whose_number(line: Line, start: int, end: int) -> Caption | None:
    return None


def speaks_of_another(line: Line, start: int, end: int) -> bool:
    return False
