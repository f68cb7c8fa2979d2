"""A replay's submissions, each with what was found."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, func, select, tuple_, update

from awbflow.db import statements
from awbflow.db.tables import replay_items as items, submissions
from awbflow.domain.decisions import Recommendation
from awbflow.domain.outcomes import Status
from awbflow.domain.replays import Finding, Plan, Result
from awbflow.submissions import unaided

_PAGE = 500
_RANK = list(Result).index
_PLACE = submissions.c.received_at, submissions.c.arrival
_RECEIVED = select(submissions.c.id, submissions.c.original, *_PLACE)


@dataclass(frozen=True)
class Item:
    submission_id: str
    file: str
    result: Result
    summary: str | None
    findings: tuple[Finding, ...] | None


@dataclass(frozen=True)
class Count:
    result: Result
    summary: str | None
    release: str | None
    submissions: int
    decisions: int
    """That were rebuilt."""
    from_topic: int


def count_received(db: Connection, site: str, plan: Plan) -> int:
    return db.scalar(select(func.count()).select_from(submissions).where(_within(site, plan))) or 0


def add_from_topic(db: Connection, replay_id: int, site: str, plan: Plan, originals: Mapping[str, str]) -> None:
    """Adds those of the submissions that the topic named which are the replay's."""
    rows = db.execute(_RECEIVED.where(_within(site, plan), submissions.c.id.in_(originals))).all()
    _add(db, replay_id, rows, originals)


def add_stored(
    db: Connection, replay_id: int, site: str, plan: Plan, after: tuple[datetime, int] | None
) -> tuple[datetime, int] | None:
    """Adds a page of the stored submissions. Returns where the next starts, or None after the last."""
    query = _RECEIVED.where(_within(site, plan), *([tuple_(*_PLACE) > after] if after else []))
    rows = db.execute(query.order_by(*_PLACE).limit(_PAGE)).all()
    _add(db, replay_id, rows, {})
    return (rows[-1].received_at, rows[-1].arrival) if len(rows) == _PAGE else None


def first(db: Connection, replay_id: int, result: Result, most: int) -> dict[str, str | None]:
    """Submissions in order of arrival, each with its original's key."""
    query = select(items.c.submission_id, items.c.original).filter_by(replay_id=replay_id, result=result)
    return dict(db.execute(query.order_by(items.c.arrival).limit(most)).all())


def count(db: Connection, replay_id: int, result: Result) -> int:
    return db.scalar(select(func.count()).select_from(items).filter_by(replay_id=replay_id, result=result)) or 0


def has(db: Connection, replay_id: int, *results: Result) -> bool:
    query = select(items.c.arrival).filter_by(replay_id=replay_id).where(items.c.result.in_(results))
    return db.scalar(query.limit(1)) is not None


def mark_under_way(db: Connection, replay_id: int, submission_ids: Collection[str]) -> None:
    waiting = update(items).filter_by(replay_id=replay_id, result=Result.WAITING)
    db.execute(waiting.where(items.c.submission_id.in_(submission_ids)).values(result=Result.UNDER_WAY))


def requeue(db: Connection, replay_id: int) -> None:
    db.execute(update(items).filter_by(replay_id=replay_id, result=Result.UNDER_WAY).values(result=Result.WAITING))


def finish(
    db: Connection, replay_id: int, submission_id: str, findings: Sequence[Finding], correction: object = None
) -> None:
    """Records a submission's findings. The first answer stands: after a pause, it may be under way twice."""
    chief = min(reversed(findings), key=lambda one: _RANK(one.result))
    row = update(items).filter_by(replay_id=replay_id, submission_id=submission_id)
    db.execute(
        row.where(items.c.result.in_((Result.WAITING, Result.UNDER_WAY))).values(
            result=chief.result,
            summary=chief.summary,
            release=chief.release or next((one.release for one in findings if one.release), None),
            rebuilt=sum(one.result in (Result.SAME, Result.DIFFERS) for one in findings),
            findings=findings,
            correction=correction,
        )
    )


def correction_of(db: Connection, replay_id: int, submission_id: str) -> object:
    return db.scalar(select(items.c.correction).filter_by(replay_id=replay_id, submission_id=submission_id))


def record_correction(db: Connection, replay_id: int, submission_id: str, why_stale: str | None) -> None:
    values = {"result": Result.STALE, "summary": why_stale} if why_stale else {"result": Result.CORRECTED}
    row = update(items).filter_by(replay_id=replay_id, submission_id=submission_id)
    db.execute(row.values(**values, correction=None))


def counts(db: Connection, replay_id: int) -> list[Count]:
    """The counts by result, summary and release, the most serious results first."""
    kind = items.c.result, items.c.summary, items.c.release
    sums = func.count(), func.coalesce(func.sum(items.c.rebuilt), 0), func.count().filter(items.c.from_topic)
    rows = db.execute(select(*kind, *sums).filter_by(replay_id=replay_id).group_by(*kind))
    found = [Count(Result(row.result), *row[1:]) for row in rows]
    return sorted(found, key=lambda one: (_RANK(one.result), -one.submissions, one.summary or ""))


def of(db: Connection, replay_id: int, results: Collection[Result] = tuple(Result)) -> Iterator[Item]:
    """Yields the items, the most serious results first, and each in order of arrival."""
    for result in sorted(set(results), key=_RANK):
        after = 0
        while rows := _page(db, replay_id, result, _PAGE, after):
            yield from _items(db, rows)
            after = rows[-1].arrival


def page_of(db: Connection, replay_id: int, result: Result, most: int, after: str | None = None) -> list[Item]:
    """A page of items in order of arrival, going on after the submission with that id."""
    last = after and db.scalar(select(submissions.c.arrival).filter_by(id=after))
    return _items(db, _page(db, replay_id, result, most, last or 0))


def _items(db: Connection, rows: Sequence[Any]) -> list[Item]:
    """The rows as items. An unaided case's outcomes come without their numbers."""
    found = msgspec.convert(rows, list[Item], from_attributes=True)
    hidden = unaided.among(db, [one.submission_id for one in found])
    return [
        replace(one, findings=tuple(map(_without_numbers, one.findings)))
        if one.findings and one.submission_id in hidden
        else one
        for one in found
    ]


def _without_numbers(finding: Finding) -> Finding:
    before, after = (one and Recommendation(one.status, one.reason) for one in (finding.before, finding.after))
    return replace(finding, before=before, after=after)


def _page(db: Connection, replay_id: int, result: Result, most: int, after: int) -> Sequence[Any]:
    columns = items.c["submission_id", "arrival", "result", "summary", "findings"]
    query = select(*columns, submissions.c.name.label("file")).join(submissions).where(items.c.replay_id == replay_id)
    query = query.where(items.c.result == result, items.c.arrival > after)
    return db.execute(query.order_by(items.c.arrival).limit(most)).all()


def _within(site: str, plan: Plan) -> ColumnElement[bool]:
    received_at = submissions.c.received_at
    is_in_span = (received_at >= plan.since) & (received_at < plan.until)
    return (submissions.c.site == site) & is_in_span & (submissions.c.status != Status.ERASED)


def _add(db: Connection, replay_id: int, rows: Sequence[Any], heard: Mapping[str, str]) -> None:
    new = [
        {"submission_id": row.id, "arrival": row.arrival, "original": heard.get(row.id, row.original)} for row in rows
    ]
    if new:
        same = {"replay_id": replay_id, "result": Result.WAITING, "from_topic": bool(heard)}
        statements.add_those_new(db, items, [one | same for one in new])
