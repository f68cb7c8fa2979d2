"""Routes for a user's own account page: their roles, and changing their password."""

from fastapi import APIRouter, Response

from awbflow.audit import store as audit
from awbflow.domain.errors import Refused
from awbflow.domain.roles import EVERY_SITE
from awbflow_console import cookies, paths
from awbflow_console.access import accounts, emergency, grants, permits, rate_limit, sessions
from awbflow_console.access.sign_in import start_session
from awbflow_console.auth import SignedIn
from awbflow_console.fields import Secret

router = APIRouter(prefix="/account")


@router.get("")
def account(req: SignedIn) -> Response:
    with req.database.reading() as db:
        own = accounts.get(db, req.name)
        others = emergency.sites_open_to(db, req)
        waiting = [one for one in grants.given_to(db, req.name) if not (own.opens(one.site) or one.until)]
    roles = [role for role in permits.ROLES if any(role.rank <= most.rank for most in others.values())]
    limits = {"shortest": accounts.SHORTEST_PASSWORD, "hours": emergency.MOST_HOURS, "roles": roles}
    return req.page("access/account.html", is_local=not own.issuer, others=others, waiting=waiting, **limits)


@router.post("/password")
def change_password(req: SignedIn, old: Secret = "", password: Secret = "", again: Secret = "") -> Response:
    rate_limit.count_attempt(req.database, req.request, req.name)
    with req.database.reading() as db:
        own = accounts.get(db, req.name)
    if not accounts.verify_password(own, old):
        raise Refused("Your present password is wrong.")
    rate_limit.reset(req.database, req.name)
    password_hash = accounts.hash_new_password(password, again, req.name)
    with req.database.transaction() as db:
        if accounts.find(db, req.name, lock=True) != own:  # or the old password would outlive its reset
            raise Refused("Your password has been reset meanwhile.")
        accounts.set_password(db, req.name, password_hash)
        sessions.end_all(db, req.name)
        audit.record(db, EVERY_SITE, req.actor, "account.password_set", req.name)
        response = start_session(db, req.request, req.app, req.name, "password", paths.to("/account"))
    cookies.write(
        req.request, response, cookies.NOTICE, "Your password is changed, and your other sign-ins are ended.", 60
    )
    return response
