"""Screening for repeats: outcomes, originals that come and go, and releases."""

from datetime import timedelta

import pymupdf
import pytest
from sqlalchemy import update

from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason
from awbflow.infra.settings import Settings
from awbflow.worker import publisher
from awbflow.worker.stage import RetryLater
from awbflow_batch import close_stage as batching
from awbflow_dedup import stage
from awbflow_dedup.repeat_search import RepeatSearch
from devstack.samples import awb, invoice
from tests.support.api import URL, assert_problem, client
from tests.support.basics import eventually, publish, result, rows, working
from tests.support.stages import call, contents, latest
from tests.support.stepwise import AWB, joined, page


def test_each_repeated_page_names_its_original_and_only_new_pages_go_on(station):
    first = station.take(joined(page(1), page(2)))
    resaved = station.take(joined(page(1), page(2), producer="another"))
    longer = station.take(joined(page(3), page(2)))
    assert [station.filing(one).screening for one in (first, resaved, longer)] == ["clean", "rejected", "split"]
    (repeat,) = station.lineage(longer).repeats
    assert (repeat.page, repeat.original_submission, repeat.original_page) == (2, first, 2)
    assert (repeat.evidence, repeat.standing) == ("same_page", "held")
    revisions = [[(r.number, r.of) for r in station.lineage(one).revisions] for one in (first, resaved, longer)]
    assert revisions == [[(1, 2)], [], [(2, 2)]]
    assert station.printed() == {first: [1, 2], longer: [1]}
    assert [row.subject_id for row in rows(station.ports, tables.actions) if row.folder == "REJECTED"] == [resaved]


def test_a_shipment_with_no_earlier_pages_is_not_fingerprinted(small_station):
    small_station.take(page(1))
    small_station.take(invoice(awb(2), seed=1))
    small_station.take(page(1))
    assert not [row for row in rows(small_station.ports, tables.derivatives) if "fingerprints" in row.key]


def test_copies_inside_one_file_are_no_repeats_and_a_site_may_keep_files_whole(small_station):
    copies = small_station.take(joined(page(1), page(1), page(1)))
    publish(small_station.ports, "duplicates.keep_whole=true")
    partly, wholly = small_station.take(joined(page(1), page(2))), small_station.take(page(1))
    assert small_station.held(copies, partly, wholly) == [[], [], [1]]
    assert small_station.filing(partly).screening == "kept_whole"


def test_a_resend_is_flagged_and_its_new_page_goes_on(small_station):
    six = list(map(page, range(6)))
    small_station.take(joined(*six))
    again = small_station.take(joined(*six, page(9)))
    assert (small_station.filing(again).resend, small_station.printed()[again]) == (True, [7])


def test_a_cargo_control_document_is_repeated_only_by_the_very_same_file(small_station):
    pdf = pymupdf.open()
    pdf.new_page().insert_text((72, 90), f"Cargo Control Document\nAWB {AWB}", fontsize=16)
    both = joined(pdf.tobytes(), page(1))
    ids = [small_station.take(one) for one in (both, joined(both, producer="another"), both)]
    assert small_station.held(*ids) == [[], [2], [1, 2]]


def test_a_reused_number_has_no_originals_beyond_the_window(small_station):
    small_station.take(page(1))
    with small_station.ports.database.transaction() as db:
        db.execute(update(tables.submissions).values(received_at=now() - timedelta(days=91)))
    assert small_station.held(small_station.take(page(1))) == [[]]


def test_when_an_original_goes_its_oldest_repeat_takes_its_place(station):
    first, second, third = (station.take(joined(page(1), producer=name)) for name in "abc")
    station.withdraw(first)
    assert station.held(second, third) == [[], [1]]
    assert station.lineage(third).repeats[0].original_submission == second
    assert station.printed() == {second: [1]}
    copies = {row.subject_id: row.state for row in rows(station.ports, tables.actions) if row.folder == "REJECTED"}
    assert copies == {second: "dropped", third: "pending"}


