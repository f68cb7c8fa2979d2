"""Which topic carries an event, and which event a worker takes first."""

from collections import Counter, deque
from contextlib import ExitStack, closing

from confluent_kafka.admin import AdminClient

from awbflow.db import tables
from awbflow.decisions import case_retries, store as decisions
from awbflow.domain.priorities import Priority
from awbflow.domain.topology import LIVE_GROUPS
from awbflow.infra.bus.kafka import KafkaBus
from awbflow.infra.bus.port import Record
from awbflow.infra.bus.prioritised import PrioritisedSubscription
from awbflow.infra.settings import ClusterSettings
from awbflow.queue import overflow
from awbflow.worker import publisher
from awbflow_match.thresholds import LOGIC
from devstack.samples import awb
from tests.support.basics import eventually, receive, records, working
from tests.support.containers import zipped
from tests.support.scripted_stage import Script, passed_on
from tests.support.stages import decided, set_list

MANY = overflow.FEWEST_FILES + 1


def topics(ports, topic):
    return [one.topic.removeprefix(topic) for one in records(ports, topic)]


def test_a_flood_overflows_but_for_its_urgent_files_and_each_event_passes_its_priority_on(ports):
    for at in range(MANY + 1):
        receive(ports, b"%d" % at)
    receive(ports, b"urgent", urgent=True)
    receive(ports, b"other", site="lej")
    sent = topics(ports, "submitted")
    assert sent == [""] * overflow.FEWEST_FILES + [".bulk", ".bulk", ".urgent", ""]

    with working(ports, Script().stage, publisher.stage()):
        eventually(lambda: len(passed_on(ports)) == len(sent))
    before, after = (
        {one.key: one.topic.partition(".")[2] for one in records(ports, at)} for at in ("submitted", "candidates")
    )
    assert after == before


def test_a_site_with_far_less_waiting_stays_out_of_anothers_flood(embedded, monkeypatch):
    monkeypatch.setattr(overflow, "FEWEST_FILES", 1)
    for site in ["yyz"] * 21 + ["lej"] * 3:
        receive(embedded, site=site)
    assert topics(embedded, "submitted")[-3:] == ["", "", ".bulk"]
    with embedded.database.reading() as db:
        assert overflow.priority_for(db, "empty", size=10**8) is Priority.BULK


def test_the_members_of_a_large_zip_file_overflow_unless_it_is_urgent(small_post):
    for members, urgent, expected in (2, False, ""), (MANY, False, ".bulk"), (MANY, True, ".urgent"):
        content = zipped(*((f"{at}.pdf", b"%%PDF-1.4 %d" % at) for at in range(members)))
        box = receive(small_post.ports, content, "box.zip", urgent=urgent)
        small_post.handle(*next(one for one in small_post.unhandled() if one[2].submission_id == box))
        assert topics(small_post.ports, "submitted")[-members:] == [expected] * members


def test_cases_that_are_decided_again_in_numbers_overflow(embedded):
    set_list(embedded, awb(100))
    cases = [decided(embedded, awb(at), urgent=at == 2) for at in range(MANY + 2)]
    with embedded.database.transaction() as db:
        decisions.decide_again(db, cases[:1])
        decisions.decide_again(db, cases[2:])
        db.execute(tables.retries.insert(), {"submission_id": cases[1], "site": "yyz"})
    case_retries.send_some(embedded.database, LOGIC)
    assert topics(embedded, "candidates")[len(cases) :] == ["", ".urgent"] + [".bulk"] * MANY


def test_while_every_topic_has_a_backlog_urgent_gets_most_turns_and_none_starves(ports):
    ports.bus.publish([Record("live", topic, "key", b"") for topic in LIVE_GROUPS["render"]] * 30)
    latest = deque(maxlen=20)

    def is_in_proportion():
        for _ in range(20):
            if taken := worker.poll(0.1):
                ports.bus.publish(taken)  # so that the backlog lasts until every member has joined
                worker.acknowledge()
                latest.append(taken[0].topic)
        return Counter(latest) == {"submitted.urgent": 16, "submitted": 2, "submitted.bulk": 2}

    with closing(PrioritisedSubscription(ports.bus, "live", "render", LIVE_GROUPS["render"])) as worker:
        assert eventually(is_in_proportion)


def test_each_topic_is_shared_evenly_as_workers_join_and_leave(cluster_settings):
    bus, prefix, own = (
        KafkaBus(ClusterSettings(kafka_partitions=6)),
        cluster_settings.kafka_prefix,
        LIVE_GROUPS["batch"],
    )
    bus.set_up("live", own)
    admin, workers = AdminClient({"bootstrap.servers": cluster_settings.kafka_bootstrap}), []

    def shares():
        """How many partitions of each topic each member has, once all are given out."""
        for worker in workers:
            worker.poll(0.02)
        (group,) = admin.describe_consumer_groups([f"{prefix}.live.batch"]).values()
        held = [[one.topic for one in member.assignment.topic_partitions] for member in group.result().members]
        is_whole = len(held) == sum(len(one._members) for one in workers) and sum(map(len, held)) == 6 * len(own)
        return is_whole and all(held) and {one.count(topic) for one in held for topic in one}

    with ExitStack() as stack:
        stack.callback(lambda: [worker.close() for worker in workers])
        for count in 1, 2, 3:
            workers.append(PrioritisedSubscription(bus, "live", "batch", own))
            assert eventually(shares) == {6 // count}
        assert bus.members("live", ["batch"]) == {"batch": 3}
        workers.pop(0).close()
        assert eventually(shares) == {3}
