"""Finds each document's shipment. Ties are tried from the strongest down, and each may lead to more documents."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from awbflow.domain.outcomes import Reason
from awbflow.domain.ties import Tie, TieKind
from awbflow_match.rules import links, parties
from awbflow_match.rules.family import Family
from awbflow_match.rules.list_references import listed_row
from awbflow_match.rules.splitting import SHIPPERS_PAPERS, Paper


@dataclass(frozen=True)
class Placement:
    """The shipment that a document belongs to."""

    shipment: str | Paper
    """Its AWB. A document in doubt stands for a shipment of its own, since others may be that one's too."""
    tie: Tie | None = None
    doubt: Reason | None = None
    proposal: str | None = None

    @property
    def awb(self) -> str | None:
        return self.shipment if isinstance(self.shipment, str) else self.proposal


class Ties:
    """The placements of a family's documents. Those with no tie have none."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self.placed: dict[Paper, Placement] = {}
        self.torn: set[Paper] = set()
        """Those that have ties to several shipments."""
        self._packets = {one.submission for one in family.papers if one.kind in SHIPPERS_PAPERS}
        doubts: dict[Paper, Placement] = {}
        # What a document's own unread places mean depends on its shipment, and a doubt can undo others' ties.
        while True:
            self._place(doubts)
            if not (more := {one: found for one in family.papers if (found := self._doubt_of(one))}):
                break
            doubts |= more

    def shipments_in(self, papers: Sequence[Paper]) -> dict[str | Paper, list[Paper]]:
        found = defaultdict(list)
        for paper in filter(self.placed.__contains__, papers):
            found[self.placed[paper].shipment].append(paper)
        return found

    def numbers_for(self, paper: Paper) -> set[str]:
        """The numbers that a document may show without being in doubt."""
        if own := self._family.shown[paper].own:
            return {one.value for one in own}
        awb = self.placed[paper].awb if paper in self.placed else None
        return self._family.numbers_of(awb) if awb else set()

    def _place(self, doubts: Mapping[Paper, Placement]) -> None:
        self.placed, self.torn = dict(doubts), set()
        for papers in self._family.papers_of.values():
            self._behind_covers(papers)
        self._each(self._by_own_number)
        self._each(self._by_invoice)
        self._by_list()
        for may_have_placed in False, True:  # where nothing else is known, a name goes before another file's parties
            for is_for_family in False, True:
                self._by_names(is_for_family=is_for_family, may_have_placed=may_have_placed)
            self._by_what_is_shared()
        self._as_supporting_papers()
        for papers in self._family.papers_of.values():
            self._as_continuations(papers)

    def _each(self, rule: Callable[[Paper], Placement | None]) -> bool:
        """Applies a rule until it places no more. A round sees only earlier rounds, so the order does not matter."""
        before = len(self.placed)
        while found := {one: placement for one in self._unplaced(self._family.papers) if (placement := rule(one))}:
            self.placed |= found
        return len(self.placed) > before

    def _unplaced(self, papers: Sequence[Paper]) -> list[Paper]:
        return [one for one in papers if one not in self.placed and one not in self.torn]

    def _by_what_is_shared(self) -> None:
        self._each(self._by_invoice)
        while self._each(self._by_parties) and self._each(self._by_invoice):
            pass

    def _doubt_of(self, paper: Paper) -> Placement | None:
        placement = self.placed.get(paper)
        if placement and placement.doubt:
            return None
        reason = self._family.shown[paper].objection(self.numbers_for(paper))
        if placement and placement.tie and placement.tie.kind is TieKind.PARTIES and self._family.hides_number(paper):
            reason = reason or Reason.UNREADABLE_NUMBER
        if reason:
            is_ruled_out = reason in (Reason.CORRECTED_NUMBER, Reason.ONLY_MENTIONED)
            if placement and not is_ruled_out:
                return Placement(paper, placement.tie, reason, placement.awb)
            return Placement(paper, doubt=reason)
        return None

    def _by_own_number(self, paper: Paper) -> Placement | None:
        own, masters = self._family.shown[paper].own, self._family.masters
        numbers = {masters.get(one.value, one.value) for one in own}
        if len(numbers) > 1:
            return Placement(paper, doubt=Reason.SEVERAL_NUMBERS)
        if own:
            return Placement(numbers.pop(), Tie(TieKind.OWN_NUMBER, min(filter(None, own[0].pages))))
        return Placement(paper, doubt=Reason.OTHER_CARRIER) if any(one.other_numbers for one in paper.facts) else None

    def _behind_covers(self, papers: Sequence[Paper]) -> None:
        """Places as many pages as each cover counts. A document that speaks against its cover goes to a person."""
        for at, first in enumerate(papers):
            if not (cover := first.cover):
                continue
            tie, behind = Tie(TieKind.COVER, first.pages[0]), [first]
            for paper in takewhile(lambda one: not one.cover, papers[at + 1 :]):
                if cover.pages is not None and sum(len(one.pages) for one in behind[1:]) >= cover.pages:
                    break
                shown = {one.value for one in self._family.shown[paper].own}
                if shown and shown.isdisjoint(self._family.numbers_of(cover.awb)):
                    self.placed.setdefault(paper, Placement(paper, tie, Reason.NAME_CONTRADICTED))
                elif shown or not links.speaks_against(paper, behind):
                    behind.append(paper)
            self.placed = dict.fromkeys(behind, Placement(cover.awb, tie)) | self.placed

    def _by_invoice(self, paper: Paper) -> Placement | None:
        if not paper.references or not (linked := [one for one in self.placed if links.shares_invoice(paper, one)]):
            return None
        misread = [one for one in self.placed if links.may_share_invoice(paper, one)]
        return self._along(paper, TieKind.INVOICE_NUMBER, linked, misread)

    def _by_parties(self, paper: Paper) -> Placement | None:
        if len(parties.principals(paper.parties)) < 2:
            return None
        compared = {one: paper.compared_with(one) for one in self.placed}
        if not (linked := [one for one, found in compared.items() if found.shares_both]):
            return None
        if any(one.submission == paper.submission for one in linked):
            # Another file that has its own invoice is a packet in itself, though it may be between the same parties.
            apart = self._packets - {paper.submission}
            compared = {one: found for one, found in compared.items() if one.submission not in apart}
            linked = [one for one in linked if one in compared]
        elif not self._family.is_all_read:
            return None
        # Another shipment is a rival until something tells the two apart: its parties may be the same, but unread.
        beside = self._placed_beside(paper)
        rivals = [
            theirs[0]
            for theirs in self.shipments_in(list(compared)).values()
            if not any(compared[one].conflicts for one in theirs)
            and (
                any(compared[one].shares_one for one in theirs)
                or (not beside.isdisjoint(theirs) and not any(parties.principals(one.parties) for one in theirs))
            )
        ]
        return self._along(paper, TieKind.PARTIES, linked, rivals)

    def _placed_beside(self, paper: Paper) -> set[Paper]:
        """The nearest placed documents before and after it. Lying there ties nothing, but can cast doubt."""
        papers = self._family.papers_of[paper.submission]
        at = papers.index(paper)
        sides = (filter(self.placed.__contains__, side) for side in (reversed(papers[:at]), papers[at + 1 :]))
        return {nearest for side in sides if (nearest := next(side, None))}

    def _along(self, paper: Paper, kind: TieKind, linked: Sequence[Paper], rivals: Sequence[Paper]) -> Placement | None:
        """Places it with the linked documents, if they and the rivals are all one shipment's."""
        if len(self.shipments_in([*linked, *rivals])) > 1:
            self.torn.add(paper)
            return None
        return self._with(min(linked, key=lambda one: one.submission != paper.submission), kind)

    def _with(self, other: Paper, kind: TieKind) -> Placement:
        return replace(self.placed[other], tie=Tie(kind, other.pages[0], other.submission))

    def _by_list(self) -> None:
        for paper in self._family.papers:
            placement = self.placed.get(paper)
            is_open_to_it = not placement or (placement.tie and placement.tie.kind is TieKind.INVOICE_NUMBER)
            if is_open_to_it and (row := listed_row(paper, self._family.listing)) and row.is_confirmed:
                if not placement:
                    self.placed[paper] = Placement(row.awb, Tie(TieKind.LIST_REFERENCE, column=row.column))
                elif row.awb not in self.numbers_for(paper) and not placement.doubt:
                    self.placed[paper] = Placement(paper, doubt=Reason.SEVERAL_TIES)
        self._each(self._by_invoice)

    def _by_names(self, *, is_for_family: bool, may_have_placed: bool) -> None:
        """Places the rest of each file by its name, if all that the name speaks of could be one shipment's."""
        family = self._family
        found: dict[Paper, Placement] = {}
        for key, name in family.names.items():
            rest = [one for one in family.papers_of[key] if one not in self.placed]
            if not (rest and name and name.can_tie and name.is_for_family is is_for_family):
                continue
            (number,), scope = name.numbers, family.spoken_of(key)
            awb = family.masters.get(number, number)
            is_alone = self.shipments_in(scope).keys() <= ({awb} if may_have_placed else set())
            is_hidden = is_for_family and not family.is_all_read
            shows_another = any(family.shown[one].bare - {number} for one in rest)
            if is_alone and not (is_hidden or shows_another or self._has_strangers(scope)):
                fitting = (one for one in rest if not self._is_stranger(one, scope))
                found |= dict.fromkeys(fitting, Placement(awb, Tie(name.kind)))
        self.placed |= found

    def _has_strangers(self, scope: Sequence[Paper]) -> bool:
        main = [one for one in scope if links.needs_own_tie(one)]
        placed, rest = [one for one in main if one in self.placed], [one for one in main if one not in self.placed]
        return any(links.speaks_against(one, placed) for one in rest) or any(
            one.compared_with(other).conflicts for at, one in enumerate(rest) for other in rest[:at]
        )

    def _is_stranger(self, paper: Paper, scope: Sequence[Paper]) -> bool:
        main = [one for one in scope if one is not paper and (one in self.placed or links.needs_own_tie(one))]
        return links.speaks_against(paper, main)

    def _as_supporting_papers(self) -> None:
        """Lets a certificate or the like go with the rest, where the file, or else its mail, is one shipment's."""
        family = self._family
        found: dict[Paper, Placement] = {}
        for own in family.papers_of.values():
            is_enough = any(one in self.placed or links.needs_own_tie(one) for one in own)
            scope = own if is_enough or not family.is_all_read else family.papers
            shipments = self.shipments_in(scope)
            if len(shipments) == 1 and all(one in self.placed for one in scope if links.needs_own_tie(one)):
                (theirs,) = shipments.values()
                fitting = (one for one in self._unplaced(own) if not links.speaks_against(one, theirs))
                found |= dict.fromkeys(fitting, self._with(theirs[0], TieKind.ONLY_SHIPMENT))
        self.placed |= found

    def _as_continuations(self, papers: Sequence[Paper]) -> None:
        """Lets a titled page that names nobody follow the one before it, unless it could lead the next shipment's."""
        named = [one for one in papers if one in self.placed or links.needs_own_tie(one) or not one.names_nobody]
        for before, after in zip(named, [*named[1:], None], strict=False):
            if (placement := self.placed.get(before)) is None:
                continue
            if not after or after.cover or (after in self.placed and self.placed[after].shipment == placement.shipment):
                between = papers[papers.index(before) + 1 : papers.index(after) if after else None]
                self.placed |= dict.fromkeys(between, self._with(before, TieKind.CONTINUES))
