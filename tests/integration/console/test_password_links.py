"""Whoever makes a password's link can know the password, so it opens no site that is not theirs."""

import re
from contextlib import closing

import pytest
from argon2 import PasswordHasher
from fastapi.testclient import TestClient
from sqlalchemy import insert

from awbflow.audit import store as audit
from awbflow.db import tables
from awbflow.db.database import Database
from awbflow.db.migrations import runner
from awbflow.domain.ids import now
from awbflow_console.access import accounts, invitations
from tests.support.console import YYZ, permit, signed_in, visitor, with_token, words
from tests.support.sign_in import CHOSEN, LEJ, PASSWORD, is_signed_in, sign_in, sites_of, stranger, take

BEN, AT_YYZ, AT_BOTH = {"name": "ben", "role": "viewer"}, {"yyz": "Viewer"}, {"lej": "Viewer", "yyz": "Viewer"}


@pytest.fixture(autouse=True)
def quick_hashing(monkeypatch):
    monkeypatch.setattr(accounts, "_HASHER", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))


def link_in(page):
    return re.search(r'value="(http[^"]+)"', page.text)[1]


def following(app, link):
    client = TestClient(app, follow_redirects=False)
    client.post(link[link.index("/console") :].strip(), data=CHOSEN)
    return with_token(client)


def change_password(client):
    return client.post("/console/account/password", data=CHOSEN | {"old": PASSWORD})


@pytest.mark.parametrize("is_used_first", [True, False])
@pytest.mark.parametrize("is_new", [True, False])
def test_a_site_that_an_account_gains_later_waits_for_a_new_link(app, ports, is_new, is_used_first):
    boss, host = visitor(app, "administrator", "boss"), visitor(app, "administrator", "host", "lej")
    if not is_new:
        signed_in(ports, "ben", None, None)
        boss.post(f"{YYZ}/people/role", data=BEN)
    link = link_in(boss.post(f"{YYZ}/people/{'new' if is_new else 'link'}", data=BEN))
    holder = following(app, link) if is_used_first else None
    host.post(f"{LEJ}/people/role", data=BEN)
    said = words(host.get(f"{LEJ}/people"))
    assert ("ben cannot use it yet" in said, "Needs a new link" in said) == (True, True)

    holder = holder or following(app, link)
    assert change_password(holder).status_code == 303  # which the link's maker could do as well
    sign_in(again := stranger(app), name="ben")
    assert [(sites_of(one), one.get(LEJ).status_code) for one in (holder, again)] == [(AT_YYZ, 404)] * 2
    assert "Your viewer role at lej waits" in words(holder.get("/console/account"))
    for administrator, site in (boss, YYZ), (host, LEJ):
        assert administrator.post(f"{site}/people/link", data=BEN).status_code == 422

    link = link_in(visitor(app, "administrator", "chief", "*").post(f"{LEJ}/people/link", data=BEN))
    assert (is_signed_in(holder), sign_in(stranger(app), name="ben").status_code) == (False, 422)
    assert sites_of(following(app, link)) == AT_BOTH


def test_neither_a_role_at_every_site_nor_a_permit_reaches_further(app, ports, command):
    boss = visitor(app, "administrator", "boss")
    holder = following(app, link_in(boss.post(f"{YYZ}/people/new", data=BEN | {"role": "supervisor"})))
    permit(ports, "ben", "lej")
    assert (take(holder), boss.post(f"{YYZ}/people/link", data=BEN).status_code) == (403, 422)

    assert "awbflow users invite ben" in command("users", "grant", "ben", "administrator", site=None)
    assert "*:administrator(needs-link)" in command("users", "list", site=None)
    assert sites_of(holder) == {"yyz": "Administrator"}
    visitor(app, "viewer", "cy", "lej")
    assert holder.post(f"{YYZ}/people/link", data={"name": "cy"}).status_code == 422
    assert holder.post(f"{YYZ}/people/permit", data={"name": "boss", "role": "viewer"}).status_code == 403
    ben = following(app, command("users", "invite", "ben", site=None))
    assert sites_of(ben) == {"lej": "Administrator", "yyz": "Administrator"}


