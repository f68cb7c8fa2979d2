"""The stored list, its grace period and its watched file, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from threading import Event

import pytest
from prometheus_client import REGISTRY

from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.limits import Limits
from awbflow.domain.shipment_list import AwbList, Layout, ListSource, Urgency
from awbflow.infra.settings import Settings
from awbflow.lists import list_import, list_watches, refusals, store as lists
from awbflow.operations import lists as list_ops
from awbflow_admin import explanations
from awbflow_cli import list_watch
from awbflow_cli.output import explanation_text
from awbflow_ingress import list_watcher
from awbflow_ingress.list_watcher import ListWatcher
from awbflow_match.decide.recheck import recheck_cases
from awbflow_match.decide.stage import decide
from tests.support.basics import eventually, result, rows, working
from tests.support.lists import A, B, C, D, E, Watched, do, live, metric
from tests.support.stages import call, decided, latest, set_list

SOON, LATER = datetime(2041, 1, 1, 9, tzinfo=UTC), datetime(2041, 1, 2, 9, tzinfo=UTC)


@pytest.fixture
def watched(ports, tmp_path):
    file = Watched(ports, tmp_path / "awbs.csv")
    file.write(A, B, C)
    assert file.look(2) == {A, B, C}
    return file


def test_urgency_changes_without_new_rows_and_is_the_current_versions(ports):
    do(ports, lists.replace, AwbList({A, B, C}, {A: Urgency(True, LATER), B: Urgency(False, SOON)}))
    assert do(ports, lists.urgency, [A, B, C, D]) == Urgency(True, SOON)
    assert do(ports, lists.urgency, [C]) == do(ports, lists.urgency, []) == Urgency()
    change = do(ports, lists.replace, AwbList({A, C}, {C: Urgency(False, LATER)}))
    assert (change.version, change.added, change.removed, change.changed) == (2, 0, 1, 2)
    assert do(ports, lists.urgency, [A, B, C]) == Urgency(False, LATER)
    do(ports, lists.add, AwbList({C}, {C: Urgency(True)}))
    assert do(ports, lists.add, AwbList({C})).version == 3
    assert do(ports, lists.urgency, [C]) == Urgency(True, LATER)
    assert len(rows(ports, tables.list_entries)) == 3
    with ports.database.reading() as db:
        assert lists.urgency(db, "lej", [C]) == Urgency()


def test_grace_is_judged_by_the_version_and_time_asked_about(ports):
    def seen(version, since):
        first, *_ = do(ports, lists.outlook, version, since)
        return do(ports, lists.between, version, [(min(A, B, C), max(A, B, C))], first)

    start = now()
    set_list(ports, A, B)
    set_list(ports, B, C)
    between = now()
    set_list(ports, C)
    set_list(ports, A, C)
    assert [seen(3, since) for since in (start, between, now(), None)] == [
        ({C}, {A, B}),
        ({C}, {B}),
        *[({C}, set())] * 2,
    ]
    assert (seen(2, start), seen(4, start)) == (({B, C}, {A}), ({A, C}, {B}))
    assert (do(ports, lists.entry, A).added_in, do(ports, lists.entry, B).removed_in) == (4, 3)


def test_a_number_that_came_and_went_files_its_waiting_case_by_grace_and_explain_says_so_for_good(ports):
    waiting = decided(ports, A)
    set_list(ports, A, B)
    set_list(ports, B)
    first = latest(ports, "candidates", waiting)
    call(ports, partial(decide, grace=timedelta(microseconds=1)), first)
    assert result(ports, waiting).reason == "not_listed"
    recheck_cases(ports)
    assert sum(row.topic == "candidates" for row in rows(ports, tables.outbox)) == 2
    call(ports, decide, first)
    set_list(ports, A, B)
    found = explanations.explanation_of(ports, "yyz", waiting)
    assert (found.awb, found.candidates[0].is_listed, found.candidates[0].is_in_grace) == (A, False, True)
    assert "within its grace period" in "\n".join(explanation_text.in_words(found))


def test_an_added_number_releases_its_waiting_case(embedded):
    waiting = decided(embedded, A)
    do(embedded, lists.add, AwbList({A}))
    assert recheck_cases(embedded)
    call(embedded, decide, latest(embedded, "candidates", waiting))
    assert result(embedded, waiting).awb == A


def test_a_file_is_taken_only_once_it_is_the_same_on_two_looks(watched):
    watched.write(A, B)  # cut short
    assert watched.look() == {A, B, C}
    watched.write(A, B, C, D)
    assert (watched.look(), watched.look()) == ({A, B, C}, {A, B, C, D})
    assert len(rows(watched.ports, tables.list_versions)) == 2
    watched.look()
    assert (metric("numbers"), metric("file_refused"), metric("age_seconds") > 0) == (4, 0, True)


def test_a_missing_or_broken_file_keeps_the_list_and_is_counted_once(watched):
    before = metric("refusals_total", cause="unusable")
    for spoil, cause in ((watched.path.unlink, "no such file"), (partial(watched.path.write_bytes, b"PK\3\4"), "half")):
        spoil()
        assert (watched.look(4), metric("file_refused")) == ({A, B, C}, 1)
        assert cause in do(watched.ports, list_import.state).watched.trouble
    assert metric("refusals_total", cause="unusable") == before + 2
    watched.write(A, B, C)
    assert (watched.look(3), metric("file_refused")) == ({A, B, C}, 0)


def test_confirming_takes_exactly_what_was_refused(watched):
    ports = watched.ports
    watched.write(D)
    assert watched.look(3) == {A, B, C}
    first = do(ports, refusals.last).confirm_id
    watched.write(E)
    watched.look(2)
    with pytest.raises(Refused, match="Another list"):
        do(ports, list_ops.confirm, first, "ann")
    watched.write(A)
    do(ports, list_ops.confirm, do(ports, refusals.last).confirm_id, "ann")
    assert (live(ports), do(ports, list_import.state).watched.trouble) == ({E}, None)
    with pytest.raises(Refused, match="No list"):
        do(ports, list_ops.confirm, None, "ann")


def test_a_newer_list_ends_the_chance_to_confirm_an_older(embedded):
    for numbers in ({A, B}, {C}, {A, D}):
        do(embedded, list_import.replace, AwbList(numbers), ListSource())
    with pytest.raises(Refused, match="No list"):
        do(embedded, list_ops.confirm, None, "ann")
    assert live(embedded) == {A, D}


def test_a_reload_keeps_what_was_added_by_hand_until_the_file_has_had_it(watched):
    do(watched.ports, lists.add, AwbList({D, E}))
    watched.write(A, B, D)
    assert watched.look(2) == {A, B, D, E}
    watched.write(A, B)
    assert watched.look(2) == {A, B, E}
    do(watched.ports, list_import.replace, AwbList({A, B}), ListSource())
    assert live(watched.ports) == {A, B}


def test_replicas_give_one_verdict_and_an_older_look_cannot_commit(watched):
    ports, before = watched.ports, metric("refusals_total", cause="removes_most")
    stale = do(ports, list_watches.get)
    watched.write(D)
    with ThreadPoolExecutor(3) as threads:
        replicas = [ListWatcher(Limits(), 0) for _ in range(3)]
        for _ in range(3):
            list(threads.map(lambda replica: (replica.tick(ports), replica.polls.wait(90)), replicas))
    assert metric("refusals_total", cause="removes_most") == before + 1
    with ports.database.transaction() as db:
        assert not list_watches.claim(db, stale)


def test_a_reload_on_request_refuses_a_file_that_is_still_growing(embedded, tmp_path, monkeypatch):
    set_list(embedded, A, B, C)
    file = Watched(embedded, tmp_path / "awbs.csv")
    file.write(A, B)
    monkeypatch.setattr(list_watcher.time, "sleep", lambda _: file.write(A, B, C, D))
    assert "still being written" in list_watcher.reload(embedded, Limits(), "yyz").why
    assert list_watcher.reload(embedded, Limits(), "yyz").added == 1


def test_a_hung_share_is_an_alarm_that_holds_up_no_other_sites_list(embedded, tmp_path, monkeypatch):
    def copy(path, to, copy=list_watcher._copy):
        if path.name == "hung.csv":
            answers.wait(90)
        copy(path, to)

    def is_alarmed():
        return REGISTRY.get_sample_value("awbflow_list_file_refused", {"site": "lej"})

    answers, file = Event(), Watched(embedded, tmp_path / "awbs.csv")
    monkeypatch.setattr(list_watcher, "_copy", copy)
    monkeypatch.setattr(list_watcher, "_HUNG_AFTER", 0)
    file.write(A)
    with embedded.database.transaction() as db:
        list_watches.start(db, "lej", str(tmp_path / "hung.csv"), Layout())
    with working(embedded, list_watcher.stage(Settings(list_poll_seconds=0.05))):
        eventually(lambda: live(embedded) == {A} and is_alarmed(), seconds=60)
        answers.set()


def test_in_a_cluster_the_command_has_ingress_read_the_file(cluster, cluster_settings, tmp_path):
    file = Watched(cluster, tmp_path / "awbs.csv")
    with working(cluster, list_watcher.stage(Settings(list_poll_seconds=3600))):
        assert "no such file" in list_watch.reload(cluster, cluster_settings, "yyz").why
        file.write(A, B)
        assert list_watch.reload(cluster, cluster_settings, "yyz").added == 2
