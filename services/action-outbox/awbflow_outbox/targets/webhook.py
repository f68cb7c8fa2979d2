"""Delivery by signed webhook, as Standard Webhooks defines it. The action's id is the `webhook-id`."""

import asyncio
import re
import time
from datetime import timedelta
from http import HTTPStatus
from urllib.parse import urlsplit

import httpx
import msgspec
from standardwebhooks import Webhook as Signer

from awbflow.domain.actions import Action, Kind, Result, State
from awbflow.domain.ids import now
from awbflow.domain.targets import WebhookTarget
from awbflow.infra.http import NoReply, Reply, client_for, exchange
from awbflow.infra.ports import Ports
from awbflow.infra.secrets import secret_at
from awbflow.infra.settings import Settings
from awbflow_outbox.targets.adapters import Adapter
from awbflow_outbox.targets.attempt import Attempt, DeliveryError

_MOST_KEPT = 1024  # bytes of an answer
_GATEWAY_ERRORS = (502, 504)  # a proxy's: the receiver may have acted
_MESSAGE_ERRORS = (400, 409, 413, 422)
_SECRET = re.compile(r"whsec_([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2,3}={0,2})?")


class _LookupReply(msgspec.Struct):
    delivered: bool


class Webhook(Adapter):
    sends = Kind.POST

    def __init__(self, target: WebhookTarget, ports: Ports, settings: Settings) -> None:
        self._target = target
        self._timeout = timedelta(seconds=settings.delivery_timeout_seconds)
        self._host = urlsplit(target.url).netloc  # a path may hold a secret
        secrets = secret_at(target.secret, ports.home).split()
        if not secrets or not all(map(_SECRET.fullmatch, secrets)):
            raise DeliveryError(
                f"{self._host}: its secret is not whsec_ and at least 24 bytes in base64", is_outage=True
            )
        self._signers = [Signer(secret) for secret in secrets]

    def send(self, attempt: Attempt) -> str:
        action, target = attempt.action, self._target
        if action.state is not State.PENDING:  # it was sent, and its sender gave up or died
            if target.lookup_url:
                return self._look_up(target.lookup_url.replace("{key}", action.id), action)
            if not target.honours_key:
                raise self._unknown("no answer came, and it can be neither asked nor sent again", is_outage=False)
        deadline = self._deadline()  # from before the commit, so that a stalled sender cannot send after a look-up
        attempt.mark_sending()
        try:
            answer = self._ask("POST", target.url, action.id, action.body or "", deadline)
        except NoReply as silence:
            raise self._unknown(self._lateness(silence) or "the connection broke") from None
        if httpx.codes.is_success(answer.status):
            return str(answer)
        if answer.status in _GATEWAY_ERRORS:
            raise self._unknown(f"a gateway answered {answer.status}")
        cause, is_outage = f"{self._host}: it answered {answer.status}", answer.status not in _MESSAGE_ERRORS
        raise DeliveryError(cause, is_outage=is_outage, delay=answer.retry_after, answer=str(answer))

    def _look_up(self, url: str, action: Action) -> str:
        """Asks the receiver whether it got the message. Only a plain no means no: a 404 may be a wrong address."""
        time_left = (action.staged_at or now()) + 2 * self._timeout - now()
        try:
            answer = self._ask("GET", url, action.id, "", self._deadline())
            found = answer.read(_LookupReply) if answer.status == HTTPStatus.OK else None
        except NoReply:
            found = None
        if found is None:
            raise DeliveryError(f'{self._host}: the look-up did not answer 200 with {{"delivered": true or false}}')
        if found.delivered:
            return f"the look-up found its key: {answer}"
        if time_left > timedelta():  # the receiver may still be at work on it
            raise DeliveryError(f"{self._host}: the look-up does not find its key yet", Result.UNKNOWN, delay=time_left)
        raise DeliveryError("the look-up did not find its key", Result.NOT_DELIVERED)

    def _unknown(self, why: str, *, is_outage: bool = True) -> DeliveryError:
        """The error for an unknown outcome. Its wait lets a busy receiver finish before it gets the same key."""
        delay = timedelta() if self._target.lookup_url else self._timeout if self._target.honours_key else None
        return DeliveryError(f"{self._host}: {why}", Result.UNKNOWN, is_outage, delay)

    def _deadline(self) -> float:
        return time.monotonic() + self._timeout.total_seconds()

    def _ask(self, method: str, url: str, key: str, body: str, deadline: float) -> Reply:
        """Signs a request and sends it. Raises NoReply only if it set out."""
        signed_at = now()
        headers = {
            "webhook-id": key,
            "webhook-timestamp": str(int(signed_at.timestamp())),
            "webhook-signature": " ".join(signer.sign(key, signed_at, body) for signer in self._signers),
            "Idempotency-Key": key,
            "Content-Type": "application/json",
        }
        try:
            return asyncio.run(self._send(method, url, headers, body, deadline))
        except NoReply as silence:
            if silence.was_sent:
                raise
            error = silence.error  # any but a ConnectError may quote the receiver
            why = self._lateness(silence) or (error if isinstance(error, httpx.ConnectError) else type(error).__name__)
            raise DeliveryError(f"{self._host}: cannot connect: {why}", is_outage=True) from None

    def _lateness(self, silence: NoReply) -> str:
        return f"no answer in {self._timeout.total_seconds():g} seconds" if silence.is_late else ""

    async def _send(self, method: str, url: str, headers: dict[str, str], body: str, deadline: float) -> Reply:
        """Sends on a new connection, since one that the receiver has just closed would leave the outcome unknown."""
        http, reply, answer = client_for(url, self._target.ca_file, headers), None, b""
        request = http.build_request(method, url, content=body)
        try:
            async with http, exchange(http, request, self._timeout.total_seconds(), deadline) as reply:
                async for chunk in reply.aiter_raw():
                    if len(answer := answer + chunk) > _MOST_KEPT:
                        break
        except Exception:
            if reply is None:  # else its status has said enough
                raise
        assert reply
        return Reply(reply.status_code, reply.headers, answer[:_MOST_KEPT])
