"""The console without a browser."""

from datetime import timedelta
from html import unescape
from re import findall, search, sub
from types import SimpleNamespace

from fastapi.testclient import TestClient
from sqlalchemy import select

from awbflow.db import tables
from awbflow.domain.roles import Role
from awbflow_console import pictures
from awbflow_console.access import accounts, grants, operations, sessions
from awbflow_console.access.grants import Grant
from awbflow_console.access.permits import Permit

YYZ = "/console/sites/yyz"
AS_SCRIPT = {"Accept": "application/json"}


def signed_in(ports, name, role, site):
    """The cookie's token and the CSRF token of a new sign-in. It takes no password, since hashing one is slow."""
    with ports.database.transaction() as db:
        accounts.create(db, name)
        if role:
            grants.give(db, Grant(name, site, Role(role)))
        token = sessions.begin(db, name, timedelta(hours=1))
        return token, sessions.find(db, token).csrf


def visitor(app, role, name=None, site="yyz"):
    """A client that follows no redirect, and that sends the CSRF token with everything."""
    token, csrf = signed_in(app.state.context.ports, name or f"{role}-of-{site}".replace("*", "all"), role, site)
    client = TestClient(app, headers={"X-CSRF-Token": csrf}, follow_redirects=False)
    client.cookies.set("awbflow-session", token, domain="testserver.local", path="/console")
    return client


def with_token(client):
    """The client, sending the CSRF token of its present sign-in, if it has one."""
    if found := search(r'name="csrf-token" content="([^"]+)"', client.get("/console/account").text):
        client.headers["X-CSRF-Token"] = found[1]
    return client


def permit(ports, name, site, role="supervisor"):
    """To take emergency access."""
    with ports.database.transaction() as db:
        operations.give_permit(db, Permit(name, site, Role(role)), "command (test)")


def hidden_fields(page, action):
    """Of the page's first form whose address ends so, as a browser would send them."""
    form = search(rf'(?s)<form[^>]* action="[^"]*{action}".*?</form>', page.text)[0]
    return {name: unescape(value) for name, value in findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form)}


def words(response):
    """What a page says, without its markup."""
    return " ".join(unescape(sub(r"<[^>]*>", " ", response.text)).split())


def trail(ports, kind=""):
    """The audit entries whose action starts so."""
    with ports.database.reading() as db:
        every = db.execute(select(tables.audit).order_by(tables.audit.c.number)).all()
    return [one for one in every if one.action.startswith(kind)]


def why_of(ports, entry):
    """A person's reason, which is kept apart from its entry."""
    with ports.database.reading() as db:
        return db.scalar(select(tables.audit_reasons.c.text).filter_by(hash=entry.facts.get("why_hash")))


def address(ports, client, picture, site="yyz"):
    with ports.database.reading() as db:
        visit = SimpleNamespace(session=sessions.find(db, client.cookies["awbflow-session"]))
    return pictures.signed_url(visit, site, picture)
