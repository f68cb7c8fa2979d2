"""How far behind each live stage is. It is measured from outside, so a stage with no workers shows too."""

from sqlalchemy import Connection

from awbflow.domain.ids import seconds_since
from awbflow.domain.priorities import Priority, priority_of
from awbflow.domain.topology import LIVE_GROUPS, STAGE_INPUTS, STAGE_OF_TOPIC, StageLag
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.ports import Ports
from awbflow.queue import outbox

RELAY = "relay"


def on_bus(ports: Ports) -> list[StageLag]:
    """Each stage's consumer lag, with its parts by priority."""
    lags = ports.bus.lags(LIVE, LIVE_GROUPS)
    waits = {
        topic: StageLag(STAGE_OF_TOPIC[topic], None, one.events, seconds_since(one.since))
        for topic, one in lags.items()
    }
    stages = {one.stage: one for one in _summed(list(waits.values()))}
    for priority in Priority:
        for part in _summed([one for topic, one in waits.items() if priority_of(topic) is priority]):
            stages[part.stage].by_priority[priority] = part
    return list(stages.values())


def by_site(db: Connection, site: str | None = None) -> list[StageLag]:
    """Each site's share of each stage's backlog. The bus cannot tell that, and the outbox has the same events."""
    taken = (
        (topic, owner, *figures)
        for (topic, owner), figures in outbox.waiting(db, site).items()
        if topic in STAGE_OF_TOPIC
    )
    return _summed(
        [StageLag(STAGE_OF_TOPIC[topic], owner, events, seconds_since(since)) for topic, owner, events, since in taken]
    )


def unsent(db: Connection) -> StageLag:
    events, since = outbox.overdue(db)
    return StageLag(RELAY, None, events, seconds_since(since))


def by_stage(waits: list[StageLag]) -> list[StageLag]:
    """Each stage's backlog in the order of the flow: its consumer lag, or if that is not known its sites' sum."""
    summed = {
        one.stage: one
        for one in _summed([StageLag(one.stage, None, one.events, one.seconds) for one in waits if one.site])
    }
    summed |= {one.stage: one for one in waits if not one.site}
    return [summed.get(stage, StageLag(stage, None, 0, 0)) for stage in (*STAGE_INPUTS, RELAY)]


def _summed(waits: list[StageLag]) -> list[StageLag]:
    groups: dict[tuple[str, str | None], list[StageLag]] = {}
    for wait in waits:
        groups.setdefault((wait.stage, wait.site), []).append(wait)
    return [
        StageLag(*key, sum(one.events for one in own), max(one.seconds for one in own)) for key, own in groups.items()
    ]
