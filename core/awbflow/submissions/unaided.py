"""Finds the cases that a person is to decide unaided.

The rule: until such a case is decided, nothing shows what the system read in it, or ties it to a number or to another
file. It is kept where the records are read (`lineage`, `shipment_search`, `replay_items`, `hold_store`,
`descendants`), so that it holds for every command, route and page.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from awbflow.db.tables import cases
from awbflow.domain.decisions import Document
from awbflow.domain.dispositions import Documents
from awbflow.domain.ids import derived_id
from awbflow.domain.outcomes import UNAIDED
from awbflow.domain.ties import Tie

IS_UNAIDED = cases.c.reason.in_(UNAIDED)
_MASK = "withheld-"


def among(db: Connection, submission_ids: Collection[str]) -> set[str]:
    theirs = select(cases.c.submission_id).where(cases.c.submission_id.in_(submission_ids), IS_UNAIDED)
    return set(db.scalars(theirs))


def masked(db: Connection, related: Collection[str], to: Collection[str] = ()) -> list[str]:
    """The ids of submissions that are related to a number, or `to` some others.

    A placeholder stands for each that would tell, so that a list which must be complete still counts it.
    """
    telling = related if among(db, to) else among(db, related)
    return [f"{_MASK}{derived_id(one)[:8]}" if one in telling else one for one in related]


def with_ties_masked(db: Connection, files: Sequence[Documents]) -> list[Documents]:
    """Each file's documents, without the id and page of any unaided case that one is tied to."""
    related = {one.tie.submission for documents in files for one in documents if one.tie and one.tie.submission}
    telling = among(db, related) if related else set()

    def shown(one: Document) -> Document:
        return replace(one, tie=Tie(one.tie.kind)) if one.tie and one.tie.submission in telling else one

    return [tuple(map(shown, documents)) for documents in files]


def is_mask(submission_id: str) -> bool:
    return submission_id.startswith(_MASK)
