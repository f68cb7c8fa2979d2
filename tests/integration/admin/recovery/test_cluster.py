"""On real Kafka, PostgreSQL and MinIO."""

import json
import subprocess
from collections import Counter
from contextlib import suppress
from io import BytesIO

import psycopg
import pytest
from confluent_kafka import Consumer, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.domain.errors import Conflict
from awbflow.domain.priorities import plain
from awbflow.domain.replays import State
from awbflow.domain.topology import LIVE_GROUPS, STAGE_OF_TOPIC
from awbflow.infra.bus.port import Span
from awbflow.infra.ports import LANES, Ports
from awbflow.queue import outbox
from awbflow.replays import store as replays
from awbflow.replays.store import Cursor
from awbflow.retention import hold_store
from awbflow.worker import publisher
from awbflow_admin import wiring
from awbflow_admin.recovery import republish
from devstack.install import install
from devstack.samples import awb, invoice, scanned
from tests.support.basics import eventually, receive, rows, working
from tests.support.cluster import STAGED
from tests.support.commands import command
from tests.support.erasure import MARKER, erase, in_the_clear, marked, showing, stored, with_the_key
from tests.support.product import printed, processed
from tests.support.recovery import files, hold, verified
from tests.support.station import SETTINGS, Station


def stages():
    return [stage for service in STAGED[1:-1] for stage in wiring.stages(service, SETTINGS, 1)]


def waiting(ports):
    """How many events each topic has that no stage has handled."""
    return Counter(plain(row.topic) for row in rows(ports, tables.outbox) if row.topic in STAGE_OF_TOPIC)


def lose_kafka(settings):
    admin, ours = AdminClient({"bootstrap.servers": settings.kafka_bootstrap}), f"{settings.kafka_prefix}."

    def topics():
        return [name for name in admin.list_topics(timeout=30).topics if name.startswith(ours)]

    groups = [one.group_id for one in admin.list_consumer_groups().result().valid if one.group_id.startswith(ours)]
    for deleted in (*admin.delete_consumer_groups(groups).values(), *admin.delete_topics(topics()).values()):
        deleted.result()
    eventually(lambda: not topics())


def test_recovery_knows_every_group():
    replaying = (stage for service in wiring.REPLAY_SERVICES for stage in wiring.replay_stages(service, SETTINGS, 1))
    live = *stages(), *wiring.stages(wiring.Service.TAGGING, SETTINGS, 1)
    for lane, theirs in ("live", live), ("replay", replaying):
        known = {group: set(topics) for group, topics in republish.GROUPS[lane].items()}
        assert known == {stage.name: set(stage.topics(lane)) for stage in theirs if stage.consumes}


def test_all_topics_are_lost_with_work_waiting_at_every_stage(big_station, cluster_settings):
    station, ports, serials = big_station, big_station.ports, iter(range(1, 50))
    wanted = Counter()

    def send(scan=False):
        serial = next(serials)
        wanted[awb(serial), "scan" if scan else f"{serial}-1"] = 1
        receive(ports, (scanned if scan else bytes)(invoice(awb(serial), seed=serial)))

    def is_waiting(topic):
        station.do(print_queue.flush)
        return waiting(ports)[topic]

    # From the last stage to the first, each is stopped, and the next file gets as far as it.
    inlets = {"deliver": "batched", "build": "batch-closed", "batch": "deduped", "dedup": "matched"}
    inlets |= {"decide": "candidates", "extract": "ocr-done", "ocr": "rendered", "render": "submitted"}
    crews = {name: working(ports, *(one for one in stages() if one.name == name)) for name in inlets}
    with working(ports, publisher.stage()):
        for crew in crews.values():
            crew.__enter__()
        for name, topic in inlets.items():
            crews[name].__exit__(None, None, None)
            send(scan=name in ("extract", "ocr"))
            eventually(lambda topic=topic: is_waiting(topic))
        eventually(lambda: station.do(outbox.is_all_sent))
    replay_id = station.start("what-if")
    station.do(lambda db: replays.move_cursor(db, replays.get(db, replay_id), Cursor((Span(7, 3, 9),), None, False)))
    assert waiting(ports) == dict.fromkeys(inlets.values(), 1)

    lose_kafka(cluster_settings)
    said = command(ports, "recover")
    assert f"Created topics: {sum(map(len, LANES.values()))}.\nEvents to send again: {len(inlets)}." in said
    assert "Events to send again: 0." in command(ports, "recover")  # they are now in the outbox

    again = Station(Ports.cluster(cluster_settings), station.out)
    with again.live(delivering=True):
        eventually(lambda: sum(row.version for row in files(ports).values()) > 4)
        command(ports, "recover")  # as by mistake, under traffic
        assert verified(ports)[0] == {}
    with again.lane():
        assert again.wait(replay_id) is State.DONE
    again.ports.database.close()
    assert printed(station.out) == processed(station.out) == wanted
    assert [row.version for row in files(ports).values()] == [1] * len(inlets)
    assert not rows(ports, tables.dead_letters)


