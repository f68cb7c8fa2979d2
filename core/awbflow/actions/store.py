"""The queue of actions. Each is committed with its cause, and carried out by the outbox service."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from datetime import timedelta
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, bindparam, delete, literal, select, tuple_, update

from awbflow.audit import store as audit
from awbflow.db import statements
from awbflow.db.tables import action_attempts, action_lines, actions, filings, processed
from awbflow.domain.actions import Action, Kind, Result, State
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import now
from awbflow.domain.targets import CORRECTIONS, PENDING_PRINT, PROCESSED, Target

COLUMNS = [actions.c[field.name] for field in fields(Action)]
OPEN = actions.c.done_at.is_(None)
IS_REPORT = actions.c.kind == literal(Kind.REFRESH.value, literal_execute=True)  # a parameter would match no index
_ahead = action_lines.alias("ahead")
IS_BEHIND_ANOTHER = (
    select(action_lines.c.action)
    .join(_ahead, (_ahead.c.line == action_lines.c.line) & (_ahead.c.action < action_lines.c.action))
    .where(action_lines.c.action == actions.c.number)
    .exists()
)
# It hops along the index, since DISTINCT would read a dead target's whole backlog.
_PLACE = actions.c.site, actions.c.target
_NEXT_PLACE = select(*_PLACE).where(OPEN, tuple_(*_PLACE) > tuple_(bindparam("site"), bindparam("target")))
_NEXT_PLACE = _NEXT_PLACE.order_by(*_PLACE).limit(1)
_DUE = select(actions.c.id).where(OPEN, actions.c.due_at <= bindparam("now"), ~IS_BEHIND_ANOTHER)
_DUE = _DUE.order_by(actions.c.due_at, actions.c.number).limit(1)
_WITH_DUE_REPORTS = _DUE.with_only_columns(*_PLACE).where(IS_REPORT).order_by(None).limit(None).distinct()
_REPORT_LOCKED = _DUE.where(IS_REPORT).with_for_update(key_share=True, skip_locked=True)
_DUE = _DUE.where(~IS_REPORT)
_DUE_LOCKED = _DUE.with_for_update(key_share=True, skip_locked=True)
_UNTRIED_COPIES = _DUE_LOCKED.filter_by(kind=Kind.PUT, folder=PROCESSED, attempts=0).limit(15)
_AMONG = actions.c.id.in_(bindparam("ids"))
_ATTEMPT = update(actions).where(_AMONG).values(attempts=actions.c.attempts + 1).returning(*COLUMNS)
_CHANGE_OPEN = update(actions).where(OPEN).returning(actions.c.id, actions.c.number)
_FINISH = _CHANGE_OPEN.where(_AMONG)
_END_ATTEMPT = update(action_attempts).where(action_attempts.c.result.is_distinct_from(Result.DONE))
_END_ATTEMPT = _END_ATTEMPT.filter_by(action_id=bindparam("of"), number=bindparam("attempt"))
_FOLDER_PATH = actions.c.staged_in["path"].as_string()
_LEAVE_LINES = delete(action_lines).where(action_lines.c.action.in_(bindparam("numbers")))
_FILED_FROM = select(processed.c.id, filings.c.submission_id).join(filings).where(processed.c.id.in_(bindparam("ids")))


def add(db: Connection, about: Iterable[str], delay: timedelta = timedelta(), **values: Any) -> None:
    """Queues an action, once for each id, behind those in its target's folder that are `about` the same things."""
    fresh = {"state": State.PENDING, "attempts": 0, "created_at": now(), "due_at": now() + delay}
    if number := statements.add_if_new(db, actions, values | fresh):
        # A notice is about paper, so it comes after the batch that it corrects and before the one that replaces it.
        folder = PENDING_PRINT if values["folder"] == CORRECTIONS else values["folder"]
        place = f"{values['site']}/{values['target']}/{folder}"
        statements.add(db, action_lines, [{"line": f"{place}/{one}", "action": number} for one in set(about)])


def get(db: Connection, action_id: str) -> Action:
    return where(db, actions.c.id == action_id)[0]


def where(db: Connection, *conditions: ColumnElement[bool], lock: bool = False) -> list[Action]:
    query = select(*COLUMNS).where(*conditions).order_by(actions.c.number)
    return [from_row(row) for row in db.execute(query.with_for_update(key_share=True) if lock else query)]


