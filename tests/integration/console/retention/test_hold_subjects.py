"""A hold is on something that a shipment can be, and says when it has nothing to protect."""

import json

import pytest

from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.domain.ids import new_id, now
from awbflow.domain.outcomes import Reason
from awbflow.domain.retention import Extent, Subject
from awbflow.retention import awb_input, hold_store, holds
from awbflow.retention.hold_store import Hold
from tests.support.basics import publish, rows
from tests.support.console import visitor, words
from tests.support.dashboard import held
from tests.support.retention_pages import DATA, filed, post, preview
from tests.support.stages import set_list

AWB, SLIP, IATA = "794627639561", "794627639562", "17612345675"
NOTHING_YET = "Nothing is filed under this number yet"


def read(ports, typed):
    with ports.database.reading() as db:
        return awb_input.subject(db, "yyz", typed).name


def test_what_can_name_no_shipment_is_refused_everywhere(app, ports, command):
    boss = visitor(app, "administrator")
    causes = {"583240": "it has 6 digits, and one has 12", "charlie": "CHARLIE is not an AWB", SLIP: "check digit"}
    causes |= {IATA: "it has 11 digits", f"{AWB}1": "13 digits", "7.94628E+11": "not an AWB", " ": "Give the"}
    for typed, cause in causes.items():
        for line in ("holds", "place", "--why", "Matter 12"), ("erase",):
            with pytest.raises(Refused, match=cause):
                command(*line, "--shipment", typed)
        asked = {"extent": "shipment", "name": typed}
        answers = (
            post(boss, "/holds", why="w", **asked),
            boss.get(f"{DATA}/holds", params=asked),
            preview(boss, **asked),
        )
        assert [(one.status_code, cause in words(one)) for one in answers] == [(422, True)] * 3
    with pytest.raises(Refused, match="not an AWB"):
        holds.place(ports, Subject("yyz", Extent.SHIPMENT, "583240"), "ann", "Matter 12")
    assert rows(ports, tables.holds) == []


def test_a_number_is_taken_as_people_type_it(embedded):
    spaced = "7946 2763 9561", " 7946-2763-9561\n", "7946\u20132763\u20139561", "7946.2763.9561", "794,627,639,561"
    pasted = f"\u200e{AWB}", f"'{AWB}", f"{AWB}.0", "".join(chr(ord(one) + 0xFEE0) for one in AWB)
    captioned = f"AWB {AWB}", f"awb#{AWB}", f"AWB No. {AWB}", f"TRK# {AWB}", f"400-{AWB}"
    assert {read(embedded, one) for one in (*spaced, *pasted, *captioned)} == {AWB}
    publish(embedded, "numbers.formats=iata,ups")
    assert [read(embedded, one) for one in ("176-1234 5675", "1z 999 aa1 01 2345 6784")] == [IATA, "1Z999AA10123456784"]


def test_a_number_that_the_site_has_listed_or_met_is_good_whatever_its_format(ports):
    odd = SLIP, IATA, "794627639563"
    set_list(ports, odd[0]), filed(ports, odd[1]), held(ports, Reason.WRONG_CHECK_DIGIT, odd[2])
    assert tuple(read(ports, one) for one in odd) == odd


def test_a_hold_that_comes_before_its_paperwork_says_so(app, ports, command):
    boss, asked = visitor(app, "administrator"), {"extent": "shipment", "name": AWB}

    def said():
        texts = [command("holds", "place", "--shipment", AWB, "--why", "Matter 12"), command("holds", "list")]
        texts += [words(boss.get(f"{DATA}/holds", params=asked)), words(boss.get(DATA))]
        texts.append(words(boss.get(post(boss, "/holds", why="w", **asked).headers["location"])))
        return [NOTHING_YET in one for one in texts]

    assert said() == [True] * 5
    filed(ports, AWB)
    assert said() == [False] * 5


def test_a_stored_hold_that_protects_nothing_is_marked_and_can_be_lifted(app, ports, command):
    with ports.database.transaction() as db:
        hold_store.add(
            db, old := Hold(new_id(), Subject("yyz", Extent.SHIPMENT, "CHARLIE"), "Matter 1", "user ann", now())
        )
    boss = visitor(app, "administrator")
    for text in (
        command("holds", "list"),
        json.loads(command("holds", "list", "--json"))["warning"],
        boss.get(DATA).text,
    ):
        assert "It protects nothing. CHARLIE is not an AWB of yyz." in text
    assert post(boss, f"/holds/{old.id}/lift", why="A slip").status_code == 303
    assert "protects nothing" not in command("holds", "list")


def test_placing_a_hold_again_makes_no_second_one(ports, command):
    for why in "Matter 12", "Matter 12", "Matter 13":
        command("holds", "place", "--shipment", AWB, "--why", why)
    assert sorted(row.why for row in rows(ports, tables.holds)) == ["Matter 12", "Matter 13"]
