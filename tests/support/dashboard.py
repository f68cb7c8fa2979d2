"""Records, made by the modules that own them."""

import re
from datetime import timedelta

from sqlalchemy import insert, select, update

from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.decisions import Decision, Filing, Pins, Recommendation
from awbflow.domain.ids import new_id, now
from awbflow.domain.outcomes import Status
from awbflow.domain.screening import Evidence, Original, Repeat, RepeatStatus, Screening
from awbflow.domain.shipment_list import AwbList, Urgency
from awbflow.duplicates import screenings
from awbflow.infra.messages.events import Deduped
from awbflow.lists import store as lists
from awbflow.submissions import store as submissions
from awbflow_batch import enqueue
from tests.support.basics import receive
from tests.support.stages import call


def decide(ports, submission_id, status, reason=None, by="system", **outcome):
    with ports.database.transaction() as db:
        submission = submissions.get(db, "yyz", submission_id)
        made = Decision(
            submission_id, submission.version + 1, Recommendation(status, reason, **outcome), Pins(), now(), by
        )
        return decisions.append(db, submission, made, f"clean {submission_id}")


def held(ports, reason, number=None, name="held.pdf"):
    """A case, in which that number was seen."""
    submission_id, set_id = receive(ports, new_id().encode(), name), new_id()
    if number:
        seen = {"value": number, "source": "text", "reader": "text", "reader_version": "1"}
        about = {"submission_id": submission_id, "origin": {"clean": "none"}, "survey": {}, "observed_at": now()}
        with ports.database.transaction() as db:
            db.execute(insert(tables.observation_sets).values(id=set_id, **about))
            db.execute(insert(tables.observations).values(set_id=set_id, position=0, value=number, detail=seen))
    decide(ports, submission_id, Status.NEEDS_REVIEW, reason, proposals=(Filing(number, (1,)),) if number else ())
    return submission_id


def repeating(room, number, label, pages, repeated, original):
    """Filed, with the `repeated` pages held back for a submission's, or with None for the archive's."""
    submission_id, every = room.receive(label, pages), tuple(range(1, pages + 1))
    (event,) = decide(room.ports, submission_id, Status.MATCHED, filings=(Filing(number, every),))
    with room.ports.database.transaction() as db:
        filing = db.scalar(select(tables.filings.c.id).filter_by(submission_id=original or ""))
        source = Original(1, filing, None if original else "archived")
        screening = Screening(
            every, tuple(Repeat(page, source, Evidence.SAME_PAGE, RepeatStatus.HELD) for page in repeated)
        )
        screenings.record(db, submissions.get(db, "yyz", submission_id), event.filing_id, screening)
    change(room.ports, submission_id, pages=pages)
    deduped = Deduped(submission_id, event.filing_id, number, screening.kept_pages)
    call(room.ports, lambda one, work: enqueue.add_filing(room.printer, one, work), deduped)
    return submission_id


def change(ports, submission_id, **values):
    with ports.database.transaction() as db:
        db.execute(update(tables.submissions).filter_by(id=submission_id).values(values))


def listing(ports, hours_to_cut_off):
    timed = {awb: Urgency(False, now() + timedelta(hours=hours)) for awb, hours in hours_to_cut_off.items() if hours}
    with ports.database.transaction() as db:
        lists.replace(db, "yyz", AwbList(set(hours_to_cut_off), timed))


def linked(response, kind):
    """What a page links to under a path such as "shipments", in order."""
    assert response.status_code == 200
    return list(dict.fromkeys(re.findall(rf'/sites/yyz/{kind}/([\w-]+)"', response.text)))


def link(response, label):
    found = re.search(rf'href="([^"]+)">{label}<', response.text)
    return found and found[1].replace("&amp;", "&")
