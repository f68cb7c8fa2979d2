"""`awbflow setup`: creates or upgrades the cluster's topics, bucket and tables."""

from contextlib import closing

from awbflow.db import migrations
from awbflow.infra.ports import LANES, Ports
from awbflow.infra.settings import ClusterSettings, load
from awbflow.infra.telemetry import logs
from awbflow_admin.actor import warn
from awbflow_admin.doctor import keys


def setup() -> None:
    """Create the cluster's topics, bucket and tables, or bring them up to date. Safe to repeat, and under traffic.

    Topics get the partitions, minimum ISR and retention that the settings name. What cannot be changed is a warning.
    It fails if the master keys do not fit the store, so that an upgrade stops before any service is given them.
    """
    from awbflow.infra.bus.kafka import KafkaBus
    from awbflow.operations.setup import set_up
    from awbflow_admin.doctor.variables import unknown_topic_settings

    settings = load(ClusterSettings)
    logs.configure("warning", as_json=False)
    for finding in unknown_topic_settings(settings):
        warn(f"warning: {finding.text} {finding.mend}")
    ports = Ports.cluster(settings)
    bus = ports.bus
    assert isinstance(bus, KafkaBus)
    ports.objects.set_up()
    for key in keys.damaged(ports.objects.keyring):
        warn(f"warning: The site key {key} is damaged. See awbflow doctor.")
    missing = [name for lane in LANES.items() for name in bus.missing(*lane)]
    differences = [one for lane in LANES.items() for one in bus.differences(*lane)]

    with closing(ports.database):
        if applied := set_up(ports):
            print(f"Migrated the tables: {', '.join(applied)}.")
        with ports.database.reading() as db:
            if (revision := migrations.revision(db)) > migrations.HEAD:
                print(f"The tables are a newer release's ({revision}, after {migrations.HEAD}), and stay as they are.")
    if missing:
        print(f"Created topics: {', '.join(missing)}.")
    for one in differences:
        if obstacle := bus.reconcile(one):
            warn(f"warning: {one}. {obstacle}")
        else:
            print(f"Changed {one.what} of {one.topic} from {one.found} to {one.asked}.")
    print(f"Ready: the tables, the bucket {settings.s3_bucket} and the topics {settings.kafka_prefix}.*")
