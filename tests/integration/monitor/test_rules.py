import math
import random
import tracemalloc
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

from awbflow_monitor.drift import DriftThreshold, drifts
from awbflow_monitor.progress import Progress
from awbflow_monitor.samples import figures
from awbflow_monitor.tally import Tally, outcome_of
from awbflow_monitor.tracker import EventResult, Tracker
from awbflow_monitor.windows import DAY, HOUR, LENGTHS
from tests.support.monitor_events import decided, submitted

NOW = 1_800_000_000
BAR = DriftThreshold(100, 0.05)


def fed(events, now=NOW, **options):
    ledger = Tracker(now, **{"most_waiting": 1000} | options)
    for event in events:
        ledger.take(*event)
    return ledger


def shown(ledger):
    samples = figures(ledger, ledger.windows.now, 900, BAR)
    return {(figure.name.removeprefix("awbflow_monitor_"), *labels): value for figure, labels, value in samples}


edges = st.sampled_from([300, 900, HOUR, DAY]).flatmap(lambda edge: st.integers(edge - 1, edge + 1))
ages = edges | st.integers(0, 400) | st.integers(0, DAY + HOUR)
outcomes = [("matched", None), ("needs_review", "no_number"), ("quarantined", "empty_file"), ("expanded", None)]
files = st.lists(
    st.fixed_dictionaries(
        {
            "site": st.sampled_from(["yyz", "lej"]),
            "age": ages,
            "took": st.sampled_from([0, 0.25, 3, 40, 1200]),
            "fate": st.sampled_from(["decided", "decided", "refused", "lost", "retried", "reviewed"]),
            "outcome": st.sampled_from(outcomes),
            "by_person": st.booleans(),
        }
    ),
    max_size=25,
)


