"""Replays that correct."""

from playwright.sync_api import expect

from awbflow.domain.replays import State
from awbflow_admin.wiring import Service
from devstack.samples import awb
from tests.support.basics import publish
from tests.support.browser import assert_accessible
from tests.support.console import visitor
from tests.support.controls import REPLAYS
from tests.support.station import Station, suggested


def test_corrections_wait_for_two_supervisors(windows, small_app, embedded, tmp_path):
    station = Station(embedded, tmp_path)
    suggested(station, 1, 2)
    publish(embedded, "people.two_for=corrected_replay")
    page = windows.open("supervisor", "ana")
    page.goto(REPLAYS)
    page.get_by_label("What-if").check()
    expect(page.get_by_label("Changes to it")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Corrected").check()
    page.get_by_label("Files received from").fill("2020-01-01T00:00")
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    assert_accessible(page)
    with station.lane([Service.MATCH]):
        page.get_by_role("button", name="Confirm the corrections").click()  # the page has followed it to here
        expect(page.get_by_text("You have confirmed it.")).to_be_visible()
        assert_accessible(page)
        assert visitor(small_app, "supervisor", "ana").post(f"{REPLAYS}/1/confirm").status_code == 422
        assert station.state(1) is State.PREVIEWED
        visitor(small_app, "supervisor", "ben").post(f"{REPLAYS}/1/confirm")
        assert station.wait(1) is State.DONE
    assert station.standing("1.pdf") == (2, awb(1))
    page.reload()
    expect(page.get_by_text("It corrected 2 files.")).to_be_visible()