def test_an_original_that_goes_while_pages_are_compared_holds_nothing(station, monkeypatch):
    first, among_filings = station.take(page(1)), RepeatSearch.among_filings
    second = station.match(joined(page(1)))

    def compare_and_lose_the_original(search, earlier):
        among_filings(search, earlier)
        with station.ports.database.transaction() as db:
            decisions.quarantine(db, "yyz", first, Reason.PRINT_FAILED)

    with monkeypatch.context() as patch:
        patch.setattr(RepeatSearch, "among_filings", compare_and_lose_the_original)
        with pytest.raises(RetryLater):
            call(station.ports, station.screener.screen, latest(station.ports, "matched", second))
    station.settle()
    assert station.printed() == {second: [1]}


def test_a_released_page_is_printed_once_and_stays_released(station):
    first = station.take(joined(page(1), page(2)))
    second = station.take(joined(page(1), page(3), page(2)))
    with pytest.raises(Refused, match="Page 2 is not held"):
        station.release(second, [1, 2])
    for _ in range(2):
        station.release(second, [1])
    assert station.printed() == {first: [1, 2], second: [1, 2]}
    call(station.ports, station.screener.screen, latest(station.ports, "matched", second))
    station.release(second)
    assert station.printed()[second] == [1, 2, 3]
    assert [(one.standing, one.released_by) for one in station.lineage(second).repeats] == [("released", "test")] * 2


def test_release_over_http(small_station):
    first, second = small_station.take(page(1)), small_station.take(page(1))
    api = client(small_station.ports)
    assert_problem(api.post(f"{URL}/{first}/release"), 409)
    assert api.post(f"{URL}/{second}/release", params={"page": 1}).json() == {"pages": [1]}
    small_station.settle()
    assert small_station.printed() == {first: [1], second: [1]}


def test_a_page_that_cannot_be_compared_goes_on_and_says_so(small_station):
    small_station.take(page(1))
    small_station.ports.objects.purge("sites/")  # its original too, or the clean copy would be made again
    filing = small_station.filing(small_station.take(joined(page(1))))
    assert (filing.screening, filing.unchecked) == ("clean_unchecked", "comparison_failed")


def test_a_document_that_screening_keeps_failing_on_is_printed(small_station, monkeypatch):
    monkeypatch.setattr(stage.originals, "pages_if_first", lambda *_: None)  # or there is nothing to compare
    monkeypatch.setattr(RepeatSearch, "among_filings", None)
    one = small_station.match(page(1))
    with working(small_station.ports, *stage.stages(Settings(), 1), publisher.stage(), max_attempts=1):
        eventually(lambda: small_station.filing(one).screening)
    assert (result(small_station.ports, one).status, small_station.filing(one).unchecked) == (
        "matched",
        "comparison_failed",
    )


def test_resaved_copies_that_arrive_together_give_one_original(station):
    copies = [station.match(joined(page(1), producer=str(number))) for number in range(5)]
    with working(station.ports, *stage.stages(Settings(), 2), publisher.stage()):
        eventually(lambda: all(station.filing(one).screening for one in copies))
    assert sorted(station.held(*copies)) == [[], [1], [1], [1], [1]]


def test_a_continued_shipment_keeps_its_number_when_an_older_page_is_released_into_it(small_station, monkeypatch):
    monkeypatch.setattr(batching, "_SECONDS_A_TICK", 0)  # one batch a tick
    small_station.take(page(1))
    older = small_station.take(joined(page(1)))
    small_station.take(joined(page(2), page(3)))
    batching.close_due(Settings(batch_pages=3, batch_wait_seconds=0.001), small_station.ports)
    small_station.release(older)
    small_station.printed()
    assert contents(small_station.ports)["002"] == [(AWB, 1, 2, "PRINT_STACK_BATCH_001")]
