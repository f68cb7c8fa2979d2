"""Stored observations. A set is all that one look at a submission found, and is never edited."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, insert, select

from awbflow.db.database import upsert
from awbflow.db.tables import observation_sets, observations
from awbflow.domain.decisions import Observation
from awbflow.domain.ids import now


@dataclass(frozen=True)
class Survey:
    """What was looked at, and by which readers, whether or not they saw a number."""

    clean: str
    readings: tuple[str, ...]
    readers: dict[str, str]
    pages: int


def store(db: Connection, set_id: str, submission_id: str, survey: Survey, seen: Sequence[Observation]) -> None:
    row = upsert(db, observation_sets).values(id=set_id, submission_id=submission_id, survey=survey, observed_at=now())
    if db.scalar(row.on_conflict_do_nothing().returning(observation_sets.c.id)) and seen:
        rows = [{"set_id": set_id, "position": at, "value": one.value, "detail": one} for at, one in enumerate(seen)]
        db.execute(insert(observations), rows)


def load(db: Connection, set_id: str, submission_id: str) -> tuple[Survey, list[Observation]]:
    survey = db.execute(
        select(observation_sets.c.survey).filter_by(id=set_id, submission_id=submission_id)
    ).scalar_one()
    seen = db.scalars(select(observations.c.detail).filter_by(set_id=set_id).order_by(observations.c.position)).all()
    return msgspec.convert(survey, Survey), msgspec.convert(seen, list[Observation])


def values(db: Connection, set_ids: Collection[str]) -> list[tuple[str, str]]:
    """Each set's id with each value in it."""
    rows = select(observations.c.set_id, observations.c.value).where(observations.c.set_id.in_(set_ids)).distinct()
    return [(set_id, value) for set_id, value in db.execute(rows)]
