"""A mail's text in the console, the API and the command line, for as long as the mail is kept."""

import json

import pytest

from awbflow.db import tables
from awbflow.domain.errors import Refused
from devstack.samples import invoice
from tests.support import erasure, retention
from tests.support.api import URL, assert_problem, client
from tests.support.basics import rows
from tests.support.commands import command
from tests.support.console import YYZ, trail, visitor
from tests.support.families import A, B
from tests.support.mail_texts import INSTRUCTION, mail

NOTE = "Attached.\n\nRegards\nAna Zwetschge"


def arrived(post, body=NOTE):
    return post.take(mail(body, ("a.pdf", invoice(A, seed=1)), subject="<b>Papers</b>").as_bytes())


def test_the_console_and_the_command_line_show_it_with_its_shipment(small_post, small_app):
    viewer, the_mail = visitor(small_app, "viewer"), arrived(small_post)
    for path in f"shipments/{A}", f"submissions/{the_mail}", f"submissions/{small_post.id_of('a.pdf')}":
        page = viewer.get(f"{YYZ}/{path}").text
        assert all(one in page for one in (NOTE, "Not printed: it only greets", "&lt;b&gt;Papers"))
    assert NOTE not in viewer.get(f"{YYZ}/shipments/{B}").text
    assert NOTE in command(small_post.ports, f"mail text --site yyz --awb {A}")
    shown = json.loads(command(small_post.ports, "mail text --site yyz --submission a.pdf --json"))
    assert (shown["text"], shown["left_out"]) == (NOTE, "routine_text")
    with pytest.raises(Refused, match="Give either"):
        command(small_post.ports, "mail text --site yyz")


def test_the_api_gives_it_until_its_shipment_is_erased(post):
    ports, the_mail = post.ports, arrived(post, f"{INSTRUCTION}\n\nAna Zwetschge")
    api, path = client(ports), f"{URL}/{post.id_of('a.pdf')}/mail"
    ((shown,),) = api.get(path).json().values()
    assert (shown["submission"], shown["text"][:38], shown["left_out"]) == (the_mail, INSTRUCTION, None)
    assert [one.subject for one in trail(ports, "file.downloaded")] == [the_mail]
    assert not any("Zwetschge" in repr(rows(ports, table)) for table in tables.metadata.sorted_tables)

    erasure.erase(ports, A, "shipment")
    assert_problem(api.get(path), 410)
    assert erasure.showing("Zwetschge", erasure.with_the_key(ports)) == set()


def test_it_expires_with_the_mails_original(small_post):
    ports, the_mail = small_post.ports, small_post.take(mail("Away, Zwetschge", subject="Auto-reply: A").as_bytes())
    assert "Zwetschge" in command(ports, f"mail text --site yyz --submission {the_mail}")
    command(ports, "retention set --site yyz --original-years 1 --yes")
    retention.let_pass(ports, 400)
    retention.apply(ports)
    assert "No mail's text" in command(ports, f"mail text --site yyz --submission {the_mail}")
    assert erasure.showing("Zwetschge", erasure.with_the_key(ports)) == set()
