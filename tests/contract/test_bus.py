import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from awbflow.domain.errors import Unavailable
from awbflow.infra.bus.kafka import KafkaBus
from awbflow.infra.bus.port import Record
from awbflow.infra.bus.sqlite import SqliteBus
from awbflow.infra.settings import ClusterSettings
from tests.support.basics import down, eventually

TOPIC = "submitted"


def record(key, payload, topic=TOPIC, lane="live"):
    return Record(lane, topic, key, payload.encode())


def subscribe(bus, group="g", topics=(TOPIC,), lane="live"):
    return closing(bus.subscribe(lane, group, topics))


def next_of(subscription):
    return eventually(lambda: subscription.poll(0.2))[0]


def take(subscription, count):
    taken = []
    for _ in range(count):
        taken.append(next_of(subscription))
        subscription.acknowledge()
    return taken


def restarted(ports):
    return SqliteBus(ports.database) if isinstance(ports.bus, SqliteBus) else ports.bus


def test_each_group_gets_every_record_of_its_topics_in_key_order(ports):
    sent = [record(f"key {n % 5}", str(n), [TOPIC, "rendered"][n % 5 == 0]) for n in range(600)]
    ports.bus.publish([record("other", "x", "matched"), *sent])
    for group in ("one", "two"):
        with subscribe(ports.bus, group, (TOPIC, "rendered")) as subscription:
            taken = take(subscription, len(sent))
            assert subscription.poll(0.3) == []
        assert sorted(taken, key=lambda r: r.key) == sorted(sent, key=lambda r: r.key)


def test_after_a_restart_only_what_was_not_acknowledged_comes_again(ports):
    first, second = record("key", "first"), record("key", "second")
    ports.bus.publish([first, second])
    with subscribe(ports.bus) as subscription:
        assert take(subscription, 1) == [first]
        assert next_of(subscription) == second
    with subscribe(restarted(ports)) as subscription:
        assert next_of(subscription) == second


def test_a_later_acknowledgement_does_not_cover_another_members_record(embedded):
    slow, quick = record("a", "slow"), record("b", "quick")
    embedded.bus.publish([slow, quick])
    with subscribe(embedded.bus) as one, subscribe(embedded.bus) as two:
        assert next_of(one) == slow
        assert take(two, 1) == [quick]
    with subscribe(restarted(embedded)) as subscription:
        assert next_of(subscription) == slow


def test_members_share_the_work_and_never_hold_one_key_together(ports):
    held, done, busy = set(), set(), set()

    def member(name):
        with subscribe(ports.bus) as subscription:
            deadline = time.monotonic() + 90
            while len(busy) < 2 or len(done) < len(sent):
                assert time.monotonic() < deadline
                for taken in subscription.poll(0.1):
                    assert taken.key not in held
                    held.add(taken.key)
                    time.sleep(0.005)
                    held.remove(taken.key)
                    subscription.acknowledge()
                    done.add(taken)
                    busy.add(name)

    sent = []

    def send_more():
        more = [record(f"key {n % 8}", str(len(sent) + n)) for n in range(16)]
        sent.extend(more)
        ports.bus.publish(more)
        return len(busy) == 2

    with ThreadPoolExecutor() as threads:
        members = [threads.submit(member, name) for name in "ab"]
        eventually(lambda: len(busy) == 2 or (len(done) == len(sent) and send_more()))
    assert [one.result() for one in members] == [None, None]
    assert done == set(sent)


def test_long_work_keeps_its_record_and_skips_none(ports):
    """Longer than Kafka's poll interval, which the fixture sets to four seconds."""
    sent = [record("key", str(n)) for n in range(3)]
    ports.bus.publish(sent)
    with subscribe(ports.bus) as subscription:
        assert next_of(subscription) == sent[0]
        for _ in range(12):
            time.sleep(0.5)
            subscription.keep_alive()
        subscription.acknowledge()
        assert take(subscription, 2) == sent[1:]


def test_a_rebalance_during_long_work_loses_nothing(cluster):
    sent = {record(f"key {n}", str(n)) for n in range(20)}
    cluster.bus.publish(list(sent))
    with subscribe(cluster.bus) as slow:
        handled = {next_of(slow)}
        with subscribe(cluster.bus) as joiner:
            eventually(lambda: slow.keep_alive() or joiner.poll(0.2))  # and leaves without acknowledging
        for _ in range(10):  # its partition comes back while the work still goes on
            time.sleep(0.3)
            slow.keep_alive()
        slow.acknowledge()
        while len(handled) < len(sent):
            handled.update(take(slow, 1))
    assert handled == sent


def test_lanes_share_nothing(ports):
    ports.bus.set_up("replay-1", [TOPIC])
    live, replayed = record("key", "live"), record("key", "replayed", lane="replay-1")
    ports.bus.publish([live, replayed])
    for expected in (replayed, live):
        with subscribe(ports.bus, lane=expected.lane) as subscription:
            assert take(subscription, 1) == [expected]
            assert subscription.poll(0.3) == []


def test_a_missing_topic_says_what_to_run(cluster_settings):
    with pytest.raises(Unavailable, match="awbflow setup"):
        KafkaBus(cluster_settings).check("live", [TOPIC])


@pytest.mark.long
def test_a_dead_kafka_is_an_outage_and_published_records_outlive_it(cluster, servers):
    before, after = record("key", "before"), record("key", "after")
    cluster.bus.publish([before])
    with down(servers.kafka), pytest.raises(Unavailable):
        cluster.bus.publish([record("key", "refused")])
    cluster.bus.publish([after])
    with subscribe(cluster.bus) as subscription:
        assert take(subscription, 2) == [before, after]


def test_kafka_over_tls_and_sasl(cluster_settings, servers):
    def secure_bus(password):
        return KafkaBus(
            ClusterSettings(
                kafka_bootstrap=servers.kafka.secure_bootstrap,
                kafka_security_protocol="sasl_ssl",
                kafka_ca_file=servers.kafka.ca_file,
                kafka_sasl_mechanism="plain",
                kafka_sasl_username=servers.kafka.username,
                kafka_sasl_password=password,
            )
        )

    bus = secure_bus(servers.kafka.password)
    bus.set_up("live", [TOPIC])
    bus.publish([sent := record("key", "secret")])
    with subscribe(bus) as subscription:
        assert next_of(subscription) == sent
    with pytest.raises(Unavailable):
        secure_bus("wrong").check("live", [TOPIC])
