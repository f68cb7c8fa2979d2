"""Over real SMTP and HTTP on loopback."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from sqlalchemy import update

from awbflow.db import tables
from awbflow.decisions import cases, store as decisions
from awbflow.domain.decisions import Recommendation
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.targets import Feed
from awbflow.infra.settings import Settings
from awbflow.sites import store as sites
from awbflow.worker.background import BackgroundTasks
from awbflow_console import stages
from awbflow_console.notifications import mail_queue, stage
from devstack.install import install
from devstack.ports import free_port
from devstack.receiver import Receiver
from tests.support.basics import eventually, receive, rows, working
from tests.support.commands import command
from tests.support.console import trail
from tests.support.deliveries import add_webhook, carry
from tests.support.mail_servers import certificate

ORIGIN, ANA, BO = "https://awbflow.example", "ana@example.com", "bo@example.com"


class Mailroom:
    def __init__(self):
        self.port, self.mails, self.refused = free_port(), [], set()

    @contextmanager
    def open(self, **options):
        controller = Controller(self, "127.0.0.1", self.port, server_hostname="test", ready_timeout=90, **options)
        controller.start()
        try:
            yield
        finally:
            controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        envelope.rcpt_tos.append(address)
        return f"450 {address} is full" if address in self.refused else "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mails.append(mail := message_from_bytes(envelope.content, policy=policy.default))
        assert envelope.rcpt_tos == [mail["To"]]
        return "250 OK"

    def taken(self):
        mails, self.mails = self.mails, []
        return [(one["To"], one["Subject"].removeprefix("awbflow yyz: ")) for one in mails]


@pytest.fixture
def mailroom():
    return Mailroom()


def set_up(ports, mailroom, options=f"--recipient {ANA}"):
    server = f"--host 127.0.0.1 --port {mailroom.port} --sender flow@example.com"
    return command(ports, f"notifications set --site yyz {server} {options}")


def case(ports, reason=Reason.NO_NUMBER, minutes=0, site="yyz", **arrival):
    submission_id = receive(ports, site=site, **arrival)
    status = Status.QUARANTINED if reason is Reason.DAMAGED_FILE else Status.NEEDS_REVIEW
    with ports.database.transaction() as db:
        decisions.conclude(db, site, submission_id, Recommendation(status, reason))
        aged = update(tables.cases).filter_by(submission_id=submission_id)
        db.execute(aged.values(opened_at=now() - timedelta(minutes=minutes)))
    return submission_id


def do(ports, change, *arguments):
    with ports.database.transaction() as db:
        change(db, *arguments)


def later(ports):
    """Every wait runs out."""
    with ports.database.transaction() as db:
        db.execute(update(tables.last_digests).values(made_at=now() - timedelta(hours=1)))
        db.execute(update(tables.unsent_digests).values(due_at=now()))


def go_round(ports):
    stage.tick(ORIGIN, errands := BackgroundTasks("test"), ports)
    errands.wait(90)


def test_one_digest_tells_of_each_case_once_whatever_the_replicas(ports, mailroom, tmp_path):
    ports = replace(ports, home=tmp_path)
    set_up(ports, mailroom, f"--recipient '{ANA}, {BO}'")
    hostile = "Bcc: eve@example.com =cmd.pdf"
    late, broken = case(ports, minutes=61), case(ports, Reason.DAMAGED_FILE, name=hostile)
    urgent, young, parked = case(ports, minutes=11, urgent=True), case(ports, minutes=59), case(ports, minutes=99)
    case(ports, Reason.NOT_LISTED, 99), case(ports, minutes=99, site="lej")
    do(ports, cases.park, parked, now() - timedelta(minutes=59), "user ana")
    with mailroom.open(), Receiver().serving() as receiver, ThreadPoolExecutor(3) as replicas:
        add_webhook(ports, receiver, feeds=(Feed.CASES,))
        add_webhook(ports, receiver, "other")
        list(replicas.map(go_round, [ports] * 3))
        carry(ports)
        mail = mailroom.mails[0]
        assert sorted(mailroom.taken()) == [
            (to, "3 cases need attention (1 quarantined, 2 overdue)") for to in (ANA, BO)
        ]
        links = [f"{ORIGIN}/console/sites/yyz/cases/{one}" for one in (urgent, late, broken)]
        queue = f"{ORIGIN}/console/review?site=yyz"
        assert [line for line in mail.get_content().splitlines() if ORIGIN in line] == [*links, queue]
        assert "the file is cut short or damaged" in mail.get_content()
        (message,) = receiver.ledger
        assert (message.type, [one["url"] for one in message.data["cases"]]) == ("cases.waiting", links)
        assert message.data["counts"] == {"escalated": 0, "quarantined": 1, "overdue": 2}
        assert "eve@" not in f"{mail}{message}"

        do(ports, cases.escalate, late, "user ana"), do(ports, cases.escalate, young, "user ana")
        go_round(ports)
        assert mailroom.taken() == [], "it is too soon for another"
        later(ports), go_round(ports)
        assert mailroom.taken() == [(to, "2 cases need attention (2 escalated)") for to in (ANA, BO)]
        do(ports, cases.escalate, late, None), later(ports), go_round(ports)
        assert mailroom.taken() == []
    assert [one.facts["escalated"] for one in trail(ports, "notification.made")] == [0, 2]
    assert len(trail(ports, "notification.mailed")) == 4


def test_what_an_outage_holds_up_goes_as_one_mail(embedded, mailroom):
    set_up(embedded, mailroom, f"--recipient {ANA} --recipient {BO}")
    for _ in range(2):
        for _ in range(11):
            case(embedded, Reason.DAMAGED_FILE)
        later(embedded), go_round(embedded)
    assert "cannot be reached: Connection refused" in command(embedded, "notifications show --site yyz")
    expected = "22 cases need attention (22 quarantined)"
    with mailroom.open():
        go_round(embedded)
        assert mailroom.taken() == [], "it waits before it tries again"
        mailroom.refused = {ANA}
        later(embedded), go_round(embedded)
        body = mailroom.mails[0].get_content()
        assert (body.count("/cases/"), "And 2 more." in body, mailroom.taken()) == (20, True, [(BO, expected)])
        assert [
            row.trouble.endswith("refused the recipient with 450.") for row in rows(embedded, tables.unsent_digests)[:1]
        ] == [True]

        mailroom.refused = set()
        later(embedded)
        with embedded.database.transaction() as db:
            assert mail_queue.claim(db, *mail_queue.queues(db, "yyz"))  # by a replica that then dies
        go_round(embedded)
        assert mailroom.taken() == []
        later(embedded), go_round(embedded)
        assert mailroom.taken() == [(ANA, expected)]
    case(embedded, Reason.DAMAGED_FILE), later(embedded), go_round(embedded)
    command(embedded, f"notifications set --site yyz --recipient {BO}")
    assert [(row.recipient, row.due_at <= now()) for row in rows(embedded, tables.unsent_digests)] == [(BO, True)]


def test_the_chores_tell_nobody_until_someone_is_named(embedded, mailroom):
    case(embedded, Reason.DAMAGED_FILE), go_round(embedded)
    assert [row.notified_at for row in rows(embedded, tables.cases)] == [None]
    set_up(embedded, mailroom)
    with mailroom.open(), working(embedded, *stages.stages(Settings(port=8123))):
        assert "http://127.0.0.1:8123/console/sites/yyz/cases/" in eventually(lambda: mailroom.mails)[0].get_content()


@pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS", "ignore:Session.login_data")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_test_command_logs_in_only_over_trusted_tls(embedded, mailroom, tmp_path, security):
    authority, tls = certificate(install().bin / "openssl", tmp_path)
    (password := tmp_path / "password").write_text("wrong\n")
    set_up(embedded, mailroom, f"--recipient {ANA} --security {security} --user flow --password file:{password}")
    logins = []

    def check(server, session, envelope, mechanism, login):
        logins.append(login)
        return AuthResult(success=login == (b"flow", b"right"), handled=False)

    def tried(code=1):
        return command(embedded, "notifications test --site yyz", code)

    with mailroom.open(authenticator=check, auth_require_tls=False):
        assert ("does not offer STARTTLS" if security == "starttls" else "failed at TLS") in tried()
    side = {"tls_context": tls} if security == "starttls" else {"ssl_context": tls, "auth_require_tls": False}
    with mailroom.open(authenticator=check, auth_required=True, **side):
        assert ("is not trusted" in tried(), logins) == (True, [])
        command(embedded, f"notifications set --site yyz --ca-file {authority}")
        assert "refused the login with 535" in tried()
        password.write_text("right\n")
        assert f"took the mail for {ANA}" in tried(0)
    assert mailroom.taken() == [(ANA, "a test of notifications")]


def test_settings_are_safe_by_default_and_checked(embedded):
    def server(options):
        command(embedded, f"notifications set --site yyz {options}")  # which calls no server
        with embedded.database.reading() as db:
            smtp = sites.get(db, "yyz").notifying.smtp
        return smtp.security, smtp.port, smtp.user

    def refused(options, words, verb="set"):
        with pytest.raises(Refused, match=words):
            command(embedded, f"notifications {verb} --site yyz {options}")

    refused("", "Nobody is told", "test")
    refused(f"--recipient {ANA}", "needs a server")
    assert server("--host localhost --sender a@example.com --user u --password env:P") == ("none", 25, "u")
    assert server("--host smtp.example") == ("starttls", 587, None)
    assert server("--security tls --user u --password env:P") == ("tls", 465, "u")
    refused("--security none", "cross the network bare")
    assert server("--user '' --security none") == ("none", 25, None)
    refused("--user u", "go together")
    refused("--user u --password hunter2", "not the password itself")
    refused("--host smtp.example:25", "bare name")
    refused("--recipient 'Ana <ana@example.com>'", "not a mail address")
    refused("--sender 'a@example.com\nBcc: eve@example.com'", "not a mail address")
    with pytest.raises(Refused, match="A folder can take"):
        command(embedded, "targets folder folder --takes cases --site yyz")
