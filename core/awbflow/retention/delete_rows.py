"""Takes erased things out of the database. It alone writes across every module's tables, so that none is missed."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, Table, delete, null, select, update

from awbflow.batches import processed_files
from awbflow.db import tables
from awbflow.db.time_limits import long_work
from awbflow.domain.actions import Kind
from awbflow.domain.outcomes import Status
from awbflow.duplicates import screenings
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Decided
from awbflow.lists import references, refusals
from awbflow.paperless import document_links
from awbflow.queue import outbox
from awbflow.retention.descendants import Descendants
from awbflow.sites import store as sites
from awbflow.submissions import families, family_progress
from awbflow.submissions.store import get as get_submission

BY_FILING = tuple(table for table in reversed(tables.metadata.sorted_tables) if "filing_id" in table.c)
BY_SUBMISSION = tuple(
    table
    for table in reversed(tables.metadata.sorted_tables)
    if "submission_id" in table.c and table is not tables.tombstones
)
OUTLASTING_A_SITE = (
    *(tables.sites, tables.submissions, tables.policies, tables.grants),
    *(tables.audit, tables.holds, tables.erasures, tables.tombstones),
)
_ERASED_VALUES = {
    "status": Status.ERASED,
    "version": 0,
    "name": "",
    "folded_name": "",
    "size": 0,
    "urgent": False,
    "is_retried": False,
    **dict.fromkeys(("sender", "subject", "cut_off", "is_urgent_by_list", "sha256", "original", "clean"), null()),
    **dict.fromkeys(("pages", "depth", "reason", "page_kinds", "skipped", "hints", "came_with"), null()),
}


def submissions(db: Connection, descendants: Descendants, *, screen_repeats: bool) -> Counter[str]:
    """Deletes their rows, counted by table. A stub stays of each, so a sender's retry does not bring it back."""
    ids, site, gone = descendants.ids, descendants.site, Counter[str]()

    def drop(table: Table, *which: ColumnElement[bool]) -> None:
        gone[table.name] += db.execute(delete(table).where(*which)).rowcount

    if screen_repeats:  # a page that was held as their repeat goes to review
        screenings.screen_repeats_again(db, descendants.filing_ids, but_not=descendants.filing_ids)
    for one in (one for one in descendants.submissions if one.status == Status.PENDING):  # or the monitor would miss it
        outbox.add(db, Envelope.new(site), Decided(one.id, 0, Status.ERASED, None, True, one.received_at))
    db.execute(update(tables.submissions).where(tables.submissions.c.id.in_(ids)).values(_ERASED_VALUES))
    family_progress.give_up(db, site, ids)

    gone["actions"] += drop_actions(db, tables.actions.c.subject_id.in_([*ids, *descendants.file_ids]))
    for awb in descendants.awbs:
        processed_files.retire_numbers(db, site, awb)
    for table in BY_FILING:
        drop(table, table.c.filing_id.in_(descendants.filing_ids))
    others = tables.repeats.c.original_filing.in_(descendants.filing_ids)
    db.execute(update(tables.repeats).where(others).values(original_filing=None))
    drop(tables.amendments, tables.amendments.c.original_filing.in_(descendants.filing_ids))
    drop(tables.filings, tables.filings.c.id.in_(descendants.filing_ids))
    sets = select(tables.observation_sets.c.id).where(tables.observation_sets.c.submission_id.in_(ids))
    drop(tables.observations, tables.observations.c.set_id.in_(sets))
    for table in BY_SUBMISSION:
        if table is not tables.paperless_links:
            drop(table, table.c.submission_id.in_(ids))
    gone.update(_unlink(db, site, {one.root for one in descendants.submissions}))
    drop(tables.dead_letters, tables.dead_letters.c.subject_id.in_(ids))
    words = tables.audit_reasons.c
    drop(tables.audit_reasons, words.site == site, words.subject.in_([*ids, *descendants.file_ids]))
    cache = tables.archive_copies.c
    drop(tables.archive_copies, cache.site == site, cache.awb.in_(descendants.awbs))
    return +gone


def of_whole_file(db: Connection, submission_id: str) -> int:
    """Deletes the rows of a file that stays which were made from all its pages, and counts them."""
    theirs = tables.extras, tables.transcripts, tables.taggings, tables.replay_items
    return sum(db.execute(delete(table).filter_by(submission_id=submission_id)).rowcount for table in theirs)


def contents(db: Connection, site: str, hashes: Collection[str]) -> None:
    """Deletes the rows that are keyed by bytes which no submission has any longer."""
    for table in tables.derivatives, tables.idempotency_keys:
        db.execute(delete(table).filter_by(site=site).where(table.c.sha256.in_(hashes)))


def shipment(db: Connection, site: str, awb: str) -> None:
    for table in tables.archive_answers, tables.archive_copies:
        db.execute(delete(table).filter_by(site=site, awb=awb))
    references.erase(db, site, awb)
    refusals.erase_cells(db, site, awb)


@long_work()
def site(db: Connection, name: str) -> None:
    """Deletes a site's rows, once its submissions are erased. Actions that take its files back stay until counted."""
    drop_actions(db, (tables.actions.c.site == name) & (tables.actions.c.kind != Kind.ERASE))
    db.execute(delete(tables.upload_pieces).where(tables.upload_pieces.c.key.startswith(f"sites/{name}/")))
    for table in reversed(tables.metadata.sorted_tables):
        if "site" in table.c and table not in (*OUTLASTING_A_SITE, tables.outbox, tables.actions):
            db.execute(delete(table).filter_by(site=name))
    db.execute(update(tables.policies).filter_by(site=name).values(note=None))


def _unlink(db: Connection, site: str, roots: Collection[str]) -> dict[str, int]:
    """Deletes links to paperless. A container's document there is still told of the members that remain."""
    links = tables.paperless_links
    if not (linked := set(db.scalars(select(links.c.submission_id).where(links.c.submission_id.in_(roots))))):
        return {}
    remaining = {one.root for one in families.of(db, site, linked) if one.status != Status.ERASED}
    db.execute(update(links).where(links.c.submission_id.in_(remaining)).values(checksum=""))
    for root in remaining:
        document_links.queue_update(db, sites.get(db, site), get_submission(db, site, root))
    unlinked = db.execute(delete(links).where(links.c.submission_id.in_(linked - remaining))).rowcount
    return {links.name: unlinked, "actions": drop_actions(db, tables.actions.c.subject_id.in_(linked - remaining))}


def drop_actions(db: Connection, which: ColumnElement[bool]) -> int:
    """Deletes actions. They are locked first, so that no sender begins an attempt meanwhile."""
    theirs = tables.actions.c
    db.execute(update(tables.actions).where(which).values(due_at=None))
    db.execute(delete(tables.action_lines).where(tables.action_lines.c.action.in_(select(theirs.number).where(which))))
    attempts = tables.action_attempts
    db.execute(delete(attempts).where(attempts.c.action_id.in_(select(theirs.id).where(which))))
    return db.execute(delete(tables.actions).where(which)).rowcount
