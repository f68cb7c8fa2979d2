"""A real Prometheus scrapes every service while varied files go through, and answers every query."""

import json
import math
import re
import time
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import httpx
import pytest

from awbflow.db.database import Database
from awbflow.domain.ids import new_id, now
from awbflow.domain.slos import DECISION, DELIVERY, REVIEW
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Decided
from awbflow.queue import outbox
from devstack.paperless import Paperless
from devstack.prometheus import NAMESPACE, Prometheus
from devstack.samples import awb, invoice
from devstack.scripted_model import ScriptedModel
from devstack.servers import Servers
from devstack.stack import WITH_OPTIONAL
from ops.monitoring import files
from tests.support import metric_catalogue
from tests.support.basics import eventually
from tests.support.cluster import Cluster
from tests.support.containers import zipped
from tests.support.paperwork import draw

pytestmark = pytest.mark.timeout(1500)
SETTINGS = {
    "AWBFLOW_KAFKA_PARTITIONS": "2",
    "AWBFLOW_KAFKA_SESSION_SECONDS": "10",
    "AWBFLOW_BATCH_WAIT_SECONDS": "10",
    "AWBFLOW_MONITOR_DRIFT_MIN_DECISIONS": "10",
}
CHOSEN = {"$namespace": NAMESPACE, "$__rate_interval": "1m"}
FILES = 20  # 16 drawn ones, the two in a ZIP file, one from the hot folder and one from paperless
ANSWER = json.dumps({"document_type": "Invoice", "correspondent": None, "tags": []})


class Watched:
    def __init__(self, cluster, prometheus):
        self.cluster, self.prometheus, self.started = cluster, prometheus, time.time()

    def series(self, query):
        """The labels of those that have had a number, at any time since the start."""
        end = time.time()
        start = end - 2 * math.ceil((end - self.started) / 2)  # so that the last step falls on now
        found = self.prometheus.ask("query_range", query=query, start=start, end=end + 0.01, step=2)["result"]
        return [one["metric"] for one in found if any(math.isfinite(float(value)) for _, value in one["values"])]

    def value(self, query):
        found = self.prometheus.ask("query", query=query)["result"]
        return float(found[0]["value"][1]) if found else None

    def judged(self, slo):
        query = 'sum(awbflow_slo_events_total{{slo="{}",result="{}"}})'.format
        return self.value(query(slo, "good")), self.value(query(slo, "bad"))

    def wait_until_counted(self, moment):
        self.wait_for(f"min(awbflow_slis_counted_to_timestamp_seconds > 0) > {moment.timestamp()}")

    def wait_for(self, query):
        eventually(lambda: self.value(query) is not None or time.sleep(1), 300)


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    root = tmp_path_factory.mktemp("stack")
    with (
        Servers.start() as servers,
        Paperless().serving() as paperless,
        ScriptedModel(lambda _: ANSWER).serving() as model,
        closing(Cluster(root, servers.environment("watched") | SETTINGS, (*WITH_OPTIONAL, "match 2"))) as cluster,
    ):
        day, prometheus = draw(root), Prometheus(root, cluster.ports, files.RULES)
        cluster("setup")
        (root / "inbox").mkdir()
        cluster("sites", "create", "yyz", "--folder", root / "yyz", "--inbox", root / "inbox")
        cluster("awbs", "import", day.awbs, "--site", "yyz")
        (root / "token").write_text(paperless.token)
        cluster("paperless", "set", paperless.url, "--token", f"file:{root / 'token'}", "--site", "yyz")
        cluster("tagging", "set", model.url, "--model", model.model, "--site", "yyz")
        paperless.add(invoice(awb(12), seed=93))
        for name in cluster.ports:
            cluster.start(name)
        eventually(lambda: all(map(cluster.is_ready, cluster.ports)), 300)
        try:
            prometheus.start()
            stack = Watched(cluster, prometheus)
            stack.wait_for(f"count(up == 1) == {len(cluster.ports)}")
            send(stack, day)
            give_the_monitor_a_past(cluster)
            move_deadlines(cluster, now() + timedelta(days=1))  # on a slow machine, some will have passed already
            stack.wait_until_counted(now())
            stack.earlier = {slo: stack.judged(slo) for slo in ("decision", "review", "delivery")}
            stack.wait_until_counted(move_deadlines(cluster, now() + timedelta(seconds=5)))
            for last in "awbflow_monitor_reason_drift", "count(awbflow:slo_bad:ratio30d) == 4":
                stack.wait_for(last)
            yield stack
        finally:
            prometheus.stop()


