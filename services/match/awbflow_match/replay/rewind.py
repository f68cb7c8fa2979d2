"""Finds a replay's submissions: on the rewound topic, and then in the store, for whatever the topic no longer has."""

from contextlib import suppress
from dataclasses import replace

from awbflow.infra.bus.port import Record
from awbflow.infra.messages.codec import Decoder, Undecodable
from awbflow.infra.messages.events import Submitted
from awbflow.infra.ports import Ports
from awbflow.replays import replay_items, store as replays
from awbflow.replays.store import Cursor, Replay

RECORDS_A_TURN = 1000


def find_more(ports: Ports, replay: Replay) -> None:
    """Adds the next submissions to a replay. They commit with the cursor, so a crash neither loses nor repeats any."""
    plan, cursor = replay.plan, replay.cursor
    spans = ports.bus.spans(Submitted.topic, plan.since, plan.until) if cursor.spans is None else cursor.spans
    records, spans = ports.bus.reread(Submitted.topic, spans, RECORDS_A_TURN) if spans else ([], ())
    heard = _originals(ports, records)
    with ports.database.transaction() as db:
        if replays.get(db, replay.id, lock=True).cursor != cursor:
            return  # another feeder was quicker
        replay_items.add_from_topic(db, replay.id, replay.site, plan, heard)
        if spans:
            replays.move_cursor(db, replay, replace(cursor, spans=spans))
        else:
            after = replay_items.add_stored(db, replay.id, replay.site, plan, cursor.after)
            replays.move_cursor(db, replay, Cursor((), after, is_done=after is None))


def _originals(ports: Ports, records: list[Record]) -> dict[str, str]:
    decoder, originals = Decoder(ports.objects), {}
    for record in records:
        with suppress(Undecodable):  # if it was a submission's, the store has it
            _, event = decoder.decode(record.topic, record.payload)
            assert isinstance(event, Submitted)
            originals[event.submission_id] = event.original
    return originals
