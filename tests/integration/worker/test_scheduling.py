"""Claiming and deferring a queue's rows, and counting what waits."""

from datetime import timedelta

from awbflow.db.tables import chores
from awbflow.domain.ids import now
from awbflow.operations import backlogs
from awbflow.operations.backlogs import Waiting
from awbflow.queue import scheduling
from awbflow.queue.scheduling import ScheduledRow
from tests.support.basics import receive

HOUR = timedelta(hours=1)


def test_a_row_is_claimed_once_until_it_falls_due_again(ports):
    row, other = ScheduledRow(chores, name="one"), ScheduledRow(chores, name="other")
    with ports.database.transaction() as db:
        assert (row.claim(db, HOUR), row.defer(db)) == (False, False)
        row.add(db)
        other.add(db)
        assert row.claim(db, HOUR)
        row.add(db)
        assert (row.claim(db, HOUR), other.claim(db, HOUR)) == (False, True)
        assert row.defer(db)
        assert (row.claim(db, HOUR), other.claim(db, HOUR)) == (True, False)


def test_a_lease_is_renewed_once_a_quarter_of_it_has_run(embedded, monkeypatch):
    def claims_at(minutes):
        monkeypatch.setattr(scheduling, "now", lambda: start + timedelta(minutes=minutes))
        with embedded.database.transaction() as db:
            row.add(db)
            return row.claim(db, HOUR)

    row, start = ScheduledRow(chores, name="one"), now()
    assert claims_at(0)
    renew = row.renewer(embedded.database, HOUR)
    for minutes in (16, 30):  # the second is too soon
        assert not claims_at(minutes)
        renew()
    assert (claims_at(75), claims_at(76)) == (False, True)


def test_a_backlog_gives_the_same_figures_however_it_is_asked(ports):
    for content in (b"one", b"two"):
        receive(ports, content)
    with ports.database.reading() as db:
        undecided = backlogs.UNDECIDED
        by_site, expected = undecided.by(db, "site"), Waiting(2, undecided.oldest(db, site="yyz"))
        assert by_site["yyz"] == undecided.of(db, site="yyz") == expected
        assert by_site["lej"] == undecided.of(db, site="lej") == Waiting()
        assert undecided.by(db, "site", "status") == {("yyz", "pending"): expected}
