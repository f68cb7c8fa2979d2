"""Routes for the controls page: a site's switches, flushing a batch, and retrying all cases."""

from enum import StrEnum
from typing import Annotated

from fastapi import APIRouter, Form, Response
from msgspec.structs import replace
from sqlalchemy import func, select

from awbflow.batches import print_queue
from awbflow.db.tables import cases
from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import ONLY_A_PERSON_RELEASES
from awbflow.domain.sites import Site
from awbflow.sites import store as sites
from awbflow_console import case_retries, paths
from awbflow_console.auth import Supervisor
from awbflow_console.pages import counted

router = APIRouter(prefix=f"{paths.SITE}/controls")


class Switch(StrEnum):
    INTAKE = "intake"
    FILING = "filing"
    ARCHIVE = "archive"
    BATCHING = "batching"


_AUDIT_AND_NOTICE = {
    (Switch.INTAKE, False): ("site.disabled", "Intake is paused."),
    (Switch.INTAKE, True): ("site.enabled", "Files are taken again."),
    (Switch.FILING, False): ("policy.stopped", "Automatic filing is stopped. Everything now goes to review."),
    (Switch.FILING, True): ("policy.resumed", "Files are filed again, and what the stop has held is decided again."),
    (Switch.ARCHIVE, False): ("archive.switched_off", "The archive is off. Files go on, marked as unchecked."),
    (Switch.ARCHIVE, True): ("archive.switched_on", "The archive is on."),
    (Switch.BATCHING, False): ("batching.paused", "Batches now close only when you ask."),
    (Switch.BATCHING, True): ("batching.resumed", "Batches close by themselves again."),
}


@router.get("")
def board(req: Supervisor) -> Response:
    site, for_a_person = req.site.name, func.count().filter(cases.c.reason.in_(ONLY_A_PERSON_RELEASES))
    counts = select(func.count().label("open"), for_a_person.label("for_a_person")).where(cases.c.site == site)
    with req.database.reading() as db:
        queues, held, retrying = print_queue.queues(db, site), db.execute(counts).one(), case_retries.count(db, site)
    return req.page("controls/board.html", queues=queues, cases=held, retrying=retrying)


@router.post("/switch")
def turn(req: Supervisor, switch: Annotated[Switch, Form()], on: Annotated[bool, Form()]) -> Response:
    """Sets a switch. It names the state that is wanted, so two people who press at once do not undo each other."""
    action, said = _AUDIT_AND_NOTICE[switch, on]
    with req.database.transaction() as db:
        before = sites.get(db, req.site.name, lock=True)
        if (after := _switched(before, switch, on)) != before:
            sites.change(db, after)
            req.record(db, action)
    return req.redirect(req.at("/controls"), said)


@router.post("/close-batch")
def close_batch(req: Supervisor) -> Response:
    with req.database.transaction() as db:
        if documents := print_queue.flush(db, req.site.name):
            req.record(db, "batch.flushed", documents=documents)
    said = f"Batching {counted(documents, 'document')} now." if documents else "No document was waiting for a batch."
    return req.redirect(req.at("/controls"), said)


@router.post("/retry-reviews")
def retry_reviews(req: Supervisor) -> Response:
    with req.database.transaction() as db:
        if count := case_retries.queue_all(db, req.site.name):
            req.record(db, "cases.retried", count=count)
    return req.redirect(
        req.at("/controls"), f"Retrying {counted(count, 'case')}." if count else "No case can be retried."
    )


def _switched(site: Site, switch: Switch, on: bool) -> Site:
    match switch:
        case Switch.INTAKE:
            return replace(site, enabled=on)
        case Switch.FILING:
            return replace(site, all_to_review=not on)
        case Switch.BATCHING:
            return replace(site, printing=replace(site.printing, is_paused=not on))
        case Switch.ARCHIVE:
            if site.archive is None:
                raise Refused(f"Site {site.name} has no archive: see awbflow archive set.")
            return replace(site, archive=replace(site.archive, enabled=on))
