"""Routes for the controls page: a site's switches, flushing a batch, and retrying all cases."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from sqlalchemy import func, select

from awbflow.batches import print_queue
from awbflow.db.tables import cases
from awbflow.decisions import case_retries
from awbflow.domain.switches import Switch
from awbflow.domain.wording import counted
from awbflow.operations import backlogs, batches as batch_ops, review, sites as site_ops
from awbflow_console import paths
from awbflow_console.auth import Supervisor

router = APIRouter(prefix=f"{paths.SITE}/controls")


_NOTICES = {
    (Switch.INTAKE, False): "Intake is paused.",
    (Switch.INTAKE, True): "Files are taken again.",
    (Switch.FILING, False): "Automatic filing is stopped. Everything now goes to review.",
    (Switch.FILING, True): "Files are filed again, and what the stop has held is decided again.",
    (Switch.ARCHIVE, False): "The archive is off. Files go on, marked as unchecked.",
    (Switch.ARCHIVE, True): "The archive is on.",
    (Switch.BATCHING, False): "Batches now close only when you ask.",
    (Switch.BATCHING, True): "Batches close by themselves again.",
}


@router.get("")
def board(req: Supervisor) -> Response:
    site = req.site.name
    with req.database.reading() as db:
        for_a_person = func.count().filter(~case_retries.could_change(db, cases.c.site == site))
        counts = select(func.count().label("open"), for_a_person.label("for_a_person")).where(cases.c.site == site)
        queues, held = print_queue.queues(db, site), db.execute(counts).one()
        retrying = backlogs.CASE_RETRIES.of(db, site=site).count
    return req.page("controls/board.html", queues=queues, cases=held, retrying=retrying)


@router.post("/switch")
def turn(req: Supervisor, switch: Annotated[Switch, Form()], on: Annotated[bool, Form()]) -> Response:
    """Sets a switch. It names the state that is wanted, so two people who press at once do not undo each other."""
    with req.database.transaction() as db:
        site_ops.turn(db, req.site.name, switch, on, req.actor)
    return req.redirect(req.at("/controls"), _NOTICES[switch, on])


@router.post("/close-batch")
def close_batch(req: Supervisor) -> Response:
    with req.database.transaction() as db:
        documents = batch_ops.flush(db, req.site.name, req.actor)
    said = f"Batching {counted(documents, 'document')} now." if documents else "No document was waiting for a batch."
    return req.redirect(req.at("/controls"), said)


@router.post("/retry-reviews")
def retry_reviews(req: Supervisor) -> Response:
    with req.database.transaction() as db:
        count = review.retry_all(db, req.site, req.actor).retried
    return req.redirect(
        req.at("/controls"), f"Retrying {counted(count, 'case')}." if count else "No case can be retried."
    )
