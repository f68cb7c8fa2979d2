"""Hand-built readings. A line is 10 points high and 5 wide for each character."""

import re
from dataclasses import replace

from awbflow.domain.check_digits import check_digit
from awbflow.domain.layout import Frame
from awbflow.domain.policy import Rules
from awbflow.domain.reading import BARCODE, PPOCR, SPOTTER, TESSERACT, TEXT, Depth, Line, PageReading, Reading
from awbflow_match.extract import layout
from awbflow_match.extract.observe import observe
from awbflow_match.extract.phrases import capitals
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.recommend import ReadMore, recommend

READERS = dict.fromkeys((TEXT, BARCODE, SPOTTER, PPOCR, TESSERACT), "1")
DEFAULT_RULES = Rules()


def number(serial):
    return f"{serial:011}{check_digit(f'{serial:011}')}"


def fours(value):
    return f"{value[:4]} {value[4:8]} {value[8:]}"


def wrong(value, at, digit=None):
    return value[:at] + (digit or str((int(value[at]) + 1) % 10)) + value[at + 1 :]


OURS, NEXT, GAP = (number(79462763956 + step) for step in (0, 1, 2))
OTHER, STRANGER = number(47717908123), number(98657878885)
LISTED = frozenset({OURS, NEXT, OTHER})
"""GAP is unlisted among listed serials, and STRANGER far from any."""


def text(words, x=100, y=100, reader=TEXT, **more):
    return Line(words, (x, y, x + 5 * len(words), y + 10), reader, **more)


def spotted(words, x=100, y=100, **more):
    return text(words, x, y, SPOTTER, **more)


def as_scanned(words):
    """In the spotter's alphabet."""
    return spotted(re.sub("[^0-9A-Z #+./:,-]", "*", capitals(words)))


def reread(line, value, reader=PPOCR, *, start=None, **more):
    """A second read of the end of a line, or of twelve characters from `start`."""
    start = len(line.text) - 12 if start is None else start
    return Line(value, tuple(layout.part(line, start, min(start + 14, len(line.text)))), reader, **more)


def barcode(value, y=400, **more):
    return Line(value, (100, y, 300, y + 50), BARCODE, look="Code128", **more)


def turned(line, turn):
    return replace(line, box=tuple(800 + edge for edge in layout.box_of(Frame(*line.box), turn)), turn=turn)


def readings(*pages, depth=None, shortfall=None):
    scanned = [any(line.reader not in (TEXT, BARCODE) for line in lines) or not lines for lines in pages]
    depth = (Depth.FAST if any(scanned) else Depth.TEXT) if depth is None else depth
    read = tuple(PageReading(n + 1, 612, 792, tuple(lines), scanned[n]) for n, lines in enumerate(pages))
    return [Reading(READERS, read, depth, shortfall)]


def evidence(*pages, name="a.pdf", rules=DEFAULT_RULES, **more):
    return observe(name, readings(*pages, **more), rules)


def step(*pages, listed=LISTED, **more):
    return recommend(evidence(*pages, **more), ListSnapshot(listed))


def verdict(*pages, **more):
    """The number filed, the reason for review, or the depth asked for."""
    outcome = step(*pages, **more)
    if isinstance(outcome, ReadMore):
        return outcome.depth
    return outcome.reason or outcome.filings[0].awb


def finally_(*pages, **more):
    return verdict(*pages, depth=Depth.WHOLE_PAGES, **more)


def scan(first, *others, caption="AWB: ", y=100, **more):
    """The spotter's line, and second reads as (value, reader, doubts...)."""
    line = spotted(caption + first, y=y, **more)
    return [
        line,
        *(
            reread(line, value, reader, start=len(caption), doubts=tuple(doubts), look=str(look))
            for look, (value, reader, *doubts) in enumerate(others)
        ),
    ]
