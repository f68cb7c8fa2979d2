"""Finds a document's shipment by a reference that the list has in another column."""

from collections.abc import Sequence
from dataclasses import dataclass

from awbflow.domain.long_forms import is_piece_id
from awbflow.domain.references import ListedReference, reference_key
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.page_facts import Party, Reference, ReferenceKind, Role
from awbflow_match.rules import parties
from awbflow_match.rules.papers import Paper
from awbflow_match.thresholds import SHORTEST_REFERENCE


@dataclass(frozen=True)
class ListedRow:
    awb: str
    column: str
    is_confirmed: bool
    """The reference is on no other row, and a second column agrees with the document."""
    is_by_invoice: bool
    has_names: bool


def listed_row(paper: Paper, listing: ListSnapshot) -> ListedRow | None:
    """The row that its references point to. None if they point to none, or to several."""
    found = [
        ListedRow(
            row.awb,
            row.column,
            _is_confirmed(paper, reference, row),
            reference.kind is ReferenceKind.INVOICE,
            bool(_names(row)),
        )
        for reference in paper.references
        for row in _only_row(listing.rows_with(reference.value))
    ]
    found = [one for one in found if one.is_confirmed] or found
    return found[0] if len({one.awb for one in found}) == 1 else None


def _is_confirmed(paper: Paper, reference: Reference, row: ListedReference) -> bool:
    if not reference.is_sure:  # the shipper's next invoice is a digit away, and agrees in the second column too
        return False
    if is_piece_id(reference.value):  # no other parcel anywhere has it
        return True
    cells = set(map(reference_key, row.other_cells))
    has_an_invoice = not {*map(_pattern, cells)}.isdisjoint(map(_pattern, paper.invoices))
    if reference.kind is not ReferenceKind.INVOICE and has_an_invoice and cells.isdisjoint(paper.invoices):
        return False  # one order may be shipped twice, and the row is then the other invoice's
    others = paper.reference_keys - {reference_key(reference.value)}
    if any(len(key) >= SHORTEST_REFERENCE and key in others for key in cells):
        return True
    named = parties.principals(paper.parties)
    agreeing = {cell: party for party in named for cell in row.other_cells if _is_name_of(party, cell, paper)}
    # A shipper and its invoice number are enough. Many shippers have one consignee, and an order has many deliveries.
    is_enough = reference.kind is ReferenceKind.INVOICE and any(
        one.role not in parties.RECEIVERS for one in agreeing.values()
    )
    has_another_party = paper.has_both_sides and len(agreeing) < 2 and not agreeing.keys() >= _names(row)
    return bool(agreeing) and (is_enough or not has_another_party)


def _only_row(rows: Sequence[ListedReference]) -> Sequence[ListedReference]:
    return rows[:1] if len({row.awb for row in rows}) == 1 else ()


def _names(row: ListedReference) -> set[str]:
    """The cells that could be firms' names."""
    return {cell for cell in row.other_cells if sum(map(str.isalpha, cell.split())) > 1}


def _is_name_of(party: Party, cell: str, paper: Paper) -> bool:
    return parties.likeness(party, Party(Role.UNKNOWN, cell), paper.is_exact) is parties.Likeness.SAME


def _pattern(key: str) -> str:
    """A reference with all its digits made alike, as one shipper's invoice numbers then are."""
    return "".join("0" if character.isdigit() else character for character in key)
