"""Finding a replay's submissions, and pacing them. None needs a decision, so these files are never read."""

import os
from dataclasses import asdict
from datetime import timedelta

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient
from sqlalchemy import delete, update

from awbflow.db import tables
from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.ids import now
from awbflow.domain.overload import Shedding
from awbflow.domain.policy import Policy
from awbflow.domain.priorities import with_priorities
from awbflow.domain.replays import Result, Start, State
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.envelope import LIVE, REPLAY
from awbflow.operations import replays as replay_ops
from awbflow.queue import load_shedding, overflow
from awbflow.replays import replay_items, store as replays
from awbflow.worker import publisher
from awbflow_admin.wiring import Service
from awbflow_match.replay import feeder, rewind
from tests.support.basics import eventually, receive, rows, working

MATCH = [Service.MATCH]


def arrive(ports, many, site="yyz"):
    ids = [receive(ports, site=site) for _ in range(many)]
    with working(ports, publisher.stage()):
        eventually(lambda: all(row.sent_at for row in rows(ports, tables.outbox)))
    return ids


def expire(ports):
    """As retention does."""
    if (prefix := os.environ.get("AWBFLOW_KAFKA_PREFIX")) is None:
        with ports.database.transaction() as db:
            db.execute(delete(tables.bus_records))
        return
    admin = AdminClient({"bootstrap.servers": os.environ["AWBFLOW_KAFKA_BOOTSTRAP"]})
    for deleted in admin.delete_records([TopicPartition(f"{prefix}.submitted", at, -1) for at in (0, 1)]).values():
        deleted.result()


def sent(ports):
    return [row.key for row in rows(ports, tables.outbox) if row.lane == REPLAY]


@pytest.fixture
def clock(monkeypatch):
    """The feeder's. Call it to let seconds pass."""
    times = [now()]
    monkeypatch.setattr(feeder, "now", lambda: times[-1])
    return lambda seconds: times.append(times[-1] + timedelta(seconds=seconds))


def test_the_topic_is_read_between_two_times(ports):
    def publish(*keys):
        ports.bus.publish([Record(LIVE, "submitted", key, b"") for key in keys])
        published = now()
        eventually(lambda: now() > published + timedelta(milliseconds=5))
        return now() - timedelta(milliseconds=2)

    def reread(since, until):
        spans, keys = ports.bus.spans("submitted", since, until), []
        while spans:
            records, spans = ports.bus.reread("submitted", spans, 2)
            assert len(records) <= 2
            keys += [record.key for record in records]
        return "".join(sorted(keys))

    first, second, third = publish(*"abc"), publish(*"defgh"), publish(*"ijk")
    assert [reread(first, second), reread(second, third), reread(third, now())] == ["defgh", "ijk", ""]
    spans = ports.bus.spans("submitted", first, third)
    expire(ports)
    assert ports.bus.reread("submitted", spans, 9) == ([], ())


def test_what_is_past_retention_comes_from_the_store(station, monkeypatch):
    ports = station.ports
    monkeypatch.setattr(rewind, "RECORDS_A_TURN", 2)
    monkeypatch.setattr(replay_items, "_PAGE", 2)
    arrive(ports, 1)
    since, expired = now(), arrive(ports, 3)
    expire(ports)
    ports.bus.publish([Record(LIVE, "submitted", "", b"not Avro")])
    arrive(ports, 2, site="lej")
    kept, until = arrive(ports, 3), now()
    arrive(ports, 1)
    with station.lane(MATCH):
        station.replay("original", since=since, until=until)
    items = rows(ports, tables.replay_items)
    assert {row.submission_id: row.from_topic for row in items} == {one: one in kept for one in (*expired, *kept)}
    assert {row.summary for row in items} == {"not decided yet"}


@pytest.mark.parametrize("was_begun", [False, True])
def test_every_prioritys_topic_is_rewound_even_from_a_cursor_that_names_none(station, monkeypatch, was_begun):
    ports, since = station.ports, now() - timedelta(seconds=1)
    monkeypatch.setattr(rewind, "RECORDS_A_TURN", 2)
    ids = [receive(ports, urgent=number < 3) for number in range(overflow.FEWEST_FILES + 5)]
    arrive(ports, 0)
    assert {row.topic for row in rows(ports, tables.outbox)} == set(with_priorities(["submitted"]))
    replay = station.start("original")
    spans = [asdict(one) for one in ports.bus.spans("submitted", since, now())] if was_begun else None
    with ports.database.transaction() as db:  # as release 0.1.0 stored it
        db.execute(update(tables.replays).values(cursor={"spans": spans, "after": None, "is_done": False}))
    while not (found := station.do(replays.get, replay)).cursor.is_done:
        rewind.find_more(ports, found)
    assert {row.submission_id: row.from_topic for row in rows(ports, tables.replay_items)} == dict.fromkeys(ids, True)


