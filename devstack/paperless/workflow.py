"""Workflows whose one action is a webhook."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum, auto
from threading import Condition
from time import sleep

import httpx

_ATTEMPTS = 4


class Trigger(StrEnum):
    ADDED = auto()
    UPDATED = auto()


@dataclass(frozen=True)
class Webhook:
    url: str
    headers: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=lambda: {"doc_url": "{{ doc_url }}"})
    body: str | None = None
    """Sent in place of the params. With `as_json` it becomes one JSON string."""
    as_json: bool = True
    triggers: tuple[str, ...] = tuple(Trigger)


@dataclass(frozen=True)
class Attempt:
    trigger: Trigger
    document: int
    status: int | None
    """None if no answer came."""


class Workflows:
    def __init__(self, *, knows_doc_id: bool) -> None:
        self.webhooks: list[Webhook] = []
        self.public_url: str | None = None
        """PAPERLESS_URL with the base path. Unset, `doc_url` begins with the word None."""
        self.retry_seconds = 0.02
        self.attempts: list[Attempt] = []
        self._knows_doc_id = knows_doc_id
        self._worker = ThreadPoolExecutor(1)
        self._waiting = 0
        self._changed = Condition()

    def fire(self, trigger: Trigger, document: int) -> None:
        values = {"doc_url": f"{self.public_url}/documents/{document}/"}
        if self._knows_doc_id:
            values["doc_id"] = str(document)
        for webhook in self.webhooks:
            if trigger in webhook.triggers and (data := _payload(webhook, values)) is not None:
                with self._changed:
                    self._waiting += 1
                self._worker.submit(self._deliver, webhook, data, trigger, document)

    def settle(self, seconds: float = 30) -> None:
        """Waits until every webhook so far has been delivered or given up."""
        with self._changed:
            if not self._changed.wait_for(lambda: not self._waiting, seconds):
                raise TimeoutError(f"{self._waiting} webhooks are still waiting.")

    def close(self) -> None:
        self.webhooks.clear()
        self._worker.shutdown(cancel_futures=True)

    def _deliver(self, webhook: Webhook, data: dict[str, str] | str, trigger: Trigger, document: int) -> None:
        try:
            for attempt in range(_ATTEMPTS):
                sleep(self.retry_seconds * attempt)
                status = _post(webhook, data)
                self.attempts.append(Attempt(trigger, document, status))
                if status is None or httpx.codes.is_success(status):  # only an error status is tried again
                    break
        finally:
            with self._changed:
                self._waiting -= 1
                self._changed.notify_all()


def _payload(webhook: Webhook, values: dict[str, str]) -> dict[str, str] | str | None:
    """An unknown placeholder stops a body from being sent, and cuts params short."""

    def filled(template: str) -> str:
        return re.sub(r"{{\s*(\w+)\s*}}", lambda found: values[found[1]], template)

    params = {}
    with suppress(KeyError):
        if webhook.body is not None:
            return filled(webhook.body)
        for name, template in webhook.params.items():
            params[name] = filled(template)
    return params if webhook.body is None else None


def _post(webhook: Webhook, data: dict[str, str] | str) -> int | None:
    with httpx.Client(headers=webhook.headers, timeout=5, trust_env=False) as client, suppress(httpx.TransportError):
        if webhook.as_json:
            return client.post(webhook.url, json=data).status_code
        if isinstance(data, str):
            return client.post(webhook.url, content=data).status_code
        return client.post(webhook.url, data=data).status_code
    return None
