"""Ties a document that was attached inside a PDF to the shipment of the pages that it was attached to."""

from dataclasses import replace

from awbflow.domain.outcomes import Reason
from awbflow.domain.ties import Carrier, Tie, TieKind
from awbflow_match.rules import links
from awbflow_match.rules.family import Family
from awbflow_match.rules.given_names import fresh_numbers
from awbflow_match.rules.papers import Paper
from awbflow_match.rules.placements import Placement, Placements


def with_carrier(family: Family, placed: Placements, paper: Paper) -> Placement | None:
    """The placement of its carrier's document, if that is one shipment's and nothing gives the paper another."""
    carrier = family.files[paper.submission].evidence.survey.carrier
    if carrier is None or not (theirs := _attached_to(carrier, family, placed)):
        return None
    placement, numbers = placed[theirs[0]], family.numbers_of(placed[theirs[0]].awb or "")
    # An attached ZIP file or mail may hold another shipment's papers, and the paper may be one of those.
    beside = [one for one in family.papers if family.files[one.submission].evidence.survey.carrier == carrier]
    name = family.names[paper.submission]
    if placed.shipments_in(beside).keys() - {placement.shipment} or family.shown[paper].bare - numbers:
        return None
    if name and name.fresh and name.numbers.isdisjoint(numbers):
        return None
    if links.needs_own_tie(paper) and links.speaks_against(paper, placed.placed_with(theirs[0])):
        return None
    tie = Tie(TieKind.ATTACHED, carrier.page or theirs[0].pages[0], carrier.submission)
    if not placement.doubt and _is_misnamed(carrier, numbers, family, placed):
        return replace(placement, tie=tie, doubt=Reason.NAME_CONTRADICTED)
    return replace(placement, tie=tie)


def _attached_to(carrier: Carrier, family: Family, placed: Placements) -> list[Paper]:
    """The placed documents that it is attached to. None if they could be several shipments'."""
    papers = [one for one in family.papers_of.get(carrier.submission, ()) if carrier.page in (None, *one.pages)]
    shipments = placed.shipments_in(papers)
    is_open = any(one not in placed and (links.needs_own_tie(one) or family.shown[one].own) for one in papers)
    return [] if is_open or len(shipments) != 1 else next(iter(shipments.values()))


def _is_misnamed(carrier: Carrier, numbers: set[str], family: Family, placed: Placements) -> bool:
    """Whether the carrier waits for a person, since its name gives one shipment and its pages just one other."""
    named = fresh_numbers(family.files[carrier.submission])
    is_alone = len(placed.shipments_in(family.papers_of[carrier.submission])) == 1
    return bool(named) and named.isdisjoint(numbers) and is_alone
