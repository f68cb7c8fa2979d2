"""Replays of files that hold several documents."""

from awbflow.db import tables
from awbflow.decisions import manual_review
from awbflow.domain.decisions import Filing
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.replays import State
from awbflow.lists import store as lists
from awbflow.sites.policies import THE_BEGINNING
from devstack.samples import awb
from tests.support.basics import eventually, publish, result, rows
from tests.support.commands import command
from tests.support.console import YYZ, visitor, words
from tests.support.erasure import age, erase
from tests.support.invoice_stacks import invoices, papers
from tests.support.list_files import read_list
from tests.support.product import names
from tests.support.station import LISTED

A, B, C, UNLISTED = awb(1), awb(2), awb(3), awb(99)


def fates(station, name):
    found = result(station.ports, station.ids[name])
    return {one.awb: one.pages for one in found.filings}, found.open_pages


def test_files_that_were_filed_whole_are_cut_and_only_what_loses_a_page_is_withdrawn(small_station, small_app):
    station, ports = small_station, small_station.ports
    misfiled = invoices((A, "Otter"), (None, "Stranger"))
    publish(ports, "numbers.split_stacks=false", effective_at=THE_BEGINNING)
    with station.live(delivering=True):
        station.take("misfiled.pdf", misfiled)
        station.take("copy.pdf", misfiled)
        station.take("duplex.pdf", invoices((B, "Heron"), None))
        station.take("held.pdf", invoices((C, "Marten"), (awb(4), "Stoat")))
    publish(ports, "numbers.split_stacks=true", effective_at=THE_BEGINNING)

    with station.lane():
        replay = station.replay("corrected")
        assert station.found(replay) == {
            "misfiled.pdf": "differs: some pages open",
            "copy.pdf": "differs: some pages open",
            "duplex.pdf": "same",
            "held.pdf": "differs: some pages are newly filed",
        }
        assert f"{A} no_tie misfiled.pdf (page 2)" in " ".join(command(ports, f"replay items {replay}").split())
        page = words(visitor(small_app, "supervisor").get(f"{YYZ}/controls/replays/{replay}"))
        assert f"misfiled.pdf page 2 {A[:4]} {A[4:8]} {A[8:]} It shows no number" in page
        assert station.confirm(replay) is State.DONE
        assert set(station.found(station.replay("original")).values()) == {"same"}
        assert station.state(station.replay("corrected")) is State.DONE
    with station.live(delivering=True):
        pass
    assert fates(station, "misfiled.pdf") == fates(station, "copy.pdf") == ({A: [1]}, [2])
    assert fates(station, "duplex.pdf") == ({B: [1, 2]}, [])
    assert fates(station, "held.pdf") == ({C: [1], awb(4): [2]}, [])
    assert {name[:12] for name in names(station.out / "CORRECTIONS")} == {A}


def test_what_earlier_steps_and_people_decided_stands(small_station):
    station, ports = small_station, small_station.ports
    with station.live():
        station.take("stack.pdf", invoices((A, "Otter"), (None, "Stranger"), (UNLISTED, "Heron"), (B, "Marten")))
        ruling = ManualDecision(1, (Filing(C, (2,)),), "I rang the shipper")
        station.do(manual_review.decide, "yyz", station.ids["stack.pdf"], ruling, "ann")
        station.list(LISTED - {A})
        age(ports, tables.list_versions, "imported_at", 30)  # it has flown, and its grace is over
        station.list({*LISTED, UNLISTED} - {A})
        eventually(lambda: not fates(station, "stack.pdf")[1])
    with station.lane():
        for mode in "what-if", "corrected":
            assert station.found(station.replay(mode)) == {"stack.pdf": "same"}
        (item,) = station.items(station.replay("original")).values()
        assert [one.result for one in item.findings] == ["same", "skipped", "same"]

        publish(ports, "automation.mode=suggest", effective_at=THE_BEGINNING)
        assert station.confirm(station.replay("corrected")) is State.DONE
        assert fates(station, "stack.pdf") == ({C: [2]}, [1, 3, 4])
        assert station.found(station.replay("original")) == {"stack.pdf": "same"}
    assert len([one for one in rows(ports, tables.filings) if one.awb == C]) == 1


def test_a_stack_that_has_lost_pages_to_an_erasure_is_passed_over(small_station):
    station = small_station
    with station.live():
        station.take("stack.pdf", invoices((A, "Otter"), (B, "Heron")))
    erase(station.ports, A, "shipment")
    with station.lane():
        for mode in "original", "what-if", "corrected":
            assert station.found(station.replay(mode)) == {"stack.pdf": "skipped: some of its pages have been erased"}


def test_a_page_is_replayed_by_the_references_of_the_list_that_filed_it(small_station, tmp_path):
    station = small_station
    (path := tmp_path / "list.csv").write_text(f"AWB,Shipper,Invoice\n{A},Kestrel Pumps GmbH,KP-20417\n")
    station.do(lists.replace, "yyz", read_list(path))
    with station.live():
        station.take("stack.pdf", papers(("INVOICE", None, "KP-20417"), ("INVOICE", UNLISTED, "KP-31555")))
        station.list({A, UNLISTED})
        eventually(lambda: fates(station, "stack.pdf") == ({A: [1], UNLISTED: [2]}, []))
    with station.lane():
        for mode in "original", "what-if", "corrected":
            assert station.found(station.replay(mode)) == {"stack.pdf": "same"}
