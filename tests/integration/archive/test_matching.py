"""Unlisted numbers through the decide stage, on both databases."""

import hashlib
from contextlib import closing
from datetime import timedelta

import msgspec
import pytest
from msgspec import structs
from sqlalchemy import update

from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.archive import Answer, ArchiveAnswer, each_of
from awbflow.domain.decisions import Recommendation
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.replays import Result
from awbflow.infra.messages.events import Rendered
from awbflow.infra.settings import Settings
from awbflow.lists import store as lists
from awbflow.replays import replay_items
from awbflow.sites import store as sites
from awbflow.submissions.derivatives import Derivatives
from awbflow_admin import explanations
from awbflow_admin.wiring import Service
from awbflow_cli.output import explanation_text
from awbflow_match.decide import archive_answers, archive_lookup, stage as decide
from awbflow_match.extract.stage import extract
from awbflow_match.rules.unlisted import answer_for_replay
from devstack.archive import Document, Reply
from tests.support.archive import ONE, THREE, TWO, changed
from tests.support.basics import emitted, eventually, publish, receive, result, rows
from tests.support.readings import barcode, readings, text
from tests.support.stages import call, call_until_done, latest, set_list
from tests.support.station import Station

HELD, VOUCHED = ("needs_review", "not_listed", None), ("matched", None, "archive")


def archived(name, days_ago=1):
    return Document(name, b"", archived_at=now() - timedelta(days=days_ago))


class Desk:
    def __init__(self, ports, stage):
        self.ports, self.stage = ports, stage

    def configure(self, site):
        with self.ports.database.transaction() as db:
            old = sites.get(db, site.name)
            sites.change(db, structs.replace(old, archive=site.archive, secrets=site.secrets))

    def submit(self, number, site="yyz", *, more=()):
        submission_id = receive(self.ports, number.encode(), site=site)
        derivatives = Derivatives(self.ports, site, sha256 := hashlib.sha256(number.encode()).hexdigest())
        pages = ([text(f"AWB {one}"), barcode(one)] for one in (number, *more))
        derivatives.store({(key := derivatives.key("text.json")): readings(*pages)[0]})
        call(self.ports, extract, Rendered(submission_id, sha256, "clean", (key,), ()), site)
        self.decide(submission_id, site)
        return submission_id

    def decide(self, submission_id, site="yyz"):
        call_until_done(self.ports, self.stage.handle, latest(self.ports, "candidates", submission_id), site)

    def outcome(self, submission_id, site="yyz"):
        found = result(self.ports, submission_id, site)
        return found.status, found.reason, found.method

    def explained(self, submission_id):
        return "\n".join(explanation_text.in_words(explanations.explanation_of(self.ports, "yyz", submission_id)))

    def resent(self, submission_id):
        self.stage.tick(self.ports)
        return sum(one.submission_id == submission_id for _, one in emitted(self.ports, "candidates")) - 1


@pytest.fixture
def desk(ports, site, stand_in):
    stand_in.hold(ONE, archived("a"))
    with closing(decide.stage(Settings(archive_rest_seconds=0.01, archive_timeout_seconds=60))) as stage:
        (desk := Desk(ports, stage)).configure(site)
        yield desk


def test_a_number_that_the_archive_knows_is_filed_and_the_answer_is_pinned(ports, desk, stand_in, site):
    first, second, elsewhere = desk.submit(ONE), desk.submit(ONE), desk.submit(ONE, "lej")
    assert (desk.outcome(first), desk.outcome(second), desk.outcome(elsewhere, "lej")) == (VOUCHED, VOUCHED, HELD)
    assert (latest(ports, "matched", first).awb, len(stand_in.requests)) == (ONE, 1)

    desk.configure(changed(site, company="FXG"))
    assert desk.outcome(desk.submit(ONE)) == HELD
    desk.configure(changed(site, matches_unlisted=False))
    assert (desk.outcome(desk.submit(ONE)), len(stand_in.requests)) == (HELD, 2)
    desk.configure(structs.replace(site, archive=None))
    words = desk.explained(first)
    assert f"Filed under {ONE}, on the archive's word." in words
    assert "the archive had documents for it" in words
    assert f"{ONE}  won: it is not on the list, but the archive knows it" in words


