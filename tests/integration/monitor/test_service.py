import json
import signal
import time
from contextlib import ExitStack, closing
from io import BytesIO
from itertools import count

import fastavro
import pytest
from faust.transport.drivers.aiokafka import credentials_to_aiokafka_auth

from awbflow.decisions import manual_review, store as decisions
from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import Reason
from awbflow.domain.priorities import Priority
from awbflow.infra.messages.codec import schema_key, schema_of
from awbflow.infra.objects.s3 import S3Objects
from awbflow_monitor import faust_app
from awbflow_monitor.settings import MonitorSettings
from awbflow_monitor.tracker import Tracker
from awbflow_monitor.windows import DAY, HOUR
from tests.support.basics import down, emitted, eventually, receive
from tests.support.monitor_events import decided, submitted
from tests.support.monitor_process import Monitor, Topics
from tests.support.product import awbflow


@pytest.fixture
def start(cluster_environment, tmp_path):
    numbers, quick = count(), {"AWBFLOW_MONITOR_MAX_LAG_SECONDS": "3"}
    with ExitStack() as ending:
        yield lambda **more: ending.enter_context(
            closing(Monitor(tmp_path / str(next(numbers)), cluster_environment | quick | more))
        )


def a_day(now):
    """At yyz, 5% had no number and now 40% have none. At lej, one file is lost and one is only recent."""
    for name, at, held in [(f"old {n}", now - 5 * HOUR, n < 10) for n in range(200)] + [
        (f"new {n}", now - 1200, n < 40) for n in range(100)
    ]:
        yield submitted(name, at - 8)
        yield decided(name, at, "yyz", *(("needs_review", "no_number") if held else ("matched", None)), took=8)
    yield submitted("lost", now - 2 * HOUR, "lej")
    yield submitted("recent", now, "lej")
    yield submitted("decided last week", now - HOUR, "lej", is_retry=True)
    yield decided("never stored", now - 1200, "lej", "quarantined", "file_too_large")


def test_its_figures_are_right_and_outlive_restarts_of_it_and_of_kafka(servers, cluster_environment, start):
    topics, monitor, now = Topics(cluster_environment), start(AWBFLOW_MONITOR_MAX_WAITING="100"), time.time()
    eventually(lambda: "run awbflow setup" in monitor.problems())
    assert monitor.get("/stuck").status_code == 503
    assert (monitor.metrics()["caught_up",], monitor.figures()) == (0, {})

    topics.create(submitted=3, decided=2)
    topics.send(decided("too old to read", now - 2 * DAY), timestamp=int(now - 2 * DAY) * 1000, partition=0)
    events = list(a_day(now))
    topics.send(*(event for event in events if event[1].topic == "decided"))
    eventually(lambda: monitor.metrics().get(("decisions", "yyz", "matched", "24h")) == 250)
    topics.send_bytes(("decided", "a", b"junk"), ("decided", None, None), ("submitted", "a", b""))
    topics.send(*events[:400], *events[:50], priority=Priority.BULK)
    topics.send(*events[400:601], priority=Priority.URGENT)  # which end with the lost one
    topics.send(*events[601:])
    topics.grow("decided", 4)
    topics.send(submitted("moved", now - 3 * HOUR, "lej"))
    topics.send(decided("moved", now - 2 * HOUR, "lej", took=HOUR), partition=3)

    def has_read_it_all(one):
        found = one.metrics()
        undecodable = [found["events_total", "undecodable", topic] for topic in ("decided", "submitted")]
        counts = found.get(("decisions", "lej", "matched", "24h")), found.get(("waiting_submissions", "lej"))
        return undecodable == [2, 1] and counts == (1, 2) and one.figures()

    figures = eventually(lambda: has_read_it_all(monitor))
    assert figures["touchless_ratio", "yyz", "1h"] == 0.6
    assert figures["latency_seconds", "0.99", "yyz", "24h"] == pytest.approx(8, 0.02)
    assert figures["reason_drift", "no_number", "yyz"] == pytest.approx(0.35)
    assert figures["reason_drifting", "no_number", "yyz"] == 1
    assert ("reason_drifting", "file_too_large", "lej") not in figures
    assert (figures["stuck_submissions", "yyz"], figures["stuck_submissions", "lej"]) == (0, 1)
    assert [one["submission_id"] for one in monitor.get("/stuck").json()["submissions"]] == ["lost"]
    assert monitor.get("/stuck?site=yyz").json() == {"count": 0, "submissions": []}
    assert monitor.get("/stuck?limit=all").status_code == 400
    eventually(lambda: "lost" in [line["submission_id"] for line in monitor.logged("submission_stuck")])

    with down(servers.kafka):
        eventually(lambda: "Kafka" in monitor.problems())
        assert (monitor.get("/healthz").status_code, monitor.figures()) == (200, {})
    topics.send(decided("recent", time.time() - 1200, "lej"))
    eventually(lambda: monitor.figures().get(("waiting_submissions", "lej")) == 1)
    figures = eventually(monitor.figures)
    assert figures["decisions", "yyz", "matched", "24h"] == 250
    assert monitor.logged("fell_behind")
    monitor.close()

    # There is room for only 100 of the day's submissions to wait, so the decisions must be read first.
    kafka = servers.kafka
    rebuilt = start(
        AWBFLOW_MONITOR_MAX_WAITING="100",
        AWBFLOW_KAFKA_BOOTSTRAP=kafka.secure_bootstrap,
        AWBFLOW_KAFKA_SECURITY_PROTOCOL="SASL_SSL",
        AWBFLOW_KAFKA_CA_FILE=str(kafka.ca_file),
        AWBFLOW_KAFKA_SASL_MECHANISM=kafka.sasl_mechanism,
        AWBFLOW_KAFKA_SASL_USERNAME=kafka.username,
        AWBFLOW_KAFKA_SASL_PASSWORD=kafka.password,
    )
    assert eventually(rebuilt.figures) == figures  # the first that it shows
    assert rebuilt.metrics()["unfollowed_total",] == rebuilt.metrics()["events_total", "ignored", "decided"] == 0
    eventually(lambda: rebuilt.logged("submission_stuck"))

    topics.send(decided("fading", time.time() - 296, "ams"))
    eventually(lambda: rebuilt.figures().get(("decisions", "ams", "matched", "1h")))
    eventually(lambda: rebuilt.figures().get(("decisions", "ams", "matched", "5m")) == 0)
    rebuilt.process.terminate()
    assert rebuilt.process.wait() == 0
    assert [line["submission_id"] for line in rebuilt.logged("submission_stuck")] == ["lost"]
    assert not [*monitor.home.iterdir(), *rebuilt.home.iterdir()]


