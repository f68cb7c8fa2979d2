"""Sets up a deployment, or upgrades it to this release."""

from awbflow.db import migrations
from awbflow.infra.messages.codec import publish_schemas
from awbflow.infra.ports import LANES, Ports, make_state_private
from awbflow.sites import calibrators


def set_up(ports: Ports) -> list[str]:
    """Create or upgrade the store, tables and topics. Safe to repeat. Returns the migrations that it applied."""
    ports.objects.set_up()
    publish_schemas(ports.objects)
    applied = migrations.migrate(ports.database)
    if ports.database.is_sqlite:
        make_state_private(ports.home)
    with ports.database.transaction() as db:
        calibrators.save(db, calibrators.shipped())  # a later release must find it, to repeat this one's decisions
    for lane, topics in LANES.items():
        ports.bus.set_up(lane, topics)
    return applied
