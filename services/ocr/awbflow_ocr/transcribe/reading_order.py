"""Puts a page's lines in the order of reading."""

from collections import defaultdict
from collections.abc import Iterable

from awbflow.domain.layout import Frame, frame
from awbflow.domain.reading import Line


def text_of(lines: Iterable[Line]) -> str:
    """A page's text, row by row. Writing that lies another way follows the main text."""
    turned: defaultdict[int, list[tuple[Frame, str]]] = defaultdict(list)
    for line in lines:
        turned[line.turn].append((frame(line.box, line.turn), _printable(line.text)))
    parts = sorted(turned.values(), key=lambda part: -sum(len(text) for _, text in part))
    return "\n".join("  ".join(text for _, text in sorted(row)) for part in parts for row in _rows(part))


def _rows(lines: list[tuple[Frame, str]]) -> list[list[tuple[Frame, str]]]:
    rows: list[list[tuple[Frame, str]]] = []
    for place, text in sorted(lines, key=lambda line: line[0].middle):
        if not (rows and place.shares_row(rows[-1][0][0])):
            rows.append([])
        rows[-1].append((place, text))
    return rows


def _printable(text: str) -> str:
    return "".join(one if one.isprintable() else " " for one in text)
