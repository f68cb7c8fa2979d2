"""What makes a file urgent, and what that does to its batch."""

from datetime import timedelta

from awbflow.batches import store as batches
from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.domain.shipment_list import AwbList, ListSource, Urgency
from awbflow.lists import store as lists
from devstack.samples import awb
from tests.support.basics import receive, records, result, rows
from tests.support.stages import call, close_all, contents, decided, latest, queue, queued, screen, set_list


def test_an_urgent_shipment_gets_a_batch_at_once_and_others_go_on_waiting(ports):
    set_list(ports, awb(1), awb(2))
    queued(ports, awb(1))
    queued(ports, awb(2), content=b"label")
    queued(ports, awb(2), content=b"invoice", urgent=True)
    close_all(ports, urgent_wait_seconds=0)
    assert contents(ports) == {"001": [(awb(2), 1, 2, None)]}
    assert [one.topic for one in records(ports, "batch-closed")] == ["batch-closed.urgent"]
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
    assert [one.topic == "submitted.urgent" for one in records(ports, "submitted")] == expected
    assert [result(ports, decided(ports, number)).urgent for number in numbers] == expected
    assert [one.topic == "matched.urgent" for one in records(ports, "matched")] == expected
