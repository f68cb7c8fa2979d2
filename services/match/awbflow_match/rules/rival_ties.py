"""Checks a tie once all documents are placed: something may also tie the document to another shipment."""

from functools import cached_property

from awbflow.domain.decisions import Caption, PageKind
from awbflow.domain.ties import TieKind
from awbflow_match.rules import links
from awbflow_match.rules.family import Family
from awbflow_match.rules.given_names import fresh_numbers
from awbflow_match.rules.list_references import listed_row
from awbflow_match.rules.papers import CARRIERS_PAPERS, SHIPPERS_PAPERS, Paper
from awbflow_match.rules.placements import Placements
from awbflow_match.thresholds import SHORTEST_REFERENCE


class RivalTies:
    def __init__(self, family: Family, placed: Placements) -> None:
        self._family, self._placed = family, placed

    def exist_for(self, paper: Paper) -> bool:
        placement = self._placed[paper]
        if placement.doubt or not placement.tie or paper.cover or self._family.shown[paper].own:
            return False
        checks = self._shares_reference, self._has_other_parties, self._is_listed_otherwise, self._is_one_too_many
        return any(check(paper, placement.tie.kind) for check in checks)

    def _shares_reference(self, paper: Paper, tie: TieKind) -> bool:
        """Whether another shipment here has its invoice number, or an order number that its own shipment lacks."""
        if any(
            links.shares_invoice(paper, one)
            for one in self._others(self._family.index.with_references(paper.invoices), paper)
        ):
            return True
        orders = {key for key in paper.orders if len(key) >= SHORTEST_REFERENCE}
        with_order = self._family.index.with_references(orders)
        others = self._others(with_order, paper)
        if tie is TieKind.INVOICE_NUMBER or len(others) + 1 < sum(one in self._placed for one in with_order):
            return False
        return any(not links.clash(paper, one) for one in others)

    def _has_other_parties(self, paper: Paper, tie: TieKind) -> bool:
        """Whether a reference took it from the shipment whose parties it has, or to one whose parties it has not."""
        if tie not in (TieKind.INVOICE_NUMBER, TieKind.LIST_REFERENCE):
            return False
        rest = self._rest_of_shipment(paper)
        if any(paper.compared_with(one).shares_both for one in rest):
            return False
        if links.needs_own_tie(paper) and any(links.clash(paper, one) for one in rest if one.kind in SHIPPERS_PAPERS):
            return True
        alike = [
            one
            for one in self._others(self._family.index.with_parties(paper), paper)
            if paper.compared_with(one).shares_both
        ]
        if tie is TieKind.INVOICE_NUMBER:
            return bool(alike) and any(paper.compared_with(one).conflicts for one in rest)
        row = listed_row(paper, self._family.listing)
        return bool(row and not row.is_by_invoice) and not self._lacking_invoices.keys().isdisjoint(
            self._placed.shipments_in(alike)
        )

    def _is_listed_otherwise(self, paper: Paper, tie: TieKind) -> bool:
        row, awb = listed_row(paper, self._family.listing), self._placed[paper].awb
        if row is None or awb is None or row.awb in self._family.numbers_of(awb):
            return False
        return row.is_confirmed or (row.is_by_invoice and not row.has_names and self._is_further_invoice(paper))

    def _is_one_too_many(self, paper: Paper, tie: TieKind) -> bool:
        """Whether it is a further invoice that shows no number, while some other shipment could be without one."""
        name = self._family.names[paper.submission]
        is_by_reply = tie is TieKind.SUBJECT and name is not None and not name.fresh
        if not (tie is TieKind.PARTIES or is_by_reply) or not self._is_further_invoice(paper):
            return False
        if is_by_reply:
            return any(self._family.shown[one].own for one in self._rest_of_shipment(paper))
        if self._named_but_absent or self._family.shown[paper].mentioned(Caption.OTHER_SHIPMENT):
            return True
        return any(links.may_be_forwarded(paper, one) for papers in self._lacking_invoices.values() for one in papers)

    def _is_further_invoice(self, paper: Paper) -> bool:
        """Whether its shipment has another invoice, or cites one."""
        return any(
            one.invoices.keys().isdisjoint(paper.invoices)
            if one.invoices and paper.invoices
            else one.kind is paper.kind is PageKind.INVOICE
            for one in self._rest_of_shipment(paper)
        )

    @cached_property
    def _lacking_invoices(self) -> dict[object, list[Paper]]:
        every = self._placed.papers_of.items()
        return {key: papers for key, papers in every if all(one.kind in CARRIERS_PAPERS for one in papers)}

    @cached_property
    def _named_but_absent(self) -> bool:
        """Whether a name, the mail or a covering letter gives a shipment of which no document is here."""
        family = self._family
        named = {family.masters.get(value, value) for file in family.files.values() for value in fresh_numbers(file)}
        letters = (family.shown[one] for one in family.papers if one.kind is PageKind.LETTER)
        named.update(family.masters.get(one.value, one.value) for shown in letters for one in shown.own)
        absent = named - {one.awb for one in self._placed.values()}
        return not all(map(family.consolidations.has_houses, absent))

    def _rest_of_shipment(self, paper: Paper) -> list[Paper]:
        return [one for one in self._placed.placed_with(paper) if one is not paper]

    def _others(self, papers: list[Paper], paper: Paper) -> list[Paper]:
        """Those of them that are the main papers of other shipments."""
        placed, shipment = self._placed, self._placed[paper].shipment
        return [
            one for one in papers if one in placed and placed[one].shipment != shipment and links.needs_own_tie(one)
        ]
