"""How far behind each live stage is. It is measured from outside, so a stage with no workers shows too."""

from contextlib import suppress

from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import seconds_since
from awbflow.domain.topology import STAGE_INPUTS, StageLag
from awbflow.infra.messages.codec import Decoder, Undecodable
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.ports import Ports
from awbflow.queue import outbox

RELAY = "relay"
_STAGE_OF = {queue: stage for stage, inlet in STAGE_INPUTS.items() for queue in inlet.queues}


def in_outbox(ports: Ports) -> list[StageLag]:
    """What is held for its turn, and what is due but not yet relayed."""
    with ports.database.reading() as db:
        held, (overdue, since) = outbox.held(db), outbox.overdue(db)
    decoder, waits = Decoder(ports.objects), [StageLag(RELAY, None, overdue, seconds_since(since))]
    for (queue, site), (events, oldest) in held.items():
        made_at = None
        with suppress(Undecodable, Unavailable):  # such as a newer release's, while the store is down
            made_at = decoder.decode(oldest.topic, oldest.payload)[0].at
        waits.append(StageLag(_STAGE_OF.get(queue, queue), site, events, seconds_since(made_at)))
    return waits


def on_bus(ports: Ports) -> list[StageLag]:
    lags = ports.bus.lags(LIVE, {stage: inlet.topics for stage, inlet in STAGE_INPUTS.items()})
    return [StageLag(stage, None, lag.events, seconds_since(lag.since)) for stage, lag in lags.items()]


def by_stage(waits: list[StageLag]) -> list[StageLag]:
    """Sums the lags by stage, in the order of the flow."""
    groups = {stage: [wait for wait in waits if wait.stage == stage] for stage in (*STAGE_INPUTS, RELAY)}
    return [
        StageLag(stage, None, sum(wait.events for wait in own), max((wait.seconds for wait in own), default=0))
        for stage, own in groups.items()
    ]
