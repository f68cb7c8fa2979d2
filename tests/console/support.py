"""The console without a browser."""

from datetime import timedelta
from html import unescape
from re import sub

from fastapi.testclient import TestClient
from sqlalchemy import select

from awbflow.db import tables
from awbflow.domain.roles import Role
from awbflow_console.access import accounts, grants, sessions
from awbflow_console.access.grants import Grant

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
