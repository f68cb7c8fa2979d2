"""Looks at the bus, and changes it as time would."""

import os
from contextlib import suppress

from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient
from sqlalchemy import delete

from awbflow.db import tables
from awbflow.domain.errors import Unavailable
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.codec import encode
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Matched
from awbflow.queue import lag


def lag_is_known(ports):
    """A broker that has just started is still loading its groups."""
    with suppress(Unavailable):
        return lag.on_bus(ports)


def matched(number, site="yyz", awb="794627639561", submission_id=None):
    event = Matched(submission_id or f"s{number}", "f", awb)
    return Record("live", "matched", f"key {number}", encode(Envelope.new(site), event))


def expire(ports, topic):
    """Drops a live topic's records, as retention does."""
    if ports.database.is_sqlite:
        with ports.database.transaction() as db:
            db.execute(delete(tables.bus_records).filter_by(topic=topic))
        return
    admin = AdminClient({"bootstrap.servers": os.environ["AWBFLOW_KAFKA_BOOTSTRAP"]})
    name = f"{os.environ['AWBFLOW_KAFKA_PREFIX']}.{topic}"
    for deleted in admin.delete_records([TopicPartition(name, at, -1) for at in (0, 1)]).values():
        deleted.result()
