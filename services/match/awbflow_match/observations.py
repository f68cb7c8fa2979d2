"""Stores and loads observations. A set is all that one extraction from a submission found, and is never edited."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, select

from awbflow.db import statements
from awbflow.db.tables import observation_sets, observations
from awbflow.domain.decisions import Observation
from awbflow.domain.ids import now
from awbflow.infra.messages.events import ReadingEvent
from awbflow_match.evidence import Evidence, FileSummary

_SET = select(observation_sets.c.origin, observation_sets.c.survey)
_DETAILS = select(observations.c.detail).order_by(observations.c.position)


@dataclass(frozen=True)
class Origin:
    """What a set was made from, and so what more reading starts from."""

    sha256: str
    clean: str
    readings: tuple[str, ...]
    facts: str | None = None
    """The key of its pages' facts. Release 0.1.0 made none."""

    @classmethod
    def of(cls, event: ReadingEvent) -> "Origin":
        return cls(event.sha256, event.clean, event.readings)


def store(db: Connection, set_id: str, submission_id: str, origin: Origin, evidence: Evidence) -> None:
    found = {"submission_id": submission_id, "origin": origin, "survey": evidence.survey, "observed_at": now()}
    if statements.add_if_new(db, observation_sets, found | {"id": set_id}) and (
        seen := list(enumerate(evidence.observations))
    ):
        each = [{"set_id": set_id, "position": at, "value": one.value, "detail": one} for at, one in seen]
        statements.add(db, observations, each)


def load(db: Connection, set_id: str, submission_id: str) -> tuple[Origin, Evidence]:
    """A set, without its pages' facts: `stored_facts` adds those."""
    row = statements.where(db, _SET, id=set_id, submission_id=submission_id).one()
    seen = statements.where(db, _DETAILS, set_id=set_id).scalars().all()
    evidence = Evidence(msgspec.convert(row.survey, FileSummary), msgspec.convert(seen, tuple[Observation, ...]))
    return msgspec.convert(row.origin, Origin), evidence


def remaining(db: Connection, set_ids: Collection[str]) -> dict[str, Origin]:
    """The origins of those that have not been erased."""
    rows = db.execute(select(*observation_sets.c["id", "origin"]).where(observation_sets.c.id.in_(set_ids)))
    return {set_id: msgspec.convert(origin, Origin) for set_id, origin in rows}


def of_files(db: Connection, submission_ids: Collection[str]) -> Iterator[tuple[str, str, Evidence]]:
    """All of these submissions' sets, each after its submission's id and its own."""
    theirs = select(*observation_sets.c["submission_id", "id", "survey"])
    sets = db.execute(theirs.where(observation_sets.c.submission_id.in_(submission_ids))).all()
    seen = {row.id: list[Observation]() for row in sets}
    details = _DETAILS.add_columns(observations.c.set_id).where(observations.c.set_id.in_(seen))
    for detail, set_id in db.execute(details):
        seen[set_id].append(msgspec.convert(detail, Observation))
    for submission_id, set_id, survey in sets:
        yield submission_id, set_id, Evidence(msgspec.convert(survey, FileSummary), tuple(seen[set_id]))
