"""Counts the documents of decisions, for the touchless rate. Blank pages and old covers are no documents."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Integer, case, func, select

from awbflow.db.json_arrays import elements_of
from awbflow.db.tables import decisions, submissions
from awbflow.domain.decisions import Disposition, Document
from awbflow.domain.outcomes import Status

_COUNTED = (Disposition.FILED, Disposition.OPEN)


class DocumentCounts(NamedTuple):
    documents: int
    filed: int

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "DocumentCounts":
        """Both are 0 for a file that was not cut."""
        fates = [one.disposition for one in documents if one.disposition in _COUNTED]
        return cls(len(fates), fates.count(Disposition.FILED))


def of_first_decisions(db: Connection, *which: ColumnElement[bool], joined: bool = False) -> DocumentCounts:
    """A file that was not cut counts as one document. With `joined`, the conditions may be on its submission."""
    made = decisions.c
    each = elements_of(made.documents)
    fate = each.c.value["disposition"].as_string()

    def total(uncut: ColumnElement[int] | int, *wanted: Disposition) -> ColumnElement[int]:
        cut = select(func.count()).select_from(each).where(fate.in_(wanted)).correlate(decisions).scalar_subquery()
        return func.coalesce(func.sum(case((made.documents.is_(None), uncut), else_=cut)), 0).cast(Integer)

    is_filed = case((made.status == Status.MATCHED, 1), else_=0)
    query = select(total(1, *_COUNTED), total(is_filed, Disposition.FILED))
    query = query.select_from(decisions.join(submissions) if joined else decisions)
    return DocumentCounts(*db.execute(query.where(made.version == 1, made.status != Status.EXPANDED, *which)).one())
