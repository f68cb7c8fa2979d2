"""Where the documents of a file and its relatives have been placed so far."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from awbflow.domain.outcomes import Reason
from awbflow.domain.ties import Tie
from awbflow_match.rules.papers import Paper

Shipment = str | Paper
"""An AWB. A document in doubt stands for a shipment of its own, since other documents may be that one's too."""


@dataclass(frozen=True)
class Placement:
    shipment: Shipment
    tie: Tie | None = None
    doubt: Reason | None = None
    proposal: str | None = None

    @property
    def awb(self) -> str | None:
        return self.shipment if isinstance(self.shipment, str) else self.proposal


class Placements(dict[Paper, Placement]):
    def __init__(self, given: Mapping[Paper, Placement]) -> None:
        super().__init__()
        self.papers_of: defaultdict[Shipment, list[Paper]] = defaultdict(list)
        self.add(given)

    def add(self, found: Mapping[Paper, Placement]) -> None:
        """Places those that have no place yet."""
        for paper, placement in found.items():
            if paper not in self:
                self[paper] = placement
                self.papers_of[placement.shipment].append(paper)

    def placed_with(self, paper: Paper) -> list[Paper]:
        """The documents of its shipment, itself among them."""
        return self.papers_of[self[paper].shipment]

    def shipments_in(self, papers: Iterable[Paper]) -> dict[Shipment, list[Paper]]:
        found = defaultdict(list)
        for paper in filter(self.__contains__, papers):
            found[self[paper].shipment].append(paper)
        return found
