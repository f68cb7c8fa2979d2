"""The worker loop's promises, on both sets of ports, with stages that misbehave on purpose."""

import json
import threading
import time

import pytest

from awbflow.db import tables
from awbflow.domain.errors import BadDocument, Failed, Unavailable
from awbflow.domain.outcomes import Reason
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.events import Candidates
from awbflow.infra.telemetry import logs
from awbflow.infra.telemetry.health import Health
from awbflow.queue import attempts
from awbflow.queue.attempts import Job
from awbflow.worker import publisher
from awbflow.worker.stage import RetryLater
from tests.support.basics import down, emitted, eventually, receive, result, rows, working
from tests.support.scripted_stage import Script, passed_on, raising


def test_a_redelivered_event_is_handled_once_and_keeps_its_trace(ports):
    script = Script()
    receive(ports, b"first")
    (row,) = rows(ports, tables.outbox)
    ports.bus.publish([Record(row.lane, row.topic, row.key, row.payload)] * 3)
    with working(ports, script.stage, publisher.stage()):
        eventually(lambda: passed_on(ports))
        receive(ports, b"last")
        eventually(lambda: {"first", "last"} <= set(passed_on(ports)))
    assert script.calls == {"first": 1, "last": 1}
    traces = [{e.trace_id: event.submission_id for e, event in emitted(ports, t)} for t in ("submitted", "candidates")]
    assert traces[0] == traces[1]


def test_a_failure_is_rolled_back_and_retried_behind_other_work(ports):
    def fail_after_writing(call, work):
        if call < 3:
            work.emit(Candidates("half", "half done"))
            raise KeyError

    script = Script(flaky=fail_after_writing)
    receive(ports, b"flaky")
    receive(ports, b"good")
    with working(ports, script.stage, publisher.stage(), retry_seconds=0.5):
        eventually(lambda: len(passed_on(ports)) == 2)
    assert passed_on(ports) == ["good", "flaky"]
    assert script.calls["flaky"] == 3


def test_a_spent_budget_quarantines_with_the_cause_and_quotes_no_document(ports, capsys):
    logs.configure("info", as_json=True)
    script = Script(slow=raising(Failed(Reason.TIME_LIMIT)), odd=raising(ValueError("Consignee Jane Doe")))
    slow, odd = receive(ports, b"slow"), receive(ports, b"odd", name="Jane Doe.pdf")
    with working(ports, script.stage, publisher.stage(), max_attempts=3):
        eventually(lambda: len(emitted(ports, "dead-letters")) == 2)
    assert script.calls == {"slow": 3, "odd": 3}
    assert [(result(ports, one).status, result(ports, one).reason) for one in (slow, odd)] == [
        ("quarantined", "time_limit"),
        ("quarantined", "processing_failed"),
    ]
    letters = {letter.subject_id: letter for _, letter in emitted(ports, "dead-letters")}
    assert "ValueError at scripted_stage.py" in letters[odd].error
    log = capsys.readouterr().err
    assert "Jane" not in log + repr(letters)
    assert any(line.get("submission_id") == odd for line in map(json.loads, log.splitlines()))


def test_bad_documents_are_quarantined_at_once_and_never_pause_the_stage(ports):
    script = Script(locked=raising(BadDocument(Reason.PASSWORD_PROTECTED)))
    ids = [receive(ports, f"locked{n}".encode()) for n in range(6)]
    with working(ports, script.stage, publisher.stage(), pause_after_failures=2):
        eventually(lambda: all(result(ports, one).reason == "password_protected" for one in ids))
    assert set(script.calls.values()) == {1}


def test_outages_and_waiting_use_up_no_attempts(ports):
    script = Script(outage=raising(Unavailable("down"), times=3), early=raising(RetryLater(), times=3))
    receive(ports, b"outage")
    receive(ports, b"early")
    with working(ports, script.stage, publisher.stage(), max_attempts=1, max_deaths=1):
        eventually(lambda: len(passed_on(ports)) == 2)
    assert script.calls == {"outage": 4, "early": 4}


