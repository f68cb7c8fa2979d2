"""Authentication, CSRF and role checks as FastAPI dependencies. Each route takes one, and so says who may use it."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.db.database import Database
from awbflow.domain.roles import EVERY_SITE, Role
from awbflow.domain.sites import Site
from awbflow.infra.ports import Ports
from awbflow.sites import store as sites
from awbflow_console import cookies, pages, paths
from awbflow_console.access import accounts, grants, sessions
from awbflow_console.access.grants import Grant
from awbflow_console.access.sessions import Session
from awbflow_console.context import AppContext, Context
from awbflow_console.security import SAFE_METHODS, is_form


@dataclass(frozen=True)
class UserRequest:
    """A request by someone who is signed in."""

    request: Request
    app: Context
    session: Session
    grants: list[Grant]
    roles: dict[str, Role]
    """At each site that they may see."""

    @property
    def name(self) -> str:
        return self.session.account

    @property
    def actor(self) -> str:
        return accounts.actor(self.name)

    @property
    def ports(self) -> Ports:
        return self.app.ports

    @property
    def database(self) -> Database:
        return self.app.database

    @property
    def site_name(self) -> str | None:
        """The site that the menu leads to: the last that they looked at."""
        last = cookies.read(self.request, cookies.SITE)
        return last if last in self.roles else next(iter(self.roles), None)

    @property
    def administers_every_site(self) -> bool:
        return any((one.site, one.role) == (EVERY_SITE, Role.ADMINISTRATOR) for one in self.grants)

    def may(self, role: Role, site: str | None = None) -> bool:
        """Whether they have this role or a higher one, at that site or else the current one."""
        held = self.roles.get(site or self.site_name or "")
        return held is not None and held.rank >= role.rank

    def page(self, template: str, /, **values: Any) -> HTMLResponse:
        return pages.page(self.request, template, req=self, **values)

    def redirect(self, path: str, said: str = "") -> RedirectResponse:
        """Redirects after a form, and shows the notice once."""
        return pages.redirect(self.request, path, said)


@dataclass(frozen=True)
class SiteRequest(UserRequest):
    """A signed-in user's request at one site."""

    site: Site

    @property
    def site_name(self) -> str:
        return self.site.name

    def at(self, path: str = "", /, **query: object) -> str:
        return paths.at(self.site.name, path, **query)

    def page(self, template: str, /, **values: Any) -> HTMLResponse:
        response = super().page(template, site=self.site, **values)
        cookies.write(self.request, response, cookies.SITE, self.site.name)
        return response

    def record(self, db: Connection, action: str, subject: str | None = None, /, **facts: object) -> None:
        """Writes an audit entry for this site and user."""
        audit.record(db, self.site.name, self.actor, action, subject, **facts)


def _authenticate(request: Request, app: AppContext) -> UserRequest:
    with app.database.reading() as db:
        session = sessions.find(db, token := cookies.read(request, cookies.SESSION))
        held = grants.usable_by(db, session.account) if session else []
        # It is looked up again, since the new link that ends a sign-in may also open more sites to its account.
        if session is None or sessions.find(db, token) is None:
            raise HTTPException(HTTPStatus.UNAUTHORIZED, "You are signed out. Sign in, then try again.")
        return UserRequest(request, app, session, held, grants.roles_by_site(db, held))


async def _check_csrf(request: Request, req: Annotated[UserRequest, Depends(_authenticate)]) -> UserRequest:
    """Requires the CSRF token on any change: in a header, or as a form's field."""
    request.state.req = req
    if request.method not in SAFE_METHODS:
        sent = request.headers.get("x-csrf-token") or (is_form(request.headers) and (await request.form()).get("csrf"))
        if not (isinstance(sent, str) and hmac.compare_digest(ascii(sent), ascii(req.session.csrf))):
            raise HTTPException(HTTPStatus.FORBIDDEN, "That page is from an earlier sign-in. Load it again.")
    return req


SignedIn = Annotated[UserRequest, Depends(_check_csrf)]


def _require_role(role: Role) -> Callable[..., SiteRequest]:
    def site_request(req: SignedIn, site: str) -> SiteRequest:
        if site not in req.roles:  # as for a site that does not exist
            raise HTTPException(HTTPStatus.NOT_FOUND)
        if not req.may(role, site):
            raise HTTPException(HTTPStatus.FORBIDDEN, f"This needs the {role} role. Ask an administrator of {site}.")
        with req.database.reading() as db:
            return SiteRequest(**vars(req), site=sites.get(db, site))

    return site_request


Viewer = Annotated[SiteRequest, Depends(_require_role(Role.VIEWER))]
Reviewer = Annotated[SiteRequest, Depends(_require_role(Role.REVIEWER))]
Supervisor = Annotated[SiteRequest, Depends(_require_role(Role.SUPERVISOR))]
Administrator = Annotated[SiteRequest, Depends(_require_role(Role.ADMINISTRATOR))]
