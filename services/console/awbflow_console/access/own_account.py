"""Routes for a user's own account page: their roles, and changing their password."""

from fastapi import APIRouter, Response

from awbflow.db import audit
from awbflow.domain.errors import Refused
from awbflow.domain.roles import EVERY_SITE
from awbflow_console import cookies, paths
from awbflow_console.access import accounts, emergency, grants, permits, sessions, throttle
from awbflow_console.access.signing_in import admit
from awbflow_console.fields import Secret
from awbflow_console.visits import Anyone

router = APIRouter(prefix="/account")


@router.get("")
def account(visit: Anyone) -> Response:
    with visit.database.reading() as db:
        own = accounts.get(db, visit.name)
        others = emergency.sites_open_to(db, visit)
        waiting = [one for one in grants.given_to(db, visit.name) if not (own.opens(one.site) or one.until)]
    roles = [role for role in permits.ROLES if any(role.rank <= most.rank for most in others.values())]
    limits = {"shortest": accounts.SHORTEST_PASSWORD, "hours": emergency.MOST_HOURS, "roles": roles}
    return visit.page("access/account.html", is_local=not own.issuer, others=others, waiting=waiting, **limits)


@router.post("/password")
def change_password(visit: Anyone, old: Secret = "", password: Secret = "", again: Secret = "") -> Response:
    throttle.charge(visit.database, visit.request, visit.name)
    with visit.database.reading() as db:
        own = accounts.get(db, visit.name)
    if not accounts.has_password(own, old):
        raise Refused("Your present password is wrong.")
    throttle.forgive(visit.database, visit.name)
    password_hash = accounts.hash_of_new(password, again, visit.name)
    with visit.database.transaction() as db:
        if accounts.find(db, visit.name, lock=True) != own:  # or the old password would outlive its reset
            raise Refused("Your password has been reset meanwhile.")
        accounts.set_password(db, visit.name, password_hash)
        sessions.end_all(db, visit.name)
        audit.record(db, EVERY_SITE, visit.actor, "account.password_set", visit.name)
        response = admit(db, visit.request, visit.here, visit.name, "password", paths.to("/account"))
    cookies.write(
        visit.request, response, cookies.NOTICE, "Your password is changed, and your other sign-ins are ended.", 60
    )
    return response
