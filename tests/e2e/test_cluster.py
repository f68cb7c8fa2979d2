"""The services as separate processes, on Kafka, MinIO and PostgreSQL."""

import json
from contextlib import closing

import httpx
import pytest
from confluent_kafka.admin import AdminClient

from awbflow_cli.wiring import STAGED
from devstack.samples import awb
from tests.e2e.cluster import Cluster
from tests.e2e.paperwork import SHARED, Paperwork, draw
from tests.e2e.product import awbflow, decisions, lines, names, printed, processed
from tests.support import eventually


@pytest.fixture
def cluster(tmp_path, cluster_environment):
    with closing(Cluster(tmp_path, cluster_environment)) as made:
        yield made


def assert_finished(cluster, site, day):
    assert decisions(lines(cluster("results", "--site", site))) == day.expected
    assert printed(cluster.root / site) == day.pages
    assert processed(cluster.root / site) == day.pages
    assert names(cluster.root / site / "NEEDS_REVIEW") == day.named("needs_review", "quarantined")


def test_two_sites_that_share_an_awb_get_the_embedded_runs_decisions(cluster, tmp_path):
    day = draw(tmp_path)
    other = Paperwork(tmp_path / "other", tmp_path / "other.csv")
    same_bytes = other.filed("a invoice.pdf", SHARED, seed=1, pages=2)
    assert same_bytes == (day.folder / "a invoice.pdf").read_bytes()
    only_listed_there = (day.folder / "plain 10.pdf").read_bytes()
    other.add("plain 10.pdf", only_listed_there, "needs_review", reason="not_listed", pages=1)

    for name in cluster.ports:  # before the set-up, which they must wait for
        cluster.start(name)
    assert cluster("setup") == cluster("setup")
    cluster.add_site("yyz", day)
    cluster.add_site("lej", other)
    eventually(lambda: all(map(cluster.is_ready, cluster.ports)))
    cluster("submit", day.folder, "--site", "yyz")
    key = {"Authorization": f"Bearer {cluster('keys', 'create', '--site', 'lej').strip()}"}
    for path in other.folder.iterdir():
        upload = {"file": (path.name, path.read_bytes())}
        httpx.post(cluster.url("ingress", "/v1/submissions"), files=upload, headers=key).raise_for_status()
    cluster.wait_until_delivered()

    assert_finished(cluster, "yyz", day)
    assert_finished(cluster, "lej", other)
    awbflow("run", day.folder, "--awbs", day.awbs, "--out", tmp_path / "embedded")
    embedded = lines((tmp_path / "embedded" / "results.jsonl").read_text())
    assert decisions(lines(cluster("results", "--site", "yyz"))) == decisions(embedded)

    deeply_read = json.loads(cluster("explain", "no number, scanned.pdf", "--site", "yyz", "--json"))
    assert deeply_read["pins"]["readers"]["tesseract"][0].isdigit()

    prefix = cluster.env["AWBFLOW_KAFKA_PREFIX"]
    admin = AdminClient({"bootstrap.servers": cluster.env["AWBFLOW_KAFKA_BOOTSTRAP"]})
    (ocr_group,) = admin.describe_consumer_groups([f"{prefix}.live.ocr"]).values()
    assert len(ocr_group.result().members) == 2
    for name in STAGED:
        assert "awbflow_stage_paused" in httpx.get(cluster.url(name, "/metrics")).text
    for process in cluster.processes.values():
        process.terminate()
    assert {process.wait() for process in cluster.processes.values()} == {0}

    first_id = lines(cluster("results"))[0]["id"]
    for name in STAGED:
        log = (tmp_path / f"{name}.log").read_text()
        ids = {json.loads(line).get("submission_id") for line in log.splitlines()}
        assert ".pdf" not in log
        assert first_id in ids or name not in ("render", "match", "dedup", "batch")


# Each service is killed as soon as these rows show that its work has begun.
UNDER_WAY = {
    "ingress": "submissions",
    "action-outbox": "outbox WHERE sent_at IS NOT NULL",
    "render": "handled WHERE stage = 'render'",
    "ocr": "handled WHERE stage = 'ocr'",
    "ocr 2": "handled WHERE stage = 'ocr'",
    "match": "decisions WHERE status = 'matched'",
    "dedup": "screenings",
    "batch": "handled WHERE stage = 'build'",
}


def test_killing_each_service_in_mid_flow_loses_nothing_and_prints_nothing_twice(cluster, tmp_path):
    day, inbox = draw(tmp_path, plain=60), tmp_path / "inbox"
    for serial in range(100, 104):
        day.filed(f"scan {serial}.pdf", awb(serial), seed=serial, turn=0)
    cluster("setup")
    cluster.add_site("yyz", day)
    cluster("sites", "change", "yyz", "--inbox", inbox)
    for name in cluster.ports:
        cluster.start(name)
    eventually(lambda: all(map(cluster.is_ready, cluster.ports)))

    for path in sorted(day.folder.iterdir()):
        if path.name not in day.named("quarantined"):  # a hot folder would wait for these to be finished
            (inbox / path.name).write_bytes(path.read_bytes())
    to_kill = [*UNDER_WAY.items(), ("action-outbox", "actions WHERE folder = 'PENDING_PRINT' AND attempts > 0")]

    def kill_the_busy():
        for name, rows in [*to_kill]:
            if cluster.count(rows):
                cluster.kill_and_restart(name)
                to_kill.remove((name, rows))
        return not to_kill

    eventually(kill_the_busy, 240)
    cluster("submit", *(day.folder / name for name in day.named("quarantined")), "--site", "yyz")
    eventually(lambda: cluster.count("submissions") >= len(day.expected))
    cluster.wait_until_delivered()

    assert_finished(cluster, "yyz", day)
    assert cluster.count("decisions") == len(day.expected)
    assert cluster.count("handled WHERE deaths > 0"), "no kill met work in hand"
    assert {path.parents[1].name for path in inbox.rglob("*") if path.is_file()} <= {"received"}
