"""Urgent files overtake a backlog, and one site's flood does not starve another's files."""

import threading
from datetime import timedelta

from awbflow.queue.admissions import Admitted
from awbflow_outbox.relay.admission import Admission, room
from hypothesis import given, strategies as st
from sqlalchemy import text

from awbflow.batches import store as batches
from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.domain.shipment_list import AwbList, ListSource, Urgency
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Rendered, Submitted
from awbflow.lists import store as lists
from awbflow.queue import outbox
from awbflow.sites import store as sites
from awbflow.worker import publisher
from awbflow.worker.stage import Stage
from devstack.samples import awb
from tests.support.basics import eventually, receive, result, rows, working
from tests.support.stages import call, close_all, contents, decided, latest, queue, queued, screen, set_list

TIME = now()


def ago(seconds):
    return None if seconds is None else TIME - timedelta(seconds=seconds)


def admitted(*ages):
    return [Admitted(str(at), ago(since), ago(taken)) for at, (since, taken) in enumerate(ages)]


def test_a_queue_holds_its_depth_and_what_was_just_taken():
    assert room(3, admitted((60, None), (60, None)), TIME) == (1, [])
    assert room(3, admitted((9, 8), (9, 0.5), (8, 0.2), (1, None)), TIME) == (4, ["0"])


def test_events_behind_one_long_job_or_lost_stop_counting():
    assert room(3, admitted((20, None), (5, None), (4, 3)), TIME) == (2, ["0"])
    assert room(3, admitted((400, None)), TIME) == (3, ["0"])


@given(st.lists(st.tuples(st.floats(0, 400), st.none() | st.floats(0, 5)), max_size=20), st.floats(0, 400))
def test_what_is_forgotten_would_never_have_counted_again(ages, later):
    every, time = admitted(*ages), TIME + timedelta(seconds=later)
    forgotten = room(4, every, TIME)[1]
    assert room(4, [one for one in every if one.event_id not in forgotten], time)[0] == room(4, every, time)[0]


def test_sites_take_turns_even_when_there_is_room_for_only_one_event(ports):
    ids = {receive(ports, site=site): site for site in ["yyz"] * 3 + ["lej"] * 2}
    admission, order = Admission(1), []
    for _ in ids:
        admission.admit(ports.database)
        with ports.database.transaction() as db:
            ((row, record),) = outbox.due(db, 9).items()
            outbox.mark_sent(db, [row])
            db.execute(tables.admissions.delete())
        order.append(ids[record.key])
    assert order == ["lej", "yyz", "lej", "yyz", "yyz"]


def test_turns_go_on_where_the_database_sorts_names_without_their_hyphens(cluster):
    with cluster.database.transaction() as db:
        db.execute(text("CREATE COLLATION wordy (provider = icu, locale = 'en-u-ka-shifted')"))
        db.execute(text("ALTER TABLE outbox ALTER site TYPE text COLLATE wordy"))
        for name in ("a-z", "ab"):
            sites.create(db, Site(name, {"folder": FolderTarget(name)}))
    admission = Admission(9)
    for site in ("a-z", "ab"):
        receive(cluster, site=site)
        admission.admit(cluster.database)
    assert [row.site for row in rows(cluster, tables.outbox) if row.due_at] == ["a-z", "ab"]


def test_an_urgent_file_overtakes_those_that_wait_for_match_and_none_waits_behind_scans(ports):
    scan, first, _, urgent = [receive(ports, urgent=at == 3) for at in range(4)]
    with ports.database.transaction() as db:
        for row in rows(ports, tables.submissions):
            outbox.add(db, Envelope.new("yyz"), Rendered(row.id, "", "", (), (1,) if row.id == scan else ()))
    Admission(2).admit(ports.database)
    let_through = {row.key for row in rows(ports, tables.outbox) if row.topic == "rendered" and row.due_at}
    assert let_through == {scan, first, urgent}


def test_an_urgent_file_and_another_sites_file_overtake_a_flood(ports):
    handled, go_on = [], threading.Event()

    def handle(event, _):
        handled.append(event.submission_id)
        go_on.wait()

    flood = [receive(ports) for _ in range(60)]
    with working(ports, Stage("slow", (Submitted,), handle), publisher.stage()):
        try:
            eventually(lambda: handled)
            urgent, other = receive(ports, urgent=True), receive(ports, site="lej")
            ahead = {row.key for row in rows(ports, tables.outbox) if row.due_at}
        finally:
            go_on.set()
        eventually(lambda: len(handled) == 62)
    assert sorted(handled) == sorted([*flood, urgent, other])
    assert len(ahead) <= 6
    in_turn = [row.key for row in sorted(rows(ports, tables.outbox), key=lambda row: row.due_at)]
    assert max(in_turn.index(urgent), in_turn.index(other)) < 12


def test_an_urgent_shipment_gets_a_batch_at_once_and_others_go_on_waiting(ports):
    set_list(ports, awb(1), awb(2))
    queued(ports, awb(1))
    queued(ports, awb(2), content=b"label")
    queued(ports, awb(2), content=b"invoice", urgent=True)
    close_all(ports, urgent_wait_seconds=0)
    assert contents(ports) == {"001": [(awb(2), 1, 2, None)]}
    assert [row.routine for row in rows(ports, tables.outbox) if row.topic == "batch-closed"] == [False]
    with ports.database.reading() as db:
        assert [cover.urgent for cover in batches.covers(db, *batches.newest(db, None))] == [True]


def test_sending_a_file_again_as_urgent_hurries_its_first_copy(ports):
    set_list(ports, awb(1))
    queued(ports, awb(1))
    again = decided(ports, awb(1), urgent=True)
    call(ports, screen, latest(ports, "matched", again))
    call(ports, queue, latest(ports, "deduped", again))
    close_all(ports, urgent_wait_seconds=0)
    assert contents(ports) == {"001": [(awb(1), 1, 1, None)]}


def test_an_urgent_files_review_copy_says_so(ports):
    decided(ports, awb(1), urgent=True)
    decided(ports, awb(2))
    assert [row.name for row in rows(ports, tables.actions)] == ["URGENT_a.pdf", "a.pdf"]


def test_the_list_makes_a_file_urgent_by_its_name_or_once_it_is_read(ports):
    hours = {awb(2): 1, awb(3): 3, awb(4): -2, awb(5): -30}
    urgencies = {number: Urgency(cut_off=now() + timedelta(hours=left)) for number, left in hours.items()}
    urgencies[awb(1)] = Urgency(is_priority=True)
    numbers = [awb(serial) for serial in range(1, 7)]
    with ports.database.transaction() as db:
        lists.replace(db, "yyz", AwbList(set(numbers), urgencies), ListSource())
    expected = [True, True, False, True, False, False]
    assert [result(ports, receive(ports, name=f"inv_{number}.pdf")).urgent for number in numbers] == expected
    assert [not row.routine for row in rows(ports, tables.outbox)] == expected
    assert [result(ports, decided(ports, number)).urgent for number in numbers] == expected
