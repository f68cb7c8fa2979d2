"""Stored observations. A set is all that one look at a submission found, and is never edited."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import msgspec
from sqlalchemy import Connection, insert, select

from awbflow.db import lists
from awbflow.db.database import upsert
from awbflow.db.tables import observation_sets, observations
from awbflow.domain.decisions import Observation
from awbflow.domain.formats import named, valid_ends
from awbflow.domain.ids import now
from awbflow_match.evidence import Evidence, Survey, misread_from
from awbflow_match.listing import Listing, neighbourhoods


@dataclass(frozen=True)
class Origin:
    """What a set was made from, and so what more reading starts from."""

    sha256: str
    clean: str
    readings: tuple[str, ...]


def store(db: Connection, set_id: str, submission_id: str, origin: Origin, evidence: Evidence) -> None:
    row = upsert(db, observation_sets).values(
        id=set_id, submission_id=submission_id, origin=origin, survey=evidence.survey, observed_at=now()
    )
    if db.scalar(row.on_conflict_do_nothing().returning(observation_sets.c.id)) and (seen := evidence.observations):
        rows = [{"set_id": set_id, "position": at, "value": one.value, "detail": one} for at, one in enumerate(seen)]
        db.execute(insert(observations), rows)


def load(db: Connection, set_id: str, submission_id: str) -> tuple[Origin, Evidence]:
    row = db.execute(select(observation_sets).filter_by(id=set_id, submission_id=submission_id)).one()
    seen = db.scalars(select(observations.c.detail).filter_by(set_id=set_id).order_by(observations.c.position)).all()
    evidence = Evidence(msgspec.convert(row.survey, Survey), msgspec.convert(seen, tuple[Observation, ...]))
    return msgspec.convert(row.origin, Origin), evidence


def listing_for(db: Connection, site: str, version: int, evidence: Evidence, grace_since: datetime | None) -> Listing:
    """As much of that version of the list as a decision on this evidence can ask about."""
    formats = named(evidence.survey.rules.formats)
    asked = {seen.value for seen in evidence.observations if seen.is_whole}
    for seen in evidence.observations:
        asked.update(valid_ends(seen.value, formats), misread_from(seen, formats))
    ranges = neighbourhoods(asked)
    return Listing(*lists.between(db, site, version, ranges, grace_since))


def values(db: Connection, set_ids: Collection[str]) -> list[tuple[str, str]]:
    """Each set's id with each value in it."""
    rows = select(observations.c.set_id, observations.c.value).where(observations.c.set_id.in_(set_ids)).distinct()
    return [(set_id, value) for set_id, value in db.execute(rows)]
