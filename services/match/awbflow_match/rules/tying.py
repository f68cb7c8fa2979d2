"""Finds each document's shipment. Ties are tried from the strongest down, and each may lead to more documents."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from awbflow.domain.decisions import PageKind
from awbflow.domain.outcomes import Reason
from awbflow.domain.ties import Tie, TieKind
from awbflow_match.page_facts import Level
from awbflow_match.rules import links
from awbflow_match.rules.attachments import with_carrier
from awbflow_match.rules.covers import behind_covers
from awbflow_match.rules.family import Family
from awbflow_match.rules.list_references import listed_row
from awbflow_match.rules.papers import MAIN_PAPERS, Paper
from awbflow_match.rules.parties import principals
from awbflow_match.rules.placements import Placement, Placements
from awbflow_match.rules.rival_ties import RivalTies


class Ties:
    """The placements of a family's documents. Those with no tie have none."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self.statements = {one for one in family.papers if one.kind not in MAIN_PAPERS and len(self._own(one)) > 1}
        """They list several shipments, and are none."""
        doubts: dict[Paper, Placement] = {}
        contested: set[Paper] = set()
        # What a document's unread places mean depends on its shipment, and a doubt can undo others' ties.
        while True:
            self.placed = Placements(doubts)
            self.contested = set(contested)
            """Those that have ties to several shipments."""
            self._barred = contested | self.statements
            self._place()
            if more := {one: found for one in family.papers if (found := self._doubt_of(one))}:
                doubts |= more
            elif overruled := set(filter(RivalTies(family, self.placed).exist_for, self.placed)):
                contested |= overruled
            else:
                break

    def numbers_for(self, paper: Paper) -> set[str]:
        """The numbers that a document may show without being in doubt."""
        if own := self._family.shown[paper].own:
            return {one.value for one in own}
        awb = self.placed[paper].awb if paper in self.placed else None
        return self._family.numbers_of(awb) if awb else set()

    def _place(self) -> None:
        for papers in self._family.papers_of.values():
            self._add(behind_covers(papers, self._family))
        self._repeat(self._by_own_number)
        self._repeat(self._by_invoice)
        self._repeat(self._by_list)
        self._repeat(self._by_invoice)
        # Where nothing else is known of a file or folder, its name goes before the parties of some other file.
        self._by_names(is_for_family=False, is_first=True)
        self._by_names(is_for_family=True, is_first=True)
        self._by_what_is_shared()
        self._by_names(is_for_family=False, is_first=False)
        self._by_names(is_for_family=True, is_first=False)
        self._by_what_is_shared()
        self._as_the_only_invoice()
        as_attachment = partial(with_carrier, self._family, self.placed)
        self._repeat(as_attachment)
        self._as_supporting_papers()
        for papers in self._family.papers_of.values():
            self._as_continuations(papers)
        self._repeat(as_attachment)  # to a document that has only now been placed

    def _add(self, found: Mapping[Paper, Placement]) -> None:
        self.placed.add({one: at for one, at in found.items() if one not in self._barred and self._fits(one, at)})

    def _fits(self, paper: Paper, placement: Placement) -> bool:
        """False if it would put a house's paper under the master, or the master's under a house."""
        if not (placement.tie and isinstance(placement.shipment, str)) or placement.tie.kind is TieKind.COVER:
            return True
        return self._family.may_go_under(placement.shipment, paper)

    def _repeat(self, rule: Callable[[Paper], Placement | None]) -> bool:
        """Applies a rule until it places no more. A round sees only earlier rounds, so the order does not matter."""
        before = len(self.placed)
        while found := {
            one: at for one in self._untied(self._family.papers) if (at := rule(one)) and self._fits(one, at)
        }:
            self.placed.add(found)
        return len(self.placed) > before

    def _untied(self, papers: Sequence[Paper]) -> list[Paper]:
        return [one for one in papers if not (one in self.placed or one in self.contested or one in self.statements)]

    def _doubt_of(self, paper: Paper) -> Placement | None:
        placement = self.placed.get(paper)
        if (placement and placement.doubt) or paper in self.statements:
            return None
        shown = self._family.shown[paper]
        reason = shown.objection(self.numbers_for(paper))
        reason = reason or self._family.consolidations.objection(placement.awb if placement else None, shown)
        if placement and placement.tie and placement.tie.kind is TieKind.PARTIES and self._family.hides_number(paper):
            reason = reason or Reason.UNREADABLE_NUMBER
        if reason and placement and reason not in (Reason.CORRECTED_NUMBER, Reason.ONLY_MENTIONED):
            return Placement(paper, placement.tie, reason, placement.awb)
        return Placement(paper, doubt=reason) if reason else None

    def _own(self, paper: Paper) -> set[str]:
        return {self._family.masters.get(one.value, one.value) for one in self._family.shown[paper].own}

    def _by_own_number(self, paper: Paper) -> Placement | None:
        if len(numbers := self._own(paper)) > 1:
            return Placement(paper, doubt=Reason.SEVERAL_NUMBERS)
        if numbers:
            page = min(self._family.shown[paper].own[0].pages)
            return Placement(numbers.pop(), Tie(TieKind.OWN_NUMBER, page))
        if not paper.other_numbers:
            return None
        is_house = any(one.level is Level.HOUSE for one in paper.facts)
        return Placement(paper, doubt=Reason.UNKNOWN_HOUSE if is_house else Reason.OTHER_CARRIER)

    def _by_list(self, paper: Paper) -> Placement | None:
        row = listed_row(paper, self._family.listing)
        return Placement(row.awb, Tie(TieKind.LIST_REFERENCE, column=row.column)) if row and row.is_confirmed else None

    def _by_what_is_shared(self) -> None:
        self._repeat(self._by_invoice)
        while self._repeat(self._by_parties) and self._repeat(self._by_invoice):
            pass

    def _leading(self, papers: Sequence[Paper]) -> list[Paper]:
        """Those that may lead others to their shipment. A tied paper that cites two invoices could join two."""
        placed = filter(self.placed.__contains__, papers)
        return [one for one in placed if self._family.shown[one].own or len(one.invoices) <= 1]

    def _by_invoice(self, paper: Paper) -> Placement | None:
        index = self._family.index
        same = self._leading(index.with_references(paper.reference_keys))
        if not (linked := [one for one in same if links.shares_invoice(paper, one)]):
            return None
        is_sure = all(one.invoices.get(key, True) for one in (paper, *linked) for key in paper.invoices)
        near = [] if is_sure else index.with_references_near(paper.invoices)
        misread = [one for one in near if links.may_share_invoice(paper, one)]
        return self._with_only(paper, TieKind.INVOICE_NUMBER, linked, misread)

    def _by_parties(self, paper: Paper) -> Placement | None:
        family = self._family
        alike = self._leading(family.index.with_parties(paper)) if len(principals(paper.parties)) > 1 else []
        if not (linked := [one for one in alike if paper.compared_with(one).shares_both]):
            return None
        if any(one.submission == paper.submission for one in linked):
            # Another file that has its own invoice is a packet in itself, though it may be between the same parties.
            alike = [one for one in alike if one.submission == paper.submission or one.submission not in family.packets]
        elif not family.is_all_read:
            return None
        if any(one.orders & paper.orders for one in linked):
            alike = [one for one in alike if not self._has_only_other_orders(one, paper)]
        # Another shipment is a rival until something tells the two apart: its parties may be the same, but unread.
        rivals = [one for one in alike if paper.compared_with(one).shares_one and not self._is_told_apart(one, paper)]
        rivals += filter(self._names_no_party, self._placed_beside(paper))
        return self._with_only(paper, TieKind.PARTIES, [one for one in alike if one in linked], rivals)

    def _has_only_other_orders(self, placed: Paper, paper: Paper) -> bool:
        orders = {key for one in self.placed.placed_with(placed) for key in one.orders}
        return bool(orders) and orders.isdisjoint(paper.orders)

    def _is_told_apart(self, placed: Paper, paper: Paper) -> bool:
        return any(paper.compared_with(one).conflicts for one in self.placed.placed_with(placed))

    def _names_no_party(self, placed: Paper) -> bool:
        return not any(principals(one.parties) for one in self.placed.placed_with(placed))

    def _placed_beside(self, paper: Paper) -> list[Paper]:
        """The nearest placed documents before and after it. Lying there ties nothing, but can cast doubt."""
        papers = self._family.papers_of[paper.submission]
        at = papers.index(paper)
        sides = (filter(self.placed.__contains__, side) for side in (reversed(papers[:at]), papers[at + 1 :]))
        return [nearest for side in sides if (nearest := next(side, None)) and nearest not in self._family.of_masters]

    def _with_only(self, paper: Paper, kind: TieKind, linked: list[Paper], rivals: list[Paper]) -> Placement | None:
        """Places it with the linked documents, if they and the rivals are all one shipment's."""
        if len(self.placed.shipments_in([*linked, *rivals])) > 1:
            self.contested.add(paper)
            return None
        return self._beside(min(linked, key=lambda one: one.submission != paper.submission), kind)

    def _beside(self, other: Paper, kind: TieKind) -> Placement:
        return replace(self.placed[other], tie=Tie(kind, other.pages[0], other.submission))

    def _by_names(self, *, is_for_family: bool, is_first: bool) -> None:
        """Places the rest of each file by its name, if all that the name speaks of could be one shipment's."""
        family = self._family
        found: dict[Paper, Placement] = {}
        for key, name in family.names.items():
            rest = [one for one in family.papers_of[key] if one not in self.placed and one not in self.statements]
            if not (rest and name and name.can_tie and name.is_for_family is is_for_family):
                continue
            (number,), scope = name.numbers, family.spoken_of(key)
            awb = family.masters.get(number, number)
            if family.consolidations.has_houses(awb):  # its houses' papers are no strangers, and are not the master's
                found |= dict.fromkeys(rest if self._is_all_under(awb, scope) else (), Placement(awb, Tie(name.kind)))
                continue
            scope = [one for one in scope if one not in family.of_masters]
            is_alone = self.placed.shipments_in(scope).keys() <= (set() if is_first else {awb})
            is_hidden = is_for_family and not family.is_all_read
            shows_another = any(family.shown[one].bare - {number} for one in rest)
            if is_alone and not (is_hidden or shows_another or self._has_strangers(scope)):
                main = [one for one in scope if one in self.placed or links.needs_own_tie(one)]
                fitting = (one for one in rest if one in main or not links.speaks_against(one, main))
                found |= dict.fromkeys(fitting, Placement(awb, Tie(name.kind)))
        self._add(found)

    def _is_all_under(self, master: str, scope: Sequence[Paper]) -> bool:
        others = {self.placed[one].awb for one in scope if one in self.placed} - {master}
        return all(awb and self._family.consolidations.is_master_of(master, awb) for awb in others)

    def _has_strangers(self, scope: Sequence[Paper]) -> bool:
        main = [one for one in scope if links.needs_own_tie(one) and one not in self.statements]
        placed, rest = [one for one in main if one in self.placed], [one for one in main if one not in self.placed]
        return any(links.speaks_against(one, placed) for one in rest) or any(
            links.clash(one, other) for at, one in enumerate(rest) for other in rest[:at]
        )

    def _as_the_only_invoice(self) -> None:
        """Lets parties differ a little, as a depot or a person's name does, where there is one shipment and invoice."""
        family = self._family
        invoices = [one for one in family.papers if one.kind is PageKind.INVOICE]
        if len(self.placed.papers_of) == len(invoices) == 1 and family.is_all_read and self._untied(invoices):
            (invoice,) = invoices
            compared = {one: invoice.compared_with(one) for one in self.placed if one.has_both_sides}
            cited = any(one.invoices and invoice.invoices for one in self.placed)
            is_alike = invoice.has_both_sides and all(one.shares_one and not one.conflicts for one in compared.values())
            if compared and is_alike and not cited:
                self._add({invoice: self._beside(next(iter(compared)), TieKind.PARTIES)})
                self._by_what_is_shared()

    def _as_supporting_papers(self) -> None:
        """Lets a certificate or the like go with the rest, where the file, or else its mail, is one shipment's."""
        family = self._family
        found: dict[Paper, Placement] = {}
        for own in family.papers_of.values():
            has_own_shipment = any(one in self.placed or links.needs_own_tie(one) for one in own)
            scope = own if has_own_shipment or not family.is_all_read else family.papers
            if len(shipments := self.placed.shipments_in(scope)) != 1:
                continue
            (theirs,) = shipments.values()
            rest = (one for one in scope if one not in self.placed and one not in self.statements)
            if not any(_may_be_a_strangers(one, theirs) for one in rest if links.needs_own_tie(one)):
                supporting = (one for one in self._untied(own) if not links.needs_own_tie(one))
                fitting = (one for one in supporting if not links.speaks_against(one, theirs))
                found |= dict.fromkeys(fitting, self._beside(theirs[0], TieKind.ONLY_SHIPMENT))
        self._add(found)

    def _as_continuations(self, papers: Sequence[Paper]) -> None:
        """Lets a titled page that names nobody follow the one before it, unless it could lead the next shipment's."""
        nameless = set(filter(_may_continue, self._untied(papers)))
        named = [at for at, one in enumerate(papers) if one not in nameless]
        for start, end in zip(named, [*named[1:], len(papers)], strict=False):
            before, after = papers[start], [one for one in papers[end : end + 1] if not one.cover]
            if before in self.placed and all(one in self.placed.placed_with(before) for one in after):
                self._add(dict.fromkeys(papers[start + 1 : end], self._beside(before, TieKind.CONTINUES)))


def _may_continue(paper: Paper) -> bool:
    """Whether it is known to name nobody. One that we cannot read, or whose title is unknown, may be an invoice."""
    first = paper.facts[0]
    is_understood = first.is_legible and not (first.has_heading and first.kind is PageKind.OTHER)
    return is_understood and paper.names_nobody and not (links.needs_own_tie(paper) or paper.is_fragment)


def _may_be_a_strangers(paper: Paper, others: Sequence[Paper]) -> bool:
    has_letterhead_only = not paper.has_both_sides and any(paper.compared_with(one).shares_one for one in others)
    return bool(paper.invoices) or not has_letterhead_only
