"""A mailbox's password or OAuth2 access token. Both live only in memory."""

import re
import ssl
import time
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import structlog

from awbflow.domain.errors import Unavailable
from awbflow.domain.mail import OAuthLogin
from awbflow.infra.http import HttpClient
from awbflow.infra.secrets import secret_at
from awbflow_ingress.mail.errors import Cause, MailboxError

log = structlog.get_logger()

_RENEW_EARLY_SECONDS = 120
_ADVICE = {
    "invalid_client": "the client id or secret is wrong, or the secret has expired",
    "unauthorized_client": "it knows no such client, or the client may not use this grant",
    "invalid_grant": "the refresh token is wrong, revoked or expired",
    "invalid_scope": "the scope is wrong",
    "invalid_request": "the tenant or the token URL may be wrong",
    "unsupported_grant_type": "it may want a refresh token",
}


class _TokenResponse(msgspec.Struct):
    access_token: str = ""
    expires_in: float = 600
    refresh_token: str | None = None
    error: str = ""
    error_codes: list[int] = []
    """Microsoft's, which its documentation lists as AADSTS and the number."""


class Credentials:
    def __init__(self, references: Mapping[str, str], home: Path) -> None:
        self._references = references
        self._home = home
        self._token, self._renew_at = "", 0.0
        self._successors: dict[str, str] = {}

    def secret(self, name: str) -> str:
        try:
            return secret_at(self._references[name], self._home)
        except Unavailable as missing:
            raise MailboxError(Cause.NO_SECRET, str(missing)) from None

    @property
    def has_token(self) -> bool:
        return time.time() < self._renew_at  # the monotonic clock stands still while a machine sleeps

    def forget_token(self) -> None:
        self._renew_at = 0

    def token(self, login: OAuthLogin, trust: ssl.SSLContext, seconds: float) -> str:
        """The cached OAuth2 access token, or a new one by refresh token or client credentials."""
        if self.has_token:
            return self._token
        form = {"client_id": login.client_id, "client_secret": self.secret(login.client_secret)}
        if login.scope:
            form["scope"] = login.scope
        if given := login.refresh_token and self.secret(login.refresh_token):
            form |= {"grant_type": "refresh_token", "refresh_token": self._successors.get(given, given)}
        else:
            form["grant_type"] = "client_credentials"
        answer = self._request_token(login.token_url, form, trust, seconds)
        if given and answer.refresh_token and answer.refresh_token != form["refresh_token"]:
            if not self._successors:
                log.warning("refresh_token_rotated")
            self._successors = {given: answer.refresh_token}
        self._token, self._renew_at = answer.access_token, time.time() + answer.expires_in - _RENEW_EARLY_SECONDS
        return self._token

    def _request_token(self, url: str, form: dict[str, str], trust: ssl.SSLContext, seconds: float) -> _TokenResponse:
        service = f"The token service at {urlsplit(url).hostname}"
        try:
            with HttpClient(url, {}, trust, seconds) as client:
                reply = client.post_form(form)
        except Unavailable as fault:
            raise MailboxError(Cause.NO_TOKEN, f"Cannot reach the token service. {fault}") from None
        answer = reply.read(_TokenResponse, strict=False) or _TokenResponse()  # some give numbers as strings
        if reply.status // 100 == 2 and re.fullmatch(r"[!-~]+", answer.access_token):
            return answer
        if answer.error in _ADVICE:  # its own description is left out, because it may quote what we sent
            self._successors = {}  # the one that was given may have outlived its successor
            codes = ", ".join([answer.error, *(f"AADSTS{code}" for code in answer.error_codes[:1])])
            raise MailboxError(Cause.NO_TOKEN, f"{service} refused ({codes}): {_ADVICE[answer.error]}.")
        raise MailboxError(Cause.NO_TOKEN, f"{service} answered {reply.status} and gave no token.")
