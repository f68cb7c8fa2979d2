"""`awbflow mail`, and a mailbox through `awbflow serve`."""

import re

import pytest
from typer.testing import CliRunner

from awbflow.domain.errors import Refused
from awbflow.domain.mail import DONE_FOLDER
from awbflow.sites import store as sites
from awbflow_cli.main import app
from devstack.ports import HOST, free_port
from devstack.samples import awb, invoice
from tests.support.basics import eventually
from tests.support.containers import eml, zipped
from tests.support.product import awbflow, lines, start

LOCAL = ("--host", HOST, "--user", "docs@example.com")
PASSWORD = ("--password", "env:MAIL_PASSWORD")
CLIENT = ("--client-id", "app", "--client-secret", "env:CLIENT")


@pytest.fixture
def mail(embedded):
    def command(*arguments, code=0):
        arguments = ["mail", *map(str, arguments), "--out", str(embedded.home)]
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.stdout

    return command


def site(ports):
    with ports.database.reading() as db:
        return sites.get(db, "default")


def test_mailboxes_are_added_checked_replaced_and_removed(embedded, mail, account):
    server = "--host", HOST, "--port", account.port, "--security", "none", "--user", account.user
    mail("add", "docs", *server, *PASSWORD)
    mail("add", "customs", *server, *PASSWORD, "--folder", "Customs")
    assert [line.split()[:4] for line in mail("list").splitlines()[1:]] == [
        ["docs", "default", "new", "never"],
        ["customs", "default", "new", "never"],
    ]
    good, bad = mail("check", code=1).splitlines()
    assert good.startswith("default/docs: ok.")
    assert bad.startswith("default/customs: no_folder.")
    with pytest.raises(Refused, match="--replace"):
        mail("add", "docs", *server, *PASSWORD)
    with pytest.raises(Refused, match="reads that folder already"):
        mail("add", "docs", *server, *PASSWORD, "--site", "lej")
    mail("add", "docs", *server, *PASSWORD, "--keep", "--replace")
    assert "is flagged and stays" in mail("check", "docs")
    mail("remove", "customs")
    assert site(embedded).secrets == {"docs.password": "env:MAIL_PASSWORD"}


@pytest.mark.parametrize(
    ("options", "form"),
    [
        (("microsoft",), {"grant_type": "client_credentials", "scope": "https://outlook.office365.com/.default"}),
        (("gmail", "--refresh-token", "env:REFRESH"), {"grant_type": "refresh_token", "refresh_token": "r"}),
    ],
)
def test_each_provider_is_asked_for_its_kind_of_token(mail, account, tokens, monkeypatch, options, form):
    monkeypatch.setenv("CLIENT", "c")
    monkeypatch.setenv("REFRESH", "r")
    here = "--host", HOST, "--port", account.port, "--security", "none", "--token-url", tokens.url
    mail("add", "docs", "--provider", *options, *here, *CLIENT, "--user", account.user)
    assert ": ok." in mail("check")
    assert tokens.forms == [{"client_id": "app", "client_secret": "c"} | form]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--password", "hunter2"), "not the secret itself"),
        ((), "either --password"),
        ((*PASSWORD, *CLIENT), "either --password"),
        (CLIENT, "--token-url"),
        ((*CLIENT, "--provider", "microsoft"), "--tenant"),
        ((*CLIENT, "--provider", "gmail"), "--refresh-token"),
        ((*PASSWORD, "--done-folder", "inbox"), "round for ever"),
        ((*PASSWORD, "--folder", "a\r\nb"), "one line"),
        ((*PASSWORD, "--host", f"imaps://{HOST}:993"), "bare name"),
        ((*PASSWORD, "--only-from", "example.com"), "@example.com"),
    ],
)
def test_a_mailbox_that_cannot_work_is_refused(embedded, mail, options, words):
    with pytest.raises(Refused, match=words) as raised:
        mail("add", "docs", *LOCAL, *options)
    assert "hunter2" not in str(raised.value)


def test_serve_files_what_comes_by_mail_and_keeps_no_secret(tmp_path, account, front, tokens, authority, greenmail):
    out, log, secret = tmp_path / "out", tmp_path / "log", tmp_path / "secret"
    ca_file, front.tls = authority
    secret.write_text("client-s3cret\n")
    (awbs := tmp_path / "awbs.csv").write_text(f"{awb(1)}\n{awb(2)}\n")
    server = "--host", HOST, "--port", account.port, "--ca-file", ca_file, "--user", account.user
    login = "--token-url", tokens.url, "--client-id", "app", "--client-secret", f"file:{secret}"
    awbflow("mail", "add", "docs", *server, *login, "--urgent-word", "perishable", "--out", out)
    account.deliver(eml(("all.zip", zipped(("a.pdf", invoice(awb(1)))))))

    def decided():
        results = lines(awbflow("results", "--out", out).stdout)
        return sum(one["status"] == "matched" for one in results) == 2 and results

    settings = {"AWBFLOW_MAIL_POLL_SECONDS": "0.2", "AWBFLOW_WORKERS": "1", "AWBFLOW_LOG_LEVEL": "debug"}
    serving = start("serve", "--out", out, "--awbs", awbs, "--port", free_port(), log=log, env=settings)
    try:
        eventually(lambda: account.flags(DONE_FOLDER))
        account.deliver(eml(("b.pdf", invoice(None)), subject=f"Perishable {awb(2)}"))
        eventually(lambda: not account.flags())
        results = eventually(decided)
    finally:
        serving.terminate()
    assert serving.wait() == 0
    assert {one["file"]: (one["status"], one["awb"], one["urgent"]) for one in results} == {
        "Documents.eml": ("expanded", None, False),
        "all.zip": ("expanded", None, False),
        "a.pdf": ("matched", awb(1), False),
        f"Perishable {awb(2)}.eml": ("expanded", None, True),
        "b.pdf": ("matched", awb(2), True),
    }
    assert len(tokens.forms) == 1
    assert " ok " in awbflow("mail", "list", "--out", out).stdout
    kept = b"".join(path.read_bytes() for path in (log, *out.rglob("*")) if path.is_file())
    assert not re.search(f"client-s3cret|{greenmail.password}".encode(), kept)
    assert not re.search("example|Perishable", log.read_text())
