"""What two documents share, and what in one speaks against another."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from awbflow.domain.decisions import PageKind
from awbflow_match.page_facts import Role
from awbflow_match.rules import parties
from awbflow_match.rules.splitting import MAIN_PAPERS, Paper
from awbflow_match.thresholds import SHORTEST_REFERENCE


def shares_invoice(one: Paper, other: Paper) -> bool:
    """Whether they give one invoice number, and not by chance: two shippers may both have an invoice 1001."""
    # A label gives it as a bare reference.
    if not (keys := (one.invoices.keys() & other.reference_keys) | (other.invoices.keys() & one.reference_keys)):
        return False
    compared = one.compared_with(other)
    if compared.conflicts:
        return compared.shares_one and not compared.goes_elsewhere and max(map(len, keys)) >= SHORTEST_REFERENCE
    return compared.shares_one or max(map(len, keys)) >= SHORTEST_REFERENCE


def may_share_invoice(one: Paper, other: Paper) -> bool:
    """Whether a doubted digit is all that keeps their invoice numbers apart."""
    return (
        any(
            not (is_sure and is_other_sure) and Levenshtein.distance(key, other_key, score_cutoff=1) <= 1
            for key, is_sure in one.invoices.items()
            for other_key, is_other_sure in other.invoices.items()
        )
        and not one.compared_with(other).conflicts
    )


def needs_own_tie(paper: Paper) -> bool:
    """Whether it is about one shipment. So may one be whose title we cannot read, if it names two parties."""
    is_like_an_invoice = sum(map(parties.is_plain, parties.principals(paper.parties))) > 1 or bool(paper.invoices)
    return paper.kind in MAIN_PAPERS or (paper.kind is PageKind.OTHER and is_like_an_invoice)


def speaks_against(paper: Paper, others: Sequence[Paper]) -> bool:
    """Whether it is another shipment's than these. A maker or a laboratory on a supporting paper says nothing."""
    if needs_own_tie(paper):
        compared = [paper.compared_with(other) for other in others if needs_own_tie(other)]
        return any(one.conflicts for one in compared) and not any(one.shares_both for one in compared)
    known = [party for other in others for party in other.parties]
    roles = () if paper.kind is PageKind.LETTER else (Role.SHIPPER, Role.CONSIGNEE, Role.BUYER)
    if parties.principals(known) and any(
        one.role in roles and not parties.is_among(one, known) for one in paper.parties
    ):
        return True
    is_another_invoice = paper.invoices and any(other.invoices for other in others)
    return bool(is_another_invoice) and not any(
        shares_invoice(paper, other) or may_share_invoice(paper, other) or paper.compared_with(other).shares_one
        for other in others
    )
