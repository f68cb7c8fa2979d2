"""Where copies have gone: targets, downloads, the archive and backups."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlsplit

from sqlalchemy import Connection, select

from awbflow.actions import store as actions
from awbflow.db import tables
from awbflow.db.tables import archive_copies, audit
from awbflow.domain.actions import Action, Kind, State
from awbflow.domain.ids import now
from awbflow.domain.retention import CopyState, ExternalCopies, summed
from awbflow.domain.roles import EVERY_SITE
from awbflow.domain.targets import NEEDS_REVIEW, PENDING_PRINT, PROCESSED, REJECTED
from awbflow.domain.topology import Enrichment
from awbflow.sites import store as sites
from awbflow.submissions.families import Relative

DOWNLOADED, BACKED_UP = "file.downloaded", "backup.made"
"""Actions in the audit trail. The first has the fact `what`, and the second `backup`."""
WITH_PAGES = (PENDING_PRINT, PROCESSED, NEEDS_REVIEW, REJECTED)
"""The output folders that an erasure takes files back from. A correction notice stays, to say where paper is."""


@dataclass(frozen=True)
class DeliveredFile:
    """A delivered file, by a name that may be its sender's. It is shown, and never kept."""

    target: str
    path: str
    listed_as: str
    """Its name in an attestation."""
    can_be_taken_back: bool


def of(
    db: Connection, site: str, relatives: list[Relative], made_ids: Collection[str], awbs: Collection[str]
) -> tuple[list[ExternalCopies], list[DeliveredFile], list[ExternalCopies]]:
    """All the copies, the files among them, and the copies that cannot be taken back.

    `made_ids` are those of their batches and of their files in PROCESSED.
    """
    subjects, column = [*(one.id for one in relatives), *made_ids], tables.actions.c
    theirs = actions.where(db, column.subject_id.in_(subjects), column.kind.in_((Kind.PUT, Kind.POST)))
    theirs += actions.where(db, column.subject_id.in_({one.root for one in relatives}), column.kind == Kind.UPDATE)
    removed = _removed(db, subjects)
    gone = [one for one in theirs if (one.state is State.DONE or one.staged_at) and one.id not in removed]
    entries = db.execute(select(audit).filter_by(site=site).where(audit.c.subject.in_(subjects)))
    downloads = [row for row in entries if row.action == DOWNLOADED]  # in the query, SQLite would walk all the site's
    archived = select(archive_copies).filter_by(site=site).where(archive_copies.c.awb.in_(awbs))
    reachable = {one.id for one in to_take_back(db, site, relatives, subjects)}
    beyond = [
        *(_delivered(one) for one in gone if one.id not in reachable),
        *_sent_for_tagging(db, site, [one.id for one in relatives]),
        *(_one(CopyState.DOWNLOADED, row.actor, row.facts["what"], row.at) for row in downloads),
        *(_one(CopyState.ARCHIVED, "archive", "document", row.fetched_at, row.awb) for row in db.execute(archived)),
    ]
    named = [
        DeliveredFile(one.target, one.what, _name(one), one.id in reachable) for one in gone if one.kind is Kind.PUT
    ]
    return summed([*beyond, *(_delivered(one) for one in gone if one.id in reachable)]), named, summed(beyond)


def to_take_back(db: Connection, site: str, relatives: list[Relative], subjects: Collection[str]) -> list[Action]:
    """The deliveries of pages that have arrived, or may have left a hidden file."""
    column, file = tables.actions.c, tables.submissions.c
    same_bytes = select(file.id).where(file.site == site, file.sha256.in_({one.sha256 for one in relatives}))
    twins = same_bytes.where(file.id.not_in([one.id for one in relatives]))
    puts = column.kind == Kind.PUT, column.folder.in_(WITH_PAGES)
    removed, theirs = _removed(db, subjects), actions.where(db, column.subject_id.in_(twins), *puts)
    # Once ours has been collected, a twin's copy can have its name, and no hash tells the two apart.
    latest = {(one.target, one.what): one.staged_at for one in theirs if one.staged_at}
    return [
        one
        for one in actions.where(db, column.subject_id.in_(subjects), *puts)
        if one.id not in removed
        and (one.staged_at or one.attempts > (one.state is State.DROPPED))  # dropping one counts as an attempt
        and not (one.staged_at and latest.get((one.target, one.what), one.staged_at) > one.staged_at)
    ]


def of_put(action: Action, way: CopyState) -> ExternalCopies:
    """`action` is a delivery, or the action that takes it back."""
    return _one(way, action.target, action.folder, action.done_at or action.created_at, _name(action))


def backups(db: Connection, since: datetime) -> Iterator[ExternalCopies]:
    made = select(audit).filter_by(site=EVERY_SITE, action=BACKED_UP).where(audit.c.at >= since)
    return (
        _one(CopyState.BACKED_UP, "backups", "everything", row.at, row.facts["backup"])
        for row in db.execute(made).all()
    )


def _sent_for_tagging(db: Connection, site: str, ids: Collection[str]) -> Iterator[ExternalCopies]:
    what, tagged, waiting = "text, for tagging", tables.taggings.c, tables.extras.c
    for row in db.execute(select(tagged.server, tagged.at).where(tagged.submission_id.in_(ids))).all():
        if row.server:
            yield _one(CopyState.DELIVERED, row.server, what, row.at)
    # A transcript is made just before the first attempt, which may have failed after the text had gone.
    tried = select(waiting.due_at).join(tables.transcripts, tables.transcripts.c.submission_id == waiting.submission_id)
    for due_at in db.scalars(tried.where(waiting.submission_id.in_(ids), waiting.stage == Enrichment.TAG)).all():
        if tagging := sites.get(db, site).tagging:
            yield _one(CopyState.PERHAPS_DELIVERED, urlsplit(tagging.url).netloc, what, min(due_at, now()))


def _delivered(action: Action) -> ExternalCopies:
    way = CopyState.DELIVERED if action.state is State.DONE else CopyState.PERHAPS_DELIVERED
    return _one(way, action.target, action.folder or action.name, action.done_at or action.created_at, _name(action))


def _name(action: Action) -> str:
    is_senders = action.kind is Kind.POST or action.folder in (NEEDS_REVIEW, REJECTED)
    return f"action {action.undoes or action.id}" if is_senders else action.delivered_as or action.name


def _removed(db: Connection, subjects: Collection[str]) -> set[str]:
    """The deliveries whose files we have removed already, as when a case was decided."""
    column, attempt = tables.actions.c, tables.action_attempts.c
    removals = select(column.undoes).join(tables.action_attempts).where(column.subject_id.in_(subjects))
    return set(db.scalars(removals.where(column.kind == Kind.REMOVE, attempt.detail.startswith("removed "))))


def _one(way: CopyState, place: str, what: str, at: datetime, *names: str) -> ExternalCopies:
    return ExternalCopies(way, place, what, 1, at, at, names)
