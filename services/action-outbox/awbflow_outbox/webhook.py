"""Delivery by signed webhook, as Standard Webhooks defines it. The action's id is the `webhook-id`."""

import asyncio
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
import msgspec
from standardwebhooks import Webhook as Signer

from awbflow.domain.actions import Result, State
from awbflow.domain.addresses import is_loopback
from awbflow.domain.ids import now
from awbflow.domain.targets import WebhookTarget
from awbflow.references import secret_at
from awbflow_outbox.trip import NotDone, Trip

_MOST_KEPT = 1024  # bytes of an answer
_LONGEST_ASKED_WAIT = 3600
_NO_WORD_FROM_BEHIND = (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)  # a proxy's: the receiver may have acted
_THIS_MESSAGES_FAULT = (400, 409, 413, 422)
_SECRET = re.compile(r"whsec_[A-Za-z0-9+/]{32,}={0,2}")


@dataclass(frozen=True)
class _Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def __str__(self) -> str:
        text = " ".join(
            "".join(one if one.isprintable() else " " for one in self.body.decode(errors="replace")).split()
        )
        return f"HTTP {self.status} {text}".strip()


class _Found(msgspec.Struct):
    delivered: bool


class _Silence(Exception):
    """The request set out, and no answer came."""


class Webhook:
    def __init__(self, target: WebhookTarget, home: Path, timeout: timedelta) -> None:
        self._target = target
        self._timeout = timeout
        self._host = urlsplit(target.url).netloc  # a path may hold a secret
        secrets = secret_at(target.secret, home).split()
        if not secrets or not all(map(_SECRET.fullmatch, secrets)):
            raise NotDone(f"{self._host}: its secret is not whsec_ and at least 24 bytes in base64", is_outage=True)
        self._signers = [Signer(secret) for secret in secrets]

    def post(self, trip: Trip) -> str:
        action, target = trip.action, self._target
        if action.state is State.SENDING:
            raise self._unknown("the sender stopped before an answer came", is_outage=False)
        if action.state is State.UNKNOWN and target.lookup_url:
            return self._look_up(target.lookup_url.replace("{key}", action.id), action.id)
        if action.state is State.UNKNOWN and not target.honours_key:
            raise self._unknown("it cannot be asked, and does not honour the key", is_outage=False)
        trip.mark_sending()
        try:
            answer = self._ask("POST", target.url, action.id, action.body or "")
        except _Silence as silence:
            raise self._unknown(str(silence)) from None
        if httpx.codes.is_success(answer.status):
            return str(answer)
        if answer.status in _NO_WORD_FROM_BEHIND:
            raise self._unknown(f"a gateway answered {answer.status}")
        asked = answer.headers.get("Retry-After", "")
        delay = timedelta(seconds=min(int(asked), _LONGEST_ASKED_WAIT) if re.fullmatch(r"[0-9]{1,9}", asked) else 0)
        is_outage = answer.status not in _THIS_MESSAGES_FAULT
        raise NotDone(
            f"{self._host}: it answered {answer.status}", is_outage=is_outage, delay=delay, answer=str(answer)
        )

    def _look_up(self, url: str, key: str) -> str:
        """Only a plain no means no: a 404 may come from a wrong address."""
        try:
            answer = self._ask("GET", url, key, "")
            found = msgspec.json.decode(answer.body, type=_Found) if answer.status == HTTPStatus.OK else None
        except (_Silence, msgspec.DecodeError, UnicodeDecodeError):
            found = None
        if found is None:
            raise NotDone(f'{self._host}: the look-up did not answer 200 with {{"delivered": true or false}}')
        if not found.delivered:
            raise NotDone("the look-up did not find its key", Result.NOT_DELIVERED)
        return f"the look-up found its key: {answer}"

    def _unknown(self, why: str, *, is_outage: bool = True) -> NotDone:
        """The wait lets a receiver that is still at work finish before it is asked."""
        can_settle_itself = self._target.honours_key or self._target.lookup_url
        return NotDone(f"{self._host}: {why}", Result.UNKNOWN, is_outage, self._timeout if can_settle_itself else None)

    def _ask(self, method: str, url: str, key: str, body: str) -> _Answer:
        time = now()
        headers = {
            "webhook-id": key,
            "webhook-timestamp": str(int(time.timestamp())),
            "webhook-signature": " ".join(signer.sign(key, time, body) for signer in self._signers),
            "Idempotency-Key": key,
            "Content-Type": "application/json",
            "Accept-Encoding": "identity",
            "User-Agent": "awbflow",
        }
        return asyncio.run(self._exchange(httpx.Request(method, url, headers=headers, content=body)))

    async def _exchange(self, request: httpx.Request) -> _Answer:
        """On a new connection, since one that the receiver has just closed would leave the outcome unknown.

        It is asynchronous because only cancelling can end an answer that drips.
        """
        has_set_out, reply, body = False, None, b""

        async def trace(event: str, about: dict[str, Any]) -> None:
            nonlocal has_set_out
            has_set_out |= event == "http11.send_request_headers.started" and about["request"].method != b"CONNECT"

        request.extensions["trace"] = trace
        may_use_proxy = request.url.scheme == "https" and not is_loopback(request.url.host)
        try:
            client = httpx.AsyncClient(
                verify=_trust(self._target.ca_file or None), trust_env=may_use_proxy, timeout=None
            )
            async with asyncio.timeout(self._timeout.total_seconds()), client:
                reply = await client.send(request, stream=True)
                async for chunk in reply.aiter_raw():
                    if len(body := body + chunk) > _MOST_KEPT:
                        break
        except (OSError, httpx.TransportError) as error:
            why = (
                f"no answer in {self._timeout.total_seconds():g} seconds" if isinstance(error, TimeoutError) else error
            )
            if not has_set_out:
                raise NotDone(f"{self._host}: cannot connect: {why}", is_outage=True) from None
            if reply is None:  # else its status has said enough
                raise _Silence(str(why) or "the connection broke") from None
        assert reply
        return _Answer(reply.status_code, reply.headers, body[:_MOST_KEPT])


def _trust(ca_file: str | None) -> ssl.SSLContext:
    return _context(ca_file, ca_file and Path(ca_file).stat().st_mtime)


@lru_cache(maxsize=32)
def _context(ca_file: str | None, _changed_at: object) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file)
