"""Finds a document's shipment by a reference that the list has in another column."""

from dataclasses import dataclass

from awbflow.domain.references import ListedReference, reference_key
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.page_facts import Party, Reference, ReferenceKind, Role
from awbflow_match.rules import parties
from awbflow_match.rules.splitting import Paper
from awbflow_match.thresholds import SHORTEST_REFERENCE


@dataclass(frozen=True)
class ListedRow:
    awb: str
    column: str
    is_confirmed: bool
    """The reference is on no other row, and a second column agrees with the document."""


def listed_row(paper: Paper, listing: ListSnapshot) -> ListedRow | None:
    """The row that its references point to. None if they point to none, or to several."""
    found = [
        ListedRow(rows[0].awb, rows[0].column, _is_confirmed(paper, reference, rows[0]))
        for reference in paper.references
        for rows in [listing.rows_with(reference.value)]
        if len({row.awb for row in rows}) == 1
    ]
    found = [one for one in found if one.is_confirmed] or found
    return found[0] if len({one.awb for one in found}) == 1 else None


def _is_confirmed(paper: Paper, reference: Reference, row: ListedReference) -> bool:
    if not reference.is_sure:  # the shipper's next invoice is a digit away, and agrees in the second column too
        return False
    cells = set(map(reference_key, row.other_cells))
    has_an_invoice = not {*map(_shape, cells)}.isdisjoint(map(_shape, paper.invoices))
    if reference.kind is not ReferenceKind.INVOICE and has_an_invoice and cells.isdisjoint(paper.invoices):
        return False  # one order may be shipped twice, and the row is then the other invoice's
    others = paper.reference_keys - {reference_key(reference.value)}
    if any(len(key) >= SHORTEST_REFERENCE and key in others for key in cells):
        return True
    return any(
        parties.likeness(party, Party(Role.UNKNOWN, cell), paper.is_exact) is parties.Likeness.SAME
        for party in parties.principals(paper.parties)
        for cell in row.other_cells
    )


def _shape(key: str) -> str:
    return "".join("0" if character.isdigit() else character for character in key)
