"""Emergency (break-glass) access: a supervisor with a permit enters another site for hours, giving a reason."""

from datetime import timedelta
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response
from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.roles import Role
from awbflow.sites import store as sites
from awbflow_console import paths
from awbflow_console.access import accounts, grants, permits
from awbflow_console.access.grants import Grant, Kind
from awbflow_console.auth import SignedIn, UserRequest
from awbflow_console.fields import FormText

router = APIRouter(prefix="/emergency")
MOST_HOURS = 8
_NEEDS = (
    "Emergency access is for a supervisor who has no role at that site, and has a permit for it from an administrator "
    "of every site."
)


def sites_open_to(db: Connection, req: UserRequest) -> dict[str, Role]:
    """The sites that they may enter in an emergency, each with the highest role. None where they have a role."""
    own, theirs = accounts.get(db, req.name), permits.of(db, req.name)
    if not (theirs and grants.is_supervisor(req.grants)):
        return {}
    others = [one.name for one in sites.every(db) if one.name not in req.roles and own.opens(one.name)]
    return {site: role for site in others for role in permits.ROLES if any(one.covers(site, role) for one in theirs)}


@router.post("")
def begin(
    req: SignedIn,
    site: FormText = "",
    role: Annotated[Role, Form()] = Role.VIEWER,
    hours: Annotated[int, Form(ge=1, le=MOST_HOURS)] = 1,
    why: FormText = "",
) -> Response:
    until = now() + timedelta(hours=hours)
    with req.database.transaction() as db:
        if (most := sites_open_to(db, req).get(site)) is None:
            raise HTTPException(HTTPStatus.FORBIDDEN, _NEEDS)
        if role.rank > most.rank:
            raise HTTPException(HTTPStatus.FORBIDDEN, f"Your permit for {site} goes up to the {most} role.")
        if not why:
            raise Refused("Emergency access needs a reason.")
        grants.give(db, Grant(req.name, site, role, Kind.EMERGENCY, until, why))
        audit.record(db, site, req.actor, "emergency.began", req.name, role=role, until=until, why=why)
    return req.redirect(paths.at(site))


@router.post("/end")
def end(req: SignedIn, site: FormText = "") -> Response:
    with req.database.transaction() as db:
        if site and grants.revoke(db, req.name, Kind.EMERGENCY, site):
            audit.record(db, site, req.actor, "emergency.ended", req.name)
    return req.redirect(paths.to("/account"), "Your emergency access has ended.")
