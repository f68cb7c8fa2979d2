"""What the case screen shows and withholds, and what it asks before a person's word stands."""

import re

import pymupdf
import pytest

from awbflow.db import tables
from awbflow.decisions import candidates, cases, manual_review
from awbflow.decisions.candidates import Candidate
from awbflow.domain.decisions import Caption, Filing, Observation, Source
from awbflow.domain.formats import grouped
from awbflow_console.review import case_actions, decide, leases, unlock
from devstack.samples import awb, invoice, waybill
from tests.support.basics import publish, receive, result, rows
from tests.support.console import trail, visitor, words
from tests.support.review_screen import at, filed, post
from tests.support.stages import decided, set_list
from tests.support.stepwise import AWB, joined

OTHER, UNLISTED = awb(2), awb(900)


def chosen(answer):
    return re.findall(r'name="candidate" value="(\w+)"[^>]* checked', answer.text)


def test_it_opens_on_the_evidence_and_suggests_only_where_there_is_no_choice(app, station):
    publish(station.ports, "automation.mode=suggest")
    plain, rival = station.take(waybill(AWB)), station.take(invoice(AWB), f"{OTHER}.pdf")
    ana = visitor(app, "reviewer")
    screen = ana.get(at(plain))
    assert f"{grouped(AWB)} Listed Page 1 · The PDF's text" in words(screen)
    assert (chosen(screen), chosen(ana.get(at(rival)))) == ([AWB], [])
    assert "On no page · File name" in words(ana.get(at(rival)))

    sheet, crop = ana.get(at(plain, "/pages/1")).json(), re.search(r'<img src="([^"]*/pictures/[^"]*)', screen.text)[1]
    assert {one["value"] for one in sheet["marks"]} == {AWB}
    assert {ana.get(one).headers["content-type"] for one in (sheet["address"], crop)} == {"image/jpeg"}
    assert [ana.get(at(plain, f"/pages/{page}")).status_code for page in (0, 2, 10**30)] == [404] * 3
    assert 'id="accept"' not in visitor(app, "viewer").get(at(plain)).text


@pytest.mark.parametrize("rule", ["automation.mode=shadow", "automation.blind_check_share=1"])
def test_a_case_to_be_decided_unaided_gives_nothing_away(small_app, small_station, rule):
    publish(small_station.ports, rule)
    case, ana = small_station.take(invoice(AWB, pages=2)), visitor(small_app, "reviewer")
    shown = ana.get(at(case)).text + ana.get("/console/review").text
    assert (AWB[-8:] in shown.replace(" ", ""), "/pictures/" in shown) == (False, False)
    assert ana.get(at(case, "/pages/1")).json()["marks"] == []
    right, wrong = (ana.get(at(case, "/check"), params={"text": one}).json() for one in (AWB, OTHER))
    assert right | {"awb": OTHER} == wrong
    assert post(ana, case, "file", version=1, filings=OTHER).json()["said"] == f"Filed under {grouped(OTHER)}."


def test_a_files_notes_stand_beside_its_pages_as_text(small_app, small_station):
    with pymupdf.open(stream=invoice(AWB, pages=2)) as pdf:
        pdf[1].add_text_annot((400, 400), "<b>Wrong AWB</b>")
        case = small_station.take(pdf.tobytes())
    screen = visitor(small_app, "reviewer").get(at(case))
    assert "&lt;b&gt;Wrong AWB&lt;/b&gt;" in screen.text
    assert "A note in the file, on page 2" in words(screen)


def test_a_number_is_checked_as_people_type_it(small_app, embedded):
    set_list(embedded, AWB)
    case, ana = receive(embedded), visitor(small_app, "viewer")
    typed = grouped(AWB), f" {AWB[:4]}-{AWB[4:]} ", UNLISTED, AWB[:-2] + "99", AWB[:-1], "<b>"
    answers = [tuple(ana.get(at(case, "/check"), params={"text": one}).json().values())[:3] for one in typed]
    assert answers[:4] == [(AWB, True, True)] * 2 + [(UNLISTED, True, False), (AWB[:-2] + "99", False, False)]
    assert answers[4:] == [(None, False, False)] * 2
    assert "It is still being read" in words(ana.get(at(case)))


def test_a_page_is_not_filed_against_its_own_number_without_a_question(small_app, small_station):
    publish(small_station.ports, "numbers.split_stacks=false")
    ports, case = small_station.ports, small_station.take(joined(invoice(AWB), invoice(OTHER, pages=2)))
    ana = visitor(small_app, "reviewer")

    def file(filings, **more):
        return post(ana, case, "file", **{"version": 1, "filings": filings} | more)

    assert file(AWB).json()["doubts"] == [f"Page 2 shows {grouped(OTHER)}, but would not be filed under it."]
    assert len(file(f"{AWB}:2-3\n{OTHER}:1").json()["doubts"]) == 2
    assert file(UNLISTED, sure=True).json()["needs_why"]
    for wrong in f"{AWB}:1-9", "7946", "\n", f"{AWB}:1\n" * 2001:
        assert file(wrong).status_code == 422
    assert (file(AWB, version=0).status_code, "Retry" in words(ana.get(at(case)))) == (409, False)
    assert "would change nothing" in post(ana, case, "retry").json()["detail"]
    assert (filed(ports, case), file(AWB, sure=True).status_code) == ([], 200)
    assert filed(ports, case) == [(AWB, [1, 2, 3])]


