"""Live stages that a person has paused."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, select

from awbflow.db import statements
from awbflow.db.tables import pauses
from awbflow.domain.ids import now

_ONE = select(pauses.c.stage).where(pauses.c.stage == bindparam("stage"))


@dataclass(frozen=True)
class Pause:
    stage: str
    by: str
    why: str | None
    at: datetime


def pause(db: Connection, stage: str, by: str, why: str | None = None) -> bool:
    """Pauses a stage. False if it was paused already."""
    return statements.add_if_new(db, pauses, {"stage": stage, "by": by, "why": why, "at": now()}) is not None


def resume(db: Connection, stage: str) -> bool:
    """Resumes a stage. False if it was not paused."""
    return db.execute(delete(pauses).filter_by(stage=stage)).rowcount == 1


def is_paused(db: Connection, stage: str) -> bool:
    return db.scalar(_ONE, {"stage": stage}) is not None


def every(db: Connection) -> dict[str, Pause]:
    return {row.stage: Pause(*row) for row in db.execute(select(pauses).order_by(pauses.c.stage))}
