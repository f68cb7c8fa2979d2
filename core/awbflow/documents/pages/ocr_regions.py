"""The parts of a born-digital page that OCR must see. A stamp should not cost as much as a scan."""

from awbflow.documents.pages import boxes
from awbflow.domain.reading import Box

_BESIDE = 12  # points: what is this near may be more of the same number
_MOST_PARTS, _MOST_SHARE, _MOST_ROUNDS = 40, 0.5, 30


def parts_to_read(page: Box, unread: list[Box], lines: list[Box], artwork: list[Box]) -> tuple[Box, ...]:
    """Boxes around what is unread, or none if the whole page might as well be read.

    No edge cuts a line or a piece of artwork, since a piece of a long number could pass for a shipment's.
    """
    if len(unread) > _MOST_PARTS:
        return ()
    pieces = lines + [boxes.grown(box, _BESIDE / 2) for box in artwork]
    parts = [boxes.grown(box, _BESIDE / 2) for box in unread]
    for _ in range(_MOST_ROUNDS):
        touched = zip(parts, boxes.overlaps(parts, pieces), strict=True)
        wider = sorted(boxes.merged([boxes.union([part, *(pieces[hit] for hit in hits)]) for part, hits in touched]))
        if wider == parts:
            parts = [boxes.intersection(page, part) for part in parts]
            is_small = sum(map(boxes.area, parts)) < _MOST_SHARE * boxes.area(page)
            return tuple(map(boxes.rounded, filter(boxes.area, parts))) if is_small else ()
        parts = wider
    return ()