def test_a_link_from_an_administrator_of_every_site_opens_new_sites_while_they_are_one(app, command):
    chief = visitor(app, "administrator", "chief", "*")
    ben, cy = (
        following(app, link_in(chief.post(f"{YYZ}/people/new", data=BEN | {"name": name}))) for name in ("ben", "cy")
    )
    command("users", "grant", "ben", "viewer", site="lej")
    command("users", "revoke", "chief", site=None)
    command("users", "grant", "cy", "viewer", site="lej")
    assert (sites_of(ben), sites_of(cy)) == (AT_BOTH, AT_YYZ)


@pytest.mark.parametrize("site", ["yyz", "*"])
def test_an_open_link_lapses_with_its_makers_role(app, command, site):
    link = link_in(visitor(app, "administrator", "boss", site).post(f"{YYZ}/people/new", data=BEN))
    command("users", "grant", "boss", "viewer", site=None if site == "*" else site)
    assert not is_signed_in(following(app, link))


def test_a_change_of_password_does_not_undo_a_reset_that_overtakes_it(app, ports, monkeypatch):
    holder, hash_of_new = (
        following(app, link_in(visitor(app, "administrator").post(f"{YYZ}/people/new", data=BEN))),
        accounts.hash_new_password,
    )

    def overtaken(*typed):
        with ports.database.transaction() as db:
            invitations.invite(db, "ben")
        return hash_of_new(*typed)

    monkeypatch.setattr(accounts, "hash_new_password", overtaken)
    assert "has been reset meanwhile" in words(change_password(holder))
    assert (is_signed_in(holder), sign_in(stranger(app), name="ben").status_code) == (False, 422)


FIRST_RELEASE = [
    ("*", "user chief", "role.given", "chief", "administrator"),
    ("yyz", "user chief", "role.given", "boss", "administrator"),
    ("yyz", "user chief", "account.invited", "boss", None),
    *(
        ("yyz", "user boss", action, name, "viewer")
        for name in ("ben", "cy", "di")
        for action in ("role.given", "account.invited")
    ),
    ("lej", "user chief", "role.given", "ben", "viewer"),
    ("*", "command (root)", "account.invited", "cy", None),
    ("*", "command (root)", "role.given", "di", "administrator"),
    ("yyz", "user di", "role.given", "fay", "viewer"),
    ("yyz", "user di", "account.invited", "fay", None),
]


@pytest.mark.parametrize("kind", ["embedded", "cluster"])
def test_the_upgrade_learns_from_the_audit_trail_who_made_each_link(kind, tmp_path, request):
    if kind == "cluster":
        database = Database.postgresql(request.getfixturevalue("cluster_environment")["AWBFLOW_DATABASE_URL"], 2)
    else:
        database = Database.sqlite(tmp_path / "old.db")
    with closing(database):
        with database.transaction() as db:
            for script in (one for one in runner.scripts() if one.revision <= "0005"):
                runner.upgrade(db, script)
            names = {one[3] for one in FIRST_RELEASE}
            db.execute(insert(tables.accounts), [{"name": name, "created_at": now()} for name in names])
            for site, actor, action, name, role in FIRST_RELEASE:
                audit.record(db, site, actor, action, name, role=role)
            db.execute(
                insert(tables.sites), [{"name": one, "config": {}, "changed_at": now()} for one in ("yyz", "lej")]
            )
        runner.apply_all(database)
        with database.reading() as db:
            found = {one.name: (one.invited_by, one.password_sites) for one in accounts.every(db) if one.invited_by}
    assert found == {"boss": ("chief", None), "ben": ("boss", ["yyz"]), "di": ("boss", ["yyz"]), "fay": ("di", ["yyz"])}
