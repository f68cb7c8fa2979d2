"""Routes for user administration at a site: accounts, roles, password resets and emergency permits."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response
from sqlalchemy import Connection

from awbflow.domain.errors import Refused
from awbflow.domain.roles import Role
from awbflow_console import cookies, pages, paths
from awbflow_console.access import accounts, grants, invitations, permits, permitting
from awbflow_console.access.grants import Grant, Kind
from awbflow_console.access.permits import Permit
from awbflow_console.fields import Words
from awbflow_console.visits import Administrator, Desk

router = APIRouter(prefix=f"{paths.SITE}/people")
Chosen = Annotated[Role, Form()]


@router.get("")
def people(desk: Administrator) -> Response:
    with desk.database.reading() as db:
        known = {one.name: one for one in accounts.every(db)}
        held, permitted = grants.at(db, desk.site.name), permits.at(db, desk.site.name)
    return desk.page("access/people.html", grants=held, accounts=known, permits=permitted, roles=permits.ROLES)


@router.post("/new")
def add(desk: Administrator, role: Chosen, name: Words = "") -> Response:
    """Creates an account with a role. A name that exists is refused, since it may be someone's at another site."""
    if not desk.here.settings.local_accounts:
        raise Refused("Passwords are not used here. Have them sign in once, then give that account a role.")
    with desk.database.transaction() as db:
        if not accounts.create(db, name := accounts.name_in(name)):
            raise Refused(
                f"{name} has an account already. If it is theirs, give it a role. If not, choose another name."
            )
        desk.record(db, "account.created", name)
        _give(db, desk, name, role)
        return _link(db, desk, name)


@router.post("/role")
def give(desk: Administrator, role: Chosen, name: Words = "") -> Response:
    with desk.database.transaction() as db:
        _give(db, desk, name := _another(db, desk, name), role)
        return _gained(db, desk, name, f"{name} now has the {role} role.")


@router.post("/remove")
def remove(desk: Administrator, name: Words = "") -> Response:
    with desk.database.transaction() as db:
        name = _another(db, desk, name)
        if not sum(grants.take_away(db, name, kind, desk.site.name) for kind in (Kind.GIVEN, Kind.EMERGENCY)):
            raise Refused(f"{name} has no role that was given here.")
        desk.record(db, "role.taken", name)
    return desk.done(desk.at("/people"), f"The role of {name} is taken away.")


@router.post("/link")
def reset_password(desk: Administrator, name: Words = "") -> Response:
    with desk.database.transaction() as db:
        return _link(db, desk, _another(db, desk, name))


@router.post("/permit")
def permit(desk: Administrator, role: Chosen, name: Words = "") -> Response:
    if not desk.administers_every_site:
        raise HTTPException(HTTPStatus.FORBIDDEN, "Only an administrator of every site can permit emergency access.")
    with desk.database.transaction() as db:
        permitting.give(db, Permit(name := accounts.get(db, name).name, desk.site.name, role), desk.actor)
        return _gained(db, desk, name, f"{name} may take up to the {role} role here in an emergency.")


@router.post("/forbid")
def forbid(desk: Administrator, name: Words = "") -> Response:
    with desk.database.transaction() as db:
        permitting.withdraw(db, name := accounts.get(db, name).name, desk.site.name, desk.actor)
    return desk.done(desk.at("/people"), f"The permit of {name} is withdrawn.")


def _gained(db: Connection, desk: Desk, name: str, said: str) -> Response:
    if accounts.get(db, name).opens(desk.site.name):
        return desk.done(desk.at("/people"), said)
    return pages.redirect(desk.request, desk.at("/people"), invitations.why_one_is_needed(name), cookies.WARNING)


def _another(db: Connection, desk: Desk, typed: str) -> str:
    if (name := accounts.get(db, typed).name) == desk.name:
        raise Refused("Another administrator must change your own role, so that a site is never left without one.")
    return name


def _give(db: Connection, desk: Desk, name: str, role: Role) -> None:
    grants.give(db, Grant(name, desk.site.name, role))
    desk.record(db, "role.given", name, role=role)


def _link(db: Connection, desk: Desk, name: str) -> Response:
    link = desk.here.origin(desk.request) + invitations.invite(db, name, desk.name)
    desk.record(db, "account.invited", name)
    return desk.page("access/link.html", name=name, link=link, days=invitations.DAYS)
