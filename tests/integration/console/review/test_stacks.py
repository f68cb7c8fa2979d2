"""A stack that is filed in part, on the console's pages and through its forms."""

import json
import re
from io import BytesIO

import pymupdf
import pytest
from PIL import Image

from awbflow.decisions import case_retries, cases
from awbflow.domain.decisions import Disposition, Document, PageKind, Source
from awbflow.domain.formats import grouped
from awbflow.domain.outcomes import Reason
from awbflow.domain.ties import Tie, TieKind
from awbflow.sites import store as sites
from awbflow_console.dashboard.wording import label
from awbflow_console.notifications import digests
from awbflow_console.review import split_plan
from tests.support import sketches
from tests.support.basics import publish, result
from tests.support.console import YYZ, visitor, words
from tests.support.dashboard import linked
from tests.support.review_screen import OTHER, UNLISTED, at, cut, filed, post, stack
from tests.support.stepwise import AWB


def plan(screen):
    return json.loads(re.search("data-plan='([^']*)'", screen.text)[1])


def test_each_page_tells_what_is_filed_and_what_is_open(app, station):
    case, ana = station.take(stack(), "stack.pdf"), visitor(app, "reviewer")
    assert "3 open of 7" in words(ana.get("/console/review"))
    assert f"{grouped(AWB)} {grouped(OTHER)} 3 pages open" in words(ana.get(f"{YYZ}/search", params={"q": "stack"}))
    history = words(ana.get(f"{YYZ}/submissions/{case}"))
    for said in "Filed in part", "Page 7 open: its number is not", "Page 5 shows the AWB", "Blank, so left out: page 2":
        assert said in history
    waiting = [linked(ana.get(f"{YYZ}/search", params={"q": one}), "cases") for one in (OTHER, UNLISTED)]
    told = ["wait for review" in words(ana.get(f"{YYZ}/shipments/{one}")) for one in (OTHER, UNLISTED)]
    assert (waiting, told) == ([[case], [case]], [False, True])
    on_offer = (ana.get(at(case, "/numbers"), params={"pages": pages}).text for pages in ("3-4", "1, 7"))
    assert [re.findall(r'name="candidate" value="(\w+)"', one) for one in on_offer] == [[], [AWB, UNLISTED]]

    post(ana, case, "file", version=1, filings=f"{OTHER}:3-4", not_printed="7")
    station.settle()
    sheets = pymupdf.open(stream=ana.get(f"{YYZ}/shipments/{OTHER}/pdf").content)
    assert re.findall(r"Sheet (\d-\d)", "".join(one.get_text() for one in sheets)) == ["5-1", "5-2", "2-1", "2-2"]
    assert "1 document" in words(ana.post(f"{YYZ}/shipments", data={"numbers": OTHER}))
    history = words(ana.get(f"{YYZ}/submissions/{case}"))
    assert ("Settled" in history, "Refiled" in history, "Page 7 kept unprinted" in history) == (True, False, True)


@pytest.mark.parametrize(("whole_file", "left"), [(False, [(AWB, [1]), (OTHER, [5, 6])]), (True, [])])
def test_rejecting_withdraws_the_filed_pages_only_if_that_is_asked(small_app, small_station, whole_file, left):
    case, ana = small_station.take(stack()), visitor(small_app, "reviewer")
    assert "Withdraw the 3 filed pages too" in words(ana.get(at(case)))
    said = post(ana, case, "reject", version=1, why="another station's", whole_file=whole_file).json()["said"]
    assert said == ("Withdrawn." if whole_file else "Settled, with pages 3-4, 7 left out.")
    assert (filed(small_station.ports, case), result(small_station.ports, case).open_pages) == (left, [])


def test_thumbnails_come_a_few_at_a_time_and_bad_ranges_are_refused(small_app, small_station):
    case, ana = small_station.take(stack()), visitor(small_app, "reviewer")
    sheet = Image.open(BytesIO(ana.get(at(case, "/thumbnails?pages=1-2,7")).content)).convert("L")
    darkest = [sheet.crop((left, 0, left + 120, 156)).getextrema()[0] for left in (0, 120, 240)]
    assert (sheet.size, [one < 200 for one in darkest]) == ((360, 156), [True, False, True])
    for route in "thumbnails", "numbers":
        assert [ana.get(at(case, f"/{route}?pages={one}")).status_code for one in ("8", "x", ",")] == [422, 422, 404]
    for fields in {"left_out": "9"}, {"left_out": "3", "not_printed": "3"}, {}:
        assert post(ana, case, "file", version=1, **fields).status_code == 422


