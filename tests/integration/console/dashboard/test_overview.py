"""The overview's figures, and uploads."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from msgspec.structs import replace
from sqlalchemy import event, update

from awbflow.db import tables
from awbflow.domain.decisions import Filing
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason, Status
from awbflow.infra.settings import Settings
from awbflow.sites import store as sites
from awbflow_console.app import create_app
from awbflow_console.dashboard import charts, overview, throughput
from tests.support.basics import receive, rows
from tests.support.console import AS_SCRIPT, YYZ, trail, visitor, words
from tests.support.dashboard import change, decide, held, listing
from tests.support.print_room import ONE, THREE, TWO

BARE = AS_SCRIPT | {"Content-Type": "application/octet-stream"}


def test_each_stage_is_counted_for_its_own_site(app, ports, room):
    client = visitor(app, "supervisor")
    assert "Upload a workbook or CSV file under Controls" in words(client.get(YYZ))
    listing(ports, {ONE: 1, TWO: 1, THREE: 30})
    room.add(ONE)
    room.print_all()
    room.add(ONE, "b")
    decide(ports, room.receive("c"), Status.MATCHED, filings=(Filing(THREE, (1,)),))
    old = held(ports, Reason.NO_NUMBER)
    change(ports, receive(ports), received_at=now() - timedelta(minutes=10))
    receive(ports, site="lej")
    with ports.database.transaction() as db:
        db.execute(update(tables.cases).filter_by(submission_id=old).values(opened_at=now() - timedelta(hours=3)))

    said = words(client.get(YYZ))
    for expected in (
        "Being read 1 file Oldest 10 min",
        "In review 1 case Oldest 3 h",
        "Screening for repeats 1 document",
        "Waiting for a batch 1 document",
        "Being built 0 batches",
        "75% were filed at once",
        "< 1 h Cases: 0 < 4 h Cases: 1",
        "1 shipment near its cut-off has no paperwork",
        "Reading is more than five minutes behind",
    ):
        assert expected in said
    assert "Being delivered 0" not in said


def test_latency_runs_from_receipt_to_the_first_decision_and_leaves_out_containers(ports):
    then = now() - timedelta(hours=2)
    for step in range(1, 21):
        change(ports, last := held(ports, Reason.NO_NUMBER), received_at=then - timedelta(seconds=6 * step))
    decide(ports, last, Status.MATCHED, by="user ana", filings=(Filing(ONE, (1,)),))
    decide(ports, receive(ports), Status.EXPANDED)
    with ports.database.transaction() as db:
        db.execute(update(tables.decisions).values(decided_at=then))
        (period,) = (one for one in throughput.of(db, "yyz") if one.decided)
    assert (period.decided, period.touchless, period.within(0.5), period.within(0.95)) == (20, 0, 60, 114)


def test_many_viewers_cost_one_count_and_past_periods_are_counted_once(small_app, embedded, monkeypatch):
    asked = []
    event.listen(embedded.database.engine, "before_cursor_execute", lambda *call: asked.append(call[2]))
    clients = [visitor(small_app, "viewer", f"viewer{number}") for number in range(4)]
    monkeypatch.setattr(overview.FIGURES, "seconds", 600)
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(lambda one: one.get(f"{YYZ}/figures").status_code, clients)) == {200}
    assert sum("FROM batch_parts" in one for one in asked) == 1

    monkeypatch.setattr(overview.FIGURES, "seconds", 0)
    first = sum("decisions.decided_at >=" in one for one in asked)
    clients[0].get(f"{YYZ}/figures")
    assert first == throughput.PERIODS
    assert 1 <= sum("decisions.decided_at >=" in one for one in asked) - first <= 3


def test_a_line_breaks_where_nothing_was_decided_and_a_rate_is_never_rounded_up():
    chart = charts.of_seconds(list("abcd"), {"Median": [3, 0, None, 170]})
    assert (chart.line("Median").count("M"), chart.line("Median").count("L")) == (2, 1)
    assert [label for _, label in chart.levels] == ["0", "2 min", "4 min"]
    assert (charts.percent(99.97), charts.percent(100)) == ("99.9%", "100%")


def test_an_upload_that_is_tried_again_arrives_once_under_its_senders_name(small_app, embedded):
    client, query = visitor(small_app, "reviewer", "ana"), {"name": "C:\\scans\\a.pdf", "urgent": "true"}
    sent = [client.post(f"{YYZ}/upload", params=query | {"key": key}, content=b"x", headers=BARE) for key in "aab"]
    first, second = rows(embedded, tables.submissions)
    assert [one.json()["id"] for one in sent] == [first.id, first.id, second.id]
    assert (first.name, first.channel, first.sender, first.urgent) == ("a.pdf", "console", "ana", True)
    assert [one.actor for one in trail(embedded, "submission.received")] == ["user ana"] * 2
    assert words(visitor(small_app, "viewer", site="lej").get(f"/console/sites/lej/outcomes?id={first.id}")) == ""


def test_an_upload_is_refused_with_its_cause(embedded):
    app = create_app(embedded, Settings(max_file_mb=1))

    def answer(role, size):
        response = visitor(app, role).post(f"{YYZ}/upload", content=bytes(size), headers=BARE)
        return response.json()["detail"]

    assert "reviewer role" in answer("viewer", 1)
    assert "at most 1 MB" in answer("reviewer", 2**20 + 1)
    with embedded.database.transaction() as db:
        sites.change(db, replace(sites.get(db, "yyz"), enabled=False))
    assert "takes no files" in answer("supervisor", 1)
    assert rows(embedded, tables.submissions) == []