def test_a_feeder_that_dies_before_each_commit_once_sends_each_submission_once(station, monkeypatch, clock):
    ports, turns = station.ports, iter(range(1000))
    ids = arrive(ports, 7)
    monkeypatch.setattr(rewind, "RECORDS_A_TURN", 2)

    def dying(last_step):
        def step(*arguments):
            done = last_step(*arguments)
            if next(turns) % 3 == 0:
                raise SystemExit
            return done

        return step

    monkeypatch.setattr(replays, "move_cursor", dying(replays.move_cursor))
    monkeypatch.setattr(replays, "end_if_through", dying(replays.end_if_through))
    replay, deaths = station.start("original", rate=4), 0
    while len(sent(ports)) < len(ids) or not station.do(replays.get, replay).cursor.is_done:
        clock(1)
        try:
            feeder.feed(ports)
        except SystemExit:
            deaths += 1
    assert deaths > 2
    assert sorted(sent(ports)) == sorted(ids)


def test_the_rate_is_capped_and_falls_while_live_work_is_backed_up(small_station, clock):
    station, ports = small_station, small_station.ports
    settle = update(tables.submissions).values(status="quarantined")
    arrive(ports, 45)
    station.do(lambda db: db.execute(settle))
    station.start("original", rate=4)

    def sent_within(seconds):
        before = len(sent(ports))
        for _ in range(seconds * 4):
            clock(0.25)
            feeder.feed(ports)
            feeder.feed(ports)  # as a second replica
        return len(sent(ports)) - before

    assert sent_within(2) == 8
    for _ in range(9):
        receive(ports)
    assert sent_within(5) == 2
    station.do(lambda db: db.execute(settle))
    assert sent_within(20) == 32 - 10  # no worker has finished any


def test_a_replay_stops_while_any_site_is_overloaded(small_station, clock):
    station, ports = small_station, small_station.ports
    arrive(ports, 3)
    station.start("original")
    for verdicts, count in ({"lej": Shedding.REPLAY}, 0), ({"lej": Shedding.TAGGING}, 3):
        station.do(load_shedding.replace, verdicts)
        for _ in range(4):
            clock(1)
            feeder.feed(ports)
        assert len(sent(ports)) == count


def test_pause_resume_and_cancel(station, clock):
    ports = station.ports
    ids = arrive(ports, 5)
    paused, cancelled = station.start("original"), station.start("original")
    feeder.feed(ports)
    station.do(replay_ops.pause, paused, "ann")
    station.do(replay_ops.cancel, cancelled, "ann")
    clock(1)
    with station.lane(MATCH):
        eventually(lambda: [row.state for row in rows(ports, tables.handled)] == ["done"] * 2)
        assert sent(ports) == []  # the two are handled, and no more have been sent
        assert {row.result for row in rows(ports, tables.replay_items)} == {Result.WAITING, Result.UNDER_WAY}
        station.do(replay_ops.resume, paused, "ann")
        assert station.wait(paused) is State.DONE
    assert [station.do(replay_items.count, one, Result.SKIPPED) for one in (paused, cancelled)] == [len(ids), 0]
    for change in (replay_ops.pause, replay_ops.resume, replay_ops.cancel):
        for replay in (paused, cancelled):
            with pytest.raises(Conflict):
                station.do(change, replay, "ann")


@pytest.mark.parametrize(
    ("mode", "plan", "said"),
    [
        ("original", {"since": now() + timedelta(days=1), "until": now() + timedelta(days=2)}, "start in the past"),
        ("original", {"rate": 0}, "rate must be"),
        ("original", {"rate": float("nan")}, "rate must be"),
        ("original", {"stage": Start.OCR}, "use what-if"),
        ("corrected", {"policy": Policy()}, "publish it first"),
        ("what-if", {"calibrator": "0123"}, "no calibrator"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused(small_station, mode, plan, said):
    with pytest.raises(Refused, match=said):
        small_station.start(mode, **plan)
