"""The command line, the API and the console give the same audit entry and the same warnings for the same deed."""

import pytest

from awbflow.domain.formats import grouped
from awbflow.domain.shipment_list import AwbList, ListSource
from awbflow.lists import list_import
from devstack.samples import awb, invoice
from tests.support.api import client
from tests.support.api_routes import things_of
from tests.support.basics import publish, result
from tests.support.commands import command
from tests.support.console import AS_SCRIPT, YYZ, trail, visitor
from tests.support.lists import do
from tests.support.stages import TWO, call, decided, latest, screen, set_list
from tests.support.stepwise import AWB, joined

OTHER, SLIP = awb(2), AWB[:-1] + str((int(AWB[-1]) + 1) % 10)


class Commands:
    actor = "command ("

    def __init__(self, ports, _):
        self.run = lambda line: command(ports, f"{line} --site yyz")

    def flush(self):
        self.run("batch flush")

    def reprint(self, batch):
        self.run(f"batch reprint {batch}")

    def release(self, submission):
        self.run(f"release {submission}")

    def confirm(self, confirm_id):
        self.run(f"awbs confirm {confirm_id}")

    def decide(self, case, number):
        lines = self.run(f"decide {case} --awb {number} --why checked").splitlines()
        return [line.partition("warning: ")[2] for line in lines if "warning: " in line]


class Api:
    actor = "key "

    def __init__(self, ports, _):
        self.post = lambda path, **request: client(ports).post(f"/v1/{path}", **request).raise_for_status().json()

    def flush(self):
        self.post("batches/flush")

    def reprint(self, batch):
        self.post(f"batches/{batch}/reprint")

    def release(self, submission):
        self.post(f"submissions/{submission}/release")

    def confirm(self, confirm_id):
        self.post("list/confirm", params={"confirm_id": confirm_id})

    def decide(self, case, number):
        word = {"supersedes": 1, "filings": [{"awb": number}], "why": "checked"}
        return self.post(f"submissions/{case}/decision", json=word)["warnings"]


class Console:
    actor = "user "

    def __init__(self, _, app):
        boss = visitor(app, "supervisor")
        self.post = lambda path, **fields: boss.post(f"{YYZ}/{path}", data=fields, headers=AS_SCRIPT)

    def flush(self):
        self.post("controls/close-batch")

    def reprint(self, batch):
        self.post(f"batches/{batch}/reprint")

    def release(self, submission):
        self.post(f"repeats/{submission}/release")

    def confirm(self, confirm_id):
        self.post("controls/list/confirm", confirm_id=confirm_id)

    def decide(self, case, number):
        """It asks about the doubts first, and gives the other warnings with its answer."""
        form = {"version": 1, "filings": number, "why": "checked"}
        if doubts := (answer := self.post(f"cases/{case}/file", **form).json()).get("doubts", []):
            answer = self.post(f"cases/{case}/file", sure=True, **form).json()
        return doubts + list(filter(None, [answer["said"].partition(". ")[2]]))


@pytest.fixture(params=[Commands, Api, Console])
def person(request, embedded, small_app):
    return request.param(embedded, small_app)


def entry(ports, person, action):
    """The subject and facts of the one such entry that the person made."""
    (made,) = [one for one in trail(ports, action) if one.actor.startswith(person.actor)]
    return made.subject, made.facts


def test_a_flush_is_entered_even_if_nothing_waits(person, embedded):
    person.flush()
    assert entry(embedded, person, "batch.flushed") == (None, {"documents": 0})


def test_a_reprint(person, embedded):
    person.reprint(batch := things_of(client(embedded), embedded)["batch_id"])
    assert entry(embedded, person, "batch.reprinted") == (batch, {"name": "PRINT_STACK_BATCH_001_REPRINT_1"})


def test_a_release(person, embedded):
    set_list(embedded, TWO)
    for _ in range(2):
        call(embedded, screen, latest(embedded, "matched", repeat := decided(embedded, TWO)))
    person.release(repeat)
    assert entry(embedded, person, "pages.released") == (repeat, {"pages": [1]})


def test_confirming_a_list(person, embedded):
    set_list(embedded, *map(awb, range(1, 9)))
    person.confirm(held := do(embedded, list_import.replace, AwbList({AWB}), ListSource()).confirm_id)
    assert entry(embedded, person, "list.confirmed") == (None, {"confirm_id": held, "version": 2})


def test_a_doubtful_filing_is_made_with_its_warnings(person, small_station):
    ports, case = small_station.ports, small_station.take(joined(invoice(AWB), invoice(OTHER)))
    assert person.decide(case, SLIP) == [
        f"{grouped(SLIP)} fails its check digit.",
        f"Page 1 shows {grouped(AWB)}, but would not be filed under it.",
        f"Page 2 shows {grouped(OTHER)}, but would not be filed under it.",
    ]
    subject, facts = entry(ports, person, "decision.made")
    assert (subject, facts["filings"], result(ports, case).awb) == (case, [{"awb": SLIP, "pages": [1, 2]}], SLIP)


@pytest.mark.parametrize("rule", ["automation.mode=shadow", "automation.blind_check_share=1"])
def test_the_warnings_of_an_unaided_case_tell_nothing_that_was_read(person, small_station, rule):
    publish(small_station.ports, rule)
    assert person.decide(small_station.take(invoice(AWB)), OTHER) == []


def test_refiling_an_original_warns_of_its_repeat(person, small_station):
    original, repeat = (small_station.take(joined(invoice(AWB), invoice(AWB, seed=seed))) for seed in (2, 3))
    assert person.decide(original, OTHER)[-1] == (
        f"Submission {repeat} repeats pages that you refiled. They follow, or it goes to review if that is in doubt."
    )
