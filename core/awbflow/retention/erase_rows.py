"""The first half of an erasure: tombstones commit, and the rows go with them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection, select

from awbflow.actions import store as actions
from awbflow.audit import store as audit
from awbflow.batches import store as batches
from awbflow.db import tables
from awbflow.db.time_limits import long_work
from awbflow.domain.actions import Action, Kind, Result, State
from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.ids import new_id, now
from awbflow.domain.outcomes import Status
from awbflow.domain.retention import CopyState, Extent, Subject, summed
from awbflow.domain.sites import Site
from awbflow.infra.objects import keys
from awbflow.retention import (
    delete_rows,
    descendants,
    erase_pages,
    erasure_store,
    external_copies,
    hold_store,
    previews,
    take_back,
)
from awbflow.retention.descendants import Descendants
from awbflow.retention.erasure_store import Erasure, Tally
from awbflow.retention.shipment_pages import Share
from awbflow.sites import store as sites
from awbflow.submissions import families, store as submissions, tombstones
from awbflow.submissions.families import Relative
from awbflow.submissions.store import Submission
from awbflow.submissions.tombstones import Tombstone

AT_A_TIME = 200


@long_work()
def order(
    db: Connection, subject: Subject, by: str, why: str, digest: str, *, with_other_shipments: bool = False
) -> Erasure:
    """Orders the erasure previewed with `digest`. Once this commits it will finish, whoever carries it out."""
    if not why.strip():
        raise Refused("Say why, such as with the request's reference.")
    preview = previews.of(db, subject, with_other_shipments=with_other_shipments, lock=True)
    if obstacle := preview.obstacle:
        raise Conflict(obstacle)
    if preview.digest != digest:
        raise Conflict("What would be erased has changed since the preview. Look at it again.")
    erasure = Erasure(
        new_id(), subject.site, subject.extent, subject.name, by, now(), Tally(remaining=preview.remaining)
    )
    _begin(db, erasure, why)
    if preview.descent:
        erase(db, erasure.id, preview.descent.submissions, preview.descent.shares)
    return erasure_store.get(db, erasure.id)


def reapply(db: Connection, known: Erasure, stones: list[Tombstone]) -> None:
    """Repeats an erasure in an older database, unless it is known there. No hold stops it, as none stood then."""
    erasure = replace(known, tally=_tally_again(known))
    if erasure.site not in {site.name for site in sites.every(db)}:
        sites.create(db, Site(erasure.site, {}, enabled=False))
    sites.get(db, erasure.site, lock=True)
    if not _begin(db, erasure, None):
        return
    tombstones.add(db, erasure.id, erasure.site, stones)
    ids = {one.submission_id for one in stones}
    family, pages = families.of(db, erasure.site, {*ids, *erasure.tally.pages}, lock=True), erasure.tally.pages
    replaced = {one.sha256 for one in stones if one.is_of_replaced}
    shares = [
        Share(one, erasure.name or "", tuple(pages[one.id]), loses_attachment=one.sha256 in replaced)
        for one in family
        if one.id in pages
    ]
    erase(db, erasure.id, [one for one in family if one.id in ids], shares)
    for one in stones:  # of a file that came and went after the backup
        if one.channel and one.source_key and one.received_at:
            identity = one.submission_id, erasure.site, one.channel, one.source_key
            submissions.add(db, Submission(*identity, "", 0, None, None, one.received_at, Status.ERASED))


def erase_more_of_site(db: Connection, erasure: Erasure) -> bool:
    """Erases the rows of some more of a site's submissions. False once none is left."""
    sites.get(db, erasure.site, lock=True)
    if standing := hold_store.active(db, erasure.site):
        raise Conflict(f"A legal hold on {standing[0].subject} has stopped the erasure of site {erasure.site}.")
    file, alive = tables.submissions.c, [status for status in Status if status is not Status.ERASED]
    ids = db.scalars(select(file.id).filter_by(site=erasure.site).where(file.status.in_(alive)).limit(AT_A_TIME)).all()
    erase(db, erasure.id, families.of(db, erasure.site, ids, lock=True))
    return bool(ids)


