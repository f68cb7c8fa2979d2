"""Waits for Kafka to tell its lag."""

from contextlib import suppress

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
