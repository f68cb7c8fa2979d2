"""Visits to a real IMAP server. Whatever rests on the database runs on both."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from itertools import count
from threading import Barrier

import pytest
from imapclient import DELETED, FLAGGED, SEEN

from awbflow.db import tables
from awbflow.domain.errors import Unavailable
from awbflow.domain.mail import DONE_FOLDER, MailRules
from awbflow_ingress.mail import folder
from awbflow_ingress.mail.errors import Cause, MailboxError
from tests.support.basics import emitted, eventually, result, rows
from tests.support.containers import eml, message
from tests.support.mail import mails, stored, subjects, taken, visit

BODY = b"BODY.PEEK[]"


def hang_up_at(pattern):
    def intercept(command):
        if re.search(pattern, command):
            raise ConnectionError

    return intercept


def test_each_message_is_stored_whole_and_then_moved_read_or_not(ports, account):
    first, second = eml(("a.pdf", b"1"), subject="Résumé 1/2"), eml(subject=None)
    account.deliver(first)
    account.deliver(second, flags=[SEEN, FLAGGED])
    visit(ports, account.channel())
    assert [(row.channel, row.name, row.sender, row.urgent, stored(ports, row)) for row in taken(ports)] == [
        ("mail", "Résumé 1-2.eml", "ana@shipper.example", False, first),
        ("mail", "no subject.eml", "ana@shipper.example", False, second),
    ]
    assert len(emitted(ports, "submitted")) == 2
    assert (account.flags(), account.flags(DONE_FOLDER)) == ([], [set(), {SEEN, FLAGGED}])
    visit(ports, account.channel())
    assert (len(taken(ports)), rows(ports, tables.mail_messages)) == (2, [])


def test_nothing_is_marked_while_it_cannot_be_stored(embedded, account, monkeypatch):
    def full(*_):
        raise Unavailable("objects: no space left")

    account.deliver(*mails("one"))
    with monkeypatch.context() as broken:
        broken.setattr(embedded.objects, "put", full)
        with pytest.raises(Unavailable):
            visit(embedded, account.channel())
    assert (taken(embedded), account.flags()) == ([], [set()])
    visit(embedded, account.channel())
    assert (subjects(embedded), account.flags()) == (["one"], [])


def test_a_crash_between_commit_and_marking_makes_no_duplicate_though_the_bytes_change(ports, account, front):
    account.deliver(*mails("one", "two"))
    front.intercept = hang_up_at(b"MOVE")
    with pytest.raises(MailboxError):
        visit(ports, account.channel())
    assert (subjects(ports), len(account.flags())) == (["one"], 2)

    front.intercept = lambda _: None
    front.rewrite = lambda _, answer: answer.replace(b"Content-Disposition", b"content-disposition")
    visit(ports, account.channel())
    assert (subjects(ports), account.flags(), len(account.flags(DONE_FOLDER))) == (["one", "two"], [], 2)
    assert b"content-disposition" in stored(ports, taken(ports)[1])


def test_a_changed_uidvalidity_makes_no_duplicate_and_hides_no_new_message(ports, account):
    def validity():
        return account.clerk.folder_status("Docs", ["UIDVALIDITY"])[b"UIDVALIDITY"]

    def is_rebuilt():
        account.clerk.delete_folder("Docs")
        account.clerk.create_folder("Docs")
        return validity() != before

    channel = account.channel(folder="Docs", done_folder=None)
    account.clerk.create_folder("Docs")
    before, old = validity(), mails("one", "two")
    account.deliver(*old, folder="Docs")
    visit(ports, channel)

    eventually(is_rebuilt)
    written_afresh = [re.sub(rb"={15}\d+==", b"_002_EXCHANGE_", mail) for mail in old]
    assert set(written_afresh).isdisjoint(old)
    account.deliver(*mails("new, with the first UID"), *written_afresh, folder="Docs")
    visit(ports, channel)
    assert subjects(ports) == ["one", "two", "new, with the first UID"]
    assert len(rows(ports, tables.mail_messages)) == 3


def test_two_visits_at_once_take_each_message_once(ports, account, front):
    names, together, fetches = [f"mail {number}" for number in range(6)], Barrier(2), count()

    def rewrite(command, answer):
        """Both have fetched the first message, as different bytes, before either commits it."""
        if BODY in command and (fetch := next(fetches)) < 2:
            together.wait(60)
            return answer.replace(b"Please", b"Pleas%d" % fetch)
        return answer

    account.clerk.create_folder(DONE_FOLDER)
    account.deliver(*mails(*names))
    front.rewrite = rewrite
    with ThreadPoolExecutor() as replicas:
        list(replicas.map(lambda _: visit(ports, account.channel(done_folder=None)), range(2)))
    assert (sorted(subjects(ports)), len(emitted(ports, "submitted"))) == (names, 6)


def test_one_message_id_hides_neither_another_message_nor_one_sent_again(embedded, account):
    def scan(page, received):
        return eml(("scan.pdf", page), Message_ID="<scanner@example.com>", Received=f"from scanner; {received}")

    account.deliver(scan(b"one", "09:00"), scan(b"two", "09:00"), scan(b"one", "09:05"))
    visit(embedded, account.channel())
    assert len(taken(embedded)) == 3


def test_without_move_only_the_stored_message_is_expunged(embedded, account, front):
    account.deliver(*mails("binned by a clerk"), flags=[DELETED])
    account.deliver(*mails("one"))
    front.hide(b"MOVE")
    visit(embedded, account.channel())
    assert (subjects(embedded), account.flags(), account.flags(DONE_FOLDER)) == (["one"], [{DELETED}], [set()])
    assert not front.count(b"MOVE")


@pytest.mark.parametrize(
    ("habit", "flag"),
    [("keep", folder.KEYWORD), ("cannot move", folder.KEYWORD), ("over quota", folder.KEYWORD), ("exchange", FLAGGED)],
)
def test_a_message_that_stays_is_flagged_and_fetched_once(embedded, account, front, habit, flag):
    channel = account.channel(done_folder=None if habit in ("keep", "exchange") else DONE_FOLDER)
    if habit == "cannot move":
        front.hide(b"MOVE", b"UIDPLUS")
    elif habit == "over quota":
        front.intercept = lambda command: b"MOVE" in command and b"NO [OVERQUOTA] full"
    elif habit == "exchange":
        front.rewrite = lambda _, answer: answer.replace(b" \\*)", b")")
    account.deliver(*mails("one"))
    for _ in range(2):
        visit(embedded, channel)
    assert (subjects(embedded), account.flags(), front.count(BODY)) == (["one"], [{flag}], 1)


def test_a_read_only_folder_is_read_once(embedded, account, front):
    front.rewrite = lambda _, answer: answer.replace(b"[READ-WRITE]", b"[READ-ONLY]")
    account.deliver(*mails("one"))
    for _ in range(2):
        visit(embedded, account.channel())
    assert (subjects(embedded), account.flags(), front.count(BODY)) == (["one"], [set()], 1)


def sizes_told_as(size):
    return lambda _, answer: re.sub(rb"RFC822.SIZE \d+", b"RFC822.SIZE %d" % size, answer)


@pytest.mark.parametrize("estimate", [10, 900_000])
@pytest.mark.parametrize("pieces", [4, 4.5])
def test_a_message_comes_in_pieces_whatever_size_is_announced(embedded, account, front, monkeypatch, estimate, pieces):
    mail = eml(("a.pdf", random.Random(1).randbytes(20_000)))
    mail += b"\r\n".rjust(4 - len(mail) % 4 + 4)
    monkeypatch.setattr(folder, "PIECE_BYTES", int(len(mail) // pieces))
    front.rewrite = sizes_told_as(estimate)
    account.deliver(mail)
    visit(embedded, account.channel())
    assert [stored(embedded, row) for row in taken(embedded)] == [mail]
    assert front.count(BODY) >= 5


def test_a_message_comes_whole_from_a_server_that_garbles_pieces(embedded, account, greenmail):
    account.deliver(mail := eml(("a.pdf", b"1")))
    visit(embedded, account.channel(port=greenmail.port))
    assert [stored(embedded, row) for row in taken(embedded)] == [mail]


@pytest.mark.parametrize("is_announced", [True, False])
def test_an_oversize_message_gets_one_outcome_and_waits_for_a_higher_limit(ports, account, front, is_announced):
    account.deliver(eml(("a.pdf", bytes(9000)), subject="large"), *mails("small"))
    if not is_announced:
        front.rewrite = sizes_told_as(10)
    for _ in range(2):
        visit(ports, account.channel(), file_bytes=5000)
    large, _ = (result(ports, row.id) for row in taken(ports))
    assert (large.file, large.status, large.reason) == ("large.eml", "quarantined", "file_too_large")
    assert (account.flags(), front.count(BODY)) == ([set()], 1 if is_announced else 2)
    visit(ports, account.channel())
    assert (subjects(ports), account.flags()) == (["large", "small", "large"], [])


@pytest.mark.parametrize("section", [BODY, b"HEADER.FIELDS"])
def test_a_message_that_the_server_withholds_blocks_no_other(embedded, account, front, section):
    front.intercept = lambda command: command.startswith(b"UID FETCH 1") and section in command and b"NO corrupt"
    account.deliver(*mails("bad", "good"))
    with pytest.raises(MailboxError) as raised:
        visit(embedded, account.channel())
    assert (raised.value.cause, subjects(embedded)) == (Cause.MESSAGE_STUCK, ["good"])
    front.intercept = lambda _: None
    visit(embedded, account.channel())
    assert subjects(embedded) == ["good", "bad"]


@pytest.mark.parametrize("command", [rb"FETCH 1 \(BODY", rb"FETCH 1\b.*HEADER"], ids=["body", "headers"])
def test_a_message_that_ends_the_connection_goes_behind_the_others(embedded, account, front, command):
    front.intercept = hang_up_at(command)
    account.deliver(*mails("bad", "good"))
    for _ in range(4):
        with pytest.raises(MailboxError) as raised:
            visit(embedded, account.channel())
    assert (raised.value.cause, subjects(embedded), len(account.flags())) == (Cause.MESSAGE_STUCK, ["good"], 1)


def test_a_message_that_a_clerk_takes_away_meanwhile_is_no_trouble(embedded, account, front):
    def intercept(command):
        if b"FETCH 1 (" + BODY in command:
            account.clerk.select_folder("INBOX")
            account.clerk.delete_messages([1])
            account.clerk.expunge()

    front.intercept = intercept
    account.deliver(*mails("gone", "good"))
    visit(embedded, account.channel())
    assert subjects(embedded) == ["good"]


def test_urgent_mail_goes_first_even_if_it_comes_during_a_backlog(embedded, account, front, monkeypatch):
    def intercept(command):
        if b"FETCH 1 (" + BODY in command:
            account.deliver(*mails("late aog"))

    monkeypatch.setattr("awbflow_ingress.mail.poll._ROUND", 4)
    account.deliver(*mails("a", "b", "AOG"), eml(subject="fish", sender="x@fish.example"))
    account.deliver(message(subject="important", Importance="High").as_bytes())
    front.intercept = intercept
    visit(embedded, account.channel(rules=MailRules((), ("@fish.example",), ("AOG",), urgent_if_important=True)))
    assert subjects(embedded) == ["AOG", "fish", "important", "a", "late aog", "b"]
    assert [row.urgent for row in taken(embedded)] == [True, True, True, False, True, False]


def test_other_senders_and_old_mail_are_left_until_the_rules_change(embedded, account, front):
    account.deliver(*mails("old"), msg_time=datetime.fromisoformat("2020-01-01T12:00Z"))
    account.deliver(eml(subject="stranger", sender='"ana@shipper.example" <x@other.example>'), *mails("known"))
    for _ in range(2):
        visit(embedded, account.channel(since=date(2021, 1, 1), rules=MailRules(only_from=("@Shipper.example",))))
    assert (subjects(embedded), account.flags(), front.count(b"HEADER.FIELDS")) == (["known"], [set(), set()], 1)
    visit(embedded, account.channel())
    assert subjects(embedded) == ["known", "old", "stranger"]