@long_work()
def erase(db: Connection, erasure_id: str, locked: list[Relative], shares: Sequence[Share] = ()) -> None:
    """Erases the rows of some files, and of one shipment's shares of others."""
    going = [one for one in locked if one.status != Status.ERASED]
    shares = [one for one in shares if one.file.status != Status.ERASED]
    if not (touched := [*going, *(one.file for one in shares)]):
        return
    erasure, ids = erasure_store.get(db, erasure_id, lock=True), [one.id for one in touched]
    site, tally, is_by_name = erasure.site, erasure.tally, erasure.extent in (Extent.SUBMISSION, Extent.SHIPMENT)
    # Screening and batching lock the filings of others too. Once they are waited for, they add nothing more.
    db.execute(select(tables.filings.c.id).where(tables.filings.c.submission_id.in_(ids)).with_for_update())
    found = descendants.of(db, site, going, shares)
    puts = _stop_deliveries(db, found)
    found = descendants.of(db, site, going, shares)  # one may have set out just before
    is_new = erasure.finished_at is None  # or else a restore repeats it, and its attestation has the count
    if is_new and erasure.extent:  # retention leaves targets alone
        take_back.order(db, erasure, found, puts)
    uploads = select(tables.uploads.c.id).where(
        tables.uploads.c.submission_id.in_([one.id for one in found.losing_bytes])
    )
    pieces = db.scalars(select(tables.upload_pieces.c.key).where(tables.upload_pieces.c.upload_id.in_(uploads))).all()
    tombstones.add(db, erasure.id, site, [Tombstone(one.id, one.sha256, one.original) for one in going])
    gone = delete_rows.submissions(db, found, screen_repeats=is_by_name)
    for one in going:
        audit.record(db, site, erasure.ordered_by, "submission.erased", one.id, erasure=erasure.id)
    for share in shares:
        gone["pages"] += erase_pages.from_records(db, erasure, share)
        tally.pages[share.file.id] = list(share.pages)

    if is_new:
        tally.removed = dict(Counter(tally.removed) + Counter(previews.counts_of(found)) + Counter(rows=gone.total()))
        tally.elsewhere = summed([*tally.elsewhere, *(found.beyond_reach if erasure.extent else found.elsewhere)])
    tally.oldest_at = min(filter(None, (tally.oldest_at, *(one.received_at for one in touched))))
    if erasure.extent is not Extent.SITE:  # whose whole prefix goes
        tally.batch_ids = sorted({*tally.batch_ids, *(one.id for one in found.batches)})
        tally.pieces += pieces
        tally.cached = sorted({*tally.cached, *found.cached})
    erasure_store.change(db, erasure.id, tally=tally)


def _tally_again(known: Erasure) -> Tally:
    """An unfinished erasure is counted afresh. A finished one has lost the actions for files that it still awaited."""
    if known.finished_at is None:
        return replace(known.tally, removed={}, elsewhere=[], taken_back=[])
    left = (
        replace(one, way=CopyState.DELIVERED)
        for one in known.attested_elsewhere
        if one.way is CopyState.AWAITING_REMOVAL
    )
    return replace(known.tally, elsewhere=summed([*known.tally.elsewhere, *left]))


def _stop_deliveries(db: Connection, found: Descendants) -> list[Action]:
    """Stops waiting deliveries, and unlinks the batches' files until they are remade. Returns those to take back."""
    locked = [batches.get(db, found.site, one.id, lock=True) for one in found.batches]
    subjects = [*(one.id for one in found.losing_bytes), *found.file_ids, *(one.id for one in locked)]
    waiting = actions.where(db, actions.OPEN, tables.actions.c.subject_id.in_(subjects), lock=True)
    puts = external_copies.to_take_back(db, found.site, found.losing_bytes, subjects)
    for batch in (one for one in locked if one.pdf):
        batches.replace_files(db, batch, *keys.unmade_batch_files(batch.site, batch.id))
    for one in (one for one in waiting if one.kind is Kind.PUT and one.state is State.PENDING and one.attempts):
        ours = actions.start_attempt(db, one.id, timedelta())  # a sender may have the old file in hand
        actions.postpone(db, ours, Result.NOT_DELIVERED, "stopped by an erasure", timedelta())
    return puts


def _begin(db: Connection, erasure: Erasure, why: str | None) -> bool:
    if erasure.extent is Extent.SITE and not tombstones.is_site_erased(db, erasure.site):
        sites.change(db, Site(erasure.site, {}, enabled=False))  # it takes no more files, and names no mailbox
    if not erasure_store.add(db, erasure):
        return False
    if erasure.extent is Extent.SHIPMENT and erasure.name:
        delete_rows.shipment(db, erasure.site, erasure.name)
    facts = {"extent": erasure.extent, "name": erasure.name}
    audit.record(db, erasure.site, erasure.ordered_by, "erasure.ordered", erasure.id, why=why, **facts)
    return True
