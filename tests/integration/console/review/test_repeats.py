"""Duplicates and amendments, side by side."""

from io import BytesIO
from re import findall

import pymupdf
import pytest
from playwright.sync_api import expect

from awbflow.decisions import store as decisions
from awbflow.domain.decisions import Decision, Filing, PageKind, Pins, Recommendation
from awbflow.domain.differences import Side
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status
from awbflow.infra.messages.envelope import Envelope
from awbflow.queue import outbox
from awbflow.submissions import store as submissions
from awbflow_console.review import repeats
from awbflow_console.review.diff_geometry import Frame, Rectangle
from devstack.archive import Document, FakeArchive
from devstack.samples import scanned
from tests.support.archive import site_at
from tests.support.basics import receive
from tests.support.browser import assert_accessible
from tests.support.console import AS_SCRIPT, YYZ, trail, visitor, words
from tests.support.stepwise import AWB, Station, joined, page

HOSTILE = f"<img src=x onerror=alert(1)>=1+1 {'Rechnung_' * 20}.pdf"


def with_line(seed, text):
    document = pymupdf.open(stream=page(seed))
    document[0].insert_text((300, 560), text, fontsize=10)
    return document.tobytes(no_new_id=True)


FIRST, AMENDED = with_line(1, "Freight and handling: 1,250.00"), with_line(1, "Freight and handling: 1,280.00")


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


def listed(client, kind):
    return findall(r"/repeats/([\w-]+)\?", client.get(f"{YYZ}/repeats", params={"kind": kind}).text)


def test_the_tab_opens_on_a_kind_that_has_entries(small_app, embedded, workers):
    station = Station(embedded, *workers)
    station.take(page(2))
    again = station.take(page(2))
    assert f"/repeats/{again}?" in visitor(small_app, "reviewer").get(f"{YYZ}/repeats").text


def test_each_kind_is_listed_and_a_held_page_is_released(app, ports, workers, monkeypatch):
    station, reviewer = Station(ports, *workers), visitor(app, "reviewer")
    first, amended = station.take(joined(FIRST, page(2))), station.take(AMENDED, HOSTILE)
    again, unrelated = station.take(joined(page(2), FIRST)), station.take(page(3))
    once_more = station.take(page(2))
    assert (listed(reviewer, "amended"), listed(reviewer, "held")) == ([amended], [once_more, again])
    assert "No possible duplicates" in words(reviewer.get(f"{YYZ}/repeats?kind=possible"))
    assert "None of its pages" in words(reviewer.get(f"{YYZ}/repeats/{unrelated}"))
    shown = reviewer.get(f"{YYZ}/repeats/{amended}")
    assert (first in shown.text, "<img src=x" in shown.text, "Release" in shown.text) == (True, False, False)

    monkeypatch.setattr(repeats, "ROWS", 1)
    (older,) = findall(r'href="([^"]+)">Older', reviewer.get(f"{YYZ}/repeats?kind=held").text)
    assert findall(r"/repeats/([\w-]+)\?", reviewer.get(older.replace("&amp;", "&")).text) == [again]

    release = f"{YYZ}/repeats/{again}/release"
    assert "Release" not in visitor(app, "viewer").get(f"{YYZ}/repeats/{again}").text
    assert visitor(app, "reviewer", site="lej").post(release.replace("yyz", "lej")).status_code == 404
    assert reviewer.post(release, data={"page": 3}).status_code == 422
    reviewer.post(release, data={"page": 2})
    assert station.held(again) == [[1]]
    reviewer.post(release)
    station.withdraw(once_more)
    assert (station.printed()[again], listed(reviewer, "held")) == ([1, 2], [])
    assert [(one.actor, one.facts["pages"]) for one in trail(ports, "pages.released")] == [
        ("user reviewer-of-yyz", [2]),
        ("user reviewer-of-yyz", [1, 2]),
    ]


def test_an_original_in_the_archive_is_shown_and_marked(small_app, embedded, workers, tmp_path):
    station, viewer = Station(embedded, *workers), visitor(small_app, "viewer")
    with FakeArchive().serving() as archive:
        (token := tmp_path / "token").write_text(archive.token)
        linked = site_at(archive.url, token)
        station.change(archive=linked.archive, secrets=linked.secrets)
        archive.hold(AWB, Document("DOC-17", scanned(FIRST)))
        amended = station.take(AMENDED)
    assert listed(viewer, "amended") == [amended]
    assert "DOC-17 Page 1, in the archive" in words(viewer.get(f"{YYZ}/repeats/{amended}"))
    marked = viewer.get(f"{YYZ}/repeats/{amended}/differences", headers=AS_SCRIPT).json()["html"]
    assert marked.count('<g class="mark sure"') == 2
    assert {viewer.get(one).status_code for one in set(findall(r'href="([^"]+)"', marked))} == {200}


@pytest.mark.parametrize(
    ("turn", "expected"),
    [(0, (10, 20, 30, 5)), (90, (175, 10, 5, 30)), (180, (60, 175, 30, 5)), (270, (20, 60, 5, 30))],
)
def test_a_mark_turns_with_its_page(turn, expected):
    assert Frame(Side(100, 200, turn), "").outline((12.5, 22.5, 37.5, 22.5)) == Rectangle(*expected)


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
