"""Giving roles."""

import re

from fastapi.testclient import TestClient

from tests.support.console import YYZ, trail, visitor, words
from tests.support.sign_in import CHOSEN, is_signed_in, sites_of


def test_an_administrator_invites_promotes_and_removes_with_effect_at_once(app, ports):
    boss, ben = visitor(app, "administrator"), TestClient(app)
    link = re.search(
        r'value="(http[^"]+)"', boss.post(f"{YYZ}/people/new", data={"name": "Ben", "role": "viewer"}).text
    )[1]
    ben.post(link, data=CHOSEN)
    assert ("ben" in words(ben.get("/console/account")), sites_of(ben)) == (True, {"yyz": "Viewer"})
    boss.post(f"{YYZ}/people/role", data={"name": "ben", "role": "supervisor"})
    assert sites_of(ben) == {"yyz": "Supervisor"}
    boss.post(f"{YYZ}/people/remove", data={"name": "ben"})
    assert "have no role" in words(ben.get("/console/"))
    assert [(one.site, one.action) for one in trail(ports, "role")] == [
        ("yyz", f"role.{n}") for n in ("given", "given", "taken")
    ]


def test_one_sites_administrator_cannot_take_over_an_account_that_reaches_another(app):
    boss, theirs = visitor(app, "administrator", "boss"), visitor(app, "viewer", "ben", "lej")
    assert "has an account already" in words(boss.post(f"{YYZ}/people/new", data={"name": "ben", "role": "viewer"}))
    boss.post(f"{YYZ}/people/role", data={"name": "ben", "role": "viewer"})
    assert boss.post(f"{YYZ}/people/link", data={"name": "ben"}).status_code == 422
    assert boss.post(f"{YYZ}/people/remove", data={"name": "boss"}).status_code == 422
    assert is_signed_in(theirs)
    assert visitor(app, "administrator", site="*").post(f"{YYZ}/people/link", data={"name": "ben"}).status_code == 200
    assert not is_signed_in(theirs)


def test_the_commands_invite_grant_and_disable(app, command):
    client = TestClient(app, base_url="http://127.0.0.1:8080")
    client.post(command("users", "invite", "Ana", "--role", "viewer", site=None).strip(), data=CHOSEN)
    command("users", "grant", "ana", "supervisor")
    assert sites_of(client) == {"lej": "Viewer", "yyz": "Supervisor"}
    command("users", "revoke", "ana", site=None)
    assert command("users", "list", site=None).splitlines()[1].split() == ["ana", "password", "yyz:supervisor"]
    command("users", "disable", "ana", site=None)
    command("users", "enable", "ana", site=None)
    assert client.get("/console/account").url.path == "/console/sign-in"
