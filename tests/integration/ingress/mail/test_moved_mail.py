"""Mail that leaves the folder between two visits gets a case."""

from datetime import timedelta

import pytest
from imapclient import DELETED

from awbflow.domain.mail import DONE_FOLDER
from awbflow_ingress.mail import schedule
from tests.support.mail import mails, subjects, taken, visit


def begin(ports, account, **changes):
    with ports.database.transaction() as db:
        schedule.claim(db, "yyz", "docs", timedelta())
    account.clerk.create_folder("Handled")
    account.deliver(*mails("first"))
    visit(ports, channel := account.channel(**changes))
    return channel


def move_all(account, source, target):
    account.clerk.select_folder(source)
    account.clerk.move(account.clerk.search(), target)


@pytest.mark.parametrize("done_folder", [DONE_FOLDER, None])
def test_a_moved_message_gets_one_case_and_is_taken_once_it_is_back(ports, account, done_folder):
    channel = begin(ports, account, done_folder=done_folder)
    account.deliver(*mails("invoice"))
    move_all(account, "INBOX", "Handled")
    for _ in range(2):
        visit(ports, channel)
    _, case = taken(ports)
    assert (case.status, case.reason, case.original, case.sender) == ("quarantined", "mail_moved", None, None)
    assert case.name.endswith(" in Handled of docs.eml")
    assert not any(b"\\Seen" in flags for flags in account.flags("Handled"))

    move_all(account, "Handled", "INBOX")
    visit(ports, channel)
    assert subjects(ports)[2:] == ["invoice"]


def test_so_does_one_that_is_marked_as_deleted(embedded, account):
    channel = begin(embedded, account)
    account.deliver(*mails("binned"), flags=[DELETED])
    account.deliver(*mails("second"))
    visit(embedded, channel)
    assert [row.reason for row in taken(embedded)] == [None, None, "mail_moved"]


def test_other_folders_are_not_opened_while_no_message_is_missing(embedded, account, front):
    channel = begin(embedded, account)
    account.deliver(*mails("sorted by a rule"), folder="Handled")
    account.deliver(*mails("second"))
    for _ in range(2):
        visit(embedded, channel)
    assert (subjects(embedded), front.count(b"Handled")) == (["first", "second"], 0)
