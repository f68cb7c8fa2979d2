"""Signed and encrypted mail, and the faults of MIME that mail programs forgive."""

import base64
import binascii
from datetime import UTC, datetime

import msgforge
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs7

from awbflow.domain.file_kinds import SIGNED, kind_of
from tests.support.containers import eml
from tests.support.mail_texts import INSTRUCTION, mail, text_of

PDF = ("a b.pdf", b"%PDF-" + bytes(range(256)) * 9)
HEADERS = b"From: ana@shipper.example\r\nSubject: Documents\r\n"
DER, BINARY = serialization.Encoding.DER, [pkcs7.PKCS7Options.Binary]


@pytest.fixture(scope="module")
def signer():
    key, name = rsa.generate_private_key(65537, 2048), x509.Name.from_rfc4514_string("CN=Ana")
    valid = datetime(2026, 1, 1, tzinfo=UTC), datetime(2036, 1, 1, tzinfo=UTC)
    return x509.CertificateBuilder(name, name, key.public_key(), 1, *valid).sign(key, hashes.SHA256()), key


def signed(content, signer):
    return pkcs7.PKCS7SignatureBuilder().set_data(content).add_signer(*signer, hashes.SHA256()).sign(DER, BINARY)


def streamed(content, _signer):
    """In BER with indefinite lengths and its content in pieces, as Thunderbird and Java write it."""
    pieces = (content[at : at + 1000] for at in range(0, len(content), 1000))
    start = "308006092a864886f70d010702a08030800201013100308006092a864886f70d010701a0802480"
    inside = b"".join(b"\x04\x82" + len(one).to_bytes(2) + one for one in pieces)
    return bytes.fromhex(start) + inside + bytes(6) + b"\x31\0" + bytes(6)


def as_eml(wrapped):
    kind = b"Content-Type: application/x-pkcs7-mime; name=smime.p7m\r\nContent-Transfer-Encoding: base64\r\n\r\n"
    return HEADERS + kind + base64.encodebytes(wrapped)


def as_msg(wrapped):
    saved = msgforge.Message("Documents")
    saved.attach_bytes("smime.p7m", wrapped, "application/pkcs7-mime")
    return saved.as_bytes()


@pytest.mark.parametrize("sign", [signed, streamed])
@pytest.mark.parametrize("save", [as_eml, as_msg, bytes])
def test_an_opaquely_signed_mail_gives_its_attachments_and_its_text(unpack, signer, sign, save):
    inside = mail(INSTRUCTION, PDF)
    del inside["From"], inside["To"], inside["Subject"], inside["Date"]
    attached, (_, text) = unpack(save(sign(inside.as_bytes(), signer))).members
    assert attached == PDF
    assert INSTRUCTION in text_of(text)


@pytest.mark.parametrize("sign", [signed, streamed])
@pytest.mark.parametrize("encode", [bytes, base64.encodebytes])
def test_a_signed_document_is_unwrapped_attached_or_alone(unpack, signer, sign, encode):
    wrapped = encode(sign(sign(PDF[1], signer), signer))
    assert kind_of(wrapped) is SIGNED
    assert unpack(eml(("a b.pdf.p7m", wrapped))).members == [PDF]
    assert unpack(wrapped).members == [("attachment.pdf", PDF[1])]


def test_an_encrypted_mail_says_so_and_a_broken_signed_one_is_damaged(refusal, signer):
    sealed = pkcs7.PKCS7EnvelopeBuilder().set_data(PDF[1]).add_recipient(signer[0]).encrypt(DER, BINARY)
    pgp = HEADERS + b"Content-Type: multipart/encrypted; boundary=b\r\n\r\n--b\r\n\r\nVersion: 1\r\n--b--\r\n"
    purview = mail("Ana has sent you a protected message.", ("message_v4.rpmsg", b"v\xe8\x04`")).as_bytes()
    inline = mail("-----BEGIN PGP MESSAGE-----\n\nhQEM\n-----END PGP MESSAGE-----").as_bytes()
    assert {refusal(one) for one in (as_eml(sealed), as_msg(sealed), sealed, pgp, purview, inline)} == {
        "encrypted_mail"
    }
    assert refusal(as_eml(signed(PDF[1], signer)[:900])) == "damaged_file"


@pytest.mark.parametrize(
    ("parameter", "boundary"),
    [
        ("; boundary=----=_Part_1", "----=_Part_1"),
        ("; boundary=a/b:(c)?@d; charset=utf-8", "a/b:(c)?@d"),
        (";\r\n\tBOUNDARY = ==b== ", "==b=="),
        (";\r\nboundary=b", "b"),
        (" boundary=b", "b"),
        ('; boundary="b', "b"),
        ("", "b"),
    ],
)
def test_a_boundary_and_a_name_are_read_however_they_are_written(unpack, parameter, boundary):
    part = "Content-Type: application/pdf; name=a b.pdf\r\nContent-Transfer-Encoding: base64\r\n\r\n"
    body = f"--{boundary}\r\n{part}{base64.encodebytes(PDF[1]).decode()}\r\n--{boundary}--\r\n"
    assert unpack(HEADERS + f"Content-Type: multipart/mixed{parameter}\r\n\r\n{body}".encode()).members == [PDF]


def test_a_file_that_is_uuencoded_in_the_text_is_an_attachment(unpack):
    lines = b"".join(binascii.b2a_uu(PDF[1][at : at + 45]) for at in range(0, len(PDF[1]), 45))
    assert unpack(HEADERS + b"\r\nAttached.\n\nbegin 644 a b.pdf\n" + lines + b"`\nend\n").members == [PDF]


@pytest.mark.parametrize(
    ("text", "named", "used"),
    [("Gebühr €", "iso-8859-1", "cp1252"), ("Gebühr", "unknown-8bit", "cp1252"), ("發票", "gb2312", "gbk")],
)
def test_a_character_set_that_is_named_wrongly_is_read_as_meant(unpack, text, named, used):
    found = unpack(HEADERS + f"Content-Type: text/plain; charset={named}\r\n\r\n{text}".encode(used))
    assert found.contents.mails[0].text == text
