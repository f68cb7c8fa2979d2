"""Decodes the monitor's events, fetching a schema from S3 only if another release wrote it."""

import asyncio
from functools import cached_property
from typing import cast

from awbflow.infra.messages.codec import Decoder, Undecodable, schema_of
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Decided, Submitted
from awbflow.infra.objects.port import Objects
from awbflow.infra.settings import ClusterSettings

_LONGEST_ID = 64


class _LazyStore:
    """Connects on first use. Only another release's schema is read from S3, so until then none is needed."""

    def __init__(self, settings: ClusterSettings) -> None:
        self._settings = settings

    def read(self, key: str) -> bytes:
        return self._store.read(key)

    @cached_property
    def _store(self) -> Objects:
        from awbflow.infra.objects.s3 import S3Objects

        return S3Objects(self._settings)


class EventDecoder:
    def __init__(self, topic: str, settings: ClusterSettings) -> None:
        self._topic = topic
        self._decoder = Decoder(cast(Objects, _LazyStore(settings)))
        self._known = {bytes.fromhex(schema_of(topic).fingerprint)}

    async def decode(self, payload: bytes) -> tuple[Envelope, Submitted | Decided]:
        """Decodes a message. Raises Undecodable, or Unavailable if the schema must be fetched and cannot be."""
        if (written_as := payload[2:10]) in self._known:
            envelope, event = self._decoder.decode(self._topic, payload)
        else:  # off the loop, which S3 would block
            envelope, event = await asyncio.to_thread(self._decoder.decode, self._topic, payload)
            self._known.add(written_as)
        if not isinstance(event, Submitted | Decided) or len(event.submission_id) > _LONGEST_ID:
            raise Undecodable
        return envelope, event
