"""Screening against the archive, over real HTTP."""

from datetime import timedelta
from threading import Event

import pymupdf
import pytest

from awbflow.domain.ids import now
from awbflow.worker.stage import RetryLater
from awbflow_dedup import rescreen
from devstack.archive import Document, Fault, Reply
from devstack.samples import awb, invoice, locked
from tests.support.archive import changed, jwt
from tests.support.basics import eventually, publish
from tests.support.stages import call, call_until_done, latest, screening
from tests.support.stepwise import AWB, Station, joined, page


@pytest.fixture
def at(workers, site):
    """Makes a station whose site has the stand-in for its archive."""
    with screening(archive_rest_seconds=0.05, archive_timeout_seconds=2) as screener:

        def make(ports):
            station = Station(ports, workers[0], screener)
            station.change(archive=site.archive, secrets=site.secrets)
            return station

        yield make


def when_it_is_back(station, is_done):
    def look():
        rescreen.request(station.screener.cache, station.ports, rest=timedelta())
        station.settle()
        return is_done()

    eventually(look)


def test_a_page_that_the_archive_has_is_held_and_its_fingerprints_are_kept(at, embedded, stand_in):
    station = at(embedded)
    stand_in.hold(AWB, Document("old", joined(page(1), page(2))))
    first, second = station.take(joined(page(3), page(2))), station.take(page(1))
    assert station.held(first, second) == [[2], [1]]
    (repeat,) = station.lineage(first).repeats
    assert (repeat.original_document, repeat.original_submission, repeat.original_page) == ("old", None, 2)
    assert stand_in.count("download") == 1


def test_what_is_too_old_or_came_from_this_submission_is_no_original(at, embedded, stand_in):
    station = at(embedded)
    ours = station.match(page(1))
    stand_in.hold(AWB, Document("own", page(1), submission_id=ours))
    stand_in.hold(AWB, Document("old", page(1), archived_at=now() - timedelta(days=91)))
    station.settle()
    assert (station.filing(ours).screening, station.held(ours)) == ("clean", [[]])


def test_its_own_printed_pages_are_no_original_though_the_archive_does_not_say_whose_they_are(at, embedded, stand_in):
    station = at(embedded)
    first, both = station.take(page(1)), station.take(joined(page(1), page(1), page(2)))
    station.release(both, [1])
    station.printed()
    stand_in.hold(AWB, Document("scanned from the batch", page(1), archived_at=now()))
    station.withdraw(first)
    assert station.held(both) == [[]]


@pytest.mark.parametrize(
    "cause",
    ["archive_off", "archive_no_token", "archive_token_expired", "archive_timeout", "archive_bad_reply"],
)
def test_each_failure_lets_the_file_go_on_and_it_is_screened_again_after(
    at, embedded, stand_in, site, token_file, cause
):
    station = at(embedded)
    stand_in.hold(AWB, Document("old", page(1)))
    match cause:
        case "archive_off":
            station.change(archive=changed(site, enabled=False).archive)
        case "archive_no_token":
            token_file.unlink()
        case "archive_token_expired":
            token_file.write_text(jwt(-5))
        case _:
            stand_in.faults["metadata"] = Fault.SILENCE if cause == "archive_timeout" else Reply(404, b"<html>")
    one = station.take(joined(page(1), page(2)))
    assert (station.filing(one).screening, station.filing(one).unchecked) == ("clean_unchecked", cause)

    stand_in.faults.clear()
    token_file.write_text(stand_in.token)
    station.change(archive=site.archive)
    when_it_is_back(station, lambda: station.filing(one).unchecked is None)
    assert station.printed() == {one: [2]}


