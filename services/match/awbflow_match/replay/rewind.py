"""Finds a replay's submissions: on the rewound topics, and then in the store, for whatever they no longer have."""

from contextlib import suppress
from dataclasses import replace

from awbflow.domain.priorities import Priority, topic_for
from awbflow.domain.replays import Plan
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.codec import Decoder, Undecodable
from awbflow.infra.messages.events import Submitted
from awbflow.infra.ports import Ports
from awbflow.replays import replay_items, store as replays
from awbflow.replays.store import Cursor, Replay

RECORDS_A_TURN = 1000
_ORDER = (Priority.NORMAL, Priority.URGENT, Priority.BULK)  # a new cursor's first


def find_more(ports: Ports, replay: Replay) -> None:
    """Adds the next submissions to a replay. They commit with the cursor, so a crash neither loses nor repeats any."""
    plan, records = replay.plan, list[Record]()
    cursor = _with_spans(ports, plan, replay.cursor)
    if cursor.spans:
        records, left = ports.bus.reread(topic_for(Submitted.topic, cursor.priority), cursor.spans, RECORDS_A_TURN)
        cursor = _with_spans(ports, plan, replace(cursor, spans=left))
    heard = _originals(ports, records)
    with ports.database.transaction() as db:
        if replays.get(db, replay.id, lock=True).cursor != replay.cursor:
            return  # another feeder was quicker
        replay_items.add_from_topic(db, replay.id, replay.site, plan, heard)
        if not cursor.spans:
            after = replay_items.add_stored(db, replay.id, replay.site, plan, cursor.after)
            cursor = replace(cursor, after=after, is_done=after is None)
        replays.move_cursor(db, replay, cursor)


def _with_spans(ports: Ports, plan: Plan, cursor: Cursor) -> Cursor:
    """Moves a cursor on to the first topic that has something left to read, or else to the end of the last."""
    for priority in _ORDER[0 if cursor.spans is None else _ORDER.index(cursor.priority) + 1 :]:
        if not cursor.spans:
            spans = ports.bus.spans(topic_for(Submitted.topic, priority), plan.since, plan.until)
            cursor = replace(cursor, priority=priority, spans=spans)
    return cursor


def _originals(ports: Ports, records: list[Record]) -> dict[str, str]:
    decoder, originals = Decoder(ports.objects), {}
    for record in records:
        with suppress(Undecodable):  # if it was a submission's, the store has it
            _, event = decoder.decode(record.topic, record.payload)
            assert isinstance(event, Submitted)
            originals[event.submission_id] = event.original
    return originals
