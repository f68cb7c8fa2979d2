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
    name = family.names[paper.submission]
    if _shipments_beside(carrier, family, placed) - {placement.shipment} or family.shown[paper].bare - numbers:
        return None
    if name and name.fresh and name.numbers.isdisjoint(numbers):
        return None
    if links.needs_own_tie(paper) and links.speaks_against(paper, placed.placed_with(theirs[0])):
        return None
    tie = Tie(TieKind.ATTACHED, carrier.page or theirs[0].pages[0], carrier.submission)
    if not placement.doubt and _is_misnamed(carrier, numbers, family, placed):
        return replace(placement, tie=tie, doubt=Reason.NAME_CONTRADICTED)
    return replace(placement, tie=tie)


def awaited_tie(family: Family, placed: Placements, paper: Paper) -> Tie | None:
    """For a document that has no placement, the tie by which it would follow a person's filing of its carrier."""
    carrier = family.files[paper.submission].evidence.survey.carrier
    if carrier is None or _shipments_beside(carrier, family, placed) or family.shown[paper].bare:
        return None
    theirs = _carriers_papers(carrier, family)
    if links.needs_own_tie(paper) and (not theirs or links.speaks_against(paper, theirs)):
        return None
    return Tie(TieKind.ATTACHED, carrier.page or 1, carrier.submission)


def _shipments_beside(carrier: Carrier, family: Family, placed: Placements) -> set[object]:
    """An attached ZIP file or mail may hold another shipment's papers, and any paper in it may be one of those."""
    beside = [one for one in family.papers if family.files[one.submission].evidence.survey.carrier == carrier]
    return set(placed.shipments_in(beside))


def _carriers_papers(carrier: Carrier, family: Family) -> list[Paper]:
    return [one for one in family.papers_of.get(carrier.submission, ()) if carrier.page in (None, *one.pages)]


def _attached_to(carrier: Carrier, family: Family, placed: Placements) -> list[Paper]:
    """The placed documents that it is attached to. None if they could be several shipments'."""
    papers = _carriers_papers(carrier, family)
    shipments = placed.shipments_in(papers)
    is_open = any(one not in placed and (links.needs_own_tie(one) or family.shown[one].own) for one in papers)
    return [] if is_open or len(shipments) != 1 else next(iter(shipments.values()))


def _is_misnamed(carrier: Carrier, numbers: set[str], family: Family, placed: Placements) -> bool:
    """Whether the carrier waits for a person, since its name gives one shipment and its pages just one other."""
    named = fresh_numbers(family.files[carrier.submission])
    is_alone = len(placed.shipments_in(family.papers_of[carrier.submission])) == 1
    return bool(named) and named.isdisjoint(numbers) and is_alone
