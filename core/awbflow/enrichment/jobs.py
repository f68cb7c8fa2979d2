"""The queue of transcription and tagging jobs. They may wait for days, so only a few are on the bus at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, bindparam, case, delete, func, select, update

from awbflow.db import records, statements
from awbflow.db.tables import extras
from awbflow.domain.ids import now
from awbflow.domain.overload import Shedding
from awbflow.domain.sites import Site
from awbflow.domain.topology import Enrichment
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Tag, Transcribe
from awbflow.infra.ports import Ports
from awbflow.queue import load_shedding, outbox, pauses
from awbflow.queue.scheduling import ScheduledRow
from awbflow.sites import store as sites

_EVENTS = {Enrichment.TRANSCRIBE: Transcribe, Enrichment.TAG: Tag}
MOST_ON_THE_BUS = 32
_LOST_AFTER = timedelta(hours=1)
_NEXT_SITE = select(extras.c.site).where(extras.c.site > bindparam("after")).order_by(extras.c.site).limit(1)
_LATER = extras.c.due_at > bindparam("now")
_DUE = select(extras.c.submission_id).where(~_LATER).order_by(extras.c.due_at).limit(bindparam("most"))
_SENT = select(func.count()).select_from(extras).where(extras.c.is_sent, _LATER)
_BACKING_OFF = select(extras.c.outage).where(extras.c.outage.is_not(None), ~extras.c.is_sent, _LATER).limit(1)


@dataclass(frozen=True)
class QueuedJob:
    failures: int
    is_sent: bool


def add(db: Connection, stage: Enrichment, site: str, submission_id: str) -> None:
    _row(stage, submission_id).add(db, site=site, is_sent=False, failures=0)


def get(db: Connection, stage: Enrichment, submission_id: str) -> QueuedJob | None:
    return records.first(db, QueuedJob, select(extras).filter_by(submission_id=submission_id, stage=stage))


def may_run(db: Connection, stage: Enrichment, site: Site) -> bool:
    is_open = site.enabled and (stage is not Enrichment.TAG or site.may_tag_at(now()))
    is_resting = statements.where(db, _BACKING_OFF, {"now": now()}, stage=stage, site=site.name).first() is not None
    return is_open and not (is_resting or pauses.is_paused(db, stage)) and load_shedding.worst(db) < Shedding.TAGGING


def feed(stage: Enrichment, ports: Ports, depth: int = MOST_ON_THE_BUS) -> None:
    """Sends due jobs, to keep up to `depth` of each site's on the bus."""
    with ports.database.reading() as db:
        if not any(_sendable(db, stage, depth)):
            return
    with ports.database.advisory_lock(f"feed {stage}") as turn:
        if turn:
            with turn.transaction() as db:
                for site, submission_id in list(_sendable(db, stage, depth)):
                    send(db, stage, site, submission_id)


def send(db: Connection, stage: Enrichment, site: str, submission_id: str) -> None:
    if mark_sent(db, stage, submission_id):
        outbox.add(db, Envelope.new(site), _EVENTS[stage](submission_id))


def mark_sent(db: Connection, stage: Enrichment, submission_id: str) -> bool:
    """Marks a job as on the bus, and renews the time until it counts as lost. False if it is no longer wanted."""
    return _row(stage, submission_id).defer(db, _LOST_AFTER, is_sent=True)


def requeue(
    db: Connection, stage: Enrichment, submission_id: str, wait: timedelta = timedelta(), **values: object
) -> None:
    _row(stage, submission_id).defer(db, wait, is_sent=False, **values)


def back_off(db: Connection, stage: Enrichment, site: str, submission_id: str, wait: timedelta, outage: str) -> None:
    """Requeues a job after an outage. All the site's others wait as long."""
    end_backoff(db, stage=stage, site=site)
    requeue(db, stage, submission_id, wait, outage=outage)


def finish(db: Connection, stage: Enrichment, submission_id: str) -> bool:
    """Removes a job. False if it was no longer wanted."""
    return db.execute(delete(extras).filter_by(submission_id=submission_id, stage=stage)).rowcount == 1


def end_backoff(db: Connection, **which: str) -> None:
    resting = update(extras).filter_by(**which).where(extras.c.outage.is_not(None))
    db.execute(resting.values(outage=None, due_at=case((extras.c.is_sent, extras.c.due_at), else_=now())))


def drop_all(db: Connection, stage: Enrichment, site: str) -> int:
    return db.execute(delete(extras).filter_by(stage=stage, site=site)).rowcount


def has_outage(db: Connection, stage: Enrichment, site: str) -> bool:
    """Whether the latest attempt met an outage."""
    failed = select(extras.c.stage).filter_by(stage=stage, site=site).where(extras.c.outage.is_not(None))
    return db.scalar(failed) is not None


def is_any_ready(db: Connection) -> bool:
    return any(any(_sendable(db, stage, None)) for stage in Enrichment)


def _row(stage: Enrichment, submission_id: str) -> ScheduledRow:
    return ScheduledRow(extras, submission_id=submission_id, stage=stage)


def _sendable(db: Connection, stage: Enrichment, depth: int | None) -> Iterator[tuple[str, str]]:
    """Yields the site and id of each job that may be sent. With no depth, one of each site's."""
    site = ""
    while site := statements.where(db, _NEXT_SITE, {"after": site}, stage=stage).scalar() or "":
        if may_run(db, stage, sites.get(db, site)):
            own = {"stage": stage, "site": site}
            room = 1 if depth is None else depth - statements.where(db, _SENT, {"now": now()}, **own).scalar_one()
            due = statements.where(db, _DUE, {"now": now(), "most": max(room, 0)}, **own).scalars().all()
            yield from ((site, submission_id) for submission_id in due)
