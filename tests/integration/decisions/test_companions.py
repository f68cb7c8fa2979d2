"""A PDF's attachments and a mail's text follow a person's decision on what they came with."""

import pytest

from awbflow.db import tables
from awbflow.domain.decisions import Filing
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.operations import review
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow_match.replay.rebuild import rebuild_all
from devstack.samples import awb, invoice
from tests.support.attachments import CERTIFICATE, STACK, STRANGERS, carrying
from tests.support.basics import eventually, publish, result, rows
from tests.support.containers import eml, zipped
from tests.support.families import A, B
from tests.support.mail_texts import INSTRUCTION, mail
from tests.support.station import Station

TEXT, PAPER, UNLISTED, CHANGED = "mail text.pdf", CERTIFICATE[0], awb(3), "came_with_changed"
BARE, OF_A = invoice(None, seed=1), invoice(A, seed=1)


def decide(ports, submission_id, to=None, pages=()):
    with ports.database.transaction() as db:
        version = submissions.get(db, "yyz", submission_id).version
        ruling = ManualDecision(version, (Filing(to, pages),) if to else (), "the shipper rang")
        return review.decide(db, sites.get(db, "yyz"), submission_id, ruling, "ann")


def mailed(body, *attached, subject="Documents"):
    return mail(body, *attached, subject=subject).as_bytes()


def test_they_follow_a_filing_a_refiling_and_a_withdrawal(post):
    inner = "inner.pdf", carrying(CERTIFICATE[1], CERTIFICATE)
    post.take(mailed(INSTRUCTION, ("a.pdf", carrying(BARE, inner))))
    for to in A, B, None, A:
        decided = decide(post.ports, post.id_of("a.pdf"), to)
        assert (post.said("inner.pdf", PAPER, TEXT), decided.warnings) == ([to or CHANGED] * 3, [])
    with post.ports.database.reading() as db:
        submission = submissions.get(db, "yyz", post.id_of(PAPER))
    assert [one.result for one in rebuild_all(post.ports, submission)] == ["same", *["skipped"] * 4]
    (document,) = result(post.ports, submission.id).documents
    assert (document.tie.kind, document.tie.submission) == ("attached", post.id_of("inner.pdf"))


FILED_UNDER_B = {
    "unlisted": (carrying(invoice(UNLISTED), CERTIFICATE), {PAPER: B}),
    "by its invoice number": (carrying(OF_A, ("b.pdf", invoice(None, seed=1, pages=2))), {"b.pdf": B}),
    "with its own number": (carrying(OF_A, ("b.pdf", invoice(A, seed=2))), {"b.pdf": A}),
    "with its own name": (carrying(OF_A, (f"{A}.pdf", CERTIFICATE[1])), {f"{A}.pdf": A}),
    "other parties' invoice": (carrying(BARE, ("b.pdf", STRANGERS)), {"b.pdf": "no_number"}),
    "zipped with another's": (
        carrying(OF_A, ("z.zip", zipped(CERTIFICATE, ("b.pdf", invoice(A, seed=2))))),
        {PAPER: CHANGED, "b.pdf": A},
    ),
    "by the subject": (eml(("a.pdf", carrying(BARE, CERTIFICATE)), subject=f"AWB {A}"), {PAPER: B}),
    "a text": (mailed(INSTRUCTION, ("a.pdf", OF_A)), {TEXT: B}),
    "a text with the old number": (mailed(f"For AWB {A} the value is wrong.", ("a.pdf", OF_A)), {TEXT: CHANGED}),
    "a text about another": (mailed(f"The value on AWB {A} is wrong.", ("a.pdf", BARE)), {TEXT: "no_tie"}),
    "a text with more open": (mailed(INSTRUCTION, ("a.pdf", BARE), ("b.pdf", STRANGERS)), {TEXT: "no_tie"}),
    "a text with more staying": (mailed(INSTRUCTION, ("a.pdf", OF_A), ("b.pdf", invoice(A, seed=2))), {TEXT: A}),
}


@pytest.mark.parametrize("arrival", FILED_UNDER_B)
def test_only_what_has_nothing_else_to_go_by_follows(small_post, arrival):
    content, wanted = FILED_UNDER_B[arrival]
    small_post.take(content, "a.pdf" if content.startswith(b"%PDF") else "m.eml")
    decide(small_post.ports, small_post.id_of("a.pdf"), B)
    assert small_post.said(*wanted) == list(wanted.values())


def test_an_attachment_follows_only_its_own_page_of_a_stack(small_post):
    stack = small_post.take(carrying(carrying(STACK, CERTIFICATE, page=1), ("b.pdf", CERTIFICATE[1]), page=2), "a.pdf")
    decide(small_post.ports, stack, UNLISTED, (2,))
    assert small_post.said(PAPER, "b.pdf") == [A, UNLISTED]


def test_one_that_a_person_has_decided_stays(small_post):
    carrier = small_post.take(carrying(BARE, CERTIFICATE), "a.pdf")
    decide(small_post.ports, small_post.id_of(PAPER), A)
    decide(small_post.ports, carrier, B)
    assert small_post.said(PAPER) == [A]


def test_one_that_is_read_after_the_refiling_follows_too(post):
    decide(post.ports, post.take(carrying(OF_A, CERTIFICATE), "a.pdf", but=[PAPER]), B)
    post.work()
    assert post.said(PAPER) == [B]


def test_it_waits_for_the_second_person(small_post):
    publish(small_post.ports, "people.two_for=override_list")
    carrier = small_post.take(carrying(BARE, CERTIFICATE), "a.pdf")
    decide(small_post.ports, carrier, UNLISTED)
    assert small_post.said(PAPER) == ["no_number"]
    with small_post.ports.database.transaction() as db:
        review.approve(db, "yyz", carrier, "bo")
    assert small_post.said(PAPER) == [UNLISTED]


def test_a_refiling_takes_along_what_resends_added_and_prints_each_page_once(embedded, tmp_path):
    station, first = Station(embedded, tmp_path), carrying(OF_A, CERTIFICATE)
    resends = {
        "a.pdf": first,
        "same.pdf": first,
        "more.pdf": carrying(first, ("b.pdf", invoice(None, seed=1, pages=2))),
    }

    def kept():
        standing = {one.id: one.awb for one in rows(embedded, tables.filings) if not one.withdrawn_at}
        screened = [one for one in rows(embedded, tables.screenings) if one.filing_id in standing]
        return len(screened) == 7 and sorted(standing[one.filing_id] for one in screened if one.kept_pages)

    with station.live(delivering=True):
        for name, content in resends.items():
            station.take(name, content)
        eventually(lambda: kept() == [A] * 3)
        decide(embedded, station.ids["a.pdf"], B)
        eventually(lambda: kept() == [B] * 3)
    assert {one.status for one in rows(embedded, tables.submissions)} == {"matched"}
