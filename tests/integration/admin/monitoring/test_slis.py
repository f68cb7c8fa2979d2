"""What the objectives are measured by, on both databases. The clock is moved, and the rows are written as usual."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from prometheus_client import REGISTRY
from sqlalchemy import update

from awbflow.actions import store as actions
from awbflow.db import tables
from awbflow.decisions import cases, store as decisions
from awbflow.domain.actions import Kind
from awbflow.domain.decisions import SYSTEM, Decision, Pins, Recommendation
from awbflow.domain.ids import new_id, now
from awbflow.domain.outcomes import Reason, Status
from awbflow.submissions import store as submissions
from awbflow_match.metrics import deadlines, gauges, slis
from awbflow_match.metrics.deadlines import Span
from tests.support.basics import receive

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
START = (now() - 20 * HOUR).replace(microsecond=0)


def arrive(ports, minute, site="yyz", parent=None, urgent=False):
    one = submissions.Submission(new_id(), site, "test", new_id(), "a.pdf", 1, None, None, START + minute * MINUTE)
    with ports.database.transaction() as db:
        submissions.add(db, replace(one, parent_id=parent, urgent=urgent))
    return one.id


def decide(ports, submission_id, minute, status=Status.NEEDS_REVIEW, reason=None, by=SYSTEM):
    reason = reason or (Reason.NO_NUMBER if status is Status.NEEDS_REVIEW else None)
    with ports.database.transaction() as db:
        one = submissions.get(db, "yyz", submission_id)
        outcome = Recommendation(status, reason)
        decisions.append(db, one, Decision(one.id, one.version + 1, outcome, Pins(), START + minute * MINUTE, by))
    return submission_id


def span(first, last):
    return Span(START + first * MINUTE, START + last * MINUTE)


def judged(ports, judge, first, last, site="yyz"):
    """How many are good, and how many bad."""
    with ports.database.reading() as db:
        verdicts = list(judge(db, site, span(first, last)))
    return verdicts.count(True), verdicts.count(False)


def value(name, **labels):
    return REGISTRY.get_sample_value(f"awbflow_{name}", labels)


def test_a_file_is_judged_at_its_deadline_by_its_first_decision(ports):
    decide(ports, arrive(ports, 0), 5)
    decide(ports, decide(ports, arrive(ports, 1), 2), 60, Status.REJECTED, by="ana")
    decide(ports, arrive(ports, 2), 2, Status.QUARANTINED, Reason.EMPTY_FILE)
    decide(ports, arrive(ports, 3), 8.01)
    arrive(ports, 4)  # never comes out
    decide(ports, arrive(ports, 5), 6, Status.QUARANTINED, Reason.PROCESSING_FAILED)
    arrive(ports, 0, site="lej")

    by_minute = [judged(ports, deadlines.submissions_due, minute, minute + 1) for minute in range(4, 12)]
    assert by_minute == [(0, 0), (1, 0), (1, 0), (1, 0), (0, 1), (0, 1), (0, 1), (0, 0)]
    assert judged(ports, deadlines.submissions_due, 0, 60, site="lej") == (0, 1)


def test_members_count_in_their_containers_place_if_it_was_opened_in_time(ports):
    outer = decide(ports, arrive(ports, 0), 1, Status.EXPANDED)
    inner = decide(ports, arrive(ports, 0, parent=outer), 2, Status.EXPANDED)
    decide(ports, arrive(ports, 0, parent=outer), 3)
    decide(ports, arrive(ports, 0, parent=inner), 4)
    arrive(ports, 0, parent=inner)
    assert judged(ports, deadlines.submissions_due, 5, 6) == (2, 1)

    slow = arrive(ports, 10)
    assert judged(ports, deadlines.submissions_due, 15, 16) == (0, 1)
    decide(ports, slow, 20, Status.EXPANDED)
    for _ in range(3):
        decide(ports, arrive(ports, 10, parent=slow), 21)
    assert judged(ports, deadlines.submissions_due, 15, 16) == (0, 1), "counting later gives the same"


def test_a_case_is_judged_eight_hours_after_it_opened(ports):
    def opened(minute):
        return decide(ports, arrive(ports, minute), minute)

    decide(ports, opened(0), 480, Status.REJECTED, by="ana")
    decide(ports, opened(1), 482, Status.REJECTED, by="ana")
    decide(ports, opened(2), 3, reason=Reason.NOT_LISTED)  # still one case, and never closed
    decide(ports, decide(ports, opened(4), 5, Status.MATCHED), 6, reason=Reason.PRINT_FAILED)
    decide(ports, arrive(ports, 7), 7, Status.MATCHED)

    by_minute = [judged(ports, deadlines.cases_due, 480 + minute, 481 + minute) for minute in range(8)]
    assert by_minute == [(1, 0), (0, 1), (0, 1), (0, 0), (1, 0), (0, 0), (0, 1), (0, 0)]


def test_an_action_is_judged_five_minutes_after_it_was_made(ports):
    with ports.database.transaction() as db:
        assert not list(deadlines.actions_due(db, span(0, 60)))
        # The clock of whoever made the fourth was behind.
        for made, done, kind in [
            (0, 5, Kind.PUT),
            (10, 15.1, Kind.POST),
            (20.1, None, Kind.PUT),
            (19.9, 20, Kind.PUT),
            (30, None, Kind.REFRESH),
            *((40 + step, 41 + step, Kind.PUT) for step in range(20)),
        ]:
            own = {"id": new_id(), "site": "yyz", "subject_id": "s", "target": "folder", "folder": "F", "name": "n"}
            actions.add(db, ["s"], kind=kind, **own)
            times = {"created_at": START + made * MINUTE, "done_at": done and START + done * MINUTE}
            db.execute(update(tables.actions).filter_by(id=own["id"]).values(times))
        found = [[good for _, good in deadlines.actions_due(db, span(at, at + 5))] for at in range(0, 55, 5)]
    assert found == [[], [True], [], [False], [True], [False], [], [], [], [True] * 5, [True] * 5]


def test_replicas_and_restarts_count_each_deadline_once_with_no_pipeline_running(ports, monkeypatch):
    def count(minute, *tallies):
        def to_the_end(tally):
            while tally.count(ports):
                pass

        monkeypatch.setattr(slis, "now", lambda: START + minute * MINUTE)
        # SQLite is for one process, with one such stage.
        with ThreadPoolExecutor(1 if ports.database.engine.name == "sqlite" else 4) as threads:
            list(threads.map(to_the_end, tallies))
        return value("slo_events_total", slo="decision", site="yyz", result="bad")

    replicas = [slis.SliCounter(START) for _ in range(3)]
    before = count(0, *replicas)
    people = value("outcomes_total", site="yyz", status="rejected", decider="person")
    assert None not in (before, people, value("slo_events_total", slo="review", site="lej", result="good"))
    for minute in range(1, 41):
        arrive(ports, minute)
    decide(ports, decide(ports, arrive(ports, 1), 2), 3, Status.REJECTED, by="ana")

    assert count(6, *replicas) == before
    assert count(10.5, *replicas) == count(10.5, *replicas) == before + 5
    restarted = slis.SliCounter(START + 90 * MINUTE)
    assert count(90.5, restarted) == before + 5, "its zeros are scraped first"
    assert value("slis_counted_to_timestamp_seconds") == (START + timedelta(minutes=10, seconds=20)).timestamp()
    assert count(92, restarted, *replicas) == before + 40
    assert value("outcomes_total", site="yyz", status="rejected", decider="person") == people + 1


def test_the_gauges_follow_the_cases_down_to_zero(ports):
    queued, parked = (decide(ports, arrive(ports, 0), 1) for _ in range(2))
    decide(ports, arrive(ports, 0), 1, reason=Reason.NOT_LISTED)  # its wait for the list is over
    decide(ports, receive(ports), 1, reason=Reason.NOT_LISTED)
    urgent = decide(ports, arrive(ports, 0, urgent=True), 1, Status.QUARANTINED, Reason.EMPTY_FILE)
    arrive(ports, 60)
    with ports.database.transaction() as db:
        cases.park(db, parked, now() + HOUR, "ana")
        for one, hours in (queued, 3), (parked, 9), (urgent, 2):
            db.execute(update(tables.cases).filter_by(submission_id=one).values(opened_at=now() - hours * HOUR))

    def hours_of(name, **labels):
        return value(name, site="yyz", **labels) / 3600

    (survey := gauges.Gauges()).report(ports)
    states = [value("open_cases", site="yyz", state=state) for state in ("queued", "waiting_for_list", "set_aside")]
    assert states == [3, 1, 1]
    assert value("open_cases", site="lej", state="queued") == value("open_dead_letters", stage="ocr") == 0
    assert value("open_cases_by_reason", site="yyz", reason="not_listed") == 2
    assert hours_of("oldest_case_seconds", urgency="routine") == pytest.approx(3, abs=0.2)
    assert hours_of("oldest_case_seconds", urgency="urgent") == pytest.approx(2, abs=0.2)
    assert hours_of("oldest_pending_seconds") == pytest.approx((now() - START) / HOUR - 1, abs=0.2)

    decide(ports, urgent, 2, Status.REJECTED, by="ana")
    survey.report(ports)
    assert value("open_cases_by_reason", site="yyz", reason="empty_file") == 0
    assert hours_of("oldest_case_seconds", urgency="urgent") == 0
