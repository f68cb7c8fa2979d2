"""Mail as .eml, .msg and winmail.dat, through the sandbox."""

import base64
import random
from contextlib import suppress

import msgforge
import pytest

from awbflow.domain.errors import BadDocument
from tests.support.containers import eml, message, msg, picture, winmail, zipped

A, B = ("a.pdf", b"%PDF-first\r\n\n\xff"), ("Gebühr 請求書.pdf", b"%PDF-second")
LOGO, PHOTO = picture(240, 80), picture(900, 1200, "JPEG")


def wrapped(*attachments, subject="Documents"):
    return eml(("winmail.dat", winmail(*attachments, subject=subject)), subject=subject)


def multipart(*parts, kind="mixed", headers=b"From: ana@shipper.example\r\nSubject: Documents\r\n"):
    """Each part is its headers and its content."""
    body = b"".join(
        b"--%b\r\n%bContent-Transfer-Encoding: base64\r\n\r\n%b\r\n"
        % (kind.encode(), "".join(f"{line}\r\n" for line in lines).encode(), base64.encodebytes(content))
        for *lines, content in parts
    )
    return headers + b"Content-Type: multipart/%b; boundary=%b\r\n\r\n%b--%b--\r\n" % (
        *[kind.encode()] * 2,
        body,
        kind.encode(),
    )


def forwarding(inner, subject="Fwd"):
    outer = message(subject=subject)
    outer.add_attachment(inner)
    return outer


@pytest.mark.parametrize("build", [eml, msg, winmail, wrapped])
def test_attachments_come_out_under_their_names_with_the_subject(unpack, refusal, build):
    found = unpack(build(A, B, subject="Café 12"))
    assert (found.members, found.subjects, found.left_out) == ([A, B], ["Café 12"] * 2, [])
    assert build is winmail or "ana@shipper.example" in found.contents.sender
    assert refusal(build(A, B), members=1) == "too_many_members"


@pytest.mark.parametrize("build", [eml, msg, winmail, wrapped])
def test_a_mail_with_nothing_attached_is_a_document(unpack, build):
    assert [name for name, _ in unpack(build()).members] == ["mail text.pdf"]


def test_an_empty_mail_is_for_a_person(unpack):
    outcome = unpack(b"From: ana@shipper.example\r\nSubject:\r\n\r\n").contents.outcome
    assert (outcome.status, outcome.reason) == ("needs_review", "no_attachment")


@pytest.mark.parametrize("build", [msg, winmail, wrapped])
def test_outlooks_logos_are_skipped_and_a_pasted_page_is_not(unpack, build):
    found = unpack(build(("logo.png", LOGO, "1"), ("page.jpg", PHOTO, "2"), ("image001.png", LOGO), ("snip.png", LOGO)))
    assert found.members == [("page.jpg", PHOTO), ("snip.png", LOGO)]
    assert found.left_out == [("logo.png", "signature_logo"), ("image001.png", "signature_logo")]


def test_inline_and_unlabelled_parts_are_taken_and_logos_are_recorded(unpack):
    found = unpack(
        multipart(
            ("Content-Type: text/html", b"<img src=cid:1>"),
            ("Content-Type: image/png", "Content-ID: <1>", LOGO),
            ("Content-Type: image/jpeg", "Content-Disposition: inline", PHOTO),
            ("Content-Type: application/pdf; name*=utf-8''%C3%A9.pdf", A[1]),
            (B[1],),
            ("Content-Type: text/vcard", b"BEGIN:VCARD"),
            ("Content-Type: text/calendar; name=mislabelled.pdf", A[1]),
        )
    )
    assert [content for _, content in found.members] == [PHOTO, A[1], B[1], A[1]]
    assert [name for name, _ in found.members] == ["attachment.jpg", "é.pdf", "attachment.pdf", "mislabelled.pdf"]
    assert found.left_out == [("attachment.png", "signature_logo"), ("attachment", "mail_extra")]