def test_without_recent_documents_there_the_number_is_only_proposed(ports, desk, stand_in, site):
    stand_in.hold(TWO, archived("old", 400), archived("newer", 20))
    stand_in.hold(THREE, Document("undated", b""))
    assert [desk.outcome(desk.submit(awb)) for awb in (TWO, THREE)] == [HELD] * 2
    assert [[one["awb"] for one in row.proposals] for row in rows(ports, tables.decisions)] == [[TWO], [THREE]]
    desk.configure(changed(site, recent_days=30))
    assert desk.outcome(desk.submit(TWO)) == VOUCHED


def test_a_yes_without_a_date_is_asked_again_if_kept_and_files_nothing_new_if_pinned(ports, desk, stand_in, site):
    stand_in.hold(TWO, archived("old", 400))
    undated = ArchiveAnswer(TWO, Answer.YES, "FXE", now())  # as release 0.1.0 made them
    with ports.database.transaction() as db:
        archive_answers.store(db, "yyz", site.archive, undated)
    assert (desk.outcome(desk.submit(TWO)), len(stand_in.requests)) == (HELD, 1)
    assert answer_for_replay(undated, Recommendation(Status.MATCHED)) == undated
    assert answer_for_replay(undated, Recommendation(Status.NEEDS_REVIEW)).is_dormant


def test_each_unlisted_number_of_a_stack_is_asked_about_and_pinned(ports, desk, stand_in):
    stand_in.hold(THREE, archived("c"))
    stack = desk.submit(ONE, more=(TWO, THREE))
    found = result(ports, stack)
    assert ([(one.awb, one.pages) for one in found.filings], found.open_pages) == ([(ONE, [1]), (THREE, [3])], [2])
    (made,) = rows(ports, tables.decisions)
    pinned = each_of(msgspec.convert(made.pins["archive"], ArchiveAnswer))
    assert [(one.value, one.answer) for one in pinned] == [(ONE, "yes"), (TWO, "no"), (THREE, "yes")]


def test_a_stack_whose_time_is_up_is_decided_and_gets_further_in_each_round(ports, desk, stand_in, monkeypatch):
    monkeypatch.setattr(archive_lookup, "_SECONDS_PER_FILE", 0)
    stand_in.hold(THREE, archived("c"))
    stack = desk.submit(ONE, more=(TWO, THREE))
    for rounds in 1, 2:
        assert (result(ports, stack).open_pages, desk.resent(stack)) == ([2, 3], rounds)
        desk.decide(stack)
    assert (result(ports, stack).open_pages, desk.resent(stack), len(stand_in.requests)) == ([2], 2, 3)


def test_the_archives_word_does_not_undo_a_removal_by_hand(ports, desk, stand_in):
    set_list(ports, ONE, TWO)
    with ports.database.transaction() as db:
        lists.remove(db, "yyz", {ONE})
    assert (desk.outcome(desk.submit(ONE)), stand_in.requests) == (HELD, [])


def test_no_is_kept_briefly_and_yes_for_longer(ports, desk, stand_in):
    known, held = desk.submit(ONE), desk.submit(TWO)
    assert "the archive had no documents for it" in desk.explained(held)
    stand_in.hold(TWO, archived("b"))
    assert (desk.outcome(desk.submit(TWO)), desk.resent(held), desk.resent(known)) == (HELD, 0, 0)
    with ports.database.transaction() as db:
        for row in db.execute(tables.archive_answers.select()).all():
            sooner = row.expires_at - timedelta(minutes=10)
            db.execute(update(tables.archive_answers).filter_by(awb=row.awb).values(expires_at=sooner))
        archive_answers.prune(db)
    assert [row.awb for row in rows(ports, tables.archive_answers)] == [ONE]
    assert [desk.outcome(desk.submit(awb)) for awb in (ONE, TWO)] == [VOUCHED] * 2
    assert len(stand_in.requests) == 3


