"""The stage that visits every site's mailboxes."""

from datetime import timedelta

from prometheus_client import REGISTRY

from awbflow.domain.ids import now
from awbflow.infra.settings import Settings
from awbflow.worker import background
from awbflow_ingress.mail import schedule, stage as mail
from tests.support.basics import eventually, working
from tests.support.containers import eml
from tests.support.mail import configure, subjects


def replica(**settings):
    return mail.stage(Settings(**{"mail_poll_seconds": 0.05} | settings))


def failing(site):
    return REGISTRY.get_sample_value("awbflow_mailbox_failing", {"site": site, "mailbox": "docs"})


def standing(ports, site="yyz"):
    with ports.database.reading() as db:
        return schedule.every(db).get((site, "docs"))


def test_replicas_take_turns_so_that_each_message_is_fetched_once(ports, account, front):
    names = [f"mail {number}" for number in range(8)]
    configure(ports, account.channel())
    with working(ports, replica(), replica()):
        account.deliver(*(eml(subject=name) for name in names))
        eventually(lambda: not account.flags())
    assert (subjects(ports), front.count(b"BODY.PEEK[]")) == (names, 8)


def test_a_dead_replicas_turn_passes_on_when_its_lease_ends(ports):
    with ports.database.transaction() as db:
        assert schedule.claim(db, "yyz", "docs", timedelta(hours=1))
        assert not schedule.claim(db, "yyz", "docs", timedelta(hours=1))
        schedule.row("yyz", "docs").defer(db, timedelta(seconds=-1))
        assert schedule.claim(db, "yyz", "docs", timedelta(hours=1))


def test_a_silent_server_holds_up_neither_another_site_nor_the_end(embedded, account, silent, monkeypatch):
    monkeypatch.setattr(background, "SECONDS_TO_FINISH", 0.1)
    configure(embedded, account.channel(port=silent), site="lej")
    configure(embedded, account.channel())
    account.deliver(eml(subject="one"))
    with working(embedded, replica(mail_timeout_seconds=3600)):
        eventually(lambda: subjects(embedded))
    assert standing(embedded, "lej").visited_at is None


def test_a_failing_mailbox_raises_the_alarm_and_backs_off_until_it_is_mended(embedded, account, front):
    front.intercept = lambda command: command.startswith(b"LOGIN") and b"NO wrong password"
    configure(embedded, account.channel())
    account.deliver(eml(subject="one"))
    with working(embedded, replica()):
        fourth = eventually(lambda: (found := standing(embedded)) and found.failures >= 4 and found)
        assert (fourth.trouble, failing("yyz")) == ("login_refused", 1)
        assert fourth.due_at - fourth.visited_at > timedelta(seconds=0.15)
        front.intercept = lambda _: None
        eventually(lambda: failing("yyz") == 0)
        assert subjects(embedded) == ["one"]
        configure(embedded, account.channel(), enabled=False)
        eventually(lambda: failing("yyz") is None)


def test_a_visit_ends_when_its_site_is_disabled_and_gives_up_its_turn(embedded, account, front):
    def intercept(command):
        if b"MOVE" in command:
            configure(embedded, account.channel(), enabled=False)

    front.intercept = intercept
    configure(embedded, account.channel())
    account.deliver(eml(subject="one"), eml(subject="two"))
    with working(embedded, replica(mail_timeout_seconds=3600)):
        eventually(lambda: subjects(embedded) and standing(embedded).due_at <= now())
    assert (subjects(embedded), len(account.flags())) == (["one"], 1)