def test_only_what_is_not_yet_in_a_batch_is_held_back_afterwards(at, ports, stand_in, token_file):
    station = at(ports)
    stand_in.hold(AWB, Document("old", joined(page(1), page(2))))
    token_file.unlink()
    printed = station.take(page(1))
    station.printed()
    waiting, its_repeat = station.take(page(2)), station.take(joined(page(2)))
    token_file.write_text(stand_in.token)
    when_it_is_back(station, lambda: station.filing(waiting).screening == "rejected")
    call_until_done(ports, station.screener.screen, latest(ports, "matched", printed))
    station.settle()
    assert station.printed() == {printed: [1]}
    assert station.lineage(its_repeat).repeats[0].original_document == "old"


def test_one_locked_document_leaves_the_others_of_use(at, embedded, stand_in):
    station = at(embedded)
    stand_in.hold(AWB, Document("locked", locked(page(2))), Document("old", page(1)))
    one = station.take(joined(page(1), page(2)))
    assert (station.held(one), station.filing(one).unchecked) == ([[1]], "unreadable_in_archive")


@pytest.mark.parametrize("how", ["released", "kept_whole"])
def test_a_second_look_does_not_hold_an_original_for_its_own_repeat(at, embedded, site, how):
    station = at(embedded)
    station.change(archive=changed(site, enabled=False).archive)
    publish(embedded, f"duplicates.keep_whole={how == 'kept_whole'}")
    first, second = station.take(page(1)), station.take(joined(page(1), page(2)))
    if how == "released":
        station.release(second)
    station.change(archive=site.archive)
    when_it_is_back(station, lambda: station.filing(first).unchecked is None)
    assert station.printed() == {first: [1], second: [1, 2]}


def test_a_page_held_for_the_archive_stays_held_through_an_outage(at, embedded, stand_in, token_file):
    station = at(embedded)
    stand_in.hold(AWB, Document("old", page(1)))
    first, both = station.take(page(2)), station.take(joined(page(1), page(2)))
    token_file.unlink()
    station.withdraw(first)
    assert station.printed() == {both: [2]}


def test_the_very_file_that_the_archive_has_is_held_though_it_is_a_cargo_control_document(at, embedded, stand_in):
    station, pdf = at(embedded), pymupdf.open()
    pdf.new_page().insert_text((72, 90), f"Cargo Control Document\nAWB {AWB}", fontsize=16)
    stand_in.hold(AWB, Document("old", ccd := pdf.tobytes()))
    same, resaved = station.take(ccd), station.take(joined(ccd))
    assert station.held(same, resaved) == [[1], []]
    assert station.lineage(same).repeats[0].evidence == "same_file"


def test_a_slow_answer_delays_only_its_own_shipment_and_is_asked_for_once(embedded, workers, stand_in, site):
    answer, reply_to = Event(), stand_in.reply_to
    stand_in.reply_to = lambda request: (request.query["awb"] != AWB or answer.wait()) and reply_to(request)
    stand_in.hold(AWB, Document("old", page(1)))
    with screening(archive_timeout_seconds=300) as screener:
        station = Station(embedded, workers[0], screener)
        station.change(archive=site.archive, secrets=site.secrets)
        slow, other = station.match(page(1)), station.match(invoice(awb(2)))
        for _ in range(3):
            with pytest.raises(RetryLater):
                call(embedded, screener.screen, latest(embedded, "matched", slow))
        call_until_done(embedded, screener.screen, latest(embedded, "matched", other))
        assert (station.filing(slow).screening, station.filing(other).screening) == (None, "clean")
        answer.set()
        call_until_done(embedded, screener.screen, latest(embedded, "matched", slow))
    assert (station.held(slow), stand_in.count("metadata")) == ([[1]], 2)


def test_a_stop_does_not_wait_for_a_silent_archive(embedded, workers, stand_in, site):
    stand_in.faults["metadata"] = Fault.SILENCE
    with screening(archive_timeout_seconds=3600) as screener:
        station = Station(embedded, workers[0], screener)
        station.change(archive=site.archive, secrets=site.secrets)
        waiting = station.match(page(1))
        with pytest.raises(RetryLater):
            call(embedded, screener.screen, latest(embedded, "matched", waiting))
        eventually(lambda: stand_in.requests)
    assert station.filing(waiting).screening is None
