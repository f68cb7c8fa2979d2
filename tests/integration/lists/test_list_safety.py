"""A stalled or unchanged file undoes nothing, and a removal by hand takes effect at once."""

from datetime import timedelta

import pytest
from hypothesis import given, strategies as st
from sqlalchemy import null, update

from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.domain.limits import Limits
from awbflow.domain.shipment_list import AwbList, FileOutline, Layout, ListSource, Urgency, Way
from awbflow.lists import list_import, list_watches, refusals, store as lists
from awbflow.lists.parse.truncation import seems_cut_short
from awbflow.operations import lists as list_ops
from awbflow_admin import explanations
from awbflow_cli.commands.run import run
from awbflow_ingress import list_watcher
from awbflow_match.decide.recheck import mark_urgent_filings, recheck_cases
from devstack.samples import awb
from tests.support.api import client
from tests.support.basics import result, rows
from tests.support.list_files import read_list
from tests.support.lists import A, B, C, D, Watched, do, live, metric
from tests.support.stages import decided, queued, set_list

TEN = [awb(n) for n in range(11, 21)]
UPLOAD = ListSource(Way.CONSOLE, "newer.csv")


def export(numbers):
    return "AWB,Priority\n" + "".join(f"{number},yes\n" for number in numbers)


@pytest.fixture
def file(ports, tmp_path):
    watched = Watched(ports, tmp_path / "awbs.csv")
    watched.path.write_text(export(TEN))
    assert watched.look(2) == set(TEN)
    return watched


def restart(file):
    """What serve --awbs does."""
    do(file.ports, list_watches.start, str(file.path), Layout())
    return list_watcher.reload(file.ports, Limits(), "yyz", is_asked=False)


def test_a_restart_with_an_unchanged_file_leaves_a_newer_upload_in_force(ports, file, monkeypatch):
    monkeypatch.setattr(list_watcher, "_SECONDS_BETWEEN_HURRIED_LOOKS", 0)
    do(ports, list_import.replace, AwbList({*TEN[1:], A}), UPLOAD)
    assert (restart(file).version, file.look(2)) == (2, {*TEN[1:], A})
    file.path = file.path.rename(file.path.with_name("moved.csv"))
    assert "from newer.csv (console), stays in force" in restart(file).warnings[0]
    with ports.database.transaction() as db:  # as release 0.1.0 left it
        db.execute(update(tables.list_versions).values(followed=null()))
    assert restart(file).version == 2
    assert list_watcher.reload(ports, Limits(), "yyz").version == 3
    file.path.write_text(export([*TEN, B]))
    assert (restart(file).added, live(ports)) == (1, {*TEN, B})


def test_run_takes_its_list_again_only_if_the_file_has_changed(embedded, tmp_path, capsys):
    (path := tmp_path / "awbs.csv").write_text(export([A, B]))
    run(path, tmp_path, site="yyz")
    do(embedded, lists.remove, {A})
    run(path, tmp_path, site="yyz")
    assert (live(embedded), "stays in force" in capsys.readouterr().err) == ({B}, True)
    path.write_text(export([A, C]))
    run(path, tmp_path, site="yyz")
    assert live(embedded) == {A, C}


def test_a_file_that_stalls_adds_what_it_has_and_removes_nothing(ports, file):
    whole = export([A, *TEN[1:], B])
    for stall in len(export(TEN[:6])), len(export(TEN[:7])) - 3, len(export(TEN[:8])):
        file.path.write_text(whole[:stall])
        assert (file.look(3), metric("file_refused")) == ({A, *TEN}, 1)
        assert all(do(ports, lists.urgency, [number]).is_priority for number in TEN)
    assert "may be cut short" in do(ports, list_import.state).watched.trouble
    file.path.write_text(whole)
    assert (file.look(3), metric("file_refused")) == ({A, *TEN[1:], B}, 0)
    assert do(ports, refusals.last).confirm_id is None


def test_a_list_that_has_truly_lost_its_end_is_taken_on_a_second_export_or_a_persons_word(ports, file):
    file.path.write_text(export(TEN[:7]))
    assert file.look(2) == set(TEN)
    file.path.write_text(export([A, *TEN[:7]]))
    assert file.look(2) == {A, *TEN[:7]}
    file.path.write_text(export([A, *TEN[:4]]))
    assert file.look(2) == {A, *TEN[:7]}
    do(ports, list_ops.confirm, None, "ann")
    assert (live(ports), do(ports, list_import.state).watched.trouble) == ({A, *TEN[:4]}, None)
    file.path.write_text(export(TEN[1:4]))  # it ends as it did
    assert file.look(2) == set(TEN[1:4])


def test_a_little_shorter_raises_no_alarm_and_a_file_as_long_as_the_last_is_whole(embedded, tmp_path):
    many, file = [awb(n) for n in range(11, 51)], Watched(embedded, tmp_path / "awbs.csv")
    for numbers in many, many[:-2]:
        file.path.write_text(export(numbers))
        assert (file.look(3), metric("file_refused")) == (set(many), 0)
    assert "may be cut short" in do(embedded, list_import.state).warnings[0]
    do(embedded, list_import.replace, AwbList({*many, A, B, C}), UPLOAD)
    file.path.write_text(export([*many[1:], A]))
    assert file.look(2) == {*many[1:], A}


