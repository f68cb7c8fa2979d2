"""Duplicates and amendments, side by side."""

from re import findall

import pytest

from awbflow.domain.differences import Side
from awbflow_console.review import repeats
from awbflow_console.review.diff_geometry import Frame, Rectangle
from devstack.archive import Document, FakeArchive
from devstack.samples import scanned
from tests.support.archive import site_at
from tests.support.console import AS_SCRIPT, YYZ, trail, visitor, words
from tests.support.review_cases import AMENDED, FIRST, HOSTILE
from tests.support.stepwise import AWB, Station, joined, page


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
