"""Routes for signing in with a password, choosing one at an invitation's link, and signing out."""

from datetime import timedelta
from http import HTTPStatus

from fastapi import APIRouter, HTTPException, Request, Response
from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.domain.errors import Refused
from awbflow.domain.roles import EVERY_SITE, Role
from awbflow_console import cookies, pages, paths
from awbflow_console.access import accounts, grants, invitations, operations, rate_limit, sessions
from awbflow_console.access.invitations import Invitation
from awbflow_console.auth import SignedIn
from awbflow_console.context import AppContext, Context
from awbflow_console.fields import FormText, Secret

router = APIRouter()


@router.get("/")
def home(req: SignedIn) -> Response:
    return req.redirect(paths.at(req.site_name)) if req.site_name else req.page("access/no_site.html")


@router.get("/sign-in")
def sign_in_form(request: Request, app: AppContext, then: str = "") -> Response:
    return _form(request, app, then)


@router.post("/sign-in")
def sign_in(
    request: Request, app: AppContext, name: FormText = "", password: Secret = "", then: FormText = ""
) -> Response:
    _check_local_accounts(app)
    with app.database.reading() as db:
        account = accounts.find(db, name := name.lower())
    rate_limit.count_attempt(app.database, request, name, exists=account is not None)
    is_right = accounts.verify_password(account, password)
    if is_right:
        rate_limit.reset(app.database, name)
    with app.database.transaction() as db:
        if is_right and accounts.find(db, name, lock=True) == account:  # or it was reset meanwhile
            return start_session(db, request, app, name, "password", then)
        if account:  # any other name may be a password, typed in the wrong box
            audit.record(db, EVERY_SITE, "unknown", "sign_in.failed", name)
    return _form(request, app, then, name, "The name or the password is wrong.")


@router.post("/sign-out")
def sign_out(req: SignedIn) -> Response:
    with req.database.transaction() as db:
        sessions.end(db, req.session)
        audit.record(db, EVERY_SITE, req.actor, "sign_in.ended", req.name)
    response = req.redirect(paths.to("/sign-in"), "You are signed out.")
    cookies.write(req.request, response, cookies.SESSION, "")
    return response


@router.get("/welcome/{token}")
def welcome_form(request: Request, app: AppContext, token: str) -> Response:
    with app.database.reading() as db:
        return _welcome(request, _invitation(db, app, token))


@router.post("/welcome/{token}")
def welcome(
    request: Request, app: AppContext, token: str, name: FormText = "", password: Secret = "", again: Secret = ""
) -> Response:
    with app.database.reading() as db:
        invitation = _invitation(db, app, token)
    try:
        name = invitation.account or accounts.parse_name(name)
        password_hash = accounts.hash_new_password(password, again, name)
        with app.database.transaction() as db:
            invitations.withdraw(db, _invitation(db, app, token).account)
            if invitation.account is None:
                if not accounts.create(db, name):
                    raise Refused("That name is taken. Choose another.")
                operations.give_role(db, name, EVERY_SITE, Role.ADMINISTRATOR, accounts.actor(name))
            accounts.set_password(db, name, password_hash)
            audit.record(db, EVERY_SITE, accounts.actor(name), "account.password_set", name)
            return start_session(db, request, app, name, "link")
    except Refused as refusal:
        return _welcome(request, invitation, name, str(refusal))


def start_session(db: Connection, request: Request, app: Context, name: str, way: str, then: str = "") -> Response:
    """Starts and audits a session, and redirects to `then` with its cookie. `way` is how they proved who they are."""
    token = sessions.begin(db, name, timedelta(hours=app.settings.sign_in_hours))
    audit.record(db, EVERY_SITE, accounts.actor(name), "sign_in.began", name, way=way)
    response = pages.redirect(request, paths.safe_redirect(then))
    cookies.write(request, response, cookies.SESSION, token)
    return response


def _check_local_accounts(app: Context) -> None:
    if not app.settings.local_accounts:
        raise HTTPException(HTTPStatus.FORBIDDEN, "Passwords are not used here. Use single sign-on.")


def _invitation(db: Connection, app: Context, token: str) -> Invitation:
    _check_local_accounts(app)
    if found := invitations.find(db, token):
        return found
    raise HTTPException(HTTPStatus.GONE, "This link has been used, replaced or has run out. Ask for a new one.")


def _form(request: Request, app: Context, then: str, name: str = "", fault: str = "") -> Response:
    with app.database.reading() as db:
        is_new = not grants.any_administrator(db)
    shown = {"then": then, "name": name, "fault": fault, "settings": app.settings, "is_new": is_new}
    return pages.page(request, "access/sign_in.html", http_status=422 if fault else 200, **shown)


def _welcome(request: Request, invitation: Invitation, name: str = "", fault: str = "") -> Response:
    shown = {"account": invitation.account, "name": name, "fault": fault, "shortest": accounts.SHORTEST_PASSWORD}
    return pages.page(request, "access/welcome.html", http_status=422 if fault else 200, **shown)
