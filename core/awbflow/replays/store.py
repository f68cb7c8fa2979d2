"""Replays, from start to end. Each change holds the replay's row, so a feeder never works past a pause."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, func, insert, select, update

from awbflow.audit import store as audit
from awbflow.db import records
from awbflow.db.tables import decisions, replays
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.policy import ApprovalReason
from awbflow.domain.priorities import Priority
from awbflow.domain.replays import Mode, Plan, Result, State
from awbflow.infra.bus.port import Span
from awbflow.lists import list_formats
from awbflow.replays import replay_items
from awbflow.sites import policies, store as sites
from awbflow.sites.policies import Version
from awbflow.submissions.store import Submission


@dataclass(frozen=True)
class Cursor:
    """How far the search for its submissions has come: first on each priority's topic, then among the stored ones."""

    spans: tuple[Span, ...] | None = None
    """What is left of the topic, once its offsets have been found."""
    after: tuple[datetime, int] | None = None
    is_done: bool = False
    priority: Priority = Priority.NORMAL
    """Whose topic the spans are of."""


@dataclass(frozen=True)
class Replay:
    id: int
    site: str
    plan: Plan
    state: State
    expected: int
    cursor: Cursor
    paced_to: datetime | None
    started_by: str
    started_at: datetime
    confirmed_by: tuple[str, ...]
    confirmed_at: datetime | None
    ended_at: datetime | None


def add(db: Connection, site: str, plan: Plan, by: str) -> Replay:
    expected = replay_items.count_received(db, site, plan)
    row = insert(replays).values(site=site, plan=plan, state=State.RUNNING, expected=expected, cursor=Cursor())
    row = row.values(started_by=by, started_at=now(), confirmed_by=())
    return get(db, db.execute(row.returning(replays.c.id)).scalar_one())


def get(db: Connection, replay_id: int, site: str | None = None, *, lock: bool = False) -> Replay:
    """Gets a replay. With a site, another site's is not found."""
    query = select(replays).filter_by(id=replay_id, **({"site": site} if site else {}))
    if not (found := records.every(db, Replay, query.with_for_update(key_share=True) if lock else query)):
        raise Refused(f"There is no replay {replay_id}: see awbflow replay list.")
    return found[0]


def newest(db: Connection, most: int, site: str | None = None) -> list[Replay]:
    query = select(replays).filter_by(**({"site": site} if site else {}))
    return records.every(db, Replay, query.order_by(replays.c.id.desc()).limit(most))


def running(db: Connection) -> list[Replay]:
    return records.every(db, Replay, select(replays).filter_by(state=State.RUNNING).order_by(replays.c.id))


def count_running(db: Connection) -> int:
    return db.scalar(select(func.count()).select_from(replays).filter_by(state=State.RUNNING)) or 0


def is_running(db: Connection, replay_id: int) -> bool:
    return db.scalar(select(replays.c.id).filter_by(id=replay_id, state=State.RUNNING)) is not None


def people_needed(db: Connection, replay: Replay) -> int:
    """How many must confirm it, by any policy since its first file, so that nobody can back-date the rule away."""
    first = policies.in_force(db, replay.site, sites.get(db, replay.site).policy_instant(replay.plan.since))
    held = (one for one in policies.history(db, replay.site) if first.effective_at <= one.effective_at <= now())
    return 1 + any(ApprovalReason.CORRECTED_REPLAY in one.policy.people.two_for for one in held)


def policy_for(
    db: Connection,
    replay: Replay,
    submission: Submission,
    instant: datetime | None = None,
    list_version: int | None = None,
) -> Version:
    """A submission's policy as known at the replay's start, so that the whole replay goes by the same history.

    If it names no formats, it has those of the list version that the submission was decided by.
    """
    instant = instant or sites.get(db, replay.site).policy_instant(submission.received_at)
    version = policies.in_force(db, replay.site, instant, known_at=replay.started_at)
    policy = replay.plan.policy_instead_of(version.policy)
    if not policy.numbers.formats:
        list_version = _last_list_version(db, submission) if list_version is None else list_version
        policy = policy.with_formats(list_formats.in_force(db, replay.site, list_version))
    return replace(version, policy=policy)


def _last_list_version(db: Connection, submission: Submission) -> int:
    """The one that the system last decided the submission by."""
    query = select(decisions.c.pins).filter_by(submission_id=submission.id, decided_by=SYSTEM)
    pins = db.scalar(query.order_by(decisions.c.version.desc()).limit(1)) or {}
    return int(pins.get("list_version", 0))


def move_cursor(db: Connection, replay: Replay, cursor: Cursor) -> Replay:
    """Saves the search's position. This and the next two are for the feeder, which holds the row."""
    return change(db, replay, cursor=cursor)


def pace(db: Connection, replay: Replay, paced_to: datetime) -> Replay:
    return change(db, replay, paced_to=paced_to)


def end_if_through(db: Connection, replay: Replay) -> None:
    if not replay.cursor.is_done or replay_items.has(db, replay.id, Result.WAITING, Result.UNDER_WAY):
        return
    if replay.plan.mode is not Mode.CORRECTED or not replay_items.has(db, replay.id, Result.DIFFERS):
        change(db, replay, state=State.DONE, ended_at=now())
        audit.record(db, replay.site, SYSTEM, "replay.ended", str(replay.id), mode=replay.plan.mode)
    elif not replay.confirmed_at:
        change(db, replay, state=State.PREVIEWED)


def change(db: Connection, replay: Replay, **values: object) -> Replay:
    return records.every(db, Replay, update(replays).filter_by(id=replay.id).values(values).returning(replays))[0]
