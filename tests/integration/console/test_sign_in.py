"""Local accounts, sign-ins, and what guards every request."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.infra.settings import Settings
from awbflow_console.access import accounts, rate_limit
from awbflow_console.app import create_app
from tests.support.basics import rows
from tests.support.console import AS_SCRIPT, trail, visitor, words
from tests.support.sign_in import CHOSEN, PASSWORD, first_link, is_signed_in, sign_in, stranger


def test_the_first_link_works_once_and_only_a_hash_is_kept(app, ports):
    old, link, client = first_link(app), first_link(app), stranger(app)
    assert client.get(old).status_code == 410
    for wrong, cause in (
        ({"again": "x"}, "differ"),
        ({"name": "<b>"}, "A name may have"),
        (dict.fromkeys(CHOSEN, "ana"), "12 to"),
    ):
        assert cause in words(client.post(link, data=CHOSEN | wrong))
    assert client.post(link, data=CHOSEN).status_code == 303
    assert (is_signed_in(client), first_link(app)) == (True, None)
    assert stranger(app).post(link, data=CHOSEN | {"name": "eve"}).status_code == 410

    (account,) = rows(ports, tables.accounts)
    assert account.password_hash.startswith("$argon2id$")
    stored = str([rows(ports, table) for table in (tables.accounts, tables.sign_ins, tables.audit)])
    assert (PASSWORD in stored, client.cookies["awbflow-session"] in stored) == (False, False)


def test_guessing_is_throttled_across_replicas_and_tells_no_names(app, ports, monkeypatch):
    monkeypatch.setattr(rate_limit, "PER_ACCOUNT", (2, timedelta(hours=1)))
    stranger(app).post(first_link(app), data=CHOSEN)
    replicas = stranger(app), stranger(create_app(ports, Settings()))
    assert sign_in(replicas[0], "cafe\u0301 on the apron").status_code == 303
    for name in "ana", "nobody":
        assert {words(sign_in(one, "wrong", name)).count("name or the password is wrong") for one in replicas} == {1}
        refused = sign_in(replicas[1], name=name)
        assert (refused.status_code, int(refused.headers["retry-after"]) > 60) == (429, True)
    assert [one.subject for one in trail(ports, "sign_in.failed")] == ["ana", "ana"]


@pytest.mark.parametrize("then", ["https://example.org/console/", "//example.org", "/console/\r\nX: 1", "/docs"])
def test_signing_in_leads_nowhere_but_the_console(small_app, then):
    stranger(small_app).post(first_link(small_app), data=CHOSEN)
    assert sign_in(stranger(small_app), then=then).headers["location"] == "/console/"


def test_a_sign_in_ends_with_time_with_signing_out_and_with_its_account(app, ports):
    expired, left, disabled = (visitor(app, "viewer", name) for name in ("a", "b", "c"))
    assert all(map(is_signed_in, (expired, left, disabled)))
    cookie = left.cookies["awbflow-session"]
    left.post("/console/sign-out")
    left.cookies.set("awbflow-session", cookie)
    with ports.database.transaction() as db:
        db.execute(update(tables.sign_ins).filter_by(account="a").values(until=now()))
        accounts.set_disabled(db, "c", is_disabled=True)
    assert not any(map(is_signed_in, (expired, left, disabled)))
    assert expired.get("/console/account", headers=AS_SCRIPT).status_code == 401


def test_changing_a_password_needs_the_old_one_and_ends_other_sign_ins(small_app):
    stranger(small_app).post(first_link(small_app), data=CHOSEN)
    here, elsewhere = visitor(small_app, None, "ana"), visitor(small_app, None, "ana")
    new = dict.fromkeys(("password", "again"), "three quiet pallets")
    assert here.post("/console/account/password", data=new | {"old": "wrong"}).status_code == 422
    assert here.post("/console/account/password", data=new | {"old": PASSWORD}).status_code == 303
    assert (is_signed_in(here), is_signed_in(elsewhere)) == (True, False)
    assert [sign_in(stranger(small_app), one).status_code for one in (PASSWORD, new["password"])] == [422, 303]


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://testserver:81"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_a_form_on_another_origin_changes_nothing_and_signs_nobody_in(small_app, headers):
    client = visitor(small_app, "viewer")
    assert {client.post(path, headers=headers).status_code for path in ("/console/sign-out", "/console/sign-in")} == {
        403
    }
    assert client.post("/console/sign-out", headers={"Origin": "http://testserver"}).status_code == 303


def test_a_huge_form_and_a_null_are_refused(small_app):
    assert sign_in(stranger(small_app), name="a" * 300_000).status_code == 413
    assert visitor(small_app, "viewer").get("/console/account?a=%00").status_code == 400


def test_behind_tls_the_cookie_is_secure(embedded):
    app = create_app(embedded, Settings(console_url="https://awbflow.example.org"))
    cookie = stranger(app).post(first_link(app), data=CHOSEN).headers["set-cookie"]
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))
