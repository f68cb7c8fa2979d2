"""The files of one mail or ZIP file are decided together, whichever of them is read first."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from itertools import permutations
from threading import Barrier

import pytest
from sqlalchemy import delete, update

from awbflow.db import tables
from awbflow.decisions import manual_review, store as decisions
from awbflow.domain import families
from awbflow.domain.decisions import Filing
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import Policy
from awbflow.infra.settings import Settings
from awbflow.operations import review
from awbflow.sites import store as sites
from awbflow.submissions import family_progress, store as submissions
from awbflow_admin import explanations
from awbflow_admin.identify import Identifier, terms_of
from awbflow_match.decide.membership import Sweeper
from awbflow_match.decide.recheck import recheck_cases
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.replay.rebuild import rebuild_all
from devstack.samples import awb, invoice, scanned, waybill
from tests.support.basics import result, rows
from tests.support.containers import eml, message, zipped
from tests.support.erasure import erase
from tests.support.families import A, B
from tests.support.stages import set_list
from tests.support.station import Station

# These have one invoice number.
BARE = ("bare.pdf", invoice(None, seed=1))
NUMBERED = ("numbered.pdf", invoice(A, seed=1, pages=2))
RIVAL = ("rival.pdf", invoice(B, seed=1, pages=3))
LATE = awb(7)


def replayed(ports, submission_id):
    with ports.database.reading() as db:
        submission = submissions.get(db, "yyz", submission_id)
    return [one.note or one.result for one in rebuild_all(ports, submission)]


def mail_saying(text, *attachments, **headers):
    mail = message(*attachments, **headers)
    mail.get_body().set_content(text)
    return mail.as_bytes()


def test_a_file_waits_for_its_relatives_and_pins_them(post):
    post.take(eml(BARE, NUMBERED), but=["numbered.pdf"])
    assert (post.said("bare.pdf"), len(post.unhandled())) == (["pending"], 1)
    post.work()
    assert post.said("bare.pdf", "numbered.pdf") == [A, A]
    explained = explanations.explanation_of(post.ports, "yyz", post.id_of("bare.pdf"))
    assert explained.decisions[0].outcome.documents[0].tie.submission == post.id_of("numbered.pdf")
    assert list(explained.pins.relatives) == [post.id_of("numbered.pdf")]
    assert replayed(post.ports, post.id_of("bare.pdf")) == ["same"]
    erase(post.ports, post.id_of("numbered.pdf"))
    assert replayed(post.ports, post.id_of("bare.pdf")) == ["a file that came with it has been erased"]


@pytest.mark.parametrize("order", list(permutations(["bare.pdf", "numbered.pdf", "inner.zip"])))
def test_a_rival_in_an_inner_container_is_seen_in_any_order(small_post, order):
    small_post.take(eml(BARE, NUMBERED, ("inner.zip", zipped(RIVAL))), but=order)
    for done in range(1, 4):
        small_post.work(but=order[done:])
    assert small_post.said("bare.pdf", "numbered.pdf", "rival.pdf") == ["several_ties", A, B]


def test_two_replicas_that_finish_at_once_wake_the_third(post, monkeypatch):
    post.take(zipped(BARE, NUMBERED, RIVAL), "all.zip", but=["numbered.pdf", "rival.pdf"])
    for _ in "rendering", "extracting":
        for one in post.unhandled():
            post.handle(*one)
    both, record = Barrier(1 if post.ports.database.is_sqlite else 2, timeout=30), family_progress.record

    def record_together(*arguments, **options):
        both.wait()
        record(*arguments, **options)

    with monkeypatch.context() as racing, ThreadPoolExecutor(2) as replicas:
        racing.setattr(family_progress, "record", record_together)
        list(replicas.map(lambda one: post.handle(*one), post.unhandled()))
    assert [event.submission_id for *_, event in post.unhandled()] == [post.id_of("bare.pdf")]


def give_up(ports, submission_id):
    with ports.database.transaction() as db:
        decisions.quarantine(db, "yyz", submission_id, Reason.PROCESSING_FAILED)


def decide_as_0_1_0(ports, submission_id):
    with ports.database.transaction() as db:
        db.execute(update(tables.submissions).filter_by(id=submission_id).values(status="matched"))
    Sweeper().tick(ports)


@pytest.mark.parametrize(
    ("lose", "why"),
    [(give_up, "processing_failed"), (erase, "lost_from_store"), (decide_as_0_1_0, "processing_incomplete")],
)
def test_a_relative_that_is_never_read_holds_nobody_up_and_might_be_another_shipments(post, lose, why):
    post.take(eml(BARE, RIVAL, subject=f"AWB {A}"), but=["rival.pdf"])
    lose(post.ports, post.id_of("rival.pdf"))
    post.work(but=["rival.pdf", ""])
    explained = explanations.explanation_of(post.ports, "yyz", post.id_of("bare.pdf"))
    assert (explained.status, list(explained.pins.unread_relatives.values())) == ("needs_review", [why])


def test_a_case_is_decided_again_when_its_relative_is_read_after_all(post):
    post.take(eml(BARE, NUMBERED), but=["numbered.pdf"])
    give_up(post.ports, post.id_of("numbered.pdf"))
    post.work(but=["numbered.pdf"])
    assert post.said("bare.pdf") == ["no_number"]
    post.work()
    assert post.said("bare.pdf", "numbered.pdf") == [A, A]
    assert replayed(post.ports, post.id_of("bare.pdf")) == ["same", "same"]


@pytest.mark.parametrize(("by_hand", "expected"), [(None, LATE), (LATE, LATE), (B, "no_number")])
def test_a_case_follows_its_relatives_number_onto_the_list_unless_a_person_said_otherwise(
    small_post, by_hand, expected
):
    ports = small_post.ports
    small_post.take(eml(BARE, ("numbered.pdf", invoice(LATE, seed=1, pages=2))))
    assert small_post.said("bare.pdf", "numbered.pdf") == ["not_listed"] * 2
    if by_hand:
        with ports.database.transaction() as db:
            ruling = ManualDecision(1, (Filing(by_hand, (1, 2)),), "the shipper rang")
            manual_review.decide(db, "yyz", small_post.id_of("numbered.pdf"), ruling, "ann")
    set_list(ports, A, B, LATE)
    recheck_cases(ports)
    small_post.work()
    assert small_post.said("bare.pdf") == [expected]


def test_a_relatives_number_that_was_listed_all_along_is_no_news(small_post):
    small_post.take(eml(NUMBERED, ("other.pdf", invoice(None, seed=5))))
    set_list(small_post.ports, A, B, LATE)
    assert (recheck_cases(small_post.ports), small_post.said("other.pdf")) == (True, ["no_tie"])
    assert small_post.unhandled() == []


def test_refiling_a_file_warns_of_a_relative_that_is_tied_to_it(post):
    post.take(eml(BARE, NUMBERED))
    with post.ports.database.transaction() as db:
        ruling = ManualDecision(1, (Filing(B, ()),))
        decided = review.decide(db, sites.get(db, "yyz"), post.id_of("numbered.pdf"), ruling, "ann")
    assert decided.doubts[0].endswith(f"stays under 7946 2760 0013: page 1 of submission {post.id_of('bare.pdf')}.")


def test_the_mails_in_a_zip_file_are_no_relatives_of_each_other(small_post):
    small_post.take(zipped(("1.eml", eml(BARE)), ("2.eml", eml(NUMBERED))), "saved.zip")
    assert small_post.said("bare.pdf") == ["no_number"]


def test_in_a_large_zip_file_only_those_of_a_folder_are_relatives(small_post, monkeypatch):
    monkeypatch.setattr(families, "MOST_IN_A_FAMILY", 2)
    crowded = [
        (f"b/{name}", content)
        for name, content in (("lost.pdf", invoice(None, seed=1, pages=4)), RIVAL, ("c.pdf", waybill(B)))
    ]
    small_post.take(zipped(*((f"a/{name}", content) for name, content in (BARE, NUMBERED)), *crowded), "day.zip")
    assert small_post.said("bare.pdf", "lost.pdf") == [A, "no_number"]


def test_a_member_that_0_1_0_unpacked_is_not_filed_past_relatives_that_it_cannot_see(small_post):
    small_post.take(eml(BARE, RIVAL, subject=f"AWB {A}"), but=["bare.pdf", "rival.pdf"])
    with small_post.ports.database.transaction() as db:
        db.execute(delete(tables.family_progress))
    small_post.work()
    assert result(small_post.ports, small_post.id_of("bare.pdf")).status == "needs_review"


@pytest.mark.parametrize("first", [eml(BARE, NUMBERED), eml(BARE, subject=f"AWB {A}")], ids=["relative", "subject"])
def test_the_same_bytes_in_another_mail_do_not_follow(small_post, first):
    small_post.take(eml(("earlier.pdf", BARE[1])))
    small_post.take(first)
    assert small_post.said("earlier.pdf", "bare.pdf") == ["no_number", A]


def test_a_mails_text_ties_stays_out_of_the_database_and_is_erased(post):
    text = f"Dear Quentin,\n\nattached is the invoice for AWB {B}.\n\nOn 4 Jan 2027 at 09:00, Bo wrote:\n> AWB {A}"
    post.take(mail_saying(text, ("inner.zip", zipped(BARE))))
    assert result(post.ports, post.id_of("bare.pdf")).method == "mail_text"
    assert post.said("bare.pdf") == [B]
    assert "Quentin" not in repr([rows(post.ports, table) for table in tables.metadata.sorted_tables])
    erase(post.ports, post.id_of("bare.pdf"))
    assert not list(post.ports.objects.under("sites/yyz/derived/"))


def test_a_replys_subject_does_not_beat_its_text(small_post):
    small_post.take(mail_saying(f"Attached is the invoice for AWB {B}.", BARE, subject=f"RE: AWB {A}"))
    assert result(small_post.ports, small_post.id_of("bare.pdf")).awb != A


def test_a_zip_file_with_a_folder_for_each_shipment(small_post):
    small_post.take(
        zipped((f"{A}/x/a.pdf", invoice(None, seed=2)), (f"{B}/b.pdf", invoice(None, seed=3))), f"{A} {B}.zip"
    )
    assert small_post.said("a.pdf", "b.pdf") == [A, B]


def test_scans_in_a_mail_are_decided_alike_by_the_workers_and_by_identify(ports, tmp_path):
    members = (
        ("bare.pdf", scanned(BARE[1])),
        ("numbered.pdf", scanned(invoice(A, seed=1))),
        ("sums.xls", b"\1 no paper"),
    )
    station, mail = Station(ports, tmp_path), eml(*members)
    with station.live():
        station.take("mail.eml", mail)
    decided = {row.name: result(ports, row.id) for row in rows(ports, tables.submissions)}
    with closing(Identifier(Settings(), terms_of(Policy()), ListSnapshot({A, awb(3)}))) as identifier:
        identified = identifier.identify("mail.eml", BytesIO(mail))
    assert [decided[name].awb for name, _ in members] == [A, A, None]
    assert {one.file: one.outcome.status for one in identified} == {name: one.status for name, one in decided.items()}
