"""A supervisor lets themselves into another site, for some hours and for a reason that its people can read."""

from datetime import timedelta
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response

from awbflow.db import audit, sites
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.roles import Role
from awbflow_console import paths
from awbflow_console.access import grants
from awbflow_console.access.grants import Grant, Kind
from awbflow_console.fields import Words
from awbflow_console.visits import Anyone, Visit

router = APIRouter(prefix="/emergency")
MOST_HOURS = 8
ROLES = Role.VIEWER, Role.REVIEWER, Role.SUPERVISOR


def may_ask(visit: Visit, site: str) -> bool:
    """A role that is itself an emergency's opens no further site, and none is raised where they have one already."""
    lasting = [one for one in visit.grants if one.kind is not Kind.EMERGENCY]
    return site not in visit.roles and any(one.role.rank >= Role.SUPERVISOR.rank for one in lasting)


@router.post("")
def begin(
    visit: Anyone,
    site: Words = "",
    role: Annotated[Role, Form()] = Role.VIEWER,
    hours: Annotated[int, Form(ge=1, le=MOST_HOURS)] = 1,
    why: Words = "",
) -> Response:
    if not may_ask(visit, site) or role not in ROLES:
        raise HTTPException(
            HTTPStatus.FORBIDDEN, "Emergency access is for supervisors, to a site where they have no role."
        )
    if not why:
        raise Refused("Emergency access needs a reason.")
    until = now() + timedelta(hours=hours)
    with visit.database.transaction() as db:
        grants.give(db, Grant(visit.name, sites.get(db, site).name, role, Kind.EMERGENCY, until, why))
        audit.record(db, site, visit.actor, "emergency.began", visit.name, role=role, until=until, why=why)
    return visit.done(paths.at(site))


@router.post("/end")
def end(visit: Anyone, site: Words = "") -> Response:
    with visit.database.transaction() as db:
        if site and grants.take_away(db, visit.name, Kind.EMERGENCY, site):
            audit.record(db, site, visit.actor, "emergency.ended", visit.name)
    return visit.done(paths.to("/account"), "Your emergency access has ended.")
