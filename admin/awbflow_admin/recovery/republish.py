"""Publishes again whatever the bus has lost. The outbox keeps each event until its stage has handled it."""

from dataclasses import replace

from sqlalchemy import select

from awbflow.db import tables
from awbflow.infra.bus.sqlite import SqliteBus
from awbflow.infra.ports import GROUPS, LANES, Ports
from awbflow.queue import lost_events
from awbflow.replays import store as replays


def make_topics(ports: Ports) -> list[str]:
    """Sets up the topics, and returns those that were missing."""
    if isinstance(ports.bus, SqliteBus):
        return []
    missing = [name for lane, topics in LANES.items() for name in ports.bus.missing(lane, topics)]  # type: ignore[attr-defined]
    for lane, topics in LANES.items():
        ports.bus.set_up(lane, topics)
    return missing


def count_workers(ports: Ports) -> int:
    return sum(sum(ports.bus.members(lane, list(groups)).values()) for lane, groups in GROUPS.items())


def reset_offsets(ports: Ports, *, at_the_end: bool) -> None:
    """Sets idle consumer groups' offsets. The embedded bus is in the database, so it never needs this."""
    if not isinstance(ports.bus, SqliteBus):
        for lane, groups in GROUPS.items():
            members = ports.bus.members(lane, list(groups))
            for group in (one for one in groups if not members.get(one)):  # Kafka lets only its members move any other
                ports.bus.place(lane, group, groups[group], at_the_end=at_the_end)  # type: ignore[attr-defined]


def unhandled(ports: Ports) -> int:
    """Marks every unhandled event as unsent, for the relay. Returns how many."""
    with ports.database.transaction() as db:
        for replay_id in db.scalars(select(tables.replays.c.id).filter_by(ended_at=None)).all():
            if (replay := replays.get(db, replay_id, lock=True)).cursor.spans:  # offsets in a topic that may be gone
                replays.move_cursor(db, replay, replace(replay.cursor, spans=()))
    return lost_events.resend_all(ports)
