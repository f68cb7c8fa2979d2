"""API key authentication, scopes, rate limits and load shedding. All are checked before the body is read."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus
from math import ceil
from random import randint
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from awbflow.db import allowances, overloads, sites
from awbflow.domain.ids import now
from awbflow.domain.overload import Shedding
from awbflow.domain.scopes import Scope
from awbflow.domain.sites import Site
from awbflow_ingress.api import counting, keys
from awbflow_ingress.api.context import Here
from awbflow_ingress.api.keys import Key

_BEARER = HTTPBearer(scheme_name="key", description="A site's API key.", auto_error=False)
_SECONDS_WHEN_BEHIND = 30, 90  # spread, so that senders do not all return at once


def _key(here: Here, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> Key:
    with here.database.reading() as db:
        if bearer and (key := keys.find(db, bearer.credentials)):
            return key
    detail = "Send a site's API key as 'Authorization: Bearer KEY'."
    raise HTTPException(HTTPStatus.UNAUTHORIZED, detail, {"WWW-Authenticate": "Bearer"})


CallersKey = Annotated[Key, Depends(_key)]


def _caller(request: Request, here: Here, key: CallersKey) -> Site:
    with here.database.reading() as db:
        site = sites.get(db, key.site)
    per_minute = (site.http and site.http.requests_per_minute) or here.settings.requests_per_minute
    kind = "reading" if request.method in ("GET", "HEAD") else "writing"  # so that polling never holds up files
    with here.database.transaction() as db:
        wait = allowances.take(db, site.name, kind, per_minute, now())
    if wait:
        detail = f"Site {site.name} may make {per_minute} {kind} requests a minute."
        raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, detail, {"Retry-After": str(ceil(wait.total_seconds()))})
    return site


Caller = Annotated[Site, Depends(_caller)]
"""The site of the request's key, within its rate limit."""


def _allowed(scope: Scope) -> Callable[..., Awaitable[Site]]:
    async def check_scope(key: CallersKey) -> None:
        """Runs first, so that a key without the scope cannot use up the site's rate limit."""
        if scope not in key.scopes:
            raise HTTPException(HTTPStatus.FORBIDDEN, f"This needs a key from: awbflow keys create --scope {scope}")

    async def site_of(_: Annotated[None, Depends(check_scope)], site: Caller) -> Site:
        if scope in (Scope.SUBMIT, Scope.MANAGE) and not (site.enabled and site.http):
            raise HTTPException(HTTPStatus.FORBIDDEN, f"Site {site.name} takes nothing over HTTP.")
        return site

    return site_of


Sender = Annotated[Site, Depends(_allowed(Scope.SUBMIT))]
Reader = Annotated[Site, Depends(_allowed(Scope.READ))]
Manager = Annotated[Site, Depends(_allowed(Scope.MANAGE))]
Notifier = Annotated[Site, Depends(_allowed(Scope.PAPERLESS))]


def _has_room(request: Request, here: Here, site: Sender) -> Site:
    with here.database.reading() as db:
        if overloads.of(db, site.name) < Shedding.INTAKE:
            return site
    counting.blame_overload(request)
    detail = f"Site {site.name} is too far behind to take new files. Keep this one, and send it again."
    raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, detail, {"Retry-After": str(randint(*_SECONDS_WHEN_BEHIND))})


NewSender = Annotated[Site, Depends(_has_room)]
"""Of a new file. An upload that has begun may always be finished."""
