"""A drawn document with what it shows, and which documents a careful clerk could be sure of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from benchmarks.paper.commercial import Shown
from benchmarks.paper.form import Form
from benchmarks.paper.trade import Shipment

NOTHING = Shown(invoice=False, parties=False)


@dataclass(eq=False)
class Paper:
    """`shipment` is the one that it truly belongs to. A `role` overrides what it shows."""

    kind: str
    forms: list[Form]
    shipment: Shipment
    shown: Shown = NOTHING
    role: Literal["", "third party", "names nobody", "tied", "doubtful", "of no shipment"] = ""

    @property
    def awb(self) -> str | None:
        return self.shipment.awb if self.shipment.listed and self.role != "of no shipment" else None


def sure_papers(papers: Sequence[Paper]) -> set[Paper]:
    """Those of one file or mail that have a tie, directly or through one another."""
    sure: set[Paper] = set()
    candidates = [(place, paper) for place, paper in enumerate(papers) if paper.awb and paper.role != "doubtful"]
    while tied := {paper for place, paper in candidates if paper not in sure and _has_tie(papers, place, sure)}:
        sure |= tied
    return sure


def _has_tie(papers: Sequence[Paper], place: int, sure: set[Paper]) -> bool:
    paper = papers[place]
    ours = paper.shipment
    if paper.role == "tied" or paper.shown.awb:
        return True
    if paper.role == "names nobody":
        return place > 0 and papers[place - 1] in sure
    if paper.role == "third party":
        return bool(sure) and all(other.shipment.awb == ours.awb for other in papers)
    filed = [other for other in sure if other.awb == ours.awb]
    if paper.shown.invoice and any(one.shown.invoice and one.shipment.invoice == ours.invoice for one in filed):
        return True
    has_rival = any(
        other.shipment.awb != ours.awb
        and {other.shipment.shipper, other.shipment.consignee} == {ours.shipper, ours.consignee}
        for other in papers
    )
    return paper.shown.parties and not has_rival and any(one.shown.parties for one in filed)
