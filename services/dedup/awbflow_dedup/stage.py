from awbflow.db import actions, decisions, submissions
from awbflow.domain.sites import REJECTED
from awbflow.messages.events import Deduped, Matched
from awbflow.worker.stage import NotYet, Stage
from awbflow.worker.work import Work
from awbflow_dedup import shipments
from awbflow_dedup.shipments import Repeat


def stage() -> Stage:
    return Stage("dedup", (Matched,), screen)


def screen(event: Matched, work: Work) -> None:
    db = work.db
    shipments.lock(db, work.site, event.awb)
    if (pages := decisions.lock_filing(db, event.filing_id)) is None:
        return
    submission = submissions.get(db, work.site, event.submission_id)
    originals = shipments.kept_from_same_bytes(db, submission, event.awb)
    kept = tuple(page for page in pages if page not in originals)
    if kept and not submission.urgent and shipments.earlier_copy_is_on_its_way(db, submission, event.awb):
        raise NotYet

    repeats = [Repeat(page, originals[page], page, "same_file") for page in pages if page in originals]
    shipments.record(db, work.site, event.awb, event.filing_id, kept, repeats)
    if not kept:
        actions.copy_original(db, submission, REJECTED, cause=event.filing_id)
    work.emit(Deduped(event.submission_id, event.filing_id, event.awb, kept))
