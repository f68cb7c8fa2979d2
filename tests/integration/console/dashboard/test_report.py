"""The shift report's totals."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import delete, select, update

from awbflow.db import tables
from awbflow.domain.decisions import Filing
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason, Status
from awbflow_console.dashboard import shift_totals
from awbflow_console.dashboard.shift_totals import FileOutcome
from tests.support.basics import receive
from tests.support.console import YYZ, visitor, words
from tests.support.dashboard import change, decide, held, linked, repeating
from tests.support.print_room import ONE, THREE, TWO
from tests.support.stages import flush


def totals(ports):
    with ports.database.reading() as db:
        return shift_totals.totals(db, "yyz", now() - timedelta(hours=1), now())


def test_every_kind_of_file_is_counted_once_and_the_totals_reconcile(app, ports, room):
    original, refiled, refiled_late, withdrawn = (room.add(ONE, label, 2) for label in "abcd")
    room.file(room.receive("split", 3), {TWO: [1], THREE: [2, 3]})
    repeating(room, ONE, "partly", 2, [1], original)
    repeating(room, ONE, "wholly", 2, [1, 2], original)
    decide(ports, container := receive(ports, b"zip"), Status.EXPANDED)
    change(ports, room.add(TWO, "member"), parent_id=container)
    room.print_all()
    room.file(refiled, {TWO: [1, 2]})
    room.print_all()

    # Its old pages are on paper, but under the wrong number.
    decide(ports, refiled_late, Status.MATCHED, by="user ana", filings=(Filing(THREE, (1, 2)),))
    decide(ports, withdrawn, Status.REJECTED, by="user ana")
    decide(ports, held(ports, Reason.NO_NUMBER), Status.REJECTED, by="user ana")
    room.add(TWO, "in a batch that is not built")
    flush(ports)
    room.add(TWO, "waiting")
    held(ports, Reason.NOT_LISTED)
    decide(ports, receive(ports, b"locked"), Status.QUARANTINED, Reason.PASSWORD_PROTECTED)
    receive(ports)
    receive(ports, site="lej")
    change(ports, held(ports, Reason.NO_NUMBER), received_at=now() - timedelta(days=1))

    found = totals(ports)
    one_each = Counter(
        (FileOutcome.REPEAT, FileOutcome.UNPACKED, FileOutcome.READING, FileOutcome.REVIEW, FileOutcome.QUARANTINED)
    )
    assert found.fates == one_each + Counter(
        {FileOutcome.UNDELIVERED: 5, FileOutcome.TO_PRINT: 3, FileOutcome.REJECTED: 2}
    )
    assert (found.members, found.refiled) == (1, 2)
    said = words(visitor(app, "viewer").get(f"{YYZ}/report"))
    assert "The totals reconcile. 15 received = 9 filed + 3 open + 2 rejected + 1 unpacked." in said
    assert "Batches built 2 Reprints 0 Earlier files that are still open 1" in said
    assert "ana 1 2" in said


def test_a_file_that_has_fallen_out_of_every_queue_is_named(app, ports, room):
    room.add(ONE)
    unqueued, caseless = room.add(TWO), held(ports, Reason.NO_NUMBER)
    with ports.database.transaction() as db:
        theirs = select(tables.filings.c.id).filter_by(submission_id=unqueued)
        db.execute(delete(tables.batch_parts).where(tables.batch_parts.c.filing_id.in_(theirs)))
    assert totals(ports).accounted_for == 3  # it may be on its way from screening
    with ports.database.transaction() as db:
        db.execute(update(tables.screenings).values(screened_at=now() - timedelta(hours=1)))
        db.execute(delete(tables.cases))
    page = visitor(app, "viewer").get(f"{YYZ}/report")
    assert "The totals do not reconcile. 3 received ≠ 1 filed + 0 open" in words(page)
    assert linked(page, "submissions") == [caseless, unqueued]


def test_shifts_that_meet_share_no_file_and_are_in_the_sites_zone(small_app, embedded, small_room):
    small_room.change(zone="America/Toronto")
    change(embedded, receive(embedded), received_at=datetime(2026, 7, 2, 10, tzinfo=UTC))
    client = visitor(small_app, "viewer")
    for start, end, count in (("2026-07-01T22:00", "2026-07-02T06:00", 0), ("2026-07-02 06:00", "2026-07-03", 1)):
        assert f"reconcile. {count} received" in words(client.get(f"{YYZ}/report?from={start}&until={end}"))


@pytest.mark.parametrize(
    ("query", "cause"),
    [("from=noon", "is no time"), ("until=0001-01-01", "is no time"), ("from=2900-01-01", "end after")],
)
def test_a_span_that_cannot_be_is_refused(small_app, query, cause):
    assert cause in words(visitor(small_app, "viewer").get(f"{YYZ}/report?{query}"))
