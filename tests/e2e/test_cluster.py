"""The services as separate processes, on Kafka, MinIO and PostgreSQL."""

import json
from contextlib import closing

import httpx
import pytest
from confluent_kafka.admin import AdminClient

from tests.support.basics import eventually
from tests.support.cluster import STAGED, Cluster
from tests.support.paperwork import SHARED, Paperwork, draw
from tests.support.product import awbflow, decisions, lines, names, printed, processed


@pytest.fixture
def cluster(tmp_path, cluster_environment):
    with closing(Cluster(tmp_path, cluster_environment)) as made:
        yield made


def assert_finished(cluster, site, day):
    assert decisions(lines(cluster("results", "--site", site))) == day.expected
    assert printed(cluster.root / site) == day.pages
    assert processed(cluster.root / site) == day.pages
    assert names(cluster.root / site / "NEEDS_REVIEW") == day.named("needs_review", "quarantined")


@pytest.mark.long
def test_two_sites_that_share_an_awb_get_the_embedded_runs_decisions(cluster, tmp_path):
    day = draw(tmp_path)
    other = Paperwork(tmp_path / "other", tmp_path / "other.csv")
    same_bytes = other.filed("a invoice.pdf", SHARED, seed=1, pages=2)
    assert same_bytes == (day.folder / "a invoice.pdf").read_bytes()
    only_listed_there = (day.folder / "plain 10.pdf").read_bytes()
    other.add("plain 10.pdf", only_listed_there, "needs_review", reason="not_listed", pages=1)

    for name in cluster.ports:  # before the set-up, which they must wait for
        cluster.start(name)
    assert cluster("setup").splitlines()[-1:] == cluster("setup").splitlines(), "the second changes nothing"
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