@pytest.mark.long
def test_a_database_that_dies_in_mid_event_costs_no_attempt(cluster, servers):
    reached, killed = threading.Event(), threading.Event()
    script = Script(caught=lambda *_: reached.set() or killed.wait())
    receive(cluster, b"caught")
    with working(cluster, script.stage, publisher.stage(), max_attempts=1, max_deaths=1) as crew:
        eventually(reached.is_set)
        health = Health(crew.heartbeats, [])
        with down(servers.postgres):
            killed.set()
            eventually(lambda: health.answer("/readyz")[0] == 503)
            assert health.answer("/healthz")[0] == 200
        eventually(lambda: passed_on(cluster) == ["caught"] and health.answer("/readyz")[0] == 200)


def test_deaths_have_a_larger_budget_of_their_own(ports):
    """A worker that dies leaves its attempt marked as running. The end-to-end tests do the real killing."""
    survivor, killer = receive(ports, b"survivor"), receive(ports, b"killer")
    with ports.database.transaction() as db:
        for (envelope, _), deaths in zip(emitted(ports, "submitted"), (3, 4), strict=True):
            job = Job("live", "scripted", envelope.event_id)
            attempts.start(db, [job])
            attempts.defer(db, job, attempts.History(deaths=deaths))
            attempts.start(db, [job])
    with working(ports, Script().stage, publisher.stage(), max_attempts=1, max_deaths=5):
        eventually(lambda: passed_on(ports) == ["survivor"] and result(ports, killer).reason == "worker_died")
    assert result(ports, survivor).pages == 7


def test_when_many_documents_fail_the_stage_pauses_and_quarantines_none(ports):
    script = Script(doc=raising(KeyError()))
    ids = [receive(ports, f"doc{n}".encode()) for n in range(12)]
    settings = {"pause_after_failures": 3, "pause_seconds": 0.05, "max_attempts": 2, "retry_seconds": 2}
    with working(ports, script.stage, publisher.stage(), **settings) as crew:
        health = Health(crew.heartbeats, [])
        eventually(lambda: len(script.calls) == 12 and min(script.calls.values()) > 2)
        assert b"paused" in health.answer("/readyz")[2]
        assert b'awbflow_stage_paused{stage="scripted"} 1.0' in health.answer("/metrics")[2]
        assert {result(ports, one).status for one in ids} == {"pending"}
        script.behaviours.clear()
        eventually(lambda: len(passed_on(ports)) == 12 and health.answer("/readyz")[0] == 200)


def test_many_copies_of_one_failing_file_are_quarantined_and_pause_nothing(ports):
    ids = [receive(ports, b"same") for _ in range(6)]
    with working(
        ports, Script(same=raising(KeyError())).stage, publisher.stage(), pause_after_failures=2, max_attempts=2
    ):
        eventually(lambda: {result(ports, one).status for one in ids} == {"quarantined"})


def test_an_undecodable_message_becomes_one_dead_letter_and_stops_nothing(ports):
    ports.bus.publish([Record("live", "submitted", "key", b"not avro")] * 2)
    receive(ports, b"good")
    with working(ports, Script().stage, publisher.stage()):
        eventually(lambda: passed_on(ports) and emitted(ports, "dead-letters"))
    ((_, letter),) = emitted(ports, "dead-letters")
    assert (letter.reason, letter.payload) == ("undecodable", b"not avro")


def test_work_longer_than_the_poll_interval_is_not_handed_to_another_worker(cluster):
    workers = set()
    script = Script(long=lambda *_: time.sleep(7), hello=lambda *_: workers.add(threading.get_ident()))
    with working(cluster, script.stage, script.stage, publisher.stage()):
        eventually(lambda: receive(cluster, b"hello") and len(workers) == 2)  # both have joined
        receive(cluster, b"long")
        eventually(lambda: "long" in passed_on(cluster))
    assert script.calls["long"] == 1


def test_a_stop_finishes_the_event_in_hand_and_leaves_the_rest_for_later(ports):
    for n in range(3):
        receive(ports, f"doc{n}".encode())
    script = Script(doc=lambda *_: crew.stop.set())
    with working(ports, script.stage, publisher.stage()) as crew:
        eventually(crew.stop.is_set)
    assert len(passed_on(ports)) == 1
    script.behaviours.clear()
    with working(ports, script.stage, publisher.stage()):
        eventually(lambda: len(passed_on(ports)) == 3)
    assert set(script.calls.values()) == {1}
