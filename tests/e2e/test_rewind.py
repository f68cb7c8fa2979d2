"""An SRE resets every live consumer group to the beginning, with Kafka's own tool."""

import json
from contextlib import closing

from confluent_kafka.admin import AdminClient

from awbflow_admin.wiring import Service
from devstack.samples import awb
from tests.support.basics import eventually
from tests.support.cluster import STAGED, Cluster
from tests.support.paperwork import draw

TABLES = (
    "decisions",
    "filings",
    "screenings",
    "repeats",
    "batches",
    "batch_parts",
    "actions",
    "action_attempts",
    "outbox",
)


def test_a_live_rewind_causes_no_second_decision_batch_or_delivery(servers, cluster_environment, tmp_path):
    def start():
        for name in cluster.ports:
            (tmp_path / f"{name}.log").unlink(missing_ok=True)
            cluster.start(name)

    def stop():
        for process in cluster.processes.values():
            process.terminate()
        assert {process.wait() for process in cluster.processes.values()} == {0}

    def endings():
        """What each stage has logged for each event since it was started."""
        logged = (line for name in cluster.ports for line in (tmp_path / f"{name}.log").read_text().split("\n")[:-1])
        handled = (line for line in map(json.loads, logged) if line["event"] == "handled")
        return {(line["stage"], line["event_id"], line["result"]) for line in handled}

    def state():
        files = {path: path.stat().st_mtime_ns for path in (tmp_path / "yyz").rglob("*") if path.is_file()}
        return files, [cluster.count(table) for table in TABLES]

    day = draw(tmp_path)
    (day.folder / "long.pdf").unlink()
    with closing(Cluster(tmp_path, cluster_environment, set(STAGED) - {Service.INGRESS})) as cluster:
        cluster("setup")
        cluster.add_site("yyz", day)
        cluster("submit", day.folder, "--site", "yyz")
        start()
        cluster.wait_until_delivered()
        cluster("decide", "plain 10.pdf", "--awb", awb(11), "--why", "misfiled", "--site", "yyz")
        cluster.wait_until_delivered()
        stop()
        (tmp_path / "yyz/PENDING_PRINT/PRINT_STACK_BATCH_001.pdf").unlink()  # the printer takes it
        before, every = state(), {(stage, event, "already_done") for stage, event, _ in endings()}
        assert {stage for stage, *_ in every} >= {"render", "ocr", "ocr-deep", "extract", "decide", "dedup", "build"}

        admin = AdminClient({"bootstrap.servers": cluster.env["AWBFLOW_KAFKA_BOOTSTRAP"]})
        groups = (group.group_id for group in admin.list_consumer_groups().result().valid)
        live = [f"--group={one}" for one in groups if one.startswith(f"{cluster.env['AWBFLOW_KAFKA_PREFIX']}.live.")]
        servers.kafka.consumer_groups(*live, "--all-topics", "--reset-offsets", "--to-earliest", "--execute")
        start()
        eventually(lambda: len(endings()) >= len(every), 240)
        stop()

        assert endings() == every
        assert state() == before
