"""Topics against their settings, and partitions that are added under traffic."""

import json
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace

import pytest
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.infra.bus.kafka import KafkaBus
from awbflow.infra.bus.port import Record
from awbflow.infra.settings import ClusterSettings, Settings, load
from awbflow.operations.setup import set_up
from awbflow.queue import lag, pauses
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from devstack.samples import awb, invoice
from tests.support.basics import eventually, receive, result, rows, working
from tests.support.commands import command
from tests.support.lag import lag_is_known
from tests.support.product import printed
from tests.support.station import Station


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"KAFKA_TOPICS": "{matched"}, "KAFKA_TOPICS: must be JSON"),
        ({"KAFKA_TOPICS": '{"matched": {"partitions": 0}}'}, "KAFKA_TOPICS.matched.partitions"),
        ({"KAFKA_TOPICS": '{"matched": {"replication": 1}}', "KAFKA_MIN_ISR": "2"}, "KAFKA_TOPICS.matched: the min"),
        ({"DATABASE_URL": "postgresql://user:p@hunter2@127.0.0.1/db"}, "DATABASE_URL: must be"),
        ({"DATABASE_URL": "postgresql://user:hunter2/db"}, "DATABASE_URL: must be"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(monkeypatch, variables, said):
    sound = {
        "DATABASE_URL": "postgresql://u@srv:p/#?@[::1]:5/db?application_name=a@b",
        "KAFKA_BOOTSTRAP": "127.0.0.1:1",
    }
    for name, value in (sound | variables).items():
        monkeypatch.setenv(f"AWBFLOW_{name}", value)
    with pytest.raises(Refused, match=f"^Check the settings. AWBFLOW_{said}") as refusal:
        load(ClusterSettings)
    assert "hunter2" not in str(refusal.value)


def test_setup_makes_topics_as_set_and_leaves_the_rest_alone(on_cluster, cluster_settings):
    admin, prefix = AdminClient({"bootstrap.servers": cluster_settings.kafka_bootstrap}), cluster_settings.kafka_prefix

    def shape(topic, *names):
        (answer,) = admin.describe_configs([ConfigResource("topic", f"{prefix}.{topic}")]).values()
        partitions = admin.list_topics(timeout=30).topics[f"{prefix}.{topic}"].partitions
        return len(partitions), *(answer.result()[name].value for name in names)

    def setup(topics, **settings):
        return on_cluster("setup", KAFKA_TOPICS=json.dumps(topics), **{"KAFKA_PARTITIONS": "1"} | settings)

    said = setup({"matched": {"partitions": 3, "retention_hours": 2}, "replay.rendered": {"partitions": 2}})
    eventually(lambda: f"{prefix}.replay.dead-letters" in admin.list_topics(timeout=30).topics)
    assert "Migrated the tables: 0001, 0002" in said
    assert f"Created topics: {prefix}.submitted.urgent, {prefix}.submitted, " in said
    assert [shape("matched", "retention.ms"), shape("rendered"), shape("replay.rendered")] == [
        (3, "7200000"),
        (1,),
        (2,),
    ]

    assert shape("matched.bulk", "retention.ms") == (3, "7200000")

    by_hand = {"retention.ms": "99000000", "segment.ms": "88000000"}
    entries = [ConfigEntry(*one, incremental_operation=AlterConfigOpType.SET) for one in by_hand.items()]
    changes = [
        ConfigResource("topic", f"{prefix}.{one}", incremental_configs=entries) for one in ("decided", "matched")
    ]
    for change in admin.incremental_alter_configs(changes).values():
        change.result()
    eventually(lambda: shape("matched", "retention.ms") == (3, "99000000"))

    asked = {
        "matched": {"partitions": 4, "retention_hours": 3},
        "deduped": {"replication": 3, "min_isr": 2, "compaction": True},
        "replay.rendered": {"partitions": 1},
        "macthed": {"partitions": 9},
    }
    assert f"{prefix}.matched has partitions 3, and its setting is 4" in on_cluster(
        "doctor --service match", KAFKA_TOPICS=json.dumps(asked)
    )
    said = setup(asked, KAFKA_PARTITIONS="")
    for part in (
        f"Changed partitions of {prefix}.matched from 3 to 4.",
        f"Changed retention.ms of {prefix}.matched from 99000000 to 10800000.",
        "replay.rendered has partitions 2, and its setting is 1. Kafka cannot remove partitions",
        "deduped has replication 1, and its setting is 3. That copies data",
        "deduped has min.insync.replicas 1, and its setting is 2. Its replication is only 1",
        "Is matched meant?",
        "'compaction' in AWBFLOW_KAFKA_TOPICS",
    ):
        assert part in said
    eventually(lambda: shape("matched", *by_hand) == (4, "10800000", "88000000"))
    assert shape("decided", *by_hand) == (1, *by_hand.values())
    assert shape("deduped", "min.insync.replicas") == (1, "1")
    assert setup({"matched": asked["matched"]}, KAFKA_PARTITIONS="").startswith("Ready")


def test_new_priorities_get_as_many_partitions_as_their_normal_topic(cluster_settings, monkeypatch):
    KafkaBus(ClusterSettings(**dict(cluster_settings) | {"kafka_partitions": 3})).set_up("live", ["rendered"])
    unset = cluster_settings.model_dump(exclude={"kafka_partitions"})
    monkeypatch.delenv("AWBFLOW_KAFKA_PARTITIONS", raising=False)
    bus = KafkaBus(ClusterSettings(**unset | {"kafka_topics": {"rendered.urgent": {"partitions": 1}}}))
    eventually(lambda: not bus.missing("live", ["rendered"]))
    bus.set_up("live", ["rendered.urgent", "rendered.bulk"])
    for topic, partitions in ("rendered.urgent", 1), ("rendered.bulk", 3):
        eventually(lambda topic=topic: not bus.missing("live", [topic]))
        with bus.browse("live", topic) as browser:
            assert len(browser.extent()) == partitions


def test_a_worker_that_joins_commits_offsets_from_which_an_autoscaler_gets_the_true_lag(cluster, cluster_settings):
    connection = {"bootstrap.servers": cluster_settings.kafka_bootstrap}
    prefix, admin = cluster_settings.kafka_prefix, AdminClient(connection)
    places = [TopicPartition(f"{prefix}.replay.rendered", at) for at in (0, 1)]

    def publish(count):
        cluster.bus.publish([Record("replay", "rendered", str(key), b"") for key in range(count)])

    def expire():
        for deleted in admin.delete_records([TopicPartition(one.topic, one.partition, -1) for one in places]).values():
            deleted.result()

    def lag_once_joined():
        """As KEDA has it, from the committed offsets and the ends alone."""
        with closing(cluster.bus.subscribe("replay", "ocr", ["rendered"])) as worker:
            eventually(lambda: worker.poll(0.2) or worker._consumer.assignment())
        committed = onlooker.committed(places, 30)
        return sum(onlooker.get_watermark_offsets(one, 30)[1] - one.offset for one in committed)

    eventually(lambda: lag_is_known(cluster))
    with closing(Consumer(connection | {"group.id": f"{prefix}.replay.ocr"})) as onlooker:
        publish(10)
        expire()
        assert lag_once_joined() == 0  # it had no offsets
        publish(10)
        expire()
        publish(7)
        assert lag_once_joined() == 7  # retention had passed them, and it acknowledges nothing


@pytest.mark.long
def test_adding_partitions_under_traffic_loses_repeats_and_misorders_nothing(cluster, tmp_path, monkeypatch):
    """Dedup is paused meanwhile, so that shipments have events waiting on their old partition and their new one."""
    ports = replace(cluster, bus=KafkaBus(ClusterSettings(kafka_metadata_seconds=0.3)))
    set_up(ports)
    station, sent, started = Station(ports, tmp_path / "out" / "yyz"), [], now()
    shipments = range(1, 5)

    def send(*sheets):
        for sheet in sheets:
            sent.extend((awb(n), sheet, receive(ports, invoice(awb(n), seed=10 * n + sheet))) for n in shipments)

    def places():
        """Each shipment's partitions."""
        with ports.bus.browse("live", "matched") as browser:
            entries = [one for span in browser.extent() for one in browser.read(span)]
        found = defaultdict(list)
        for entry in entries:
            found[entry.key].append(entry.partition)
        return found

    def is_all_matched():
        return sum(map(len, places().values())) == len(sent)

    station.do(pauses.pause, "dedup", "test")
    services = Service.RENDER, Service.MATCH, Service.DEDUP, Service.BATCH, Service.ACTION_OUTBOX
    with working(ports, *(one for each in services for one in wiring.stages(each, Settings(), 1))):
        send(1)
        eventually(is_all_matched)
        send(2)
        monkeypatch.setenv("AWBFLOW_KAFKA_PARTITIONS", "5")
        assert "matched from 2 to 5" in command(ports, "setup")
        send(1, 3, 2)  # with copies of the first two
        eventually(is_all_matched)
        assert any(len(set(own)) > 1 for own in places().values()), "no key moved, so this shows nothing"
        assert {wait.stage: wait.events for wait in lag.on_bus(ports)}["dedup"] == len(sent)

        station.do(pauses.resume, "dedup")
        eventually(lambda: len(rows(ports, tables.screenings)) == len(sent))
        eventually(lambda: len(rows(ports, tables.batch_parts)) == 3 * len(shipments))
        eventually(station._is_delivered)
        eventually(lambda: not any(wait.events for wait in lag.on_bus(ports) if wait.stage != "ocr"))  # not run here

    assert [result(ports, one).duplicate_pages for *_, one in sent] == [
        [1] if (number, sheet) in [each[:2] for each in sent[:at]] else [] for at, (number, sheet, _) in enumerate(sent)
    ]
    pages = printed(station.out)
    assert set(pages.values()) == {1}
    for n in shipments:
        assert [mark for number, mark in pages if number == awb(n)] == [f"{10 * n + sheet}-1" for sheet in (1, 2, 3)]
    assert Counter(row.version for row in rows(ports, tables.decisions)) == {1: len(sent)}

    spans = ports.bus.spans("submitted", started, now())  # where a replay rewinds to
    assert max(span.partition for span in spans) >= 2
    records, left = ports.bus.reread("submitted", spans, 1000)
    assert (sorted(record.key for record in records), left) == (sorted(one for *_, one in sent), ())
