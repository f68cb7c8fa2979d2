"""Tells a consolidation's master from its houses, and which of them a document that shows both belongs to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from awbflow.domain.decisions import PageKind
from awbflow.domain.formats import IATA
from awbflow.domain.outcomes import Reason
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.page_facts import Level, PageFacts
from awbflow_match.rules.candidates import Candidate, CandidateRole
from awbflow_match.rules.papers import CARRIERS_PAPERS, Paper
from awbflow_match.rules.shown_numbers import FileNumbers, ShownNumbers

_GIVEN = (CandidateRole.SHIPMENT, CandidateRole.MASTER, CandidateRole.LONE_MASTER)


class Consolidations:
    """The masters and houses of a family. Where the list does not link a house, the pages that show it do."""

    def __init__(self, files: Sequence[FileNumbers], listing: ListSnapshot) -> None:
        self._listing, self._judge = listing, files[0].judge
        self._shown_with: defaultdict[str, set[str]] = defaultdict(set)
        for file in files if self._judge.has_patterns else ():
            on_page = defaultdict(set)
            for one in _given(file.candidates.values()):
                for page in one.pages:
                    on_page[page].add(one.value)
            for values in on_page.values():
                masters = set(filter(self._may_be_master, values))
                for house in (one for one in values if self.is_house(one) and not listing.masters_of(one)):
                    self._shown_with[house] |= masters
        self._with_houses = set[str]().union(*self._shown_with.values())

    def is_house(self, value: str) -> bool:
        is_by_shape = self._judge.fits_a_pattern(value) and not self._may_be_master(value)
        return is_by_shape or bool(self._listing.masters_of(value))

    def has_houses(self, value: str) -> bool:
        return value in self._with_houses or bool(self._listing.houses_of(value))

    def masters_of(self, house: str) -> Set[str]:
        return self._listing.masters_of(house) or self._shown_with.get(house, frozenset())

    def is_master_of(self, value: str, house: str) -> bool:
        """Whether it is the house's master, or could be where none is known."""
        masters = self.masters_of(house)
        return value in masters if masters else self.is_house(house) and self._may_be_master(value)

    def sorted_out(self, shown: ShownNumbers, paper: Paper) -> ShownNumbers:
        """Its numbers, less the master on a house's paper and the houses on a master's."""
        given = _given(shown.candidates)
        masters = {one.value for one in given if self._may_be_master(one.value)}
        houses = {one.value for one in given if self.is_house(one.value)}
        is_uncut = _has_level(paper.facts, Level.MASTER) and _has_level(paper.facts, Level.HOUSE)
        if is_uncut or not (masters or houses):
            return shown
        if self._is_masters(shown, paper):
            roles = dict.fromkeys(houses, CandidateRole.HOUSE) | dict.fromkeys(masters, CandidateRole.SHIPMENT)
            return replace(_with_roles(shown, roles), is_masters=True)
        if paper.facts[0].level is Level.EITHER and (masters or not paper.facts[0].has_heading):
            return _with_roles(shown, dict.fromkeys(masters | houses, CandidateRole.UNCAPTIONED))
        if houses or _is_houses(shown, paper) or any(map(self.has_houses, masters)):
            linked = {master for house in houses for master in self.masters_of(house)}
            shown = _with_roles(shown, dict.fromkeys(masters, CandidateRole.CONSOLIDATION))
            return replace(shown, masters=frozenset(masters | linked))
        return shown

    def is_for_all_houses(self, shown: ShownNumbers) -> bool:
        return shown.is_masters and any(self.has_houses(one.value) for one in shown.own)

    def may_go_under(self, awb: str, shown: ShownNumbers, paper: Paper) -> bool:
        """Whether it is of the right level: only the master's own papers go under a master, and none under a house."""
        if self.is_house(awb):
            may_be_masters = _has_level(paper.facts, Level.MASTER) or _has_level(paper.facts, Level.EITHER)
            return not may_be_masters or any(one.value == awb for one in shown.own)
        if self.has_houses(awb) or (self._may_be_master(awb) and _is_houses(shown, paper)):
            # A waybill that does not show the master is not the master's, whatever ties it there.
            has_claim = bool(shown.own) or paper.kind not in CARRIERS_PAPERS or _has_level(paper.facts, Level.MASTER)
            return has_claim and self._is_masters(shown, paper)
        return True

    def objection(self, awb: str | None, shown: ShownNumbers) -> Reason | None:
        """OTHER_MASTER if the document joins a house to a master that the list does not."""
        if awb is None:
            return None
        of_houses = [self._listing.masters_of(house) for house in shown.values(CandidateRole.HOUSE)]
        is_astray = any(masters and awb not in masters for masters in of_houses)
        if masters := shown.values(CandidateRole.CONSOLIDATION):
            listed = self._listing.masters_of(awb)
            is_astray = not masters <= listed if listed else not (shown.own or self.is_house(awb) or awb in masters)
        return Reason.OTHER_MASTER if is_astray else None

    def _may_be_master(self, value: str) -> bool:
        is_by_shape = self._judge.has_patterns and IATA.passes(value) and not self._listing.masters_of(value)
        return is_by_shape or bool(self._listing.houses_of(value))

    def _is_masters(self, shown: ShownNumbers, paper: Paper) -> bool:
        """Whether it is the master's own paper. On a scan a house may be unread, so there the page must say so."""
        if _has_level(paper.facts, Level.HOUSE):
            return False
        if paper.kind is PageKind.MANIFEST or paper.facts[0].level is Level.MASTER:
            return True
        has_house = any(self.is_house(one.value) for one in _given(shown.candidates))
        if has_house or _is_houses(shown, paper) or _has_level(paper.facts, Level.EITHER):
            return False
        is_carriers = paper.kind in CARRIERS_PAPERS and not (paper.kind is PageKind.LABEL and paper.invoices)
        return paper.is_exact and (is_carriers or paper.kind is PageKind.CONDITIONS)


def _given(candidates: Iterable[Candidate]) -> list[Candidate]:
    return [one for one in candidates if one.standing in _GIVEN]


def _is_houses(shown: ShownNumbers, paper: Paper) -> bool:
    return _has_level(paper.facts, Level.HOUSE) or bool(shown.values(CandidateRole.UNCAPTIONED))


def _has_level(facts: Sequence[PageFacts], level: Level) -> bool:
    return any(one.level is level for one in facts)


def _with_roles(shown: ShownNumbers, roles: dict[str, CandidateRole]) -> ShownNumbers:
    candidates = [replace(one, standing=roles.get(one.value, one.standing)) for one in shown.candidates]
    kept = {one.value for one in shown.own} - roles.keys()
    own = [one for one in candidates if one.value in kept or roles.get(one.value) is CandidateRole.SHIPMENT]
    return replace(shown, candidates=candidates, own=own)
