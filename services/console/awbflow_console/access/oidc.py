"""Single sign-on by OpenID Connect: the code flow, with PKCE."""

import hmac
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import httpx2
import structlog
from authlib.integrations.starlette_client import OAuth, OAuthError, StarletteOAuth2App
from fastapi import APIRouter, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from awbflow.audit import store as audit
from awbflow.domain.roles import Role
from awbflow.infra.settings import Settings, reveal
from awbflow.infra.telemetry.logs import describe
from awbflow.web.not_found import or_404
from awbflow_console import cookies, pages, paths
from awbflow_console.access import accounts, grants
from awbflow_console.access.grants import Grant, Kind
from awbflow_console.access.sign_in import start_session
from awbflow_console.context import AppContext, Context

router = APIRouter(prefix="/oidc")
log = structlog.get_logger()
_CLAIMED = re.compile(rf"awbflow:([a-z0-9-]{{1,40}}|\*):({'|'.join(Role)})")
_SECONDS_TO_SIGN_IN = 900


def provider(settings: Settings) -> StarletteOAuth2App | None:
    if not settings.oidc_issuer:
        return None
    scopes = dict.fromkeys(["openid", *settings.oidc_scopes.replace(",", " ").split()])
    client: StarletteOAuth2App = OAuth().register(
        "provider",
        client_id=settings.oidc_client_id,
        client_secret=reveal(settings.oidc_client_secret),
        server_metadata_url=f"{settings.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": " ".join(scopes), "code_challenge_method": "S256", "timeout": 10},
    )
    return client


@router.get("/start")
async def start(request: Request, app: AppContext, then: str = "") -> Response:
    client = _client(request)
    with _provider_errors():
        begun = await client.create_authorization_url(_redirect_uri(request, app))
    response = pages.redirect(request, begun["url"])
    kept = " ".join((begun["state"], begun["nonce"], begun["code_verifier"], paths.safe_redirect(then)[:1000]))
    cookies.write(request, response, cookies.OIDC, kept, _SECONDS_TO_SIGN_IN)
    return response


@router.get("/callback")
async def callback(request: Request, app: AppContext, code: str = "", state: str = "") -> Response:
    client, kept = _client(request), cookies.read(request, cookies.OIDC).split(" ", 3)
    if len(kept) != 4 or not hmac.compare_digest(ascii(state), ascii(kept[0])):
        raise HTTPException(HTTPStatus.FORBIDDEN, "This sign-in did not begin in this browser, or took too long.")
    if not code:
        raise HTTPException(HTTPStatus.FORBIDDEN, "The identity provider did not let you in.")
    _, nonce, verifier, then = kept
    with _provider_errors():
        token = await client.fetch_access_token(_redirect_uri(request, app), code=code, code_verifier=verifier)
        if (claims := await client.parse_id_token(token, nonce)) is None:
            raise OAuthError("no_id_token")
    response = await run_in_threadpool(_sign_in, request, app, claims, then)
    cookies.write(request, response, cookies.OIDC, "")
    return response


def roles_from_claim(values: object) -> dict[str, Role]:
    """Roles by site, from values such as awbflow:yyz:reviewer. Keycloak puts a slash before a group's name."""
    texts = [str(one).lower().lstrip("/") for one in (values if isinstance(values, list) else [values])]
    found = [(match[1], Role(match[2])) for match in map(_CLAIMED.fullmatch, texts) if match]
    return dict(sorted(found, key=lambda pair: pair[1].rank))


def _sign_in(request: Request, app: Context, claims: Mapping[str, Any], then: str) -> Response:
    called = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    roles = roles_from_claim(claims.get(app.settings.oidc_roles_claim))
    with app.database.transaction() as db:
        account = accounts.find_or_create_oidc(db, claims["iss"], str(claims["sub"]), called)
        if account.disabled_at:
            raise HTTPException(HTTPStatus.FORBIDDEN, "Your account is disabled here. Ask an administrator.")
        before = {one.site: one.role for one in grants.given_to(db, account.name) if one.kind is Kind.PROVIDER}
        for site in sorted(site for site in {*before, *roles} if before.get(site) != roles.get(site)):
            grants.revoke(db, account.name, Kind.PROVIDER, site)
            if role := roles.get(site):
                grants.give(db, Grant(account.name, site, role, Kind.PROVIDER))
            audit.record(db, site, "provider", "role.given" if role else "role.taken", account.name, role=role)
        return start_session(db, request, app, account.name, "oidc", then)


def _client(request: Request) -> StarletteOAuth2App:
    client: StarletteOAuth2App | None = request.app.state.provider
    return or_404(client)


def _redirect_uri(request: Request, app: Context) -> str:
    return app.origin(request) + paths.to("/oidc/callback")


@contextmanager
def _provider_errors() -> Iterator[None]:
    try:
        yield
    except OAuthError as error:
        log.warning("oidc_refused", cause=str(error.error)[:100])
        raise HTTPException(HTTPStatus.FORBIDDEN, "The identity provider's answer was not accepted.") from None
    except (httpx2.HTTPError, ValueError) as error:  # the latter for an answer that is not JSON
        log.warning("oidc_failed", error=describe(error))
        detail = "The identity provider does not answer. Try again in a minute."
        raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, detail) from None