def from_row(row: Any) -> Action:
    return msgspec.convert(row, Action, from_attributes=True)


def targets_with_work(db: Connection) -> Iterator[tuple[str, str]]:
    site = target = ""
    while row := db.execute(_NEXT_PLACE, {"site": site, "target": target}).first():
        site, target = row
        yield site, target


def targets_with_due_reports(db: Connection) -> list[tuple[str, str]]:
    return [(site, target) for site, target in db.execute(_WITH_DUE_REPORTS, {"now": now()})]


def next_due(db: Connection, site: str, target: str) -> str | None:
    """Reports are left out, since they have a queue of their own."""
    return statements.where(db, _DUE, {"now": now()}, site=site, target=target).scalar_one_or_none()


def claim(db: Connection, site: str, target: str, lease: timedelta, *, reports: bool = False) -> Action | None:
    """Start a new attempt at the action that has been due longest. Earlier attempts can send nothing from now on."""
    query = _REPORT_LOCKED if reports else _DUE_LOCKED
    action_id = statements.where(db, query, {"now": now()}, site=site, target=target).scalar_one_or_none()
    return start_attempt(db, action_id, lease) if action_id else None


def claim_with(db: Connection, first: Action, lease: timedelta) -> list[Action]:
    """If this is the first attempt at a copy in PROCESSED, starts that of other such copies, which are most actions."""
    if (first.kind, first.folder, first.attempts) != (Kind.PUT, PROCESSED, 1):
        return []
    ids = statements.where(db, _UNTRIED_COPIES, {"now": now()}, site=first.site, target=first.target).scalars().all()
    return _start_attempts(db, list(ids), lease) if ids else []


def start_attempt(db: Connection, action_id: str, lease: timedelta, by: str | None = None) -> Action:
    return _start_attempts(db, [action_id], lease, by)[0]


def _start_attempts(db: Connection, ids: list[str], lease: timedelta, by: str | None = None) -> list[Action]:
    started = {row.id: from_row(row) for row in db.execute(_ATTEMPT, {"ids": ids, "due_at": now() + lease})}
    rows = [{"action_id": one.id, "number": one.attempts, "started_at": now(), "by": by} for one in started.values()]
    statements.add(db, action_attempts, rows)
    return [started[one] for one in ids]


def mark_staged(
    db: Connection, action: Action, target: Target, staged_as: str, delivered_as: str, sha256: str | None = None
) -> bool:
    """Records the hidden copy at the target. False if a later attempt has taken over."""
    place = {"staged_in": target, "staged_as": staged_as, "staged_at": now(), "delivered_as": delivered_as}
    return _change(db, action, state=State.STAGED, **place, **({"sha256": sha256} if sha256 else {}))


def is_staged_as(db: Connection, action_id: str, staged_as: str) -> bool:
    """Whether this is still the action's staged name. False too once it has been erased."""
    return db.scalar(select(actions.c.id).filter_by(id=action_id, staged_as=staged_as)) is not None


def mark_sending(db: Connection, action: Action, lease: timedelta) -> bool:
    """Records that it is being sent, and renews its lease. False if a later attempt has taken over."""
    return _change(db, action, state=State.SENDING, staged_at=now(), due_at=now() + lease)


def renew(db: Connection, action: Action, lease: timedelta) -> bool:
    """Renews an attempt's lease. False if a later attempt has taken over."""
    return _change(db, action, due_at=now() + lease)


def finish(db: Connection, action: Action, receipt: str, result: Result = Result.DONE, by: str = SYSTEM) -> None:
    finish_all(db, {action: receipt}, result, by)


def finish_all(db: Connection, receipts: Mapping[Action, str], result: Result = Result.DONE, by: str = SYSTEM) -> None:
    """Marks actions done or dropped. A receipt counts even if its attempt was overtaken."""
    awaited = {one.id for one in receipts if result is Result.DONE and _is_batch_pdf(one)}
    numbers: dict[str, int] = {}
    for ids, since in (awaited, now()), ({one.id for one in receipts} - awaited, None):
        ending = {"state": State(result), "done_at": now(), "cause": None, "uncollected_since": since}
        numbers.update(db.execute(_FINISH, {"ids": list(ids), **ending}).all() if ids else ())
    if numbers:
        db.execute(_LEAVE_LINES, {"numbers": list(numbers.values())})
        what = "action.delivered" if result is Result.DONE else "action.dropped"
        _record(db, [one for one in receipts if one.id in numbers], by, what)
    _end_attempts(db, receipts, result)


