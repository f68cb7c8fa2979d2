"""Commands that are given a name which several files have."""

from contextlib import nullcontext

import pytest
from sqlalchemy import update

from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.infra.settings import Settings
from awbflow_admin import deployment
from awbflow_cli import submission_lookup
from awbflow_cli.commands.decide import decide
from awbflow_cli.commands.explain import explain
from tests.support.basics import publish, result
from tests.support.stages import ONE, TWO, decided, set_list


@pytest.fixture
def namesakes(ports, monkeypatch):
    """An open case, and a newer file of its name that is rightly filed."""
    monkeypatch.setattr(deployment, "transaction", lambda _: ports.database.transaction())
    monkeypatch.setattr(deployment, "connect", lambda _: nullcontext((ports, Settings())))
    set_list(ports, ONE)
    case, filed = decided(ports, TWO), decided(ports, ONE)
    with ports.database.transaction() as db:
        db.execute(update(tables.submissions).filter_by(id=case).values(sender="docs@example.com"))
    return case, filed


def test_decide_and_explain_take_the_open_case_and_list_both(ports, namesakes, capsys):
    case, filed = namesakes
    explain("a.pdf", as_json=True, site="yyz")
    assert f'"id":"{case}"' in capsys.readouterr().out
    decide("a.pdf", [TWO], why="a late booking", site="yyz")
    first, second = capsys.readouterr().err.splitlines()[2:]
    assert (first.split()[0], second.split()[0]) == (case, filed)
    assert ("needs_review (not_listed)" in first, first.endswith("docs@example.com (test)")) == (True, True)
    assert f"filed under {ONE}" in second
    assert (result(ports, case).awb, result(ports, filed).version) == (TWO, 1)
    with pytest.raises(Refused, match="Give the id of the one that you mean:"):
        decide("a.pdf", [ONE], why="no case is open", site="yyz")


def test_where_either_could_be_meant_nothing_changes_and_the_open_case_is_suggested(ports, namesakes):
    case, filed = namesakes
    listing = f"(?s)The open case is {case}:.*{case}.*{filed}"
    with pytest.raises(Refused, match=listing):
        decide("a.pdf", reject=True, why="junk", site="yyz")
    with pytest.raises(Refused, match=listing), ports.database.reading() as db:
        submission_lookup.subject(db, "yyz", "a.pdf", None, False)
    decided(ports, TWO, content=b"another")
    with pytest.raises(Refused, match="3 submissions have that name"):
        decide("a.pdf", [ONE], site="yyz")
    assert [result(ports, one).version for one in namesakes] == [1, 1]


def test_an_approval_goes_to_the_file_that_waits_for_one(ports, namesakes):
    case, filed = namesakes
    publish(ports, "people.two_for=override_list")
    decide(filed, [TWO], why="misread", by="first", site="yyz")
    decide("a.pdf", approve=True, by="second", site="yyz")
    assert (result(ports, filed).awb, result(ports, case).status) == (TWO, "needs_review")
