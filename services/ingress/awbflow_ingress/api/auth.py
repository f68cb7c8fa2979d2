"""API key authentication, scopes, rate limits and load shedding. All are checked before the body is read."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus
from math import ceil
from random import randint
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from awbflow.domain.ids import now
from awbflow.domain.overload import Shedding
from awbflow.domain.scopes import Scope
from awbflow.domain.sites import Site
from awbflow.queue import load_shedding, rate_limits
from awbflow.sites import api_keys, store as sites
from awbflow.sites.api_keys import Key
from awbflow_ingress.api import request_metrics
from awbflow_ingress.api.context import AppContext

_BEARER = HTTPBearer(scheme_name="key", description="A site's API key.", auto_error=False)
_SECONDS_WHEN_BEHIND = 30, 90  # spread, so that senders do not all return at once


def _authenticate(app: AppContext, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> Key:
    with app.database.reading() as db:
        if bearer and (key := api_keys.find(db, bearer.credentials)):
            return key
    detail = "Send a site's API key as 'Authorization: Bearer KEY'."
    raise HTTPException(HTTPStatus.UNAUTHORIZED, detail, {"WWW-Authenticate": "Bearer"})


CallerKey = Annotated[Key, Depends(_authenticate)]


def _rate_limited_site(request: Request, app: AppContext, key: CallerKey) -> Site:
    with app.database.reading() as db:
        site = sites.get(db, key.site)
    per_minute = (site.http and site.http.requests_per_minute) or app.settings.requests_per_minute
    kind = "reading" if request.method in ("GET", "HEAD") else "writing"  # so that polling never holds up files
    with app.database.autocommit() as db:
        wait = rate_limits.take(db, site.name, kind, per_minute, now())
    if wait:
        detail = f"Site {site.name} may make {per_minute} {kind} requests a minute."
        raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, detail, {"Retry-After": str(ceil(wait.total_seconds()))})
    return site


Caller = Annotated[Site, Depends(_rate_limited_site)]
"""The site of the request's key, within its rate limit."""


def _require_scope(scope: Scope) -> Callable[..., Awaitable[Site]]:
    async def check_scope(key: CallerKey) -> None:
        """Runs first, so that a key without the scope cannot use up the site's rate limit."""
        if scope not in key.scopes:
            raise HTTPException(HTTPStatus.FORBIDDEN, f"This needs a key from: awbflow keys create --scope {scope}")

    async def site_of(_: Annotated[None, Depends(check_scope)], site: Caller) -> Site:
        if scope in (Scope.SUBMIT, Scope.MANAGE) and not (site.enabled and site.http):
            raise HTTPException(HTTPStatus.FORBIDDEN, f"Site {site.name} takes nothing over HTTP.")
        return site

    return site_of


Sender = Annotated[Site, Depends(_require_scope(Scope.SUBMIT))]
Reader = Annotated[Site, Depends(_require_scope(Scope.READ))]
Manager = Annotated[Site, Depends(_require_scope(Scope.MANAGE))]
Notifier = Annotated[Site, Depends(_require_scope(Scope.PAPERLESS))]


def _refuse_if_overloaded(request: Request, app: AppContext, site: Sender) -> Site:
    with app.database.reading() as db:
        if load_shedding.of(db, site.name) < Shedding.INTAKE:
            return site
    request_metrics.mark_overloaded(request)
    detail = f"Site {site.name} is too far behind to take new files. Keep this one, and send it again."
    raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, detail, {"Retry-After": str(randint(*_SECONDS_WHEN_BEHIND))})


NewSender = Annotated[Site, Depends(_refuse_if_overloaded)]
"""Of a new file. An upload that has begun may always be finished."""
