"""Fetches the part of the list that a decision can ask about."""

from datetime import datetime

from sqlalchemy import Connection

from awbflow.domain.formats import named, valid_ends
from awbflow.lists import store as lists
from awbflow_match.evidence import Evidence, misread_from
from awbflow_match.list_snapshot import ListSnapshot, neighbourhoods


def listing_for(
    db: Connection, site: str, version: int, evidence: Evidence, grace_since: datetime | None
) -> ListSnapshot:
    """As much of that version of the list as a decision on this evidence, with its relatives', can ask about."""
    asked = {value for one in (evidence, *evidence.relatives.values()) for value in _numbers_in(one)}
    return ListSnapshot(*lists.between(db, site, version, neighbourhoods(asked), grace_since))


def _numbers_in(evidence: Evidence) -> set[str]:
    formats = named(evidence.survey.rules.formats)
    numbers = {seen.value for seen in evidence.observations if seen.is_whole}
    for seen in evidence.observations:
        numbers.update(valid_ends(seen.value, formats), misread_from(seen, formats))
    return numbers
