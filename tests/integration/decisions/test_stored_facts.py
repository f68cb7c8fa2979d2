"""The pages' facts stay out of the database, and nothing is decided without them."""

from io import BytesIO

import msgspec
import pytest
from sqlalchemy import update

from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.errors import Erased
from awbflow.domain.outcomes import Status
from awbflow.infra.objects.port import MissingObject
from awbflow_admin import explanations
from awbflow_admin.recovery.verify import Verifier
from awbflow_match.decide.stage import decide
from awbflow_match.extract.stage import extract
from devstack.samples import awb, invoice
from tests.support.basics import emitted, receive, result, rows
from tests.support.erasure import erase, stored
from tests.support.retention import apply, let_pass
from tests.support.stages import call, latest, set_list


def facts_in(ports):
    return [key for key in stored(ports, "sites/yyz/derived/") if "/facts-" in key]


def lose_facts(ports):
    for key in facts_in(ports):
        ports.objects.delete(key)


def as_0_1_0_left_it(ports):
    lose_facts(ports)
    with ports.database.transaction() as db:
        for row in db.execute(tables.observation_sets.select()).all():
            origin = {name: value for name, value in row.origin.items() if name != "facts"}
            db.execute(update(tables.observation_sets).filter_by(id=row.id).values(origin=origin))


@pytest.mark.parametrize("spoil", [lose_facts, as_0_1_0_left_it])
def test_a_case_without_facts_is_explained_and_is_read_again_before_it_is_filed(station, spoil):
    ports = station.ports
    case = station.match(invoice(awb(7)))
    spoil(ports)
    set_list(ports, awb(7))
    assert explanations.explanation_of(ports, "yyz", case).candidates[0].value == awb(7)
    with ports.database.transaction() as db:
        decisions.decide_again(db, [case])

    call(ports, decide, latest(ports, "candidates", case))

    assert result(ports, case).status == Status.NEEDS_REVIEW
    assert [event.is_retry for _, event in emitted(ports, "submitted")] == [False, True]


def test_a_reading_by_0_1_0_is_made_again(small_station):
    ports = small_station.ports
    file = receive(ports, invoice(awb(1)))
    call(ports, small_station.render, latest(ports, "submitted", file))
    (key,) = (rendered := latest(ports, "ocr-done", file)).readings
    old = msgspec.json.decode(ports.objects.read(key))
    del old["edition"]
    ports.objects.put(key, BytesIO(msgspec.json.encode(old)))

    with pytest.raises(MissingObject):  # on which the worker has it rendered again
        call(ports, extract, rendered)
    for step, topic in ((small_station.render, "submitted"), (extract, "ocr-done"), (decide, "candidates")):
        call(ports, step, latest(ports, topic, file))
    assert result(ports, file).awb == awb(1)


def test_facts_outlast_the_other_derivatives(station):
    station.match(invoice(awb(1)))
    let_pass(station.ports, 400)
    assert apply(station.ports)["derivatives"] == 2
    assert [row.key for row in rows(station.ports, tables.derivatives)] == facts_in(station.ports) != []


def test_verify_finds_that_facts_are_lost(small_station):
    small_station.match(invoice(awb(1)))
    lose_facts(small_station.ports)
    assert [one.kind for one in Verifier(small_station.ports, quick=True).findings("yyz")] == ["derivative_missing"]


def test_facts_written_during_an_erasure_do_not_stay(small_station, monkeypatch):
    ports, put = small_station.ports, small_station.ports.objects.put
    file = receive(ports, invoice(awb(1)))
    call(ports, small_station.render, latest(ports, "submitted", file))
    rendered = latest(ports, "ocr-done", file)

    def put_late(key, content):
        monkeypatch.undo()
        erase(ports, file)
        put(key, content)

    monkeypatch.setattr(ports.objects, "put", put_late)
    with pytest.raises(Erased):
        call(ports, extract, rendered, subject=file)
    assert facts_in(ports) == []
