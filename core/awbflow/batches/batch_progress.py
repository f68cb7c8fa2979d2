"""How far a batch has come on its way to the printer. Whatever tells a person so asks here."""

from collections.abc import Collection
from enum import IntEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, case, func, literal, select

from awbflow.db.tables import actions, batches
from awbflow.domain.actions import Kind, State


class Progress(IntEnum):
    GIVEN_UP = 1
    DROPPED = 2
    """A delivery of it was given up, or it had no target."""
    BEING_BUILT = 3
    UNDELIVERED = 4
    DELIVERED = 5
    """To every target."""
    PRINTED = 6
    """Its PDF has been taken from PENDING_PRINT, which is the only sign of printing that there is."""

    @property
    def in_words(self) -> str:
        return _WORDS.get(self) or self.name.lower().replace("_", " ")


_WORDS = {
    Progress.GIVEN_UP: "could not be built",
    Progress.DROPPED: "delivery dropped",
    Progress.UNDELIVERED: "not delivered yet",
}


def of(db: Connection, batch_ids: Collection[str]) -> dict[str, Progress]:
    """The progress of each batch itself, without its reprints."""
    query = select(batches.c.id, _own(batches)).where(batches.c.id.in_(batch_ids))
    return {batch_id: Progress(value) for batch_id, value in db.execute(query)}


def of_pages_in(batch_id: ColumnElement[Any]) -> ColumnElement[int]:
    """For a query: the furthest that a batch or any reprint of it has come. NULL for no batch."""
    copy = batches.alias()
    furthest = select(func.max(_own(copy))).where((copy.c.id == batch_id) | (copy.c.reprint_of == batch_id))
    return furthest.correlate_except(copy).scalar_subquery()


def _own(batch: FromClause) -> ColumnElement[int]:
    sent = actions.alias().c
    is_taken = sent.name.endswith(".pdf") & sent.uncollected_since.is_(None) & sent.missing_at.is_(None)
    # The highest of these among its deliveries decides.
    rank = case(
        ((sent.state == State.DONE) & is_taken, 4), (sent.done_at.is_(None), 3), (sent.state != State.DONE, 2), else_=1
    )
    highest = select(func.max(rank)).where(sent.subject_id == batch.c.id, sent.kind.in_((Kind.PUT, Kind.POST)))
    by_rank = {4: Progress.PRINTED, 3: Progress.UNDELIVERED, 2: Progress.DROPPED, 1: Progress.DELIVERED}
    is_unfinished = batch.c.finished_at.is_(None)
    unbuilt = case((is_unfinished, Progress.BEING_BUILT.value), else_=Progress.GIVEN_UP.value)
    unsent = case((is_unfinished, Progress.UNDELIVERED.value), else_=Progress.DROPPED.value)
    ranks = {rank: literal(progress.value) for rank, progress in by_rank.items()}
    built = case(ranks, value=highest.correlate(batch).scalar_subquery(), else_=unsent)
    return case((batch.c.built_at.is_(None), unbuilt), else_=built)