def test_unknown_is_not_kept_and_is_asked_again_when_the_archive_is_back(ports, desk, stand_in):
    stand_in.faults["metadata"] = Reply(503)
    known, unknown, set_aside = desk.submit(ONE), desk.submit(TWO), desk.submit(ONE)
    with ports.database.transaction() as db:
        decisions.quarantine(db, "yyz", set_aside, Reason.PROCESSING_FAILED)
    assert (desk.outcome(known), rows(ports, tables.archive_answers)) == (HELD, [])
    assert "gave no answer (archive_unreachable)" in desk.explained(known)
    asked = len(stand_in.requests)
    eventually(lambda: desk.resent(known) or len(stand_in.requests) > asked + 1)
    assert desk.resent(known) == 0

    stand_in.faults.clear()
    eventually(lambda: desk.resent(known) and desk.resent(unknown))
    for submission_id in known, unknown:
        desk.decide(submission_id)
    assert (desk.outcome(known), desk.outcome(unknown)) == (VOUCHED, HELD)
    assert "had no documents" in desk.explained(unknown)
    assert [desk.resent(one) for one in (known, unknown, set_aside)] == [1, 1, 0]
    assert rows(ports, tables.archive_questions) == []


def test_while_it_is_off_not_even_a_kept_answer_counts(ports, desk, stand_in, site):
    desk.submit(ONE)
    desk.configure(changed(site, enabled=False))
    held, listed = desk.submit(ONE), desk.submit(TWO)
    assert (desk.outcome(held), desk.resent(held)) == (HELD, 0)
    set_list(ports, TWO)
    desk.decide(listed)
    assert (desk.outcome(listed), len(stand_in.requests)) == (("matched", None, "text"), 1)
    assert [row.submission_id for row in rows(ports, tables.archive_questions)] == [held]
    desk.configure(site)
    eventually(lambda: desk.resent(held))
    desk.decide(held)
    assert desk.outcome(held) == VOUCHED


def test_no_connection_is_held_while_the_archive_is_asked(ports, desk, stand_in):
    held, reply_to = [], stand_in.reply_to
    stand_in.reply_to = lambda request: held.append(ports.database.engine.pool.checkedout()) or reply_to(request)
    assert (desk.outcome(desk.submit(ONE)), held) == (VOUCHED, [0])


def test_a_corrected_replay_files_nothing_under_a_number_since_removed_by_hand(ports, desk, tmp_path):
    publish(ports, "automation.mode=suggest")
    set_list(ports, TWO, THREE)
    removed, kept = desk.submit(TWO), desk.submit(THREE)
    publish(ports, "automation.mode=automatic")
    station = Station(ports, tmp_path)
    with ports.database.transaction() as db:
        lists.remove(db, "yyz", {TWO})
    with station.lane([Service.MATCH]):
        station.confirm(station.replay("corrected"))
        assert station.do(replay_items.count, station.replay("original"), Result.SAME) == 2
    assert [desk.outcome(one)[0] for one in (removed, kept)] == ["needs_review", "matched"]


def test_replays_go_by_the_pinned_answer_and_never_ask(ports, desk, stand_in, tmp_path):
    publish(ports, "automation.mode=suggest")
    known, unknown = desk.submit(ONE), desk.submit(TWO)
    stand_in.hold(TWO, archived("b"))
    publish(ports, "automation.mode=automatic")
    station, asked = Station(ports, tmp_path), len(stand_in.requests)  # with a list that has both
    with station.lane([Service.MATCH]):
        station.confirm(station.replay("corrected"))
        assert station.do(replay_items.count, station.replay("original"), Result.SAME) == 2
    assert (desk.outcome(known), desk.outcome(unknown), len(stand_in.requests)) == (VOUCHED, HELD, asked)
