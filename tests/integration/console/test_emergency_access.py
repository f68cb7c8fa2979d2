"""Emergency access, and the permit that it needs."""

import json
from datetime import timedelta

import pytest
from sqlalchemy import update

from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.roles import Role
from awbflow_console.access import grants
from awbflow_console.access.grants import Grant, Kind
from tests.support.console import YYZ, permit, trail, visitor, why_of, words
from tests.support.sign_in import LEJ, sites_of, take

AT_HOME = {"yyz": "Supervisor"}


def test_without_a_permit_nobody_lets_themselves_into_another_site(app):
    for role in "supervisor", "administrator":
        client = visitor(app, role)
        assert "Emergency access" not in words(client.get("/console/account"))
        assert (take(client), client.get(LEJ).status_code) == (403, 404)


def test_only_an_administrator_of_every_site_gives_a_permit_and_the_site_can_withdraw_it(app, ports):
    ana, form = visitor(app, "supervisor", "ana"), {"name": "Ana", "role": "reviewer"}
    host, chief = visitor(app, "administrator", "host", "lej"), visitor(app, "administrator", "chief", "*")
    assert ["Give a permit" in one.get(f"{LEJ}/people").text for one in (host, chief)] == [False, True]
    assert host.post(f"{LEJ}/people/permit", data=form).status_code == 403
    assert visitor(app, "administrator").post(f"{LEJ}/people/permit", data=form).status_code == 404
    visitor(app, "reviewer", "ben")
    for wrong in {"role": "administrator"}, {"name": "ben"}, {"name": "nobody"}:
        assert chief.post(f"{LEJ}/people/permit", data=form | wrong).status_code == 422
    assert take(ana) == 403

    chief.post(f"{LEJ}/people/permit", data=form)
    assert "ana Reviewer Withdraw" in words(host.get(f"{LEJ}/people"))
    assert (sites_of(ana), take(ana), ana.get(LEJ).status_code) == (AT_HOME, 303, 200)
    host.post(f"{LEJ}/people/forbid", data={"name": "ana"})
    assert (sites_of(ana), take(ana)) == (AT_HOME, 403)
    assert [(one.site, one.actor, one.action, one.subject) for one in trail(ports, "emergency")] == [
        ("lej", "user chief", "emergency.permitted", "ana"),
        ("lej", "user ana", "emergency.began", "ana"),
        ("lej", "user host", "emergency.forbidden", "ana"),
        ("lej", "user host", "emergency.ended", "ana"),
    ]


def test_it_needs_a_reason_keeps_within_the_permit_and_runs_out(app, ports):
    ana = visitor(app, "supervisor", "ana")
    permit(ports, "ana", "*", "reviewer")
    roles = {"role": "supervisor"}, {"role": "administrator"}
    for wrong in {"why": " "}, {"hours": 9}, {"site": "*"}, {"site": "yyz"}, {"site": "none"}, *roles:
        assert take(ana, **wrong) in (403, 422)
    assert sites_of(ana) == AT_HOME

    take(ana)
    assert sites_of(ana) == AT_HOME | {"lej": "Reviewer"}
    assert "snowed in" in words(visitor(app, "administrator", site="lej").get(f"{LEJ}/people"))
    assert why_of(ports, trail(ports, "emergency.began")[0]) == "snowed in"
    with ports.database.transaction() as db:
        db.execute(update(tables.grants).filter_by(kind="emergency").values(until=now()))
    assert sites_of(ana) == AT_HOME


def test_it_ends_when_its_holder_ceases_to_be_a_supervisor(app, ports):
    ana = visitor(app, "supervisor", "ana")
    permit(ports, "ana", "lej")
    take(ana, role="supervisor")
    visitor(app, "administrator").post(f"{YYZ}/people/remove", data={"name": "ana"})
    assert (sites_of(ana), take(ana)) == ({}, 403)


def test_a_role_that_the_first_release_let_someone_take_is_void_and_no_permit_revives_it(app, ports, command):
    ana = visitor(app, "supervisor", "ana")
    with ports.database.transaction() as db:
        grants.give(db, Grant("ana", "lej", Role.SUPERVISOR, Kind.EMERGENCY, now() + timedelta(hours=8), "I like to"))
    assert "I like to" not in words(visitor(app, "administrator", site="lej").get(f"{LEJ}/people"))
    assert (sites_of(ana), "(emergency)" in command("users", "list", site=None)) == (AT_HOME, False)
    permit(ports, "ana", "lej")
    assert sites_of(ana) == AT_HOME


def test_the_commands_give_lower_list_and_withdraw_a_permit(app, command):
    ana = visitor(app, "supervisor", "ana")
    command("users", "grant", "ana", "reviewer", "--emergency", site="lej")
    assert (sites_of(ana), take(ana)) == (AT_HOME, 303)
    assert "lej:reviewer(emergency),yyz:supervisor,lej:reviewer(permit)" in command("users", "list", site=None)
    command("users", "grant", "ana", "viewer", "--emergency", site="lej")
    assert sites_of(ana) == AT_HOME
    assert json.loads(command("users", "list", "--json", site=None))["permits"] == [{"site": "lej", "role": "viewer"}]
    with pytest.raises(Refused, match="no permit for emergency access to every site"):
        command("users", "revoke", "ana", "--emergency", site=None)
    command("users", "revoke", "ana", "--emergency", site="lej")
    assert take(ana, role="viewer") == 403
