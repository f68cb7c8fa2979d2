"""The connection to one site's archive. In an outage calls fail at once, and probes find out when it is over."""

import asyncio
from contextlib import suppress
from time import monotonic
from typing import BinaryIO

import structlog

from awbflow.archive.circuit_breaker import Call, CircuitBreaker, ShipmentBackoff
from awbflow.archive.client import Client
from awbflow.archive.errors import ArchiveError
from awbflow.archive.tokens import Token
from awbflow.domain.archive import Archive, Entry
from awbflow.domain.screening import Unchecked
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics

log = structlog.get_logger()

_PROBE_WAIT_SECONDS = 0.2


class ArchiveConnection:
    """Sends calls through their circuit breakers. It lives on one event loop, and so needs no lock."""

    def __init__(self, site: str, archive: Archive, token: Token, settings: Settings) -> None:
        self.archive = archive
        self._site = site
        self._token = token
        self._settings = settings
        self._clients = {call: Client(archive, settings) for call in Call}
        self._breakers = {call: CircuitBreaker(settings.archive_rest_seconds) for call in Call}
        self._backoff = ShipmentBackoff(settings.archive_rest_seconds)
        self._probes: dict[Call, asyncio.Task[None]] = {}

    def use(self, token: Token) -> None:
        """Switches to this token. A new one need not wait for the old one's refusal to pass."""
        if token != self._token:
            self._token = token
            for call, breaker in self._breakers.items():
                if breaker.outage and breaker.outage.cause is Unchecked.ARCHIVE_TOKEN_EXPIRED:
                    self._breakers[call] = CircuitBreaker(self._settings.archive_rest_seconds)
                    self._backoff = ShipmentBackoff(self._settings.archive_rest_seconds)

    async def note_bad_download(self, awb: str) -> None:
        self._backoff.failed(awb, Call.DOWNLOAD, monotonic())

    async def is_available(self, awb: str) -> bool:
        if self._backoff.is_backing_off(awb, monotonic()):
            return False
        for call in self._backoff.calls_needed(awb):
            if not self._breakers[call].is_healthy:
                self._probe_if_due(call, awb)
                return False
        return True

    async def close(self) -> None:
        for call in Call:
            await self._end_probe(call)
            await self._clients[call].close()

    async def ask(self, call: Call, awb: str, into: BinaryIO | None = None) -> list[Entry]:
        """Gets a shipment's metadata, or downloads its documents into the file and lists none."""
        if self._breakers[call].outage and (probe := self._probe_if_due(call, awb)):
            await asyncio.wait([probe], timeout=_PROBE_WAIT_SECONDS)  # on a quiet site, the outage may be long over
        if outage := self._breakers[call].outage:
            self._backoff.short_circuited(awb, call)
            raise ArchiveError(outage.cause, str(outage))
        await self._end_probe(call)  # this call will tell as much
        try:
            return await self._send(call, awb, into)
        except ArchiveError as trouble:
            if trouble.cause.is_archive_fault:
                self._backoff.failed(awb, call, monotonic())
            raise

    async def _send(self, call: Call, awb: str, into: BinaryIO | None) -> list[Entry]:
        token, client, answer = self._token, self._clients[call], []
        try:
            with metrics.ARCHIVE_SECONDS.labels(call).time():
                if call is Call.METADATA:
                    answer = await client.metadata(token, awb)
                else:
                    await client.download(token, awb, into)
        except ArchiveError as trouble:
            log.warning("archive_failed", site=self._site, awb=awb, reason=trouble.cause.value, why=str(trouble))
            if not trouble.cause.is_archive_fault:
                self._breakers[call].succeeded()
            elif token == self._token:
                self._breakers[call].failed(awb, trouble, monotonic())
            raise
        if self._breakers[call].outage:
            log.info("archive_back", site=self._site, call=call.value)
        self._breakers[call].succeeded()
        return answer

    def _probe_if_due(self, call: Call, awb: str) -> asyncio.Task[None] | None:
        is_probing = call in self._probes and not self._probes[call].done()
        if is_probing or not self._breakers[call].wants_probe(awb, monotonic()):
            return None
        self._probes[call] = asyncio.create_task(self._probe(call, awb))
        return self._probes[call]

    async def _probe(self, call: Call, awb: str) -> None:
        with suppress(ArchiveError):
            await self._send(call, awb, None)

    async def _end_probe(self, call: Call) -> None:
        if (probe := self._probes.pop(call, None)) and probe.cancel():
            await asyncio.wait([probe])
