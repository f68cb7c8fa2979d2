"""What a mail's sender wrote, without the thread that it quotes."""

import re

import msgforge
import pytest
from hypothesis import given, settings, strategies as st

from tests.support.containers import message
from tests.support.mail_texts import fresh

NEW, OLD = "111122223333", "777788889999"


def numbers(*texts):
    return re.findall(r"\d{12}", " ".join(texts))


@pytest.mark.parametrize(
    "body",
    [
        f"{NEW}\n\nOn Mon, 4 Jan 2027 at 09:00, Bo <bo@example.com> wrote:\n> {OLD}",
        f"On Mon, 4 Jan 2027 at 09:00, Bo <\nbo@example.com> wrote:\n\n> {OLD}\n\n{NEW}",
        f"{NEW}\n\nBo <bo@example.com> kirjoitti 4.1.2027 klo 9.00:\n\n{OLD}",
        f"{NEW}\n\n在 2027年1月4日 09:00，Bo 写道：\n{OLD}",  # noqa: RUF001
        f"{NEW}\n\n-----Original Message-----\nFrom: Bo\nSubject: {OLD}\n\n{OLD}",
        f"{NEW}\n________\nKimden: Bo\nGönderildi: 4 Ocak 2027 09:00\nKime: Ana\nKonu: {OLD}\n\n{OLD}",
        f"AWB: {NEW}\nFrom: Bo\nSent: Monday, January 4, 2027 9:00 AM\nTo: Ana\nSubject: {OLD}",
        f"{NEW}\n\nFrom: Bo\nTo: Ana\nCc: Cy\nDi\nSubject: {OLD}\nDate: 4 Jan 2027 09:00\n\n{OLD}",
        f"{NEW}\nTel. 1\n\nFrom: bo@example.com\nSent: 06/12/2026\nTo: ana@example.com\nSubject: Papers\n\n{OLD}",
        f"{NEW}\n\nOd: Bo\n\nDo: Ana\n\nTemat: {OLD}\n\n{OLD}",
        f"{NEW}\n\nSubject: {OLD}\nDate: Monday\nFrom: 12345678@example.com\n\n{OLD}",
        f"{NEW}\n\nSaatja: bo@example.com\nSaadetud: 6.12.2026\nTeema: x\n\n{OLD}",
        f"Subject: new shipment\nPieces: 2\nAWB: {NEW}",
        f"Shipper: Bo\nConsignee: Ana\nPieces: 2\nAWB: {NEW}",
        f"Shipper: Bo\nPickup: 04.01.2027 09:00\nPieces: 2\nAWB: {NEW}",
        f"From: Hamburg\nTo: Toronto\nDate: 04.01.2027 09:00\nAWB: {NEW}",
        f"Contact: bo@example.com\nAWB: {NEW}\nPickup: 04.01.2027 09:00",
        f"Collected on 04.01.2027 at 09:00 under:\n{NEW}",
    ],
)
def test_plain_text(body):
    assert numbers(fresh(body)) == [NEW]


@pytest.mark.parametrize(
    "rest",
    [
        f'<div class="gmail_quote"><div>On Monday Bo wrote:</div><div>{OLD}</div>{OLD}</div>',
        f'<blockquote type="cite"><blockquote>{OLD}</blockquote>{OLD}</blockquote>',
        f'<hr><div id="divRplyFwdMsg">From: Bo</div><div>{OLD}</div>',
        f"<p><b>Von:</b> Bo<br><b>Gesendet:</b> Montag, 4. Januar 2027 09:00<br><b>Betreff:</b> x</p><p>{OLD}</p>",
        f'<span style="DISPLAY: none">{OLD}</span><s>{OLD}</s><style>/* {OLD} */</style><!-- {OLD} -->',
        "<![broken",
    ],
)
def test_html(rest):
    assert numbers(fresh(f"<head><meta><body><p>AWB&nbsp;<b>1111</b>22223333</p>{rest}", is_html=True)) == [NEW]


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.sampled_from(["<", ">", "<![", "<p>", "</p>", "\n", ":", "--", "&#", "2027 09:00", "a@b", NEW])))
def test_nothing_is_made_up_of_any_body(pieces):
    for is_html in False, True:
        assert fresh("".join(pieces), is_html=is_html).count("3333") <= pieces.count(NEW)


def html_only(body):
    mail = message(In_Reply_To="<1@example.com>")
    mail.set_content(f"<p>{body}</p>", subtype="html", charset="cp1252")
    mail.add_attachment(b"%PDF-", "application", "pdf", filename="a.pdf")
    return mail.as_bytes()


def outlook(body):
    mail = msgforge.Message("Documents", text_body=body, sender=("ana@shipper.example", "Ana"), sent=True)
    mail.attach_bytes("a.pdf", b"%PDF-")
    return mail.as_bytes()


@pytest.mark.parametrize(("save", "is_reply"), [(html_only, True), (outlook, False)])
def test_it_comes_out_of_the_sandbox_with_the_attachments(unpack, save, is_reply):
    contents = unpack(save(f"AWB {NEW}")).contents
    assert (contents.texts, [(one.texts, one.is_reply) for one in contents.members]) == (
        (f"AWB {NEW}",),
        [((0,), is_reply)],
    )


def test_a_forwarded_mails_text_is_only_for_its_own_attachments(unpack):
    inner, outer = message(("inner.pdf", b"%PDF-")), message(("outer.pdf", b"%PDF-"))
    inner.get_body().set_content(OLD)
    outer.get_body().set_content(NEW)
    outer.add_attachment(inner)
    contents = unpack(outer.as_bytes()).contents
    assert [numbers(*(contents.texts[at] for at in one.texts)) for one in contents.members] == [[NEW], [NEW, OLD]]
