"""How far behind each live stage is. It is measured from outside, so a stage with no workers shows too."""

from contextlib import suppress

from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import seconds_since
from awbflow.domain.topology import LIVE_GROUPS, STAGE_INPUTS, STAGE_OF_QUEUE, StageLag
from awbflow.infra.messages.codec import Decoder, Undecodable
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.ports import Ports
from awbflow.queue import outbox

RELAY = "relay"


def in_outbox(ports: Ports) -> list[StageLag]:
    """What is held for its turn, and what is due but not yet relayed."""
    with ports.database.reading() as db:
        held, (overdue, since) = outbox.held(db), outbox.overdue(db)
    decoder, waits = Decoder(ports.objects), [StageLag(RELAY, None, overdue, seconds_since(since))]
    for (queue, site), (events, oldest) in held.items():
        made_at = None
        with suppress(Undecodable, Unavailable):  # such as a newer release's, while the store is down
            made_at = decoder.decode(oldest.topic, oldest.payload)[0].at
        waits.append(StageLag(STAGE_OF_QUEUE.get(queue, queue), site, events, seconds_since(made_at)))
    return waits


def on_bus(ports: Ports) -> list[StageLag]:
    lags = ports.bus.lags(LIVE, LIVE_GROUPS)
    return [StageLag(stage, None, lag.events, seconds_since(lag.since)) for stage, lag in lags.items()]


def by_stage(waits: list[StageLag]) -> list[StageLag]:
    """Sums the lags by stage, in the order of the flow."""
    groups = {stage: [wait for wait in waits if wait.stage == stage] for stage in (*STAGE_INPUTS, RELAY)}
    return [
        StageLag(stage, None, sum(wait.events for wait in own), max((wait.seconds for wait in own), default=0))
        for stage, own in groups.items()
    ]
