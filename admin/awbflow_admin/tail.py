"""Reads the ends of topics, decoded and in order of time. It holds only a chunk of each partition at once."""

import heapq
import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice, starmap
from typing import Any

import msgspec

from awbflow.domain.errors import Unavailable
from awbflow.domain.priorities import Priority, priority_of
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

    priority: Priority
    entry: Entry
    content: tuple[Envelope, Event] | str
    """Or why it cannot be decoded."""

    def as_json(self) -> str:
        place = {name: getattr(self.entry, name) for name in ("at", "partition", "offset", "key")}
        if isinstance(self.content, str):
            rest: dict[str, object] = {"undecodable": self.content, "payload": self.entry.payload}
        else:
            rest = dict(zip(("envelope", "event"), self.content, strict=True))
        return _escaped(msgspec.to_builtins(place | {"priority": self.priority} | rest))

    def as_line(self) -> str:
        entry = self.entry
        if isinstance(self.content, str):
            start = entry.payload[:_BYTES_SHOWN].hex()
            fields = {"undecodable": self.content, "key": entry.key, "bytes": len(entry.payload), "start": start}
        else:
            envelope, event = self.content
            replay = {"replay": envelope.replay_id} if envelope.replay_id is not None else {}
            fields = {"site": envelope.site, **replay, **msgspec.to_builtins(event), "event_id": envelope.event_id}
        if self.priority is not Priority.NORMAL:
            fields["priority"] = self.priority.value
        said = " ".join(f"{name}={_word(value)}" for name, value in fields.items())
        return (
            f"{entry.at:%Y-%m-%dT%H:%M:%S}.{entry.at.microsecond // 1000:03}Z {entry.partition}:{entry.offset} {said}"
        )


class Tail:
    def __init__(
        self, browsers: Mapping[str, Browser], objects: Objects, site: str | None, subject: str | None
    ) -> None:
        self._browsers = browsers
        self._decoder = Decoder(objects)
        self._site = site
        self._subject = subject
        self._needles = [one.encode(errors="replace") for one in (site, subject) if one]

    def messages(self, since: datetime | None, last: int | None, *, follow: bool) -> Iterator[Message]:
        spans = self._extent(since)
        if last is None:
            yield from _by_time(starmap(self._forwards, spans))
        elif last:
            latest = (list(islice(self._backwards(topic, span, last), last))[::-1] for topic, span in spans)
            yield from list(_by_time(latest))[-last:]
        read_to: dict[tuple[str, int], int] = {}
        while follow:
            read_to |= {(topic, span.partition): span.end for topic, span in spans}
            time.sleep(_FOLLOW_SECONDS)
            # A partition that has been added is read from its start.
            spans = [
                (topic, replace(one, start=read_to.get((topic, one.partition), one.start)))
                for topic, one in self._extent()
            ]
            yield from _by_time(starmap(self._forwards, spans))

    def _extent(self, since: datetime | None = None) -> list[tuple[str, Span]]:
        return [(topic, span) for topic, browser in self._browsers.items() for span in browser.extent(since)]

    def _forwards(self, topic: str, span: Span) -> Iterator[Message]:
        for start in range(span.start, span.end, _CHUNK):
            yield from self._wanted(topic, Span(span.partition, start, min(span.end, start + _CHUNK)))

    def _backwards(self, topic: str, span: Span, stretch: int) -> Iterator[Message]:
        while span.start < span.end:
            start = max(span.start, span.end - min(stretch, _CHUNK))
            yield from reversed(self._wanted(topic, replace(span, start=start)))
            span, stretch = replace(span, end=start), _CHUNK

    def _wanted(self, topic: str, span: Span) -> list[Message]:
        # Avro keeps strings as they are, so most that are not wanted need no decoding.
        likely = (one for one in self._browsers[topic].read(span) if all(part in one.payload for part in self._needles))
        return list(filter(self._fits, (Message(priority_of(topic), one, self._content(topic, one)) for one in likely)))

    def _content(self, topic: str, entry: Entry) -> tuple[Envelope, Event] | str:
        try:
            return self._decoder.decode(topic, entry.payload)
        except Undecodable:
            return "it fits no known schema"
        except Unavailable:
            return "its schema is in the object store, which does not answer"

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
