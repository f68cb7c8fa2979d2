"""What two documents share, and what in one speaks against another."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from awbflow.domain.decisions import PageKind
from awbflow_match.page_facts import Role
from awbflow_match.rules.papers import CARRIERS_PAPERS, MAIN_PAPERS, Paper
from awbflow_match.rules.parties import RECEIVERS, is_among, is_plain, principals
from awbflow_match.thresholds import SHORTEST_REFERENCE


def shares_invoice(one: Paper, other: Paper) -> bool:
    """Whether they give one invoice number, and not by chance: two shippers may both have an invoice 1001."""
    # A label gives it as a bare reference.
    if not (keys := (one.invoices.keys() & other.reference_keys) | (other.invoices.keys() & one.reference_keys)):
        return False
    compared, is_long = one.compared_with(other), max(map(len, keys)) >= SHORTEST_REFERENCE
    if compared.conflicts:  # a drop shipment is billed to one firm and sent to another
        is_drop_shipment = not compared.goes_elsewhere and _has_same_sender(one, other)
        return is_long and (is_drop_shipment or may_be_forwarded(one, other))
    is_rare = any(len(key.lstrip("0")) >= SHORTEST_REFERENCE - 1 for key in keys)
    return is_long or is_rare or compared.shares_one or len(one.reference_keys & other.reference_keys) > 1


def may_share_invoice(one: Paper, other: Paper) -> bool:
    """Whether a doubted digit is all that keeps their invoice numbers apart."""
    is_near = any(
        not (is_sure and is_other_sure) and Levenshtein.distance(key, other_key, score_cutoff=1) <= 1
        for key, is_sure in one.invoices.items()
        for other_key, is_other_sure in other.invoices.items()
    )
    return is_near and not one.compared_with(other).conflicts


def may_be_forwarded(one: Paper, other: Paper) -> bool:
    """Whether they differ only in the sender on a label or waybill, which is often a forwarder or a warehouse."""
    compared, is_carriers = one.compared_with(other), one.kind in CARRIERS_PAPERS or other.kind in CARRIERS_PAPERS
    return is_carriers and compared.shares_one and not compared.goes_elsewhere and not _has_same_sender(one, other)


def is_nearly_tied(one: Paper, other: Paper) -> bool:
    """Whether a better reading of either might tie them."""
    compared = one.compared_with(other)
    return may_share_invoice(one, other) or (compared.shares_one and not compared.goes_elsewhere)


def clash(one: Paper, other: Paper) -> bool:
    """Whether their parties differ in a way that one shipment's papers do not."""
    return one.compared_with(other).conflicts and not shares_invoice(one, other) and not may_be_forwarded(one, other)


def needs_own_tie(paper: Paper) -> bool:
    """Whether it is about one shipment. So may one be whose title we cannot read, if it names two parties."""
    return paper.kind in MAIN_PAPERS or (
        paper.kind is PageKind.OTHER and (paper.has_both_sides or bool(paper.invoices))
    )


def speaks_against(paper: Paper, others: Sequence[Paper]) -> bool:
    """Whether it is another shipment's than these. A maker or a laboratory on a supporting paper says nothing."""
    if needs_own_tie(paper):
        main = list(filter(needs_own_tie, others))
        return any(clash(paper, one) for one in main) and not any(paper.compared_with(one).shares_both for one in main)
    known = [party for other in others for party in principals(other.parties)]
    unknown = [one for one in paper.parties if is_plain(one) and not is_among(one, known)] if known else []
    # What the shipper issues is for some consignee, but a maker's customer and invoice are its own affair.
    is_shippers = any(one.role not in RECEIVERS and is_among(one, known) for one in paper.parties if is_plain(one))
    roles = {Role.SHIPPER, Role.CONSIGNEE, *([Role.BUYER] if is_shippers else [])}
    if paper.kind is not PageKind.LETTER and any(one.role in roles for one in unknown):
        return True
    if unknown:
        return paper.is_fragment and paper.kind is PageKind.OTHER
    has_invoice = any(
        paper.invoices.keys() & other.reference_keys or may_share_invoice(paper, other) for other in others
    )
    return bool(paper.invoices) and any(other.invoices for other in others) and not has_invoice


def _has_same_sender(one: Paper, other: Paper) -> bool:
    ours, theirs = (
        [party for party in principals(each.parties) if party.role not in RECEIVERS] for each in (one, other)
    )
    receivers = [party for each in (one, other) for party in each.parties if party.role in RECEIVERS]
    return any(is_among(party, theirs) and not is_among(party, receivers) for party in ours)
