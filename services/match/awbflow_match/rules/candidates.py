"""Groups the confirmed values into candidates, each with its tier and its role in the file."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from enum import StrEnum

from rapidfuzz.distance import OSA

from awbflow.domain.decisions import Caption, Source
from awbflow_match.rules.findings import Finding, Judge, Tier


class CandidateRole(StrEnum):
    SHIPMENT = "shipment"
    """The file is, at least in part, this shipment's."""
    MASTER = "master"
    """Only ever shown as the master of a piece whose own number is on the same page."""
    LONE_MASTER = "lone_master"
    MISPRINT = "misprint"
    """It fails its check, and is one slip away from a number that is in the file."""
    CONSOLIDATION = "consolidation"
    """The master, on a paper that is not the master's own."""
    HOUSE = "house"
    """A house, on its master's waybill or manifest."""
    UNCAPTIONED = "uncaptioned"
    """It may be a house's number, but has no check digit, and no caption or barcode gives it as this paper's."""
    BYSTANDER = "bystander"


@dataclass(frozen=True)
class Candidate:
    value: str
    findings: tuple[Finding, ...]
    """The places where it is settled."""
    standing: CandidateRole

    @property
    def tier(self) -> Tier:
        is_named_so = any(one.page is None and one.caption is Caption.MENTION for one in self.findings)
        return max(Tier.STANDARD if is_named_so else Tier.LOW, *(one.tier for one in self.findings))

    @property
    def pages(self) -> set[int]:
        return {one.page for one in self.findings if one.page}

    @property
    def is_in_name(self) -> bool:
        return any(one.page is None for one in self.findings)

    @property
    def method(self) -> Source:
        sources = {seen.source for one in self.findings for seen in one.seen if seen.value == self.value}
        is_read = any(all(seen.source is not Source.REPAIR for seen in one.seen) for one in self.findings)
        return next(source for source in Source if source in sources) if is_read else Source.REPAIR

    @property
    def sources(self) -> set[Source]:
        seen = {seen.source for one in self.findings for seen in one.seen if seen.value == self.value}
        return {Source.OCR if source is Source.REPAIR else source for source in seen}

    def outranks(self, other: "Candidate", ranking: Set[tuple[Source, Source]]) -> bool:
        """Whether the policy ranks its sources above the other's, on the same pages. A name covers them all."""
        is_about_the_same = other.pages <= self.pages or self.is_in_name
        beats_each = all(any((ours, theirs) in ranking for ours in self.sources) for theirs in other.sources)
        return other.value != self.value and is_about_the_same and beats_each


def candidates_of(findings: Sequence[Finding], judge: Judge, elsewhere: Set[str] = frozenset()) -> list[Candidate]:
    """The settled values, in the order in which they were seen. `elsewhere` has the file's shipments' numbers."""
    by_value: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.settled:
            by_value[finding.settled].append(finding)
    shipments = {
        value: places
        for value, places in by_value.items()
        if (
            _is_given_as_house(value, places, judge)
            if judge.is_unchecked(value)
            else value in elsewhere or _is_shipment(value, places, judge)
        )
    }
    own_pages = {value: _own_pages(places) for value, places in shipments.items()}
    pages_with_own = set().union(*own_pages.values())
    sound = {value for value in shipments if value in judge.listing or judge.is_valid(value)} | elsewhere

    def standing(value: str) -> CandidateRole:
        if value not in shipments:
            may_be_house = judge.is_unchecked(value) and _is_printed(by_value[value])
            return CandidateRole.UNCAPTIONED if may_be_house else CandidateRole.BYSTANDER
        if not own_pages[value]:
            is_beside_piece = all(one.page in pages_with_own for one in shipments[value])
            return CandidateRole.MASTER if is_beside_piece else CandidateRole.LONE_MASTER
        # Only what is not sound itself: a valid or listed number one digit away is another shipment.
        is_slip = value not in sound and any(is_misprint_of(value, number) for number in sound)
        return CandidateRole.MISPRINT if is_slip else CandidateRole.SHIPMENT

    return [Candidate(value, tuple(places), standing(value)) for value, places in by_value.items()]


def is_misprint_of(value: str, number: str) -> bool:
    return OSA.distance(value, number) == 1


def _is_shipment(value: str, places: Sequence[Finding], judge: Judge) -> bool:
    """Whether it is a shipment's number. A tenth of phone numbers pass the check digit, so unlisted ones need more."""
    if value in judge.listing:
        return True
    if judge.is_valid(value):
        return any(one.tier is Tier.HIGH for one in places) or judge.is_near_listed(value)
    return any(one.is_announced for one in places)


def _is_given_as_house(value: str, places: Sequence[Finding], judge: Judge) -> bool:
    """Whether a caption or a barcode vouches for it. An invoice's own number, or an order's, may be barcoded too."""
    if any(one.tier is Tier.HIGH for one in places if one.seen[0].source is not Source.BARCODE):
        return True
    is_denied = any(one.caption is Caption.CONTRARY for one in places)
    has_barcode = any(one.seen[0].source is Source.BARCODE for one in places)
    return has_barcode and not is_denied and (not value.isdigit() or judge.is_known(value))


def _is_printed(places: Sequence[Finding]) -> bool:
    return any(one.possible and one.seen[0].source is not Source.BARCODE for one in places)


def _own_pages(places: Sequence[Finding]) -> set[int | None]:
    """The pages where it is the paper's own number. A master's label says it twice: as master, and as its own."""
    as_master = {one.page for one in places if one.caption is Caption.MASTER}
    return {one.page for one in places if one.page not in as_master or one.is_own}
