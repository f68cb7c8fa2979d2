"""A file that waits, while its copies, the list or the policy move on."""

import pytest
from msgspec import structs

from awbflow.decisions import manual_review, store as decisions
from awbflow.domain.decisions import Filing
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow_admin.wiring import Service
from awbflow_match.decide.recheck import release_stopped
from awbflow_match.decide.stage import decide
from devstack.samples import awb, invoice, scanned
from tests.support.basics import eventually, publish, result
from tests.support.stages import ONE, TWO, call, decided, latest, set_list
from tests.support.station import Station


@pytest.fixture
def station(embedded, tmp_path):
    return Station(embedded, tmp_path / "out" / "yyz")


def stop(station, *, is_stopped=True):
    station.do(sites.change, structs.replace(station.do(sites.get, "yyz"), all_to_review=is_stopped))


def test_the_system_leaves_a_copy_that_is_a_persons_to_settle(station):
    content, misnamed = invoice(awb(1)), f"{awb(20)}.pdf"
    with station.live():
        station.take(misnamed, content)
        publish(station.ports, "automation.blind_check_share=1")
        station.take("checked.pdf", content)
        publish(
            station.ports, "automation.blind_check_share=0", "automation.mode=suggest", "people.two_for=override_list"
        )
        station.take("asked.pdf", content)
        station.by_hand("asked.pdf", awb(500))
        station.take("suggested.pdf", content)
        publish(station.ports, "automation.mode=automatic")
        station.take("last.pdf", content)
    standing = [station.standing(name)[1] for name in station.ids]
    assert standing == ["name_contradicted", "blind_check", "not_automated", awb(1), awb(1)]


def test_a_correction_during_a_stop_leaves_the_copy_that_the_stop_holds(station):
    publish(station.ports, "automation.mode=suggest")
    with station.live():
        station.take("a.pdf", invoice(awb(1)))
        stop(station)
        publish(station.ports, "automation.mode=automatic")
        station.take("copy.pdf", invoice(awb(1)))
    with station.lane([Service.MATCH]):
        station.confirm(station.replay("corrected"))
    assert (station.standing("a.pdf"), station.standing("copy.pdf")) == ((2, awb(1)), (1, "all_to_review"))


def test_withdrawing_a_file_sends_the_copies_that_followed_it_back_to_review(station):
    with station.live():
        station.take("a.pdf", invoice(None))
        station.take("copy.pdf", invoice(None))
    station.by_hand("a.pdf", awb(1))
    station.by_hand("a.pdf", awb(2))
    assert station.standing("copy.pdf") == (3, awb(2))
    station.do(manual_review.decide, "yyz", station.ids["a.pdf"], ManualDecision(3, (), "not that shipment's"), "ann")
    assert station.standing("copy.pdf") == (4, "no_number")
    with station.lane([Service.MATCH]):
        assert set(station.found(station.replay("original")).values()) == {"same"}


def test_what_waits_for_a_second_person_is_not_filed_over_their_heads(ports, command):
    publish(ports, "people.two_for=override_list")
    set_list(ports, ONE)
    command("policy", "stop")
    case = decided(ports, ONE)
    with ports.database.transaction() as db:
        manual_review.decide(db, "yyz", case, ManualDecision(1, (Filing(TWO, (1,)),), "the broker rang"), "ann")
    command("policy", "resume")
    call(ports, decide, first := latest(ports, "candidates", case))
    assert (result(ports, case).reason, release_stopped(ports)) == ("all_to_review", False)

    command("decide", case, "--decline")
    with ports.database.reading() as db:
        assert submissions.get(db, "yyz", case).is_retried
    call(ports, decide, first)
    assert result(ports, case).awb == ONE


def test_a_stopped_file_is_sent_once_though_new_rules_have_it_looked_at_again(ports, command):
    set_list(ports, ONE)
    command("policy", "stop")
    case = decided(ports, ONE)
    publish(ports, "numbers.captions=Guia")
    command("policy", "resume")
    assert release_stopped(ports)
    call(ports, decide, latest(ports, "candidates", case))
    assert not release_stopped(ports)


def test_a_scan_that_was_read_for_other_formats_is_read_again(station):
    publish(station.ports, "numbers.formats=ups")
    with station.live():
        station.take("scan.pdf", scanned(invoice(awb(2), seed=2)))
        publish(station.ports, "numbers.formats=fedex")
        station.do(decisions.decide_again, [station.ids["scan.pdf"]])
        eventually(lambda: station.standing("scan.pdf")[0] == 2)
    assert station.standing("scan.pdf") == (2, awb(2))
