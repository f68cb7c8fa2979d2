"""Avro's single-object encoding: a marker, the writer schema's fingerprint, then the record.

There is no registry. Each writer leaves its schemas in the object store, so that during a rolling upgrade an
older reader can resolve a newer message.
"""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from importlib.resources import files
from io import BytesIO

import fastavro
import msgspec
from fastavro.schema import fingerprint, to_parsing_canonical_form
from fastavro.types import Schema

from awbflow.domain.errors import Unavailable
from awbflow.domain.priorities import plain
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import TOPICS, Event
from awbflow.infra.objects.port import Objects

_MARKER = b"\xc3\x01"
_HEADER_BYTES = 10


class Undecodable(Exception):
    pass


@dataclass(frozen=True)
class TopicSchema:
    text: bytes
    parsed: Schema
    fingerprint: str


@cache
def schema_of(topic: str) -> TopicSchema:
    text = files("awbflow_schemas").joinpath(f"{topic}.avsc").read_bytes()
    parsed = fastavro.parse_schema(json.loads(text))
    return TopicSchema(text, parsed, fingerprint(to_parsing_canonical_form(parsed), "CRC-64-AVRO"))


def schema_key(schema_fingerprint: str) -> str:
    return f"schemas/{schema_fingerprint}.avsc"


def publish_schemas(objects: Objects) -> None:
    for schema in map(schema_of, TOPICS):
        if not objects.exists(key := schema_key(schema.fingerprint)):
            objects.put(key, BytesIO(schema.text))


def encode(envelope: Envelope, event: Event) -> bytes:
    schema, payload = schema_of(event.topic), BytesIO()
    fields = msgspec.to_builtins(event, builtin_types=[bytes, datetime])
    payload.write(_MARKER + bytes.fromhex(schema.fingerprint))
    fastavro.schemaless_writer(payload, schema.parsed, vars(envelope) | fields)
    return payload.getvalue()


class Decoder:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._writers: dict[str, Schema] = {}

    def decode(self, topic: str, payload: bytes) -> tuple[Envelope, Event]:
        if not payload.startswith(_MARKER):
            raise Undecodable
        ours, written_as = schema_of(plain(topic)), payload[len(_MARKER) : _HEADER_BYTES].hex()
        body = BytesIO(payload[_HEADER_BYTES:])
        try:
            if written_as == ours.fingerprint:
                record = fastavro.schemaless_reader(body, ours.parsed)
            else:
                record = fastavro.schemaless_reader(body, self._writer(written_as), ours.parsed)
            return msgspec.convert(record, Envelope), msgspec.convert(record, TOPICS[plain(topic)])
        except Unavailable:
            raise
        except Exception as error:  # fastavro has no one exception for bad bytes
            raise Undecodable from error

    def _writer(self, written_as: str) -> Schema:
        if written_as not in self._writers:
            self._writers[written_as] = fastavro.parse_schema(json.loads(self._objects.read(schema_key(written_as))))
        return self._writers[written_as]