def test_stray_numbers_are_left_out_but_not_an_unlisted_shipments(small_app, small_station):
    stray, unsound = awb(5_000_000), "310987654321"
    sheet = pymupdf.open(stream=invoice(None, seed=3))
    sheet[0].insert_text((60, 700), "\n\n".join((stray, unsound, awb(7))))
    case, ana = small_station.take(joined(invoice(AWB), sheet.tobytes())), visitor(small_app, "reviewer")
    assert re.findall(r'name="candidate" value="(\w+)"', ana.get(at(case, "/numbers?pages=1-2")).text) == [AWB, awb(7)]
    (doubt,) = post(ana, case, "file", version=1, filings=AWB).json()["doubts"]
    assert grouped(awb(7)) in doubt


def test_choosing_between_two_readings_of_one_place_raises_no_doubt():
    def read(value, page, place, caption=Caption.NUMBER):
        return Candidate(
            value, True, True, (Observation(value, Source.OCR, "", "", page, place=place, caption=caption),)
        )

    found = [read(AWB, 1, 0), read(OTHER, 1, 0), read(awb(3), 1, 1, Caption.MASTER), read(awb(4), 2, 2)]
    assert candidates.left_out([Filing(AWB, (1, 2))], found) == [(2, awb(4))]


def test_withdrawing_what_has_gone_out_takes_a_reason_and_another_reviewer(small_app, small_station):
    ports, case = small_station.ports, small_station.take(invoice(AWB))
    publish(ports, "people.two_for=reverse_delivered")
    ana, ben = visitor(small_app, "reviewer", "ana"), visitor(small_app, "reviewer", "ben")

    def ask(why):
        assert "second person" in post(ana, case, "reject", version=1, why=why).json()["said"]
        with ports.database.reading() as db:
            return manual_review.approval_of(db, "yyz", case).asked_at.isoformat()

    assert ("Withdraw" in words(ana.get(at(case))), post(ana, case, "reject", version=1).status_code) == (True, 422)
    stale = ask("<b>wrong station</b>")
    assert ("Approve" in words(ana.get(at(case))), "&lt;b&gt;wrong" in ben.get(at(case)).text) == (False, True)
    post(ben, case, "decline", why="it is ours")
    fresh = ask("the other station has it")
    tries = (ben, stale), (ana, fresh), (ben, fresh)
    assert [post(by, case, "approve", asked_at=when).status_code for by, when in tries] == [409, 422, 200]
    assert (result(ports, case).status, "it is ours" in words(ben.get(at(case)))) == ("rejected", True)
    recorded = [one.action.removeprefix("approval.") for one in trail(ports, "approval.")]
    assert recorded == ["requested", "declined", "requested", "given"]


def test_whoever_changes_a_filing_is_told_what_becomes_of_its_repeats(app, station):
    first, resent = station.take(invoice(AWB)), station.take(invoice(AWB), "sent again.pdf")
    ana = visitor(app, "reviewer")
    assert "their files come to review. sent again.pdf" in words(ana.get(at(first)))
    assert "as its repeats" not in words(ana.get(at(resent)))
    assert post(ana, resent, "reject", version=1, why="another station's").json()["said"] == "Withdrawn."
    assert "as its repeats" not in words(ana.get(at(first)))


def test_a_file_of_2000_pages_makes_a_small_screen(small_app, embedded):
    case, ana = decided(embedded, UNLISTED, pages=2000), visitor(small_app, "reviewer")
    assert len(ana.get(at(case)).content) < 20_000
    assert ana.get(at(case, "/pages/2000")).status_code == 200
    post(ana, case, "file", version=1, filings=f"{UNLISTED}:1-1500\n{OTHER}", why="known")
    assert [len(pages) for _, pages in filed(embedded, case)] == [1500, 500]


def test_another_sites_case_is_not_found_through_ones_own(small_app, embedded):
    case, both = decided(embedded, UNLISTED, site="lej"), visitor(small_app, "supervisor", site="*")
    fields = {"version": 1, "claim": 1, "filings": AWB, "why": "x", "text": "x", "password": "x"}
    routes = (route for one in (leases, decide, case_actions, unlock) for route in one.router.routes)
    verbs = [route.path.rpartition("/")[2] for route in routes]
    assert {post(both, case, verb, **fields, asked_at="2026-01-01T00:00Z").status_code for verb in verbs} == {404}
    assert {both.get(at(case, path)).status_code for path in ("", "/pages/1", "/check", "/numbers", "/thumbnails")} == {
        404
    }
    with embedded.database.reading() as db:
        assert (cases.find(db, case).claimed_by, rows(embedded, tables.case_notes)) == (None, [])
