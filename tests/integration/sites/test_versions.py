"""Which version decides a file, and finding the decisions that a version has touched."""

import json
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.sites import Site, TimeBasis
from awbflow.sites import policies, store as sites
from awbflow.submissions import store as submissions
from awbflow_cli.options import site_options
from awbflow_match.decide.recheck import recheck_cases, release_stopped
from awbflow_match.decide.stage import decide
from tests.support.basics import publish, result, rows
from tests.support.stages import ONE, TWO, call, decided, latest, set_list


def pins(ports, submission_id):
    with ports.database.reading() as db:
        return decisions.current(db, submissions.get(db, "yyz", submission_id)).pins


def decide_again(ports, submission_id):
    call(ports, decide, latest(ports, "candidates", submission_id))
    return result(ports, submission_id)


def test_receipt_picks_the_policy_however_late_the_file_is_decided(ports):
    set_list(ports, TWO)
    early = decided(ports, ONE)
    publish(ports, "automation.mode=suggest", effective_at=now())
    publish(ports, "automation.mode=shadow", effective_at=now() + timedelta(hours=1))
    set_list(ports, ONE, TWO)
    recheck_cases(ports)

    first, second = decide_again(ports, early), result(ports, decided(ports, TWO))
    assert (first.status, second.reason) == ("matched", "not_automated")
    assert [(pins(ports, one.id).policy, pins(ports, one.id).policy_at) for one in (first, second)] == [
        (1, first.received_at),
        (2, second.received_at),
    ]


def test_by_day_a_version_waits_for_the_sites_next_midnight(embedded):
    set_list(embedded, ONE)
    with embedded.database.transaction() as db:
        sites.change(db, replace(sites.get(db, "yyz"), zone="Asia/Tokyo", time_basis=TimeBasis.DAY))
    publish(embedded, "automation.mode=suggest", effective_at=now())
    found = pins(embedded, decided(embedded, ONE))
    assert (found.policy, found.policy_at.hour, found.policy_at.minute) == (1, 15, 0)


def test_a_day_starts_at_the_sites_midnight_when_the_clocks_change():
    site = Site("yyz", {}, zone="America/Toronto", time_basis=TimeBasis.DAY)
    assert site.policy_instant(datetime(2026, 3, 9, 3, tzinfo=UTC)) == datetime(2026, 3, 8, 5, tzinfo=UTC)


def test_a_back_dated_version_leaves_what_was_known_then_on_record(ports, command):
    command("policy", "set", "loss.review=2", "--effective", "2h", "--why", "dearer clerks", "--by", "Ana")
    before = now()
    said = command("policy", "set", "loss.review=3", "--replacing", 2)
    assert "awbflow impact --policy 2" in said

    assert "review = 3" in command("policy", "show", "--at", "1h")
    assert "review = 2" in command("policy", "show", "--at", "1h", "--known-at", before.isoformat())
    assert "review = 1" in command("policy", "show", "--at", "3h")
    assert command("policy", "diff", 1, 3).strip() == "loss.review: 1.0 -> 3.0"
    assert [line.split()[0] for line in command("policy", "versions").splitlines()[1:]] == ["1", "2", "3*"]
    with ports.database.reading() as db:
        assert len(policies.history(db, "lej")) == 1


def test_what_is_shown_can_be_edited_and_published_and_a_bad_one_leaves_no_version(ports, command, tmp_path):
    file = tmp_path / "policy.toml"
    file.write_text(shown := command("policy", "show"))
    assert "Nothing was published" in command("policy", "publish", file)
    file.write_text(shown.replace('"shipped"', '"0123456789ab"'))
    with pytest.raises(Refused, match="no calibrator"):
        command("policy", "publish", file)
    file.write_text(shown.replace('"automatic"', '"shadow"'))
    assert "Version 2 takes effect" in command("policy", "publish", file)
    assert [row.version for row in rows(ports, tables.policies) if row.site == "yyz"] == [1, 2]


def test_the_switch_holds_files_received_before_it_and_resuming_files_them(ports, command):
    set_list(ports, TWO)
    waiting = decided(ports, ONE)
    command("policy", "stop", site=None)
    set_list(ports, ONE)
    recheck_cases(ports)
    assert (decide_again(ports, waiting).reason, pins(ports, waiting).all_to_review) == ("all_to_review", True)
    assert not release_stopped(ports)

    command("policy", "resume")
    assert release_stopped(ports)
    assert not release_stopped(ports)
    assert decide_again(ports, waiting).awb == ONE


def test_impact_finds_decisions_by_policy_list_model_and_time(ports, command):
    def found(*options, site="yyz"):
        printed = command("impact", "--json", *options, site=site)
        return [(one["submission_id"], one["version"]) for one in map(json.loads, printed.splitlines())]

    set_list(ports, ONE)
    first, unlisted = decided(ports, ONE), decided(ports, TWO)
    publish(ports, "loss.review=2", effective_at=(turn := now()))
    set_list(ports, ONE, TWO)
    recheck_cases(ports)
    decide_again(ports, unlisted)
    last = decided(ports, ONE, content=b"more")

    assert found("--policy", 1) == [(first, 1), (unlisted, 2)]
    assert found("--policy", 2) == [(last, 1)]
    assert found("--list-version", 1) == [(first, 1)]
    assert found("--list-version", 1, "--superseded") == [(first, 1), (unlisted, 1)]
    assert found("--from", turn.isoformat()) == [(unlisted, 2), (last, 1)]
    assert found("--to", turn.isoformat()) == [(first, 1)]
    assert [len(found("--model", one)) for one in ("text", "v1", pins(ports, last).calibrator, "ppocr")] == [3, 3, 3, 0]
    assert found("--policy", 1, site="lej") == []
    assert "Decisions: 2 (2 matched)" in command("impact", "--policy", 1)
    assert len(found("--model", "shipped")) == 3
    for slip in (("--policy", 9), ("--list-version", 9), ("--from", "1h", "--to", "2h")):
        with pytest.raises(Refused):
            found(*slip)


def test_explain_gives_the_terms_of_a_decision_and_those_that_it_superseded(ports, command):
    publish(ports, "loss.wrong_acceptance=25")
    set_list(ports, TWO)
    case = decided(ports, ONE)
    set_list(ports, ONE)
    recheck_cases(ports)
    decide_again(ports, case)
    words, (first, last) = command("explain", case), rows(ports, tables.decisions)
    assert "list version 2 and policy version 2, in force at" in words
    assert "Up to 0.04 passes, and from 0.875 the number is rejected." in words
    assert f"Decision 2 was made at {last.decided_at.astimezone(UTC):%F %T} UTC." in words
    assert (
        f"{first.decided_at.astimezone(UTC):%T} UTC by system under policy version 2, and is superseded: not_listed."
        in words
    )
    assert [one["version"] for one in json.loads(command("explain", case, "--json"))["decisions"]] == [1, 2]


def test_a_suggested_command_keeps_a_folder_as_one_word():
    folder = Path("Ann's station; $HOME")
    assert shlex.split(site_options("yyz", folder)) == ["--site", "yyz", "--out", str(folder)]
