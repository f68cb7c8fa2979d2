"""The installed command: embedded, with and without `serve`, and against services in the replay lane."""

import json
import os
import shlex
from contextlib import closing

import pytest
from confluent_kafka.admin import AdminClient

from devstack.ports import free_port
from devstack.samples import awb, invoice
from tests.support.basics import eventually
from tests.support.cluster import Cluster
from tests.support.paperwork import Paperwork
from tests.support.product import awbflow, lines, names, start
from tests.support.station import Station, suggested


def advised(done):
    """The command with which a report ends."""
    return shlex.split(done.stdout.splitlines()[-1].partition(": awbflow ")[2])


@pytest.mark.long
def test_a_bad_policy_is_mended_by_the_commands_that_are_printed(tmp_path):
    day, at = Paperwork(tmp_path / "scans", tmp_path / "awbs.csv"), ("--out", tmp_path / "station")
    for serial in (1, 2):
        day.filed(f"{serial}.pdf", awb(serial), seed=serial)
    (good := tmp_path / "good.toml").write_text(awbflow("policy", "show", *at).stdout)
    awbflow("policy", "set", "automation.mode=suggest", *at)
    awbflow("run", day.folder, "--awbs", day.awbs, *at)

    tried = awbflow("replay", "start", "--mode", "what-if", "--policy", good, "--from", "1h", "--json", *at).stdout
    assert json.loads(tried)["summary"] == [{"result": "differs", "what": "not_automated -> matched", "submissions": 2}]
    awbflow("policy", "publish", good, "--replacing", "2", *at)
    preview = awbflow(*advised(awbflow("impact", "--policy", "2", *at)))
    assert awb(2) in preview.stdout
    assert names(at[1] / "PROCESSED") == []
    awbflow(*advised(preview))

    assert names(at[1] / "PROCESSED") == [f"{awb(1)}.pdf", f"{awb(2)}.pdf"]
    assert [one["status"] for one in lines((at[1] / "results.jsonl").read_text())] == ["matched"] * 2
    assert [one["result"] for one in lines(awbflow("replay", "items", "2", "--json", *at).stdout)] == ["corrected"] * 2
    assert "is done, so it cannot be confirmed" in awbflow("replay", "confirm", "2", *at, code=2).stderr


def test_serve_works_on_replays_that_nobody_waits_for(small_station, tmp_path):
    station, at = small_station, ("--out", tmp_path)
    suggested(station, 1)
    server = start("serve", *at, "--port", free_port(), log=tmp_path / "log")
    try:
        awbflow("replay", "start", "--mode", "corrected", "--from", "1h", "--site", "yyz", "--no-wait", *at)
        assert station.wait(1) == "previewed"
        assert "corrected  1" in awbflow("replay", "confirm", "1", *at).stdout
        eventually(lambda: names(station.out / "PROCESSED") == [f"{awb(1)}.pdf"])
    finally:
        server.terminate()
    assert server.wait() == 0


@pytest.mark.long
def test_a_replay_outlives_its_killed_service_and_uses_no_live_group(cluster, cluster_environment, tmp_path):
    station = Station(cluster, tmp_path)
    with station.live():
        for serial in range(1, 7):
            station.take(f"{serial}.pdf", invoice(awb(serial), seed=serial))
    prefix = cluster_environment["AWBFLOW_KAFKA_PREFIX"]
    admin = AdminClient({"bootstrap.servers": cluster_environment["AWBFLOW_KAFKA_BOOTSTRAP"]})

    with closing(Cluster(tmp_path, cluster_environment)) as services:

        def serve():
            arguments = "service", "match", "--lane", "replay", "--port", free_port()
            services.processes["match"] = process = start(*arguments, log=tmp_path / "log", env=services.env)
            return process

        first = serve()
        started = services(
            "replay", "start", "--mode", "original", "--from", "1h", "--rate", "0.1", "--no-wait", "--json"
        )
        ours = next(one["id"] for one in lines(started) if one["site"] == "yyz")
        eventually(lambda: services.count("replay_items WHERE result = 'same'"))
        assert os.getpriority(os.PRIO_PROCESS, first.pid) >= 10
        groups = {one.group_id for one in admin.list_consumer_groups().result().valid if one.state.name != "EMPTY"}
        assert {name for name in groups if name.startswith(prefix)} == {f"{prefix}.replay.compare"}
        first.kill()
        first.wait()
        assert services.count("replay_items WHERE result = 'waiting'")
        serve()
        report = json.loads(services("replay", "resume", ours, "--rate", "50", "--json"))
        assert (report["state"], report["decisions_rebuilt"], report["results"]["same"]) == ("done", 6, 6)
        assert "only render" in awbflow("service", "batch", "--lane", "replay", env=services.env, code=2).stderr
