"""Rules, headers and identity, without a server."""

import base64
from io import BytesIO

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.errors import Refused
from awbflow.domain.mail import MailChannel, MailHeaders, MailRules, OAuthLogin, PasswordLogin, Security
from awbflow_ingress.mail import headers
from awbflow_ingress.mail.body_hash import body_hash


@pytest.mark.parametrize(
    ("words", "subject", "is_urgent"),
    [
        ("AOG", "RE: [aog] pump", True),
        ("AOG", "docs_AOG_12", True),
        ("AOG", "Dun Laoghaire", False),
        ("live animals", "LIVE\u00a0 ANIMALS!", True),
        ("périssable", "PE\u0301RISSABLE", True),
        ("至急", "書類を至急お願いします", True),
        ("!!!", "now!!!", True),
        ("a.g", "aog", False),
    ],
)
def test_urgent_words_are_whole_words_in_any_case(words, subject, is_urgent):
    assert MailRules(urgent_words=(words,)).is_urgent(MailHeaders("", subject, False)) is is_urgent


@pytest.mark.parametrize(
    ("sender", "is_taken"),
    [
        (b"ANA@shipper.example", True),
        (b"Silva, Ana <ana@shipper.example>", True),
        (b"ana@shipper.example (Ana)", True),
        (b"=?utf-8?q?Jo=C3=A3o?=\r\n <any@broker.example>", True),
        (b"other@shipper.example", False),
        (b"any@notbroker.example", False),
        (b"any@broker.example.org", False),
        (b'"<ana@shipper.example>" <x@other.example>', False),
        (b"x@other.example (<ana@shipper.example>)", False),
        (b"", False),
    ],
)
def test_a_sender_is_known_by_the_address_alone(sender, is_taken):
    heading, _ = headers.read(b"From: " + sender + b"\r\n")
    assert MailRules(only_from=("ana@shipper.example", "@broker.example")).takes(heading) is is_taken


@pytest.mark.parametrize(
    ("line", "is_important"),
    [(b"Importance: High", True), (b"X-Priority: 1 (Highest)", True), (b"X-Priority: 3", False), (b"", False)],
)
def test_importance_counts_only_where_it_is_asked_for(line, is_important):
    heading, _ = headers.read(line)
    assert MailRules(urgent_if_important=True).is_urgent(heading) is is_important
    assert not MailRules().is_urgent(heading)


def test_a_subject_is_the_same_however_it_is_encoded():
    forms = "Café docs".encode(), b"=?utf-8?b?Q2Fmw6k=?= docs", b"=?iso-8859-1?q?Caf=E9?=\r\n =?x-none?q?_docs?="
    ((heading, _),) = {headers.read(b"Subject: " + form) for form in forms}
    assert heading.subject == "Café docs"


@given(st.lists(st.binary(max_size=6) | st.sampled_from([b"=?", b"?b?", b"?q?", b"?=", b"utf-8", b"hex", b"(", b"<"])))
def test_no_header_is_too_odd_to_read(parts):
    heading, _ = headers.read(b"From: %b\r\nSubject: %b\r\nImportance: high" % ((b"".join(parts),) * 2))
    assert heading.is_important


def written(content, boundary, width, newline):
    text = base64.b64encode(content)
    encoded = [text[at : at + width] for at in range(0, len(text), width)]
    part = b'Content-Type: multipart/related; boundary="%b"' % boundary
    lines = [b"X-Made: " + boundary, b"", b"--" + boundary, part, b"", *encoded, b"--" + boundary + b"--", b""]
    return BytesIO(newline.join(lines))


@given(st.binary(), st.binary(), st.from_regex(rb"[\w=-]{1,60}", fullmatch=True), st.integers(4, 76))
def test_a_body_is_known_by_its_content_and_not_by_how_it_was_written(content, other, boundary, width):
    first = body_hash(written(content, b"first", 76, b"\r\n"))
    assert body_hash(written(content, boundary, width, b"\n")) == first
    assert (body_hash(written(other, b"first", 76, b"\r\n")) == first) is (other == content)


def test_plain_text_is_for_loopback_only():
    """Only the settings are judged: nothing is contacted."""
    MailChannel("::1", 143, "u", PasswordLogin("s"), Security.NONE).check(["s"])
    with pytest.raises(Refused, match="Without TLS"):
        MailChannel("mail.invalid", 143, "u", PasswordLogin("s"), Security.NONE).check(["s"])
    with pytest.raises(Refused, match="https://"):
        MailChannel("::1", 993, "u", OAuthLogin("http://token.invalid/", "app", "s")).check(["s"])


def test_two_sites_share_a_folder_only_if_no_sender_is_both_of_theirs():
    domain = MailRules(only_from=("@a.example",))
    assert not domain.overlaps(MailRules(only_from=("x@b.example",)))
    assert domain.overlaps(MailRules(only_from=("x@A.example",)))
    assert domain.overlaps(MailRules())
