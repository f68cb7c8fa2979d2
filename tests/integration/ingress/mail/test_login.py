"""TLS, passwords and OAuth2, and what `mail check` says when they fail."""

from pathlib import Path

import pytest

from awbflow.domain.mail import OAuthLogin, Security
from awbflow_ingress.mail.connection_check import check
from awbflow_ingress.mail.credentials import Credentials
from awbflow_ingress.mail.errors import Cause, MailboxError
from awbflow_ingress.mail.login import logged_in
from awbflow_ingress.mail.stage import Mailbox
from devstack.ports import free_port
from tests.support.containers import eml

REFERENCES = {"password": "env:MAIL_PASSWORD", "client": "env:CLIENT", "refresh": "env:REFRESH"}


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    monkeypatch.setenv("CLIENT", "client-s3cret")
    monkeypatch.setenv("REFRESH", "first")


def checked(channel, seconds=30, **references):
    return check(Mailbox("yyz", "docs", channel, tuple((REFERENCES | references).items())), Path(), seconds)


def fails(channel, cause, words, **options):
    with pytest.raises(MailboxError, match=words) as raised:
        checked(channel, **options)
    assert raised.value.cause == cause
    return str(raised.value)


def log_in(channel, credentials):
    with logged_in(channel, credentials, 30) as client:
        assert client.folder_exists("INBOX")


def test_a_check_counts_the_messages_and_takes_none(account):
    account.deliver(eml())
    assert checked(account.channel()).endswith("INBOX holds 1 message. Once stored, a message moves to awbflow-done.")
    assert account.flags() == [set()]


@pytest.mark.parametrize("security", [Security.TLS, Security.STARTTLS])
def test_no_password_is_sent_until_the_certificate_is_trusted(account, front, authority, security):
    ca_file, context = authority
    setattr(front, security, context)
    fails(account.channel(security=security), Cause.TLS_FAILED, "not trusted.*--ca-file")
    fails(account.channel(security=security, ca_file=str(ca_file), host="localhost"), Cause.TLS_FAILED, "mismatch")
    assert not front.count(b"LOGIN")
    assert "Logged in" in checked(account.channel(security=security, ca_file=str(ca_file)))


def test_a_server_without_tls_is_not_spoken_to_in_plain_text(account, front):
    fails(account.channel(security=Security.STARTTLS), Cause.TLS_FAILED, "does not offer STARTTLS")
    fails(account.channel(security=Security.TLS), Cause.TLS_FAILED, "143 starttls")
    assert not front.count(b"LOGIN")


def test_each_fault_is_named(account, front, silent, tmp_path):
    fails(account.channel(port=free_port()), Cause.UNREACHABLE, "Connection refused")
    fails(account.channel(port=silent), Cause.UNREACHABLE, "did not answer", seconds=0.1)
    fails(account.channel(folder="Dokumente"), Cause.NO_FOLDER, "'Dokumente'. The mailbox has 'INBOX'")
    fails(account.channel(ca_file=__file__), Cause.TLS_FAILED, "no PEM certificate")
    fails(account.channel(), Cause.NO_SECRET, "UNSET is not set", password="env:UNSET")
    fails(account.channel(), Cause.NO_SECRET, "No such file", password=f"file:{tmp_path}/none")
    front.intercept = lambda command: command.startswith(b"CREATE") and b"NO not allowed"
    fails(account.channel(), Cause.NO_FOLDER, "--done-folder")
    front.intercept = lambda command: command.startswith(b"LOGIN") and b"BAD cannot parse " + command
    assert "s3cret" not in fails(account.channel(), Cause.LOGIN_REFUSED, "refused the password", password="env:CLIENT")


def test_a_password_file_may_be_saved_by_notepad_but_holds_one_line(account, greenmail, tmp_path):
    (file := tmp_path / "password").write_text(f"\ufeff{greenmail.password}\r\n", encoding="utf-8")
    assert "Logged in" in checked(account.channel(), password=f"file:{file}")
    file.write_text("two\nlines")
    fails(account.channel(), Cause.NO_SECRET, "not one line", password=f"file:{file}")


def test_client_credentials_give_a_token_that_is_kept_until_the_server_refuses_it(account, front, tokens):
    channel = account.channel(login=OAuthLogin(tokens.url, "app", "client", scope="imap"))
    credentials = Credentials(REFERENCES, Path())
    for _ in range(2):
        log_in(channel, credentials)
    form = {"grant_type": "client_credentials", "client_id": "app", "client_secret": "client-s3cret", "scope": "imap"}
    assert tokens.forms == [form]
    front.intercept = lambda command: b"XOAUTH2" in command and len(tokens.forms) == 1 and b"NO revoked"
    log_in(channel, credentials)
    assert tokens.forms == [form, form]


def test_a_token_is_renewed_before_it_expires_by_the_newest_refresh_token(account, tokens, monkeypatch):
    channel = account.channel(login=OAuthLogin(tokens.url, "app", "client", "refresh"))
    credentials = Credentials(REFERENCES, Path())
    tokens.answer |= {"expires_in": "30", "refresh_token": "rotated"}
    for _ in range(2):
        log_in(channel, credentials)
    monkeypatch.setenv("REFRESH", "replaced")
    log_in(channel, credentials)
    assert [(form["grant_type"], form["refresh_token"]) for form in tokens.forms] == [
        ("refresh_token", token) for token in ("first", "rotated", "replaced")
    ]


def test_oauth_faults_are_named_without_a_secret(account, tokens):
    channel = account.channel(login=OAuthLogin(tokens.url, "app", "client"))
    tokens.answer["access_token"] = "for-another-mailbox"
    fails(channel, Cause.LOGIN_REFUSED, "A token was issued")
    tokens.status = 401
    tokens.answer = {"error": "invalid_client", "error_description": "client-s3cret", "error_codes": [7000222]}
    assert "s3cret" not in fails(channel, Cause.NO_TOKEN, "AADSTS7000222.*expired")
    tokens.status, tokens.answer = 502, "Bad gateway"
    fails(channel, Cause.NO_TOKEN, "answered 502")
    nowhere = OAuthLogin(f"http://127.0.0.1:{free_port()}/", "app", "client")
    fails(account.channel(login=nowhere), Cause.NO_TOKEN, "Cannot reach the token service")
