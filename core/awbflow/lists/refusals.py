"""The last list that a site refused. One that only needs confirming is kept, so that exactly it is confirmed."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec
from sqlalchemy import Connection, select, update

from awbflow.audit import store as audit
from awbflow.db import records, statements
from awbflow.db.tables import list_refusals as refusals
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import now
from awbflow.domain.shipment_list import AwbList, ListSource


@dataclass(frozen=True)
class Refusal:
    refused_at: datetime
    source: ListSource
    why: str
    confirm_id: str | None
    """Names its content, for as long as that can be confirmed."""


def record(db: Connection, site: str, source: ListSource, why: str, held: AwbList | None = None) -> Refusal:
    content = msgspec.json.encode(held, order="deterministic") if held else None
    refusal = Refusal(now(), source, why, hashlib.sha256(content).hexdigest()[:12] if content else None)
    statements.put(db, refusals, {"site": site, **vars(refusal), "held": content})
    audit.record(db, site, SYSTEM, "list.refused", way=source.way, confirm_id=refusal.confirm_id)
    return refusal


def last(db: Connection, site: str) -> Refusal | None:
    about = select(refusals.c.refused_at, refusals.c.source, refusals.c.why, refusals.c.confirm_id)
    return records.first(db, Refusal, about.filter_by(site=site))


def held(db: Connection, site: str) -> AwbList:
    return msgspec.json.decode(db.execute(select(refusals.c.held).filter_by(site=site)).scalar_one(), type=AwbList)


def erase_cells(db: Connection, site: str, awb: str) -> None:
    """Erases a shipment's other cells from the list that waits to be confirmed."""
    if (refusal := last(db, site)) and refusal.confirm_id:
        old = held(db, site)
        entries = [msgspec.structs.replace(one, other_cells=None) if one.awb == awb else one for one in old.references]
        content = msgspec.json.encode(replace(old, references=entries), order="deterministic")
        statements.change(db, refusals, {"held": content}, site=site)


def drop_held(db: Connection, site: str) -> None:
    db.execute(update(refusals).filter_by(site=site).values(confirm_id=None, held=None))
