"""Queues the deliveries, webhooks and correction notices that follow from a built batch or a decision."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from awbflow.actions import enqueue
from awbflow.actions.enqueue import Message
from awbflow.batches import batch_contents, print_queue, processed_files, store as batches
from awbflow.batches.store import Batch
from awbflow.db import tables
from awbflow.decisions import correction_notices, filings
from awbflow.decisions.filings import StoredFiling
from awbflow.domain.decisions import SYSTEM, Decision, by_shipment
from awbflow.domain.dispositions import documents_of
from awbflow.domain.outcomes import Status
from awbflow.domain.page_results import PageResults
from awbflow.domain.sites import Site
from awbflow.domain.targets import CORRECTIONS, PENDING_PRINT, Feed
from awbflow.domain.topology import Enrichment
from awbflow.enrichment import jobs
from awbflow.lists import houses
from awbflow.paperless import document_links
from awbflow.sites import store as sites
from awbflow.submissions import unaided
from awbflow.submissions.store import Submission

_READ = (Status.MATCHED, Status.NEEDS_REVIEW)


def of_batch(db: Connection, site: Site, batch: Batch) -> None:
    """Queues a built batch's deliveries and webhooks. A second call adds nothing."""
    if batch.built_at and not batch.pdf:  # it has been cleared, so a target that is new since could get no file
        return
    (contents,) = batch_contents.of(db, [batch])
    awbs = [shipment.awb for shipment in contents.shipments]
    # The TIFF goes first, so that whatever watches for the PDF finds both.
    for suffix, key in ("tiff", batch.tiff), ("pdf", batch.pdf):
        enqueue.deliver(db, site, batch.id, f"{PENDING_PRINT}/{batch.name}.{suffix}", "built", key=key, awbs=awbs)
    message = Message("batch.built", {"site": site.name} | vars(contents))
    for target in enqueue.webhooks(site, Feed.BATCHES):
        enqueue.post(db, site, target, batch.id, "built", awbs, message)


def of_decision(db: Connection, submission: Submission, decision: Decision, earlier: Sequence[StoredFiling]) -> None:
    """Orders a decision's messages and correction notices. `submission` and `earlier` are as they stood before it."""
    site, outcome = sites.get_once(db, submission.site), decision.outcome
    printed_in = {one.id: print_queue.batches_of(db, one.id) for one in earlier}
    if earlier:
        _of_built_batches(db, site, {one.awb for one in earlier})
    for filing in filings.changed_by(earlier, outcome.filings):
        files = processed_files.withdraw(db, filing.id)
        if files or printed_in[filing.id]:
            notice = correction_notices.text_of(db, site, decision, filing, files, printed_in[filing.id])
            path = f"{CORRECTIONS}/{filing.awb}_{filing.id[:8]}.txt"
            now_under = [one.awb for one in outcome.filings if not set(one.pages).isdisjoint(filing.pages)]
            enqueue.deliver(db, site, submission.id, path, filing.id, text=notice, awbs=[filing.awb, *now_under])

    awbs = [one.awb for one in outcome.filings] + [one.awb for one in earlier]
    for target in enqueue.webhooks(site, Feed.DECISIONS):
        message = _decision_message(db, target, submission, decision, earlier, printed_in)
        enqueue.post(db, site, target, submission.id, decision.version, awbs, message)
    document_links.queue_update(db, site, submission)
    if submission.status in (Status.PENDING, Status.QUARANTINED) and outcome.status in _READ:
        queue_enrichment(db, site, submission)


def _decision_message(
    db: Connection,
    target: str,
    submission: Submission,
    decision: Decision,
    earlier: Sequence[StoredFiling],
    printed_in: Mapping[str, list[str]],
) -> Message:
    outcome = decision.outcome
    batches_of: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for filing in earlier:
        batches_of[filing.awb] |= dict.fromkeys(printed_in[filing.id])
    superseded = {
        "version": submission.version,
        "status": submission.status,
        "filings": [
            {"awb": one.awb, "pages": one.pages, "batches": [*batches_of[one.awb]]} for one in by_shipment(earlier)
        ],
        "key": enqueue.key_of_post(target, submission.id, submission.version),
    }
    (documents,) = unaided.with_ties_masked(db, [documents_of(outcome, submission.pages)])
    links = houses.consolidations(db, submission.site, {one.awb for one in outcome.filings})
    data: dict[str, object] = {
        "site": submission.site,
        "submission_id": submission.id,
        "parent": submission.parent_id,
        "sha256": submission.sha256,
        "version": decision.version,
        "status": outcome.status,
        "reason": outcome.reason,
        "method": outcome.method,
        "by_person": decision.decided_by != SYSTEM,
        "filings": [{"awb": one.awb, "pages": one.pages, **vars(links[one.awb])} for one in outcome.filings],
        **vars(PageResults.of(documents)),
        "supersedes": superseded if submission.version else None,
    }
    return Message(f"decision.{'made' if not earlier else 'corrected' if outcome.filings else 'voided'}", data)


def queue_enrichment(db: Connection, site: Site, submission: Submission) -> None:
    if document_links.wants_text(site, submission):
        jobs.add(db, Enrichment.TRANSCRIBE, site.name, submission.id)
    if site.tagging and site.tagging.enabled:
        jobs.add(db, Enrichment.TAG, site.name, submission.id)


def _of_built_batches(db: Connection, site: Site, awbs: set[str]) -> None:
    """Queues the deliveries of batches whose events are still on the bus, or they would follow their corrections."""
    column = tables.batches.c
    on_the_bus = column.site == site.name, column.built_at.is_not(None), column.finished_at.is_(None)
    for batch in reversed(batches.newest(db, None, *on_the_bus)):
        if any(cover.awb in awbs for cover in batches.covers(db, batch)):
            of_batch(db, site, batch)
