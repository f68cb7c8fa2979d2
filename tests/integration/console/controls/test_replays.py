"""Replays, from the form to their corrections."""

from playwright.sync_api import expect

from awbflow.db import tables
from awbflow.domain.replays import State
from awbflow_admin.wiring import Service
from awbflow_console.controls import replays
from devstack.samples import awb
from tests.support.basics import publish, rows
from tests.support.browser import assert_accessible
from tests.support.console import YYZ, trail, visitor, words
from tests.support.station import Station, suggested

REPLAYS = f"{YYZ}/controls/replays"


def test_a_what_if_is_started_paused_resumed_and_read(app, ports, tmp_path, monkeypatch):
    station, boss = Station(ports, tmp_path), visitor(app, "supervisor")
    suggested(station, 1, 2)

    def start(**form):
        return boss.post(
            REPLAYS, data={"mode": "what-if", "since": "2020-01-01T00:00", "until": "", "policy": ""} | form
        )

    for bad in {"since": "soon"}, {"since": "2999-01-01"}, {"changes": "no.such=1"}, {"policy": 99}, {"rate": "nan"}:
        assert start(**bad).status_code == 422
    assert rows(ports, tables.replays) == []
    own = start(policy=2, changes="numbers.trust_names=true\r\n\r\nautomation.mode=automatic").headers["location"]
    assert "waits for the replay lane" in words(boss.get(own))
    assert visitor(app, "supervisor", site="lej").post(f"{own}/cancel".replace("yyz", "lej")).status_code == 404
    boss.post(f"{own}/pause")
    assert station.state(1) is State.PAUSED
    boss.post(f"{own}/resume", data={"rate": 200})
    with station.lane([Service.MATCH]):
        station.wait(1)
    monkeypatch.setattr(replays, "ROWS", 1)
    said = words(boss.get(own))
    assert all(one in said for one in ("trust_names: false → true", "Not automated → filed 2", "1.pdf", "Later files"))
    assert ("2.pdf" in said, "2.pdf" in words(boss.get(own, params={"after": station.ids["1.pdf"]}))) == (False, True)
    assert [boss.post(f"{own}/{deed}").status_code for deed in ("confirm", "cancel")] == [422, 409]
    boss.post(f"{start().headers['location']}/cancel")
    assert (station.state(2), "Cancelled" in words(boss.get(REPLAYS))) == (State.CANCELLED, True)
    deeds = [one.action.removeprefix("replay.") for one in trail(ports, "replay.")]
    assert deeds == ["started", "paused", "resumed", "ended", "started", "cancelled"]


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
