"""Loads the documents of many cases at once. A case's own reason is only one of its open documents'."""

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from awbflow.db.tables import cases, decisions, submissions
from awbflow.decisions.results import IS_CURRENT
from awbflow.domain.dispositions import Documents

_CUT = (
    select(cases.c.submission_id, decisions.c.documents)
    .join_from(cases, submissions, submissions.c.id == cases.c.submission_id)
    .join(decisions, IS_CURRENT)
    .where(decisions.c.documents.is_not(None))
)


def of(db: Connection, *conditions: ColumnElement[bool]) -> dict[str, Documents]:
    """By submission, for the cases that meet the conditions. One that was not cut into documents is left out."""
    return {case: msgspec.convert(its, Documents) for case, its in db.execute(_CUT.where(*conditions))}