@given(st.permutations(range(30)), st.integers(1, 28), st.booleans())
def test_no_cut_of_a_list_in_any_order_passes_for_whole(order, rows_written, has_line_end):
    numbers = [str(n) for n in order[:rows_written]]
    whole, cut = FileOutline("a", 30, str(order[-1]), True), FileOutline("b", rows_written, numbers[-1], has_line_end)
    assert seems_cut_short(numbers, cut, set(map(str, order)), whole, None)


def test_urgency_that_the_list_gains_reaches_waiting_pages_and_cases(ports):
    set_list(ports, A, B, C, D)
    for number in A, B, C:
        queued(ports, number)
    case = decided(ports, f"{C} AWB {D}")
    assert (result(ports, case).reason, mark_urgent_filings(ports)) == ("several_numbers", False)
    soon, later = (Urgency(False, now() + timedelta(hours=hours)) for hours in (1, 9))
    do(ports, lists.replace, AwbList({A, B, C, D}, {A: Urgency(True), B: soon, C: later, D: Urgency(True)}))
    assert (recheck_cases(ports), mark_urgent_filings(ports), mark_urgent_filings(ports)) == (True, True, False)
    assert {row.awb: row.urgent for row in rows(ports, tables.batch_parts)} == {A: True, B: True, C: False}
    assert (result(ports, case).urgent, rows(ports, tables.cases)[0].routine) == (True, False)


def test_a_removal_by_hand_has_no_grace_and_earlier_decisions_keep_theirs(ports):
    set_list(ports, A, B, C)
    set_list(ports, A, C)
    in_grace = decided(ports, B)
    change = do(ports, lists.remove, {A, B, D})
    assert (change.version, change.removed, [one[-12:] for one in change.warnings]) == (3, 1, [B, D])
    assert [result(ports, decided(ports, one, content=b"later")).reason for one in (A, B)] == ["not_listed"] * 2
    assert (do(ports, lists.entry, A).removed_by_hand, do(ports, lists.remove, {A}).version) == (True, 3)
    (candidate,) = explanations.explanation_of(ports, "yyz", in_grace).candidates
    assert (result(ports, in_grace).awb, candidate.verdict, candidate.is_in_grace) == (B, "won", True)

    set_list(ports, A, C)
    set_list(ports, C)
    assert result(ports, decided(ports, A, content=b"dropped by a list")).awb == A
    assert not do(ports, lists.entry, A).removed_by_hand


def test_the_api_removes_a_number_likewise(embedded):
    set_list(embedded, A, B)
    api = client(embedded)
    assert [api.delete(f"/v1/list/numbers/{one}").json().get("removed") for one in (A, A, C)] == [1, 0, None]
    assert api.get(f"/v1/list/numbers/{A}").json()["removed_by_hand"]
    assert result(embedded, decided(embedded, A)).reason == "not_listed"


def test_a_reload_leaves_a_removed_number_off_until_its_file_has_dropped_it(ports, file):
    do(ports, lists.remove, set(TEN[:2]))
    do(ports, lists.add, AwbList({TEN[1]}))
    file.path.write_text(export([*TEN, A]))
    assert file.look(2) == {*TEN[1:], A}
    assert do(ports, lists.latest).warnings == (f"left out, as removed by hand: {TEN[0]}",)
    file.path.write_text(export([*TEN[1:], A]))
    file.look(2)
    file.path.write_text(export([*TEN, A]))
    assert file.look(2) == {*TEN, A}


def test_a_valid_number_that_ends_in_zeros_needs_no_warning(tmp_path):
    (tmp_path / "awbs.csv").write_text(f"{A}\n794600000000\n")
    listed = read_list(tmp_path / "awbs.csv")
    assert (listed.numbers, listed.warnings) == ({A, "794600000000"}, ())


def test_a_list_that_runs_out_from_its_end_is_followed_without_an_alarm(embedded, tmp_path):
    many, file = [awb(n) for n in range(11, 51)], Watched(embedded, tmp_path / "awbs.csv")
    for written, listed in (40, 40), (38, 40), (36, 36), (34, 36), (32, 32):
        file.path.write_text(export(many[:written]))
        assert (file.look(3), metric("file_refused")) == (set(many[:listed]), 0)
    for written in 20, 19:  # two exports that fail
        file.path.write_text(export(many[:written]))
        assert (file.look(3), metric("file_refused")) == (set(many[:32]), 1)


@pytest.mark.parametrize(("hours_ago", "days_later"), [(1, 0), (13, 1)])
def test_a_newer_list_does_not_put_off_a_time_of_day_that_has_just_passed(ports, tmp_path, hours_ago, days_later):
    passed = now().replace(second=0, microsecond=0) - timedelta(hours=hours_ago)
    do(ports, lists.replace, AwbList({A}, {A: Urgency(False, passed)}))
    (tmp_path / "awbs.csv").write_text(f"AWB,Cut-off\n{A},{passed:%H:%M} UTC\n{B},{passed:%H:%M} UTC\n")
    do(ports, lists.replace, read_list(tmp_path / "awbs.csv"))
    cut_offs = [do(ports, lists.urgency, [number]).cut_off for number in (A, B)]
    assert cut_offs == [passed + timedelta(days=days_later), passed + timedelta(days=1)]
