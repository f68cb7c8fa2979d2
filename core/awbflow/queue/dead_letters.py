"""Events that a stage has given up on. They are on the dead-letters topic too, which cannot be searched or marked."""

from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, select, update

from awbflow.audit import store as audit
from awbflow.db.database import upsert
from awbflow.db.tables import dead_letters
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.errors import Refused
from awbflow.domain.ids import derived_id, now
from awbflow.domain.roles import EVERY_SITE
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.codec import Decoder, Undecodable
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.messages.events import DeadLetter
from awbflow.infra.objects.port import Objects
from awbflow.queue import attempts, outbox
from awbflow.queue.attempts import Job


@dataclass(frozen=True)
class Letter:
    id: str
    site: str
    """Empty for a message that could not be decoded."""
    stage: str
    topic: str
    event_id: str
    subject_id: str
    reason: str
    error: str
    at: datetime
    redriven_at: datetime | None


_COLUMNS = [dead_letters.c[field.name] for field in fields(Letter)]


def add(db: Connection, site: str, job: Job, key: str, letter: DeadLetter) -> None:
    """Records a live dead letter, or reopens one that failed again after a redrive. A replay reports its own."""
    if job.lane == LIVE:
        about = {"site": site, "stage": job.stage, "event_id": job.event_id, "subject_id": letter.subject_id}
        record = {"topic": letter.source_topic, "key": key, "payload": letter.payload}
        failure = {"reason": letter.reason, "error": letter.error, "at": now(), "redriven_at": None}
        row = upsert(db, dead_letters).values(id=derived_id(job.stage, job.event_id), **about, **record, **failure)
        db.execute(row.on_conflict_do_update(index_elements=["id"], set_=failure))
        facts = {"stage": job.stage, "reason": letter.reason, "letter": derived_id(job.stage, job.event_id)}
        audit.record(db, site or EVERY_SITE, SYSTEM, "event.given_up", letter.subject_id or None, **facts)


def newest(db: Connection, most: int | None, *, is_open: bool = True, **equal: str | None) -> list[Letter]:
    query = select(*_COLUMNS).filter_by(**{name: value for name, value in equal.items() if value is not None})
    query = query.filter_by(redriven_at=None) if is_open else query
    return [Letter(*row) for row in db.execute(query.order_by(dead_letters.c.at.desc()).limit(most))]


def values_of(db: Connection, column: str) -> set[str]:
    return set(db.scalars(select(dead_letters.c[column]).distinct()))


def record_of(db: Connection, letter: Letter) -> Record:
    row = db.execute(select(dead_letters.c.key, dead_letters.c.payload).filter_by(id=letter.id)).one()
    return Record(LIVE, letter.topic, row.key, row.payload)


def content_of(db: Connection, letter: Letter, objects: Objects) -> dict[str, object]:
    """Its envelope and event, or its bare payload if that cannot be decoded."""
    record = record_of(db, letter)
    try:
        return dict(zip(("envelope", "event"), Decoder(objects).decode(record.topic, record.payload), strict=True))
    except Undecodable:
        return {"payload": record.payload}


def redrive(db: Connection, letter: Letter) -> None:
    """Puts the same record back on its topic, with fresh attempts."""
    unsent = update(dead_letters).filter_by(id=letter.id, redriven_at=None)
    if not db.execute(unsent.values(redriven_at=now())).rowcount:
        raise Refused(f"Dead letter {letter.id} has been redriven already.")
    attempts.reopen(db, Job(LIVE, letter.stage, letter.event_id))
    outbox.add_again(db, letter.site, letter.event_id, record_of(db, letter))
