"""Routes for user administration at a site: accounts, roles, password resets and emergency permits."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response
from sqlalchemy import Connection

from awbflow.domain.errors import Refused
from awbflow.domain.roles import Role
from awbflow_console import cookies, pages, paths
from awbflow_console.access import accounts, grants, invitations, operations, permits
from awbflow_console.access.grants import Kind
from awbflow_console.access.permits import Permit
from awbflow_console.auth import Administrator, SiteRequest
from awbflow_console.fields import FormText

router = APIRouter(prefix=f"{paths.SITE}/people")
Chosen = Annotated[Role, Form()]


@router.get("")
def people(req: Administrator) -> Response:
    with req.database.reading() as db:
        known = {one.name: one for one in accounts.every(db)}
        held, permitted = grants.at(db, req.site.name), permits.at(db, req.site.name)
    return req.page("access/people.html", grants=held, accounts=known, permits=permitted, roles=permits.ROLES)


@router.post("/new")
def add(req: Administrator, role: Chosen, name: FormText = "") -> Response:
    """Creates an account with a role. A name that exists is refused, since it may be someone's at another site."""
    if not req.app.settings.local_accounts:
        raise Refused("Passwords are not used here. Have them sign in once, then give that account a role.")
    with req.database.transaction() as db:
        if not operations.create_account(db, name := accounts.parse_name(name), req.site.name, req.actor):
            raise Refused(
                f"{name} has an account already. If it is theirs, give it a role. If not, choose another name."
            )
        operations.give_role(db, name, req.site.name, role, req.actor)
        return _link(db, req, name)


@router.post("/role")
def give(req: Administrator, role: Chosen, name: FormText = "") -> Response:
    with req.database.transaction() as db:
        operations.give_role(db, name := _other_account(db, req, name), req.site.name, role, req.actor)
        return _after_grant(db, req, name, f"{name} now has the {role} role.")


@router.post("/remove")
def remove(req: Administrator, name: FormText = "") -> Response:
    with req.database.transaction() as db:
        name = _other_account(db, req, name)
        if not operations.take_role(db, name, req.site.name, req.actor, Kind.GIVEN, Kind.EMERGENCY):
            raise Refused(f"{name} has no role that was given here.")
    return req.redirect(req.at("/people"), f"The role of {name} is taken away.")


@router.post("/link")
def reset_password(req: Administrator, name: FormText = "") -> Response:
    with req.database.transaction() as db:
        return _link(db, req, _other_account(db, req, name))


@router.post("/permit")
def permit(req: Administrator, role: Chosen, name: FormText = "") -> Response:
    if not req.administers_every_site:
        raise HTTPException(HTTPStatus.FORBIDDEN, "Only an administrator of every site can permit emergency access.")
    with req.database.transaction() as db:
        operations.give_permit(db, Permit(name := accounts.get(db, name).name, req.site.name, role), req.actor)
        return _after_grant(db, req, name, f"{name} may take up to the {role} role here in an emergency.")


@router.post("/forbid")
def forbid(req: Administrator, name: FormText = "") -> Response:
    with req.database.transaction() as db:
        operations.withdraw_permit(db, name := accounts.get(db, name).name, req.site.name, req.actor)
    return req.redirect(req.at("/people"), f"The permit of {name} is withdrawn.")


def _after_grant(db: Connection, req: SiteRequest, name: str, said: str) -> Response:
    if accounts.get(db, name).opens(req.site.name):
        return req.redirect(req.at("/people"), said)
    return pages.redirect(req.request, req.at("/people"), invitations.new_link_warning(name), cookies.WARNING)


def _other_account(db: Connection, req: SiteRequest, typed: str) -> str:
    if (name := accounts.get(db, typed).name) == req.name:
        raise Refused("Another administrator must change your own role, so that a site is never left without one.")
    return name


def _link(db: Connection, req: SiteRequest, name: str) -> Response:
    link = req.app.origin(req.request) + operations.invite(db, name, req.site.name, req.actor, req.name)
    return req.page("access/link.html", name=name, link=link, days=invitations.DAYS)
