"""Finds the open cases that a change to the list may concern, by keys that are kept for each.

A key is a number, a reference's short hash, or a block of serials in which the case's number has no listed neighbour.
"""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, bindparam, delete, select, update

from awbflow.db import json_rows, statements
from awbflow.db.tables import case_keys, cases
from awbflow.domain.ids import now

ANY_REFERENCE = "#"
"""The key of a case whose references are not known."""
_KEYS_A_QUERY = 5000
_KEY = case_keys.c
_WITH_KEY = select(_KEY.submission_id).where(_KEY.site == bindparam("of_site"))
_MAKE_DUE = update(cases).where(cases.c.recheck_at.is_not(None)).values(recheck_at=None)
_DUE_BY_KEY = _MAKE_DUE.where(cases.c.submission_id.in_(_WITH_KEY.where(_KEY.key.in_(bindparam("some")))))
_IN_RANGE = _WITH_KEY.where(_KEY.key.between(bindparam("low"), bindparam("high")))
_DUE_BY_RANGE = _MAKE_DUE.where(cases.c.submission_id.in_(_IN_RANGE))
_SET_TIME = update(cases).where(cases.c.submission_id == bindparam("which")).values(recheck_at=bindparam("time"))


def reference_key(short_hash: int) -> str:
    return f"#{short_hash}"


def block_key(number: str) -> str:
    """The key of its thousand serials. A neighbourhood is narrower, so its two ends have all of its blocks."""
    return f"~{number[:-4]}"


def is_due() -> ColumnElement[bool]:
    return cases.c.recheck_at.is_(None) | (cases.c.recheck_at <= now())


def record(db: Connection, site: str, keys: Mapping[str, Collection[str]], times: Mapping[str, datetime]) -> None:
    """Replaces cases' keys, and sets when each is next due if no change concerns it."""
    db.execute(delete(case_keys).where(_KEY.submission_id.in_(times)))
    if rows := [{"submission_id": case, "site": site, "key": key} for case, own in keys.items() for key in own]:
        statements.add(db, case_keys, rows)
    db.execute(_SET_TIME, [{"which": case, "time": time} for case, time in times.items()])


def make_due(db: Connection, site: str, keys: Collection[str], ranges: Iterable[tuple[str, str]]) -> None:
    """Makes the cases due that have one of the keys, or a number in one of the ranges."""
    for some in json_rows.parts(sorted(keys), _KEYS_A_QUERY):
        db.execute(_DUE_BY_KEY, {"of_site": site, "some": some})
    for low, high in ranges:
        db.execute(_DUE_BY_RANGE, {"of_site": site, "low": low, "high": high})


def make_one_due(db: Connection, submission_id: str) -> None:
    statements.where(db, _MAKE_DUE, submission_id=submission_id)


def make_all_due(db: Connection, site: str) -> None:
    db.execute(_MAKE_DUE.filter_by(site=site))
