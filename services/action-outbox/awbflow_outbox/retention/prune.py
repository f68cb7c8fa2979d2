"""Prunes what is remembered of events: the embedded bus, and the ids of those handled."""

from datetime import datetime, timedelta

from awbflow.domain.ids import now
from awbflow.domain.topology import CONSUMERS, LIVE_GROUPS
from awbflow.infra.bus.port import Span
from awbflow.infra.bus.sqlite import SqliteBus
from awbflow.infra.ports import LANES, Ports
from awbflow.infra.settings import Settings
from awbflow.queue import attempts, outbox
from awbflow_outbox.retention import Steps

_EMBEDDED_RETENTION = timedelta(days=7)
_LONGEST_RETRYING = timedelta(days=7)  # by which an event's last copy may be later than its first attempt
_AT_A_TIME = 2000


def prune_all(ports: Ports, settings: Settings) -> Steps:
    if isinstance(ports.bus, SqliteBus):
        while count := ports.bus.prune(now() - _EMBEDDED_RETENTION, LIVE_GROUPS, _AT_A_TIME):
            yield "bus_records", count
    for lane in LANES:
        yield from _event_ids(ports, lane, now() - timedelta(days=settings.event_id_days))


def _event_ids(ports: Ports, lane: str, before: datetime) -> Steps:
    """Forgets handled events' ids, but never one whose event could still come, however long the topics are kept."""
    with ports.database.reading() as db:
        stages = [one for one in (*CONSUMERS, "slis") if attempts.any_before(db, lane, one, before)]
        still_there = [outbox.oldest_sent(db) or now()] if stages else []
    if not stages:
        return
    for topic in LANES[lane]:
        with ports.bus.browse(lane, topic) as browser:
            firsts = (Span(one.partition, one.start, min(one.start + 1, one.end)) for one in browser.extent())
            still_there += [entry.at for span in firsts for entry in browser.read(span)]
    before = min([before, *(time - _LONGEST_RETRYING for time in still_there)])
    for stage in stages:
        count = _AT_A_TIME
        while count == _AT_A_TIME:
            with ports.database.transaction() as db:
                count = attempts.forget_before(db, lane, stage, before, _AT_A_TIME)
            yield "event_ids", count
