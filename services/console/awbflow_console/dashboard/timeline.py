"""Routes for one submission: its timeline from receipt to delivery, and its original."""

from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus
from urllib.parse import quote
from uuid import UUID

from fastapi import APIRouter, HTTPException
from fastapi.responses import HTMLResponse, StreamingResponse
from sqlalchemy import Connection, func, select

from awbflow.batches import batch_contents, store as batches
from awbflow.db import tables
from awbflow.db.tables import filings, observation_sets, screenings
from awbflow.decisions import lineage, manual_review, results
from awbflow.decisions.lineage import Lineage
from awbflow.domain.actions import Kind
from awbflow.domain.errors import Erased
from awbflow.domain.filenames import copy_name
from awbflow.domain.screening import Screened
from awbflow.enrichment import taggings
from awbflow.submissions import mail_texts, store as submissions
from awbflow.web import downloads
from awbflow.web.erased import unless_erased
from awbflow.web.not_found import or_404
from awbflow_console import paths
from awbflow_console.auth import SiteRequest, Viewer
from awbflow_console.pictures import previews
from awbflow_console.retention import hold_lookup, lineage_summary
from awbflow_console.review.case_lookup import get_submission

router = APIRouter(prefix=paths.SITE)
MOST_SHEETS = 4


@dataclass(frozen=True)
class Step:
    kind: str
    at: datetime | None
    """None if it has yet to happen."""
    about: object = None


@router.get("/submissions/{submission_id}")
def timeline(req: Viewer, submission_id: UUID) -> HTMLResponse:
    try:
        with unless_erased(req.database, req.site.name, str(submission_id)):
            return _timeline(req, str(submission_id))
    except Erased:
        return _erased_page(req, str(submission_id))


@router.get("/submissions/{submission_id}/original")
def original(req: Viewer, submission_id: UUID) -> StreamingResponse:
    """Downloads the sender's bytes, under a name and type that no browser or system will run."""
    with req.database.reading() as db:
        submission = get_submission(db, req, submission_id)
        has_expired = lineage_summary.expired_at(db, submission) is not None
        downloads.check_not_being_replaced(db, submission.site, submission.sha256)
    if has_expired:
        raise HTTPException(HTTPStatus.GONE, "Its original has been removed, at the end of its retention.")
    key = or_404(submission.original, "This file's bytes were never stored. Ask its sender for it.")
    response = downloads.download(req.ports.objects.open(key), submission.id, "application/octet-stream")
    downloads.record(req.database, submission.site, req.actor, "original", [submission.id])
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(copy_name(submission.name))}"
    return response


def _timeline(req: SiteRequest, submission_id: str) -> HTMLResponse:
    site = req.site.name
    with req.database.reading() as db:
        found = or_404(lineage.of(db, site, submission_id))
        submission = submissions.get(db, site, found.id)
        expired_at = lineage_summary.expired_at(db, submission)
        shown = {
            "steps": _steps(db, found),
            "places": _first_pages(db, found),
            "parent": results.one(db, site, found.parent) if found.parent else None,
            "members": results.several(db, site, [member.id for member in found.members])[::-1],
            "holds": hold_lookup.on_submission(db, site, found.id),
            "traced": lineage_summary.of(db, submission),
            "tagged": taggings.of(db, [found.id]).get(found.id),
            "has_original": submission.original is not None,
        }
        clean = None if expired_at else manual_review.clean_key_of(db, found.id)
    sheets = previews(req, clean, min(found.pages, MOST_SHEETS))
    mails = mail_texts.shown_with(req.ports, site, [found.id])
    return req.page("centre/submission.html", one=found, mails=mails, sheets=sheets, expired_at=expired_at, **shown)


def _erased_page(req: SiteRequest, submission_id: str) -> HTMLResponse:
    site = req.site.name
    with req.database.reading() as db:
        erased, inside = submissions.get(db, site, submission_id), select(tables.submissions.c.id)
        members = results.several(db, site, db.scalars(inside.filter_by(site=site, parent_id=erased.id)).all())
        entry = lineage_summary.audit_entry(db, erased, "submission.erased")
    return req.page("keeping/erased_submission.html", one=erased, entry=entry, members=members[::-1])


def _steps(db: Connection, found: Lineage) -> list[Step]:
    read_at = db.scalar(select(func.min(observation_sets.c.observed_at)).filter_by(submission_id=found.id))
    screened = select(func.max(screenings.c.screened_at)).join_from(screenings, filings)
    screened_at = db.scalar(screened.filter_by(submission_id=found.id, withdrawn_at=None))
    steps = [Step("received", found.received_at)]
    steps += [Step("read", read_at)] * bool(read_at or not found.decisions)
    steps += [Step("decided", one.decided_at, one) for one in found.decisions]
    steps += [Step("screened", screened_at)] * bool(found.filings)
    steps += [Step("batched", one.built_at, one) for one in found.batches]
    is_unbatched = any(one.screening != Screened.REJECTED and not one.batches for one in found.filings)
    steps += [Step("queued", None)] * (is_unbatched and all(one.built_at for one in found.batches))
    steps += [Step("delivered", one.done_at, one) for one in found.deliveries if one.kind is not Kind.REFRESH]
    return sorted(steps, key=lambda one: (one.at is None, one.at or found.received_at))


def _first_pages(db: Connection, found: Lineage) -> dict[tuple[str, str], int]:
    """The page on which the submission starts, by batch and AWB."""
    theirs = batches.newest(db, None, tables.batches.c.id.in_([one.id for one in found.batches]))
    return {
        (batch.id, shipment.awb): document.first_page
        for batch in batch_contents.of(db, theirs)
        for shipment in batch.shipments
        for document in reversed(shipment.documents)
        if document.submission_id == found.id
    }
