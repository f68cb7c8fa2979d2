"""What a language model made of each submission."""

from collections.abc import Collection

import msgspec
from sqlalchemy import Connection, select

from awbflow.audit import store as audit
from awbflow.db import statements
from awbflow.db.tables import taggings
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import now
from awbflow.domain.tagging import Ending, Tagged
from awbflow.domain.topology import Enrichment
from awbflow.enrichment import jobs


def record(db: Connection, site: str, submission_id: str, tagged: Tagged, server: str | None) -> None:
    """Saves a model's answer. `server` is where the text was sent, if anywhere."""
    row = {"submission_id": submission_id, "site": site, "status": tagged.status, "answer": tagged}
    statements.put(db, taggings, row | {"server": server, "at": now()})
    facts = {"outcome": tagged.status, "model": tagged.model, "tags": len(tagged.tags)}
    audit.record(db, site, SYSTEM, "submission.tagged", submission_id, **facts)


def of(db: Connection, submission_ids: Collection[str]) -> dict[str, Tagged]:
    query = select(taggings.c.submission_id, taggings.c.answer).where(taggings.c.submission_id.in_(submission_ids))
    return {submission_id: msgspec.convert(answer, Tagged) for submission_id, answer in db.execute(query)}


def failed(db: Connection, site: str, most: int) -> dict[str, Tagged]:
    """The failed taggings by submission, newest first."""
    query = select(taggings.c.submission_id, taggings.c.answer).filter_by(site=site, status=Ending.FAILED)
    found = db.execute(query.order_by(taggings.c.at.desc()).limit(most))
    return {submission_id: msgspec.convert(answer, Tagged) for submission_id, answer in found}


def retry_failed(db: Connection, site: str) -> int:
    ids = db.scalars(select(taggings.c.submission_id).filter_by(site=site, status=Ending.FAILED)).all()
    for submission_id in ids:
        jobs.add(db, Enrichment.TAG, site, submission_id)
    return len(ids)
