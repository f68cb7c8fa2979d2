"""Stuck deliveries and repeats."""

from io import BytesIO

import pymupdf
import pytest
from playwright.sync_api import expect

from awbflow.decisions import store as decisions
from awbflow.domain.decisions import Decision, Filing, PageKind, Pins, Recommendation
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status
from awbflow.infra.messages.envelope import Envelope
from awbflow.queue import outbox
from awbflow.submissions import store as submissions
from devstack.samples import scanned
from tests.support.basics import receive
from tests.support.browser import assert_accessible
from tests.support.console import YYZ
from tests.support.review_cases import AMENDED, DELIVERIES, FIRST, HOSTILE, stuck
from tests.support.stepwise import AWB, Station, joined, page


def test_a_supervisor_settles_an_unknown_message(windows, embedded, receiver):
    stuck(embedded, receiver)
    page = windows.open("supervisor")
    page.goto(DELIVERIES)
    assert_accessible(page)
    page.get_by_role("link", name="Message test").first.click()
    assert_accessible(page)
    page.get_by_label("It is there.").check()
    page.get_by_role("button", name="Settle it").click()
    expect(page.get_by_role("status")).to_contain_text("marked as delivered")
    expect(page.get_by_role("link", name="Message test")).to_have_count(1)


def filed_unread(station, pdf, name):
    """As a person files it, which spares the test the OCR."""
    ports, submission_id = station.ports, receive(station.ports, pdf, name)
    ports.objects.put(clean := f"clean-{submission_id}", BytesIO(pdf))
    pages = tuple(range(1, pymupdf.open(stream=pdf).page_count + 1))
    outcome = Recommendation(Status.MATCHED, filings=(Filing(AWB, pages),))
    with ports.database.transaction() as db:
        submissions.set_pages(db, submission_id, [PageKind.OTHER] * len(pages))
        decision = Decision(submission_id, 1, outcome, Pins(), now(), "a person")
        for matched in decisions.append(db, submissions.get(db, "yyz", submission_id), decision, clean):
            outbox.add(db, Envelope.new("yyz"), matched)
    station.settle()


def test_a_reviewer_sees_the_changed_figure_and_releases_a_page(windows, embedded, workers):
    station = Station(embedded, *workers)
    station.take(joined(FIRST, page(2)), "invoice.pdf")
    filed_unread(station, joined(scanned(AMENDED, turn=90), page(2), page(1)), HOSTILE)
    window = windows.open("reviewer")
    window.goto(f"{YYZ}/repeats")
    window.get_by_role("link", name="Amendments").click()
    assert_accessible(window)
    window.get_by_role("link", name="onerror").click()
    changed = window.get_by_role("button", name="1. Changed")
    expect(changed).to_be_visible()
    assert_accessible(window)
    pictures = [window.get_by_role("img", name=name) for name in ("This page", "The other page")]
    places = [(one.locator("g.sure rect").bounding_box(), one.bounding_box()) for one in pictures]
    for mark, sheet in places:  # the 8 and the 5 stand at 410 and 556 points, on upright A4
        assert (mark["y"] + mark["height"] / 2 - sheet["y"]) / sheet["height"] == pytest.approx(556 / 842, abs=0.01)
        assert (mark["x"] + mark["width"] / 2 - sheet["x"]) / sheet["width"] == pytest.approx(412 / 595, abs=0.02)
    changed.click()
    assert pictures[0].locator("g.sure rect").bounding_box()["width"] > 2 * places[0][0]["width"]
    assert_accessible(window)

    window.keyboard.press("ArrowRight")
    window.get_by_role("button", name="Release this page").click()
    expect(window.get_by_role("status")).to_have_text("Page 2 is released for the next batch.")
    assert_accessible(window)
