"""Erases one shipment's pages from the records of a file that stays. `replace_originals.py` does its bytes."""

from collections.abc import Collection
from dataclasses import replace

import msgspec
from sqlalchemy import Connection, delete, select

from awbflow.audit import store as audit
from awbflow.db import statements, tables
from awbflow.decisions import manual_review, store as decisions
from awbflow.domain import dispositions
from awbflow.domain.decisions import Decision, Disposition, Document, Recommendation
from awbflow.domain.ids import now
from awbflow.domain.outcomes import HELD, Reason, Status
from awbflow.domain.targets import NEEDS_REVIEW, REJECTED
from awbflow.infra.messages.envelope import Envelope
from awbflow.queue import outbox
from awbflow.retention import delete_rows
from awbflow.retention.erasure_store import Erasure
from awbflow.retention.shipment_pages import Share
from awbflow.submissions import store as submissions, tombstones
from awbflow.submissions.tombstones import Tombstone


def from_records(db: Connection, erasure: Erasure, share: Share) -> int:
    """Takes the pages out of the file's observations and decisions, once their filings are gone. Counts the rows."""
    file_id, seen, sets = share.file.id, tables.observations.c, tables.observation_sets.c
    theirs = seen.set_id.in_(select(sets.id).filter_by(submission_id=file_id))
    on_the_pages = seen.detail["page"].as_integer().in_(share.pages)
    gone = db.execute(delete(tables.observations).where(theirs, on_the_pages)).rowcount
    _decide(db, erasure, share)
    made = select(*tables.decisions.c["version", "documents", "proposals"]).filter_by(submission_id=file_id)
    for row in db.execute(made).all():
        proposed = ({**one, "pages": sorted(set(one["pages"]) - set(share.pages))} for one in row.proposals)
        left: dict[str, object] = {"proposals": [one for one in proposed if one["pages"]]}
        if row.documents:
            left["documents"] = _with_erased(msgspec.convert(row.documents, list[Document]), share.pages)
        statements.change(db, tables.decisions, left, submission_id=file_id, version=row.version)
    if share.loses_bytes:
        file = share.file
        tombstones.add(
            db, erasure.id, file.site, [Tombstone.of_replaced(erasure.id, file_id, file.sha256, file.original)]
        )
        action = tables.actions.c
        gone += delete_rows.drop_actions(
            db, (action.subject_id == file_id) & action.folder.in_((NEEDS_REVIEW, REJECTED))
        )
        gone += delete_rows.of_whole_file(db, file_id)
    facts = {"erasure": erasure.id, "pages": share.pages}
    audit.record(db, erasure.site, erasure.ordered_by, "pages.erased", file_id, **facts)
    return gone


def _decide(db: Connection, erasure: Erasure, share: Share) -> None:
    """Appends the decision that says which pages are erased. All the others stay as they were."""
    submission = submissions.get(db, erasure.site, share.file.id, lock=True)
    if (before := decisions.current(db, submission)) is None or not before.documents:
        return  # in a restored database that has yet to read it
    others = [one for one in before.documents if (one.disposition, one.awb) != (Disposition.FILED, share.awb)]
    if not share.pages and len(others) == len(before.documents):
        return  # it loses only an attachment
    # Only a restored database can have filed under it what a person has since given to another shipment.
    unplaced = dispositions.without(before.documents, dispositions.pages_of(others))
    others += [Document(one.pages, Disposition.OPEN, one.kind, reason=Reason.NO_TIE) for one in unplaced]
    outcome = Recommendation.of(_with_erased(others, share.pages))
    if submission.status == Status.REJECTED or (submission.status in HELD and outcome.reason):
        outcome = replace(outcome, status=Status(submission.status))
    why = f"Erasure {erasure.id} took one shipment out of it."
    decision = Decision(submission.id, submission.version + 1, outcome, before.pins, now(), erasure.ordered_by, why)
    for matched in decisions.append_alone(
        db, submission, decision, manual_review.clean_key_of(db, submission.id) or ""
    ):
        outbox.add(db, Envelope.new(erasure.site), matched)


def _with_erased(documents: list[Document], pages: Collection[int]) -> dispositions.Documents:
    erased = {*pages, *dispositions.pages_of(documents, Disposition.ERASED)}
    return dispositions.replaced(documents, [Document(tuple(sorted(erased)), Disposition.ERASED)])