def send(stack, day):
    cluster = stack.cluster
    key = {"Authorization": f"Bearer {cluster('keys', 'create', '--site', 'yyz').strip()}"}
    uploads = {path.name: path.read_bytes() for path in day.folder.iterdir()}
    uploads["two.zip"] = zipped(*((f"{seed}.pdf", invoice(awb(10), seed=seed)) for seed in (90, 91)))
    for upload in uploads.items():
        httpx.post(cluster.url("ingress", "/v1/submissions"), files={"file": upload}, headers=key).raise_for_status()
    (cluster.root / "inbox" / "scan.pdf").write_bytes(invoice(awb(11), seed=92))
    cluster("paperless", "backfill", "--yes", "--site", "yyz")
    eventually(lambda: cluster.count("submissions") == FILES + 1, 300)
    cluster.wait_until_delivered()
    eventually(lambda: not cluster.count("extras"), 600)
    cluster("decide", "no number.pdf", "--reject", "--why", "No paperwork", "--site", "yyz")
    cluster.wait_until_delivered()
    stack.wait_for('sum(awbflow_outcomes_total{decider="person"}) == 1')


def move_deadlines(cluster, due):
    """In place of a wait of eight hours, history is moved so that all of it falls due at once. One file is late."""
    db = cluster.db
    received, opened, made = due - DECISION.within, due - REVIEW.within, due - DELIVERY.within
    with db.transaction():
        db.execute("UPDATE submissions SET received_at = %s", [received])
        db.execute("UPDATE decisions SET decided_at = %s", [opened])
        db.execute("UPDATE actions SET created_at = %s, done_at = %s", [made, made])
        late = "UPDATE decisions SET decided_at = %s FROM submissions WHERE id = submission_id AND name = 'long.pdf'"
        db.execute(late, [due + timedelta(seconds=1)])
    return due


def give_the_monitor_a_past(cluster):
    """Drift is measured against earlier hours."""
    earlier = now() - timedelta(hours=3)
    with closing(Database.postgresql(cluster.env["AWBFLOW_DATABASE_URL"], 2)) as database, database.transaction() as db:
        for _ in range(10):
            event = Decided(new_id(), 1, "matched", None, False, earlier)
            outbox.add(db, replace(Envelope.new("yyz"), at=earlier), event)


def filled(query, site=".*", stage=".*"):
    for variable, value in (CHOSEN | {"$site": site, "$stage": stage}).items():
        query = query.replace(variable, value)
    return query


@pytest.mark.parametrize("choice", [{}, {"site": "yyz", "stage": "render"}], ids=["all", "one"])
def test_every_panel_has_data_with_the_labels_of_its_legend(watched, choice):
    empty = []
    for place, query, legend in metric_catalogue.panel_queries():
        found = watched.series(filled(query, **choice))
        shown = set(re.findall(r"\{\{(\w+)\}\}", legend))
        if not found or not all(shown <= labels.keys() for labels in found):
            empty.append(place)
    assert empty == []


def test_a_wrong_query_would_be_noticed(watched):
    assert not watched.series('awbflow_lag_seconds{stage="no such"}')
    assert not watched.series("0 / (0 * up)")


def test_every_variable_has_values(watched):
    for board in metric_catalogue.dashboards().values():
        for variable in (one for one in board["templating"]["list"] if one["type"] == "query"):
            selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            assert watched.prometheus.ask(f"label/{label}/values", **{"match[]": filled(selector)})


def test_every_recording_rule_has_data_and_no_rule_fails(watched):
    for rule in metric_catalogue.rules("record"):
        own = ",".join(f'{name}="{value}"' for name, value in rule["labels"].items())
        assert watched.series(f"{rule['record']}{{{own}}}"), rule
    rules = [rule for group in watched.prometheus.ask("rules")["groups"] for rule in group["rules"]]
    assert [rule["health"] for rule in rules] == ["ok"] * len(metric_catalogue.rules("expr"))


def test_two_match_replicas_count_each_event_once(watched):
    def judged(slo):
        return tuple(count - earlier for count, earlier in zip(watched.judged(slo), watched.earlier[slo], strict=True))

    assert judged("decision") == (FILES - 1, 1)
    assert watched.judged("intake") == (17, 0)
    assert judged("review") == (1, 6)
    assert judged("delivery") == (watched.cluster.count("actions WHERE kind != 'refresh'"), 0)
    assert watched.value("sum(max by (state) (awbflow_open_cases))") == 6
    good, bad = watched.judged("decision")  # the recorded share has seen each series' first event too
    watched.wait_for(f'abs(awbflow:slo_bad:ratio1h{{slo="decision"}} - {bad / (good + bad)}) < 0.005')


def test_nobody_is_paged_until_a_service_is_gone(watched):
    paging = 'ALERTS{alertstate="firing",severity="critical"}'
    assert not watched.series(paging)
    watched.cluster.processes["batch"].kill()
    watched.wait_for('ALERTS{alertname="AwbflowPoolDown",component="batch"}')
    alerts = {one["labels"]["alertname"]: one for one in watched.prometheus.ask("alerts")["alerts"]}
    assert alerts["AwbflowPoolDown"]["annotations"]["summary"] == "No replica of batch answers."