def test_a_newer_release_s_decisions_are_waited_for_and_never_skipped(cluster_environment, cluster_settings, start):
    newer = json.loads(schema_of("decided").text)
    newer["fields"].append({"name": "extra", "type": "int", "default": 0})
    envelope, event = decided("a", time.time() - HOUR)
    body, known, unknown = BytesIO(), b"12345678", b"87654321"
    fastavro.schemaless_writer(body, newer, vars(envelope) | vars(event))
    topics = Topics(cluster_environment)
    topics.create(submitted=1, decided=3)
    topics.send(submitted("a", time.time() - 2 * HOUR))
    payloads = [b"\xc3\x01" + schema + body.getvalue() for schema in (unknown, known)]
    topics.send_bytes(*(("decided", "a", payload) for payload in payloads), partition=0)
    topics.send(*(decided(str(number), time.time()) for number in range(5000)))  # more than Faust's buffer holds

    monitor = start()
    eventually(lambda: "object store" in monitor.problems())  # there is no bucket yet
    assert monitor.figures() == {}
    monitor.process.send_signal(signal.SIGSTOP)  # or it might find the bucket without the schema
    (store := S3Objects(cluster_settings)).set_up()
    store.put(schema_key(known.hex()), BytesIO(json.dumps(newer).encode()))
    monitor.process.send_signal(signal.SIGCONT)

    figures = eventually(monitor.figures)
    assert (figures["decisions", "yyz", "matched", "24h"], figures["stuck_submissions", "yyz"]) == (5001, 0)
    assert [line["offset"] for line in monitor.logged("undecodable")] == [0]


def test_a_file_that_a_person_retries_is_not_waiting(embedded):
    submission_id = receive(embedded)
    with embedded.database.transaction() as db:
        decisions.quarantine(db, "yyz", submission_id, Reason.TIME_LIMIT)
        manual_review.retry(db, "yyz", submission_id)
    first, again = emitted(embedded, "submitted")
    ledger = Tracker(time.time(), most_waiting=10)
    waiting = []
    for event in (again, first, *emitted(embedded, "decided")):
        ledger.take(*event)
        waiting.append(list(ledger.waiting["yyz"]))
    assert waiting == [[], [submission_id], []]


@pytest.mark.parametrize("protocol", ["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"])
def test_each_security_protocol_reaches_the_client(protocol):
    user = {"kafka_sasl_username": "u", "kafka_sasl_password": "p"} if "SASL" in protocol else {}
    settings = MonitorSettings(kafka_bootstrap="a:1, SSL://[::1]:2", kafka_security_protocol=protocol, **user)
    given = credentials_to_aiokafka_auth(faust_app.credentials(settings))
    assert given["security_protocol"] == protocol
    assert given.get("sasl_mechanism") == ("SCRAM-SHA-512" if user else None)
    assert "SSL" not in protocol or given["ssl_context"].check_hostname
    assert faust_app.brokers(settings) == ["kafka://a:1", "kafka://[::1]:2"]


def test_a_file_that_is_no_certificate_is_refused():
    settings = MonitorSettings(kafka_bootstrap="a:1", kafka_security_protocol="SSL", kafka_ca_file=__file__)
    with pytest.raises(Refused, match="certificate"):
        faust_app.credentials(settings)


def test_wrong_settings_are_named():
    refusal = awbflow("service", "monitor", env={"AWBFLOW_MONITOR_STUCK_SECONDS": "0"}, code=2).stderr
    assert "AWBFLOW_KAFKA_BOOTSTRAP: not set" in refusal
    assert "AWBFLOW_MONITOR_STUCK_SECONDS" in refusal
    assert "DATABASE" not in refusal
