"""Where copies have gone that awbflow cannot take back: targets, downloads, the archive and backups."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlsplit

from sqlalchemy import Connection, select

from awbflow.db import actions, sites, tables
from awbflow.db.families import Relative
from awbflow.db.tables import archive_copies, audit
from awbflow.domain.actions import Action, Kind, State
from awbflow.domain.flow import Extra
from awbflow.domain.ids import now
from awbflow.domain.keeping import Elsewhere, Way, summed
from awbflow.domain.roles import EVERY_SITE
from awbflow.domain.targets import NEEDS_REVIEW, REJECTED

DOWNLOADED, BACKED_UP = "file.downloaded", "backup.made"
"""Deeds in the audit trail. The first has the fact `what`, and the second `backup`."""


@dataclass(frozen=True)
class Named:
    """A delivered file, by a name that may be its sender's. It is shown, and never kept."""

    target: str
    path: str


def of(
    db: Connection, site: str, relatives: list[Relative], made_ids: Collection[str], awbs: Collection[str]
) -> tuple[list[Elsewhere], list[Named]]:
    """`made_ids` are those of their batches and of their files in PROCESSED."""
    subjects, column = [*(one.id for one in relatives), *made_ids], tables.actions.c
    theirs = actions.where(db, column.subject_id.in_(subjects), column.kind.in_((Kind.PUT, Kind.POST)))
    theirs += actions.where(db, column.subject_id.in_({one.root for one in relatives}), column.kind == Kind.UPDATE)
    gone = [one for one in theirs if one.state is State.DONE or one.staged_at]
    deeds = db.execute(select(audit).filter_by(site=site).where(audit.c.subject.in_(subjects)))
    downloads = [row for row in deeds if row.action == DOWNLOADED]  # in the query, SQLite would walk all the site's
    archived = select(archive_copies).filter_by(site=site).where(archive_copies.c.awb.in_(awbs))
    found = [
        *map(_delivered, gone),
        *_sent_for_tagging(db, site, [one.id for one in relatives]),
        *(_one(Way.DOWNLOADED, row.actor, row.facts["what"], row.at) for row in downloads),
        *(_one(Way.ARCHIVED, "archive", "document", row.fetched_at, row.awb) for row in db.execute(archived)),
    ]
    return summed(found), [Named(one.target, one.what) for one in gone if one.kind is Kind.PUT]


def backups(db: Connection, since: datetime) -> Iterator[Elsewhere]:
    made = select(audit).filter_by(site=EVERY_SITE, action=BACKED_UP).where(audit.c.at >= since)
    return (_one(Way.BACKED_UP, "backups", "everything", row.at, row.facts["backup"]) for row in db.execute(made).all())


def _sent_for_tagging(db: Connection, site: str, ids: Collection[str]) -> Iterator[Elsewhere]:
    what, tagged, waiting = "text, for tagging", tables.taggings.c, tables.extras.c
    for row in db.execute(select(tagged.server, tagged.at).where(tagged.submission_id.in_(ids))).all():
        if row.server:
            yield _one(Way.DELIVERED, row.server, what, row.at)
    # A transcript is made just before the first attempt, which may have failed after the text had gone.
    tried = select(waiting.due_at).join(tables.transcripts, tables.transcripts.c.submission_id == waiting.submission_id)
    for due_at in db.scalars(tried.where(waiting.submission_id.in_(ids), waiting.stage == Extra.TAG)).all():
        if tagging := sites.get(db, site).tagging:
            yield _one(Way.PERHAPS_DELIVERED, urlsplit(tagging.url).netloc, what, min(due_at, now()))


def _delivered(action: Action) -> Elsewhere:
    way = Way.DELIVERED if action.state is State.DONE else Way.PERHAPS_DELIVERED
    is_senders = action.kind is Kind.POST or action.folder in (NEEDS_REVIEW, REJECTED)
    name = f"action {action.id}" if is_senders else action.delivered_as or action.name
    return _one(way, action.target, action.folder or action.name, action.done_at or action.created_at, name)


def _one(way: Way, place: str, what: str, at: datetime, *names: str) -> Elsewhere:
    return Elsewhere(way, place, what, 1, at, at, names)