def events_of(files):
    for name, file in enumerate(files):
        name, at, site, fate = str(name), NOW - file["age"], file["site"], file["fate"]
        if fate == "lost":
            yield submitted(name, at, site)
            continue
        if fate != "refused":
            yield submitted(name, at - file["took"], site)
        yield decided(name, at, site, *file["outcome"], file["took"], by_person=file["by_person"])
        if fate == "retried":
            yield submitted(name, NOW - file["age"] // 2, site, is_retry=True)
        if fate == "reviewed":
            yield decided(name, NOW - file["age"] // 2, site, version=2, by_person=True)


@given(files)
def test_the_figures_are_those_of_a_count_by_hand(files):
    found = shown(fed(events_of(files)))
    for site in ("yyz", "lej"):
        own = [file for file in files if file["site"] == site]
        lost = [file["age"] for file in own if file["fate"] == "lost" and file["age"] < DAY]
        assert found.get(("waiting_submissions", site), 0) == len(lost)
        assert found.get(("stuck_submissions", site), 0) == sum(age >= 900 for age in lost)
        assert found.get(("oldest_waiting_seconds", site), 0) == max(lost, default=0)
        for window, length in LENGTHS.items():
            made = [one for one in own if one["fate"] != "lost" and one["outcome"][0] != "expanded"]
            made = [one for one in made if one["age"] < length]
            for status, _ in outcomes:
                count = sum(one["outcome"][0] == status for one in made)
                assert found.get(("decisions", site, window, status), 0) == count
            if not made:
                assert not [key for key in found if key[1:3] == (site, window) and key[0] != "decisions"]
                continue
            touchless = sum(one["outcome"][0] == "matched" and not one["by_person"] for one in made)
            assert found["touchless_ratio", site, window] == touchless / len(made)
            for quantile in (0.5, 0.9, 0.99):
                exact = sorted(one["took"] for one in made)[math.ceil(quantile * len(made)) - 1]
                assert found["latency_seconds", site, window, str(quantile)] == pytest.approx(exact, 0.02, 0.0011)


@settings(max_examples=60)
@given(files, st.integers(), st.lists(st.integers(0, 700), max_size=3))
def test_a_rebuild_gives_what_a_running_monitor_has_whatever_the_order_and_repeats(files, seed, pauses):
    events, chance = list(events_of(files)), random.Random(seed)
    jumbled = [event for event in events for _ in range(chance.randint(1, 3))]
    chance.shuffle(jumbled)
    running, now = fed([]), NOW
    for pause in (*pauses, 0):
        for _ in range(chance.randint(0, len(jumbled)) if pause else len(jumbled)):
            running.take(*jumbled.pop())
        running.advance(now := now + pause)
    assert shown(running) == shown(fed(events, now))


def test_everything_ages_out_when_traffic_stops():
    ledger = fed([decided("a", NOW), submitted("b", NOW)], most_waiting=1)
    for window, length in LENGTHS.items():
        ledger.advance(NOW + length - 1)
        assert shown(ledger)["touchless_ratio", "yyz", window] == 1
        ledger.advance(NOW + length)
        assert ("touchless_ratio", "yyz", window) not in shown(ledger)
    assert shown(ledger) == {}
    assert ledger.take(*submitted("c", NOW + DAY)) is EventResult.READ


def test_a_clock_that_is_set_back_takes_nothing_out_twice():
    ledger = fed([decided("a", NOW - 299), decided("b", NOW)])
    for now in (NOW + 5, NOW - 5, NOW + 6):
        ledger.advance(now)
    assert shown(ledger)["decisions", "yyz", "5m", "matched"] == 1


def test_a_decision_by_a_slow_clock_still_answers_its_submission():
    found = shown(fed([decided("a", NOW - DAY - 20, took=-30), submitted("a", NOW - DAY + 10), decided("b", NOW)]))
    assert found["waiting_submissions", "yyz"] == 0


@pytest.mark.parametrize(
    "event",
    [
        decided("a", NOW + 2 * HOUR),
        decided("a", NOW, site='"}\n'),
        decided("a", NOW, status="needs_review", reason="Invoice for Jo Smith"),
        (replace(decided("a", NOW)[0], lane="replay/1"), decided("a", NOW)[1]),
        submitted("decided three days ago", NOW - HOUR, is_retry=True),
        submitted("before the start", NOW - 3 * HOUR),
    ],
)
def test_what_is_ignored(event):
    ledger = fed([], since=NOW - 2 * HOUR)
    assert ledger.take(*event) is EventResult.IGNORED
    assert shown(ledger) == {}


def test_only_so_many_submissions_are_followed():
    ledger = fed([submitted("a", NOW), submitted("b", NOW)], most_waiting=2)
    assert [ledger.take(*submitted(name, NOW)) for name in "ac"] == [EventResult.READ, EventResult.UNFOLLOWED]
    ledger.take(*decided("a", NOW))
    assert ledger.take(*submitted("d", NOW)) is EventResult.READ
    assert set(ledger.waiting["yyz"]) == {"b", "d"}


def test_memory_is_a_few_bytes_a_file_and_is_given_back():
    events = [decided(f"file {number}", NOW - number // 52, took=number % 50) for number in range(10_000)]
    fed(events)  # the shared outcomes are made once
    tracemalloc.start()
    try:
        ledger = fed(events)
        held = tracemalloc.get_traced_memory()[0]
        ledger.advance(NOW + DAY + 2 * HOUR)
        left = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < 30 * len(events)
    assert left < held / 4


def drift_of(recent, baseline):
    """Each is a number of cases, and of decisions."""
    tallies = Tally(), Tally()
    for tally, periods in zip(tallies, ([recent], [recent, baseline]), strict=True):
        for cases, decisions in periods:
            tally.change(outcome_of("yyz", "needs_review", "no_number", False, 1), cases)
            tally.change(outcome_of("yyz", "matched", None, False, 1), decisions - cases)
    return drifts(*tallies, BAR)


@pytest.mark.parametrize(
    ("recent", "baseline", "flags"),
    [
        ((30, 100), (50, 1000), [True]),
        ((99, 99), (50, 1000), []),
        ((100, 100), (1, 99), []),
        ((12, 100), (50, 1000), [False]),  # within chance
        ((900, 10_000), (5000, 100_000), [False]),  # beyond chance, but small
        ((9, 100), (0, 10_000), [False]),  # too few cases
        ((0, 1000), (500, 1000), [False]),  # a fall
    ],
)
def test_drift_needs_a_sample_and_a_rise_that_is_large_and_beyond_chance(recent, baseline, flags):
    assert [drift.is_drifting for drift in drift_of(recent, baseline)] == flags


@given(st.integers(1, 99), st.integers(1, 50), st.integers(1, 500))
def test_more_traffic_of_the_same_mix_is_no_drift(percent, recent, baseline):
    (drift,) = drift_of((percent * recent, 100 * recent), (percent * baseline, 100 * baseline))
    assert (drift.recent, drift.is_drifting) == (pytest.approx(drift.baseline), False)


def test_it_has_caught_up_only_with_every_partition_and_only_for_a_while():
    progress, first, second = Progress(started=100, max_lag=30), ("decided", 0), ("decided", 1)
    assert progress.as_of(100) is None
    progress.record_ends(101, {first: 2, second: 1})
    progress.read(first, 7)
    progress.record_ends(106, {first: 9, second: 1})
    assert (progress.as_of(110), progress.lag(110), progress.unread()) == (None, 10, 2)
    progress.read(second, 0)
    assert [progress.as_of(now) for now in (110, 131, 132)] == [101, 101, None]
    progress.read(first, 8)
    assert progress.as_of(132) == 106
