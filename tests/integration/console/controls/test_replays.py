"""Replays, from the form to their corrections."""

from awbflow.db import tables
from awbflow.domain.replays import State
from awbflow_admin.wiring import Service
from awbflow_console.controls import replays
from tests.support.basics import rows
from tests.support.console import trail, visitor, words
from tests.support.controls import REPLAYS
from tests.support.station import Station, suggested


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
