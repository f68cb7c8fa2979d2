"""Reads the end of a topic, decoded and in order of time. It holds only a chunk of each partition at once."""

import heapq
import json
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Any

import msgspec

from awbflow.domain.errors import Unavailable
from awbflow.infra.bus.port import Browser, Entry, Span
from awbflow.infra.messages.codec import Decoder, Undecodable
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Event
from awbflow.infra.objects.port import Objects

_CHUNK = 1000
_FOLLOW_SECONDS = 0.5
_BYTES_SHOWN = 32
_PLAIN = re.compile(r"[\w./:@+-]+", re.ASCII)


@dataclass(frozen=True)
class Message:
    """A topic's message. Anyone who can write there chooses its text, so whatever is not plain ASCII is escaped."""

    entry: Entry
    content: tuple[Envelope, Event] | str
    """Or why it cannot be decoded."""

    def as_json(self) -> str:
        place = {name: getattr(self.entry, name) for name in ("at", "partition", "offset", "key")}
        if isinstance(self.content, str):
            rest: dict[str, object] = {"undecodable": self.content, "payload": self.entry.payload}
        else:
            rest = dict(zip(("envelope", "event"), self.content, strict=True))
        return _escaped(msgspec.to_builtins(place | rest))

    def as_line(self) -> str:
        entry = self.entry
        if isinstance(self.content, str):
            start = entry.payload[:_BYTES_SHOWN].hex()
            fields = {"undecodable": self.content, "key": entry.key, "bytes": len(entry.payload), "start": start}
        else:
            envelope, event = self.content
            replay = {"replay": envelope.replay_id} if envelope.replay_id is not None else {}
            fields = {"site": envelope.site, **replay, **msgspec.to_builtins(event), "event_id": envelope.event_id}
        said = " ".join(f"{name}={_word(value)}" for name, value in fields.items())
        return (
            f"{entry.at:%Y-%m-%dT%H:%M:%S}.{entry.at.microsecond // 1000:03}Z {entry.partition}:{entry.offset} {said}"
        )


class Tail:
    def __init__(self, browser: Browser, objects: Objects, topic: str, site: str | None, subject: str | None) -> None:
        self._browser = browser
        self._decoder = Decoder(objects)
        self._topic = topic
        self._site = site
        self._subject = subject
        self._needles = [one.encode(errors="replace") for one in (site, subject) if one]

    def messages(self, since: datetime | None, last: int | None, *, follow: bool) -> Iterator[Message]:
        spans = self._browser.extent(since)
        if last is None:
            yield from _by_time(map(self._forwards, spans))
        elif last:
            latest = (list(islice(self._backwards(span, last), last))[::-1] for span in spans)
            yield from list(_by_time(latest))[-last:]
        read_to = {span.partition: span.end for span in spans}
        while follow:
            time.sleep(_FOLLOW_SECONDS)
            # A partition that has been added is read from its start.
            spans = [replace(one, start=read_to.get(one.partition, one.start)) for one in self._browser.extent()]
            yield from _by_time(map(self._forwards, spans))
            read_to |= {span.partition: span.end for span in spans}

    def _forwards(self, span: Span) -> Iterator[Message]:
        for start in range(span.start, span.end, _CHUNK):
            yield from self._wanted(Span(span.partition, start, min(span.end, start + _CHUNK)))

    def _backwards(self, span: Span, stretch: int) -> Iterator[Message]:
        while span.start < span.end:
            start = max(span.start, span.end - min(stretch, _CHUNK))
            yield from reversed(self._wanted(replace(span, start=start)))
            span, stretch = replace(span, end=start), _CHUNK

    def _wanted(self, span: Span) -> list[Message]:
        # Avro keeps strings as they are, so most that are not wanted need no decoding.
        likely = (one for one in self._browser.read(span) if all(needle in one.payload for needle in self._needles))
        return list(filter(self._fits, map(self._decoded, likely)))

    def _decoded(self, entry: Entry) -> Message:
        try:
            return Message(entry, self._decoder.decode(self._topic, entry.payload))
        except Undecodable:
            return Message(entry, "it fits no known schema")
        except Unavailable:
            return Message(entry, "its schema is in the object store, which does not answer")

    def _fits(self, message: Message) -> bool:
        if isinstance(message.content, str):
            return True
        envelope, event = message.content
        return self._site in (None, envelope.site) and self._subject in (None, event.subject)


def _by_time(partitions: Iterable[Iterable[Message]]) -> Iterator[Message]:
    return iter(heapq.merge(*partitions, key=lambda message: message.entry.at))


def _word(value: Any) -> str:
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else _escaped(value)


def _escaped(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
