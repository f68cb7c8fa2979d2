"""Stores and loads observations. A set is all that one extraction from a submission found, and is never edited."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import msgspec
from sqlalchemy import Connection, select

from awbflow.db import statements
from awbflow.db.tables import observation_sets, observations
from awbflow.domain.decisions import Observation
from awbflow.domain.formats import named, valid_ends
from awbflow.domain.ids import now
from awbflow.lists import store as lists
from awbflow_match.evidence import Evidence, FileSummary, misread_from
from awbflow_match.list_snapshot import ListSnapshot, neighbourhoods

_SET = select(observation_sets.c.origin, observation_sets.c.survey)
_DETAILS = select(observations.c.detail).order_by(observations.c.position)


@dataclass(frozen=True)
class Origin:
    """What a set was made from, and so what more reading starts from."""

    sha256: str
    clean: str
    readings: tuple[str, ...]


def store(db: Connection, set_id: str, submission_id: str, origin: Origin, evidence: Evidence) -> None:
    found = {"submission_id": submission_id, "origin": origin, "survey": evidence.survey, "observed_at": now()}
    if statements.add_if_new(db, observation_sets, found | {"id": set_id}) and (
        seen := list(enumerate(evidence.observations))
    ):
        each = [{"set_id": set_id, "position": at, "value": one.value, "detail": one} for at, one in seen]
        statements.add(db, observations, each)


def load(db: Connection, set_id: str, submission_id: str) -> tuple[Origin, Evidence]:
    row = statements.where(db, _SET, id=set_id, submission_id=submission_id).one()
    seen = statements.where(db, _DETAILS, set_id=set_id).scalars().all()
    evidence = Evidence(msgspec.convert(row.survey, FileSummary), msgspec.convert(seen, tuple[Observation, ...]))
    return msgspec.convert(row.origin, Origin), evidence


def listing_for(
    db: Connection, site: str, version: int, evidence: Evidence, grace_since: datetime | None
) -> ListSnapshot:
    """As much of that version of the list as a decision on this evidence can ask about."""
    formats = named(evidence.survey.rules.formats)
    asked = {seen.value for seen in evidence.observations if seen.is_whole}
    for seen in evidence.observations:
        asked.update(valid_ends(seen.value, formats), misread_from(seen, formats))
    ranges = neighbourhoods(asked)
    return ListSnapshot(*lists.between(db, site, version, ranges, grace_since))


def values(db: Connection, set_ids: Collection[str]) -> list[tuple[str, str]]:
    """Each set's id with each value in it."""
    each = select(observations.c.set_id, observations.c.value).where(observations.c.set_id.in_(set_ids)).distinct()
    return [(set_id, value) for set_id, value in db.execute(each)]
