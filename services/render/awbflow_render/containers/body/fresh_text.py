"""Cuts what the sender of a mail wrote down to the part in which its shipment's number is looked for."""

import re
from collections.abc import Sequence

from awbflow.domain.next_shipment import NEXT_SHIPMENT
from awbflow_render.containers.body.lines import Line

_MOST_KEPT = 20_000
_MAY_HOLD_A_NUMBER = re.compile(r"\d(?:\D{0,5}\d){6}")


def of(lines: Sequence[Line], own: Sequence[int]) -> str:
    """The fresh paragraphs in which there may be a number, each with the one before it."""
    taken = set(own)
    written = (" ".join(line.deciding.split()) if at in taken else "" for at, line in enumerate(lines))
    paragraphs = re.split(r"\n{2,}", "\n".join(written).strip())
    if not any(map(_MAY_HOLD_A_NUMBER.search, paragraphs)):
        found = NEXT_SHIPMENT.search("\n".join(paragraphs))
        return found[0] if found else ""  # all that is needed to know that a reply's subject is left over
    if sum(map(len, paragraphs)) > _MOST_KEPT:
        wanted = {at - back for at, one in enumerate(paragraphs) if _MAY_HOLD_A_NUMBER.search(one) for back in (0, 1)}
        paragraphs = [one for at, one in enumerate(paragraphs) if at in wanted]
    return "\n\n".join(paragraphs)[:_MOST_KEPT]
