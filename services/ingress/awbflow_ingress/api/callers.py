"""Whose request it is, and whether it may go on. All this is settled before the body is read."""

from http import HTTPStatus
from math import ceil
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from awbflow.db import sites
from awbflow.domain.ids import now
from awbflow.domain.sites import Site
from awbflow_ingress.api import keys, rates
from awbflow_ingress.api.context import Here

_BEARER = HTTPBearer(scheme_name="key", description="A site's API key.", auto_error=False)


def _caller(
    request: Request, here: Here, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> Site:
    with here.database.reading() as db:
        if not bearer or not (name := keys.site_of(db, bearer.credentials)):
            detail = "Send a site's API key as 'Authorization: Bearer KEY'."
            raise HTTPException(HTTPStatus.UNAUTHORIZED, detail, {"WWW-Authenticate": "Bearer"})
        site = sites.get(db, name)

    per_minute = (site.http and site.http.requests_per_minute) or here.settings.requests_per_minute
    kind = "reading" if request.method in ("GET", "HEAD") else "writing"  # so that polling never holds up files
    with here.database.transaction() as db:
        wait = rates.take(db, site.name, kind, per_minute, now())
    if wait:
        detail = f"Site {site.name} may make {per_minute} {kind} requests a minute."
        raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, detail, {"Retry-After": str(ceil(wait.total_seconds()))})
    return site


Caller = Annotated[Site, Depends(_caller)]
"""The site of the request's key, within its rate limit."""


async def _sender(site: Caller) -> Site:
    if not (site.enabled and site.http):
        raise HTTPException(HTTPStatus.FORBIDDEN, f"Site {site.name} takes no files over HTTP.")
    return site


Sender = Annotated[Site, Depends(_sender)]
"""A caller that takes paperwork over HTTP."""