def test_a_position_that_has_outlived_its_topic_goes_back_to_the_start(cluster, cluster_settings):
    cluster.bus.check("live", ["submitted"])
    prefix, own = cluster_settings.kafka_prefix, {"bootstrap.servers": cluster_settings.kafka_bootstrap}
    group = Consumer(own | {"group.id": f"{prefix}.live.render"})
    places = [TopicPartition(f"{prefix}.submitted", partition, 5) for partition in (0, 1)]

    def commit():
        with suppress(KafkaException):  # a new topic takes a moment
            return group.commit(offsets=places, asynchronous=False)

    eventually(commit)
    command(cluster, "recover")
    assert [one.offset for one in group.committed(places, 30)] == [0, 0]
    group.close()


def test_the_procedure_for_a_cluster(big_station, cluster_settings, tmp_path):
    station, ports, url = big_station, big_station.ports, cluster_settings.database_url.get_secret_value()
    tools, store = install().bin, ports.objects.store
    with station.live(delivering=True):
        station.take("neighbour.pdf", invoice(awb(2), seed=2))
        station.take("Wombat.pdf", marked(awb(1)))
        ports.objects.keyring.current("lej")
        subprocess.run([tools / "pg_dump", "--format=custom", f"--file={tmp_path}/db.dump", url], check=True)
        bucket = {key: store.read(key) for key in stored(ports, "")}
        name = command(ports, "backup --record-only").strip()

        station.take("later.pdf", invoice(awb(3), seed=3))
        station.take("Wombat 2.pdf", marked(awb(4)))
        done = [erase(ports, station.ids[one]) for one in ("Wombat.pdf", "Wombat 2.pdf")]
        erase(ports, "lej", "site", "lej")
        held = hold(ports, awb(2), "shipment")
        with pytest.raises(Conflict, match="Stop every service"):
            command(ports, "recover --after-restore")
    assert [name in one.attestation for one in done] == [True, False]
    with working(ports, publisher.stage()):  # an event from after the backup stays on its topic
        receive(ports, invoice(awb(5), seed=5))
        eventually(lambda: station.do(outbox.is_all_sent))

    ports.database.close()
    with psycopg.connect(url.rpartition("/")[0] + "/postgres", autocommit=True) as db:
        db.execute(f"DROP DATABASE {cluster_settings.kafka_prefix} WITH (FORCE)")
        db.execute(f"CREATE DATABASE {cluster_settings.kafka_prefix}")
    with pytest.raises(Conflict, match="restore it first"):
        command(ports, "recover --after-restore")
    restoring = [tools / "pg_restore", "--single-transaction", "--no-owner", f"--dbname={url}", tmp_path / "db.dump"]
    subprocess.run(restoring, check=True)
    for key in bucket.keys() - stored(ports, ""):  # the worst case: all that was erased is copied back
        store.put(key, BytesIO(bucket[key]))
    assert showing("Wombat", in_the_clear(ports))
    assert stored(ports, "keys/lej/")
    assert {"ledger_ahead", "original_unrecorded"} <= set(verified(ports, code=1)[0].values())

    assert "taken in again: 2." in command(ports, "recover --after-restore")
    assert not any(lag.events for lag in ports.bus.lags("live", LIVE_GROUPS).values())
    with station.live(delivering=True):
        pass

    assert showing(MARKER, with_the_key(ports)) == showing("Wombat", in_the_clear(ports)) == set()
    assert stored(ports, "keys/lej/") == stored(ports, "sites/lej/") == set()
    assert sorted(row.awb for row in rows(ports, tables.filings)) == sorted(map(awb, (2, 3, 5)))
    assert [one.id for one in station.do(hold_store.active, "yyz")] == [held.id]
    assert name in json.dumps([row.facts for row in rows(ports, tables.audit)])
    assert not rows(ports, tables.dead_letters)
    assert verified(ports)[0] == {}
    command(ports, "audit verify --site yyz")
