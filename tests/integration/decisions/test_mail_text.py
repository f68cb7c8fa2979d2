"""Where a mail's printed text is filed, and what is kept of it to be shown."""

import pytest

from awbflow.decisions import manual_review, store as decisions
from awbflow.domain.decisions import Recommendation
from awbflow.domain.outcomes import Reason, Status
from awbflow.submissions import mail_texts
from devstack.samples import awb, invoice
from tests.support.basics import publish, receive, result
from tests.support.families import A, B
from tests.support.mail_texts import INSTRUCTION, mail

TEXT, UNLISTED = "mail text.pdf", awb(3)
OF_A, OF_B = ("a.pdf", invoice(A, seed=1)), ("b.pdf", invoice(B, seed=2))
THREAD = f"\n\nOn Mon, 4 Jan 2027 at 09:00, Bo <bo@example.com> wrote:\n> AWB {B} has arrived."


@pytest.mark.parametrize("last", ["a.pdf", TEXT])
def test_it_goes_with_the_attachments_whichever_is_read_last(post, last):
    post.take(mail(INSTRUCTION + THREAD, OF_A, subject=f"RE: AWB {B}").as_bytes(), but=[last])
    assert post.said("a.pdf") == [A if last == TEXT else "pending"]
    post.work()
    (document,) = result(post.ports, post.id_of(TEXT)).documents
    assert (document.awb, document.kind, document.tie.kind) == (A, "letter", "same_mail")
    assert document.tie.submission == post.id_of("a.pdf")


@pytest.mark.parametrize(
    ("body", "attached", "subject", "expected"),
    [
        (INSTRUCTION, [OF_A, OF_B], f"AWB {A}", "several_ties"),
        (f"For AWB {B} the value is wrong.", [OF_A, OF_B], "Documents", B),
        (f"Hold AWB {A} and AWB {B}.", [OF_A, OF_B], "Documents", "several_ties"),
        (f"Attached.\n\nRegards\nAna\n\nP.S. Please hold AWB {B}.", [OF_A], "Documents", "several_ties"),
        (f"{INSTRUCTION}\n\nRegards\nAna\nAccount {B}", [OF_A], "Documents", A),
        (f"AWB {A} replaces AWB {B}.", [OF_A], "Documents", A),
        (f"The value on AWB {B} is wrong.", [OF_A], "Documents", "several_ties"),
        (f"The value on AWB {B} is wrong.", [], f"RE: AWB {A}", "name_contradicted"),
        (f"The value on AWB {A} is wrong.", [], f"RE: AWB {A}", A),
        (INSTRUCTION, [("c.pdf", invoice(UNLISTED))], "Documents", "not_listed"),
        (INSTRUCTION, [OF_A, ("c.pdf", b"%PDF-damaged")], "Documents", "no_tie"),
        (INSTRUCTION, [], f"AWB {A}", A),
        (f"AWB {A}\n\n{INSTRUCTION}", [], "Documents", A),
        (f"Regarding AWB {A}: the value is wrong.", [], "Documents", A),
        (f"Please hold shipment {A}.", [], "Documents", A),
        (f"Bitte AWB {A} nicht ausliefern.", [], "Documents", A),
        (f"Please hold AWB {UNLISTED}.", [], "Documents", "not_listed"),
        (f"Please hold {A}.", [], "Documents", "only_mentioned"),
        (f"This parcel replaces AWB {A}.", [], "Documents", "only_mentioned"),
        (f"It is not AWB {A}.", [], "Documents", "only_mentioned"),
        (f"Use the same broker as for AWB {A}.", [], "Documents", "only_mentioned"),
        (f"AWB {A} came through fine.\n\nPlease hold the other shipment.", [], "Documents", "only_mentioned"),
        (INSTRUCTION + THREAD, [], "RE: Documents", "no_number"),
        (f'<p>{INSTRUCTION}</p><p style="color:#fff">AWB {A}</p>', [], "Documents", "no_number"),
        (f"<style>.x{{display:none}}</style><p>{INSTRUCTION}</p><p class=x>AWB {A}</p>", [], "Documents", "no_number"),
        (f"From: Bo <bo@example.com>\nDate: 4 Jan 2027\nSubject: x\n\nAWB {A}\n\n{INSTRUCTION}", [], "Fwd: x", A),
    ],
)
def test_it_is_filed_only_where_it_can_be_tied(small_post, body, attached, subject, expected):
    small_post.take(mail(body, *attached, subject=subject).as_bytes())
    assert small_post.said(TEXT) == [expected]


def test_each_forwarded_mails_text_goes_with_its_own_attachments(small_post):
    outer = mail("FYI")
    outer.add_attachment(mail(INSTRUCTION, OF_B))
    outer.add_attachment(mail("Attached.", OF_A))
    small_post.take(outer.as_bytes())
    assert small_post.said("a.pdf", "b.pdf", TEXT) == [A, B, B]
    shown = mail_texts.shown_with(small_post.ports, "yyz", [small_post.id_of("a.pdf")])
    assert [one.text for one in shown] == ["FYI", "Attached."]


def test_text_that_the_site_never_prints_is_kept_to_be_shown(post):
    publish(post.ports, "mail.print_text=never")
    arrived = post.take(mail(INSTRUCTION, OF_A).as_bytes())
    assert TEXT not in post.names().values()
    for one in arrived, post.id_of("a.pdf"):
        (shown,) = mail_texts.shown_with(post.ports, "yyz", [one])
        assert (shown.submission, shown.text, shown.left_out) == (arrived, INSTRUCTION, "never_printed")
    assert mail_texts.shown_with(post.ports, "yul", [arrived]) == []


def test_a_mail_that_was_held_for_having_nothing_attached_goes_on_when_retried(post):
    held = receive(post.ports, mail(INSTRUCTION, subject=f"AWB {A}").as_bytes(), "mail.eml")
    post._handled.update(event_id for event_id, _, _ in post.unhandled())
    with post.ports.database.transaction() as db:
        decisions.conclude(db, "yyz", held, Recommendation(Status.NEEDS_REVIEW, Reason.NO_ATTACHMENT))
        manual_review.retry(db, "yyz", held)
    post.work()
    assert post.said("mail.eml", TEXT) == ["expanded", A]