@pytest.mark.parametrize("rule", ["automation.mode=shadow", "automation.blind_check_share=1"])
def test_an_unaided_case_shows_no_cut_kind_or_blank(small_app, small_station, rule):
    publish(small_station.ports, rule)
    case, ana = small_station.take(stack()), visitor(small_app, "reviewer")
    shown = plan(ana.get(at(case, "?page=2")))
    assert [(one["pages"], one["kind"], one["awb"]) for one in shown["documents"]] == [("1-7", "Document", None)]
    assert (shown["filings"], shown["listed"], shown["is_decided_whole"]) == ([], [], True)
    pages = at(case, "/numbers?pages=1-7"), f"{YYZ}/submissions/{case}", "/console/review", f"{YYZ}/search"
    assert not re.findall("7946|[Bb]lank|Invoice|open of", " ".join(words(ana.get(one)) for one in pages))


@pytest.mark.parametrize("reason", [Reason.UNCONFIRMED_REFERENCE, Reason.ORIGINAL_REFILED])
def test_a_proposed_number_that_no_page_shows_leads_to_its_case(small_app, embedded, reason):
    case = cut(embedded, *sketches.stack("?"), Document((2,), Disposition.OPEN, awb=AWB, reason=reason))
    assert linked(visitor(small_app, "viewer").get(f"{YYZ}/shipments/{AWB}"), "cases") == [case]


def test_the_queue_shows_and_finds_a_case_by_each_reason_for_as_long_as_it_has_it(app, ports):
    case, ana = cut(ports, *sketches.stack("? ! ?B", B=OTHER)), visitor(app, "reviewer")

    def found_by():
        on_offer = re.findall(r'<option value="(no\w+|several\w+)"', ana.get("/console/review").text)
        return {one: case in ana.get("/console/review", params={"reason": one}).text for one in on_offer}

    assert found_by() == {"no_tie": True, "not_listed": True, "several_numbers": True}
    assert "No tie Not listed Several numbers" in words(ana.get("/console/review"))
    post(ana, case, "file", version=1, left_out="2")
    assert found_by() == {"no_tie": True, "not_listed": True}
    post(ana, case, "file", version=2, not_printed="1,3")
    assert found_by() == {}


def test_a_digest_says_how_much_of_a_case_is_filed(embedded):
    case = cut(embedded, *sketches.stack("A A ?", A=AWB))
    with embedded.database.transaction() as db:
        cases.escalate(db, case, "user ana")
        digest = digests.build(db, sites.get(db, "yyz"), "https://awbflow.example")
    assert [one.filed_pages for one in digest.cases] == [2]


def test_retrying_all_takes_a_case_with_any_page_that_could_change(ports):
    cut(ports, *sketches.stack("! ?"))
    cut(ports, *sketches.stack("! !"))
    with ports.database.transaction() as db:
        assert case_retries.queue(db, sites.get(db, "yyz")).retried == 1


@pytest.mark.parametrize(
    ("sketch", "selected"),
    [("? _ ?", (1, 3)), ("A ? ?", (2,)), ("?B A ?C ?B", (1, 4)), ("? ?B", (1,)), ("_ A B A", (2, 4)), ("- _", (1,))],
)
def test_the_screen_opens_on_the_pages_that_one_number_is_likely_to_settle(sketch, selected):
    assert split_plan.first_selection(sketches.stack(sketch), None) == selected


def test_two_invoices_with_no_number_are_not_selected_together():
    invoices = [Document((page,), Disposition.OPEN, PageKind.INVOICE) for page in (1, 2)]
    assert split_plan.first_selection(invoices, None) == (1,)


def test_sources_and_withheld_ties_are_put_in_words():
    assert [one for one in Source if label(one, "source") == one.replace("_", " ")] == [Source.PERSON]
    assert Tie(TieKind.PARTIES).in_words.endswith("as a page of a file that came with it")