def postpone(
    db: Connection, action: Action, result: Result, cause: str, delay: timedelta | None, answer: str | None = None
) -> bool:
    """Schedules a retry, or with no delay waits for a person. False if it is finished or has a later attempt."""
    values: dict[str, Any] = {"cause": cause, "due_at": None if delay is None else now() + delay}
    if result is Result.UNKNOWN:
        values["state"] = State.UNKNOWN
    elif result is Result.NOT_DELIVERED:
        values |= {"state": State.PENDING, "cause": None, "staged_as": None, "delivered_as": None}
    elif action.kind is Kind.POST:  # this attempt had no effect, so it is as sure or unsure as it was before
        values["state"] = State.UNKNOWN if action.state is State.SENDING else action.state
    is_ours = _change(db, action, **values)
    if is_ours and values.get("state") is State.UNKNOWN and action.state is not State.UNKNOWN:
        _record(db, [action], SYSTEM, "action.left_unknown")
    _end_attempts(db, {action: answer or cause}, result)
    return is_ours


def make_due(db: Connection, *conditions: ColumnElement[bool]) -> int:
    return db.execute(update(actions).where(OPEN, *conditions).values(due_at=actions.c.created_at, cause=None)).rowcount


def replace_object(db: Connection, subject_id: str, old: str | None, new: str) -> None:
    db.execute(update(actions).filter_by(subject_id=subject_id, kind=Kind.PUT, object=old).values(object=new))


def mark_gone(db: Connection, delivered: Action, *, is_collected: bool) -> None:
    """Records that a batch has left its target. One that we were to take back ourselves is not counted as collected."""
    swapping = select(actions.c.id).where(OPEN).filter_by(site=delivered.site, undoes=delivered.id, kind=Kind.ERASE)
    if is_collected and db.scalar(swapping):
        return  # it is away for a moment while an erasure replaces it
    is_taken_back = db.scalar(select(actions.c.id).filter_by(subject_id=delivered.subject_id, undoes=delivered.id))
    missing_at = None if is_collected and not is_taken_back else now()
    # The first word stands: the look that found it gone may itself have found the folder replaced.
    awaited = update(actions).filter_by(id=delivered.id).where(actions.c.uncollected_since.is_not(None))
    db.execute(awaited.values(uncollected_since=None, missing_at=missing_at))


def uncollected_in(db: Connection, path: str) -> list[Action]:
    """The batches that were in the target folder at this path when last looked for."""
    query = select(*COLUMNS).where(actions.c.uncollected_since.is_not(None), path == _FOLDER_PATH)
    return [from_row(row) for row in db.execute(query)]


def forget_former_folders(db: Connection, site: str, target: str, path: str) -> None:
    """Stops looking for the batches that a folder target got while it had another path."""
    theirs = update(actions).filter_by(site=site, target=target).where(actions.c.uncollected_since.is_not(None))
    db.execute(theirs.where(path != _FOLDER_PATH).values(uncollected_since=None, missing_at=now()))


def _is_batch_pdf(action: Action) -> bool:
    return (action.kind, action.folder) == (Kind.PUT, PENDING_PRINT) and action.name.endswith(".pdf")


def _record(db: Connection, ended: list[Action], by: str, what: str) -> None:
    """Writes the audit entries, without the files' names, which may be their senders'."""
    copies = [one.subject_id for one in ended if one.folder == PROCESSED]  # such a file has an id of its own
    filed_from = dict(db.execute(_FILED_FROM, {"ids": copies}).all() if copies else ())
    for one in ended:
        facts = {"action_id": one.id, "target": one.target, "kind": one.kind, "what": one.folder or one.name}
        audit.record(db, one.site, by, what, filed_from.get(one.subject_id, one.subject_id), **facts)


def _end_attempts(db: Connection, details: Mapping[Action, str], result: Result) -> None:
    ending = {"ended_at": now(), "result": result}
    rows = [ending | {"of": one.id, "attempt": one.attempts, "detail": detail} for one, detail in details.items()]
    db.execute(_END_ATTEMPT, rows)


def _change(db: Connection, action: Action, **values: Any) -> bool:
    return statements.where(db, _CHANGE_OPEN, values, id=action.id, attempts=action.attempts).first() is not None
