"""What the sandbox says of a list's file, and the limits on one."""

from collections import defaultdict
from datetime import datetime, time
from typing import Annotated

from msgspec import Meta, Struct

from awbflow.domain.errors import Refused
from awbflow.domain.formats import LONGEST, SHORTEST
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.reference_entries import ReferenceEntry
from awbflow.domain.shipment_list import FileOutline

MAX_BYTES = 100 * MEGABYTE
MAX_ROWS = 2_000_000
MAX_SECONDS = 120
EXAMPLES = 5

Number = Annotated[str, Meta(pattern=rf"\A[0-9A-Z]{{{SHORTEST},{LONGEST}}}\Z")]


class CutOff(Struct, array_like=True):
    """A cut-off as the file gives it. Only the parent can look up the site's zone."""

    numbers: list[str]
    at: datetime | None = None
    time_of_day: time | None = None


class Choice(Struct):
    """A column that could hold the AWBs."""

    column: str
    """As a layout names it."""
    label: str
    examples: tuple[str, ...] = ()


class AmbiguousColumn(Refused):
    def __init__(self, why: str, choices: list[Choice]) -> None:
        super().__init__(why)
        self.choices = choices


class ParseReport(Struct):
    numbers: list[Number] = []
    priorities: list[str] = []
    cut_offs: list[CutOff] = []
    references: list[ReferenceEntry] = []
    houses: list[tuple[Number, Number]] = []
    """These two come in the job's output, since a reply could not hold a long list's."""
    formats: list[str] = []
    warnings: list[str] = []
    file: FileOutline | None = None
    refusal: str | None = None
    choices: list[Choice] = []


JobOutput = tuple[list[ReferenceEntry], list[tuple[Number, Number]]]
"""A report's references and houses."""


class RowWarnings:
    """Collects rows by what is wrong with them."""

    def __init__(self) -> None:
        self._places: defaultdict[str, list[tuple[str, int, str]]] = defaultdict(list)

    def note(self, trouble: str, sheet: str, row: int, value: str = "") -> None:
        """Records a row's fault. Give no `value` that is free text: it may be a name or an address."""
        self._places[trouble].append((sheet, row, value))

    def has(self, trouble: str) -> bool:
        return trouble in self._places

    def take(self, other: "RowWarnings") -> None:
        for trouble, places in other._places.items():
            self._places[trouble] += places

    def warnings(self) -> list[str]:
        return [_summary(trouble, sorted(places)) for trouble, places in self._places.items()]


def _summary(trouble: str, places: list[tuple[str, int, str]]) -> str:
    examples = [
        f"{sheet} row {row}".lstrip() + (f" ({' '.join(value.split())[:30]})" if value else "")
        for sheet, row, value in places[:EXAMPLES]
    ]
    count = "1 entry" if len(places) == 1 else f"{len(places):,} entries"
    more = f" and {len(places) - EXAMPLES:,} more" if len(places) > EXAMPLES else ""
    return f"{count} {trouble}: {', '.join(examples)}{more}"
