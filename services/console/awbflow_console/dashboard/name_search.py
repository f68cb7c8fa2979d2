"""Searches files by name. An index finds a prefix among all; a substring is looked for in a window of arrivals."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from awbflow.db.tables import submissions
from awbflow.domain.filenames import base_name, folded_name

WINDOW = 50_000
_COLUMN = submissions.c
_LAST_CHARACTER = "\U0010ffff"


@dataclass(frozen=True)
class Matches:
    ids: list[str]
    goes_on_before: int | None
    """An arrival, unless the end has been reached."""
    looked_back_to: datetime | None
    """When the stretch began, if it has been looked through and older files remain."""


def find(db: Connection, site: str, typed: str, most: int, before: int | None = None) -> Matches:
    part = folded_name(base_name(typed))
    ours = select(_COLUMN.id, _COLUMN.arrival).filter_by(site=site)
    ours = ours.where(_COLUMN.arrival < before) if before else ours
    newest_first = ours.order_by(_COLUMN.arrival.desc())
    edge = db.scalar(newest_first.with_only_columns(_COLUMN.arrival).offset(WINDOW).limit(1)) or 0
    holding = newest_first.where(_COLUMN.arrival > edge, _COLUMN.folded_name.contains(part, autoescape=True))
    rows = db.execute(holding.limit(most + 1)).all()
    if len(rows) > most:
        return Matches([row.id for row in rows[:most]], rows[most - 1].arrival, None)
    if not edge:
        return Matches([row.id for row in rows], None, None)

    starting = ours.where(_COLUMN.folded_name >= part, _COLUMN.folded_name <= part + _LAST_CHARACTER)
    by_index = starting.order_by(_COLUMN.folded_name.desc(), _COLUMN.arrival.desc()).limit(most)
    ids = dict.fromkeys(row.id for row in (*rows, *db.execute(by_index)))
    return Matches(list(ids), edge + 1, db.scalar(select(_COLUMN.received_at).filter_by(arrival=edge)))
