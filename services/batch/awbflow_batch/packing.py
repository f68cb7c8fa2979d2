"""Which waiting pages make the next batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from awbflow.domain.printing import COVER_PAGES


@dataclass(frozen=True)
class Waiting:
    """Pages of one filing that are not yet in a batch."""

    id: str
    awb: str
    pages: tuple[int, ...]


def pack(waiting: Sequence[Waiting], capacity: int) -> list[list[Waiting]]:
    """One section for each shipment, first come first packed, within `capacity` pages, covers included.

    A shipment is split only if no batch could hold it. Then the last part may come back with fewer pages.
    """
    shipments: dict[str, list[Waiting]] = {}
    for part in waiting:
        shipments.setdefault(part.awb, []).append(part)

    sections: list[list[Waiting]] = []
    room = capacity
    for parts in shipments.values():
        room -= COVER_PAGES + sum(len(part.pages) for part in parts)
        if room < 0:
            return sections or [_first_pages(parts, capacity - COVER_PAGES)]
        sections.append(parts)
    return sections


def _first_pages(parts: list[Waiting], room: int) -> list[Waiting]:
    taken = []
    for part in parts:
        if room > 0:
            taken.append(replace(part, pages=part.pages[:room]))
        room -= len(part.pages)
    return taken