def test_an_empty_part_is_a_member_only_if_it_has_a_name(unpack):
    nameless = [("Content-Type: application/octet-stream", b""), ("Content-Disposition: attachment", b"\r\n")]
    found = unpack(multipart(*nameless, ("Content-Type: application/pdf; name=a.pdf", b"")))
    assert (found.members, found.left_out) == ([("a.pdf", b"")], [])


def test_a_signed_mail_gives_its_documents_as_eml_and_as_msg(unpack):
    parts = ("Content-Type: application/pdf; name=a.pdf", A[1]), ("Content-Type: application/pkcs7-signature", b"0")
    saved = msgforge.Message("Documents")
    saved.attach_bytes("smime.p7m", multipart(*parts, kind="signed", headers=b""), "multipart/signed")
    for data in (multipart(*parts, kind="signed"), saved.as_bytes()):
        found = unpack(data)
        assert (found.members, found.subjects, [why for _, why in found.left_out]) == (
            [A],
            ["Documents"],
            ["mail_extra"],
        )


def test_a_forwarded_mails_attachments_come_with_every_subject_above_them(unpack, refusal):
    twice = forwarding(forwarding(message(A, subject="first"), "second"), "third").as_bytes()
    found = unpack(twice, depth=3)
    assert (found.members, found.subjects) == ([A], ["third\nsecond\nfirst"])
    assert refusal(twice, depth=2) == "nested_too_deep"

    found = unpack(multipart(("Content-Type: message/rfc822", eml(A, subject="in base64"))))
    assert (found.members, found.subjects) == ([A], ["Documents\nin base64"])

    rich = winmail(B, subject="outer", forwarded=winmail(A, subject="inner"))
    found = unpack(rich, depth=2)
    assert (found.members, found.subjects) == ([B, A], ["outer", "outer\ninner"])
    assert refusal(rich, depth=1) == "nested_too_deep"


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data.replace(b"\r\n", b"\n"),
        lambda data: data.replace(b"\r\n", b"\r"),
        lambda data: data.replace(b"base64", b"BASE64 "),
        lambda data: b"\xef\xbb\xbf\r\n" + data,
        lambda data: b"From ana@shipper.example Mon Dec  7 09:00:00 2026\r\n" + data,
    ],
    ids=["LF", "CR", "trailing space", "BOM", "mbox"],
)
def test_an_eml_is_read_however_it_was_saved(unpack, saved):
    assert unpack(saved(eml(A))).members == [A]


def test_what_would_lose_a_document_unseen_gets_an_outcome(unpack, refusal):
    whole = eml(A, B)
    before_second = whole[: whole.rindex(b"--==", 0, whole.rindex(b"Content-Type"))]
    assert unpack(before_second).members == [A, ("missing end of the mail", "damaged_file")]
    assert unpack(eml(A, ("winmail.dat", winmail(B)[:-9]))).members == [A, ("winmail.dat", "damaged_file")]
    assert refusal(msg(A)[:-600]) == "damaged_file"
    assert refusal(whole.replace(b'boundary="', b'boundary="other')) == "damaged_file"
    assert refusal((b"From ana Mon Dec 7\r\n" + whole + b"\r\n") * 2) == "not_a_document"
    assert refusal(multipart(("Content-Type: message/partial; id=1; number=1; total=2", whole))) == "not_a_document"
    assert refusal(msg(A).replace("__properties".encode("utf-16-le"), "WordDocument".encode("utf-16-le"))) == (
        "not_a_document"
    )


@pytest.mark.parametrize("build", [eml, msg, winmail, zipped])
def test_damage_anywhere_is_the_documents_fault_and_never_a_crash(build, unconfined):
    chance, whole, opened = random.Random(4), build(A, B, ("image001.png", LOGO)), 0
    for _ in range(200):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 6)):
            data[chance.randrange(len(data))] = chance.choice(b'\0\xff\n";=*(:' + chance.randbytes(3))
        with suppress(BadDocument):  # any other failure would be retried, and could pause the stage
            opened += bool(unconfined(bytes(data)).members)
    assert opened > 10
