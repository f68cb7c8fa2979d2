"""Release 0.1.0 makes a station, and today's code opens it whole and carries on.

Today's side uses only commands, routes and files, so that it holds through any change of the code.
"""

import json
import os
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from typer.testing import CliRunner

from awbflow_cli.main import app
from devstack import releases
from devstack.install import install
from devstack.samples import awb, invoice, locked, scanned
from tests.support.basics import eventually
from tests.support.cluster import STAGED, Cluster
from tests.support.containers import zipped
from tests.support.product import awbflow, lines, names, printed, processed
from tests.support.stepwise import joined

WAITING_AT = {stage: 20 + at for at, stage in enumerate(("deliver", "build", "batch", "dedup", "decide", "render"))}
"""The serial number and seed of the file that is left waiting at each stage."""
SETTLED = {
    "invoice.pdf": invoice(awb(1), pages=2, seed=1),
    "misfiled.pdf": invoice(awb(2), seed=2),
    "scan.pdf": scanned(invoice(awb(3), seed=3)),
    "stack.pdf": joined(*(invoice(None, seed=seed) for seed in (4, 5, 6))),
    "box.zip": zipped(("member.pdf", invoice(awb(7), seed=7))),
    "no number.pdf": invoice(None, seed=9),
    "unlisted.pdf": invoice(awb(500), seed=10),
    "locked.pdf": locked(invoice(awb(11), seed=11)),
}
REPEATS = {
    "same file.pdf": SETTLED["invoice.pdf"],
    "resaved.pdf": joined(SETTLED["misfiled.pdf"], producer="another"),
    "released.pdf": joined(invoice(awb(7), seed=7), producer="another"),
    "resaved scan.pdf": joined(SETTLED["scan.pdf"], producer="another"),
}
ERASED = {"erased.pdf": invoice(awb(8), seed=8)}
IN_FLIGHT = {f"before {stage}.pdf": invoice(awb(serial), seed=serial) for stage, serial in WAITING_AT.items()}


def sheets(*pairs):
    return Counter((awb(serial), mark) for serial, mark in pairs)


SPLIT = sheets((4, "4-1"), (5, "5-1"), (6, "6-1"))
FILED = sheets((1, "1-1"), (1, "1-2"), (2, "2-1"), (3, "scan"), (7, "7-1"), (7, "7-1"), (8, "8-1")) + SPLIT
CARRIED_ON = sheets(*((serial, f"{serial}-1") for serial in WAITING_AT.values()))


class Station:
    def __init__(self, root, form):
        self.root, self.out, self.form = root, root / "out", form
        self.place = ["--out", self.out] if form == "embedded" else []

    def make(self, **more):
        (documents := self.root / "documents").mkdir()
        for name, content in (ERASED | SETTLED | REPEATS | IN_FLIGHT).items():
            (documents / name).write_bytes(content)
        (self.root / "awbs.csv").write_text("\n".join(["AWB", *map(awb, range(1, 30))]))
        (self.root / "backups").mkdir()
        split = [f"{awb(4)}:1", f"{awb(5)}:2", f"{awb(6)}:3"]
        given = {"settled": [*SETTLED], "repeats": [*REPEATS], "split": split, "held": awb(1)}
        (self.root / "given.json").write_text(json.dumps(given | more))
        script = Path(__file__).with_name("station_0_1_0.py")
        done = subprocess.run(
            [releases.install("0.1.0"), "-I", script, self.root, self.form], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-4000:]
        self.made = json.loads((self.root / "made.json").read_text())

    def __call__(self, *words, code=0):
        done = CliRunner().invoke(app, [*map(str, (*words, *self.place))], catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.stdout

    def results(self):
        return {one["file"]: one for one in lines(self("results"))}

    def assert_results_as(self, then):
        now = {one["id"]: one for one in lines(self("results"))}
        for one in lines(then):
            assert within(one, now[one["id"]]) == one

    def assert_whole(self):
        self("verify")
        (heads := self.root / "heads.txt").write_text(self.made["heads"])
        self("audit", "verify", "--heads", heads)
        (attestation := self.root / "attestation.json").write_text(self.made["attestation"])
        self("erasures", "verify", attestation)
        holds = lines(self.made["holds"])
        assert within(holds, lines(self("holds", "list", "--json"))) == holds
        assert "ana@example.org" in self("users", "list")
        assert "look_back_days = 60" in self("policy", "show")
        assert self("retention", "show").count("forever") == 2
        assert all(one["id"] in self("explain", one["id"]) for one in lines(self.made["results"]))


def within(old, new):
    """The new value without the keys that have been added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, old, new))
    return new


@pytest.fixture(autouse=True)
def _encrypted(tmp_path, monkeypatch):
    (key := tmp_path / "master.key").write_text("YXdiZmxvdyB1cGdyYWRlIHRlc3QgbWFzdGVyIGtleSE=\n")
    monkeypatch.setenv("AWBFLOW_MASTER_KEY", f"file:{key}")


def carry_on(station, work):
    """`work` runs the pipeline until nothing is left to do."""
    station.assert_results_as(station.made["results"])
    station.assert_whole()
    with pytest.raises(Exception, match="legal hold"):
        station("erase", "--shipment", awb(1))
    assert printed(station.out) == FILED

    for stage in "deliver", "build", "batch", "dedup", "decide":
        station("resume", stage)
    station("decide", "no number.pdf", "--awb", awb(9))
    station("awbs", "add", awb(500))
    station("release", "same file.pdf", "--page", 2)
    station("decide", "misfiled.pdf", "--awb", awb(12), "--why", "misread")
    station("decide", "stack.pdf", "--awb", f"{awb(4)}:1", "--awb", f"{awb(5)}:2-3", "--why", "one invoice")
    (again := station.root / "scan again.pdf").write_bytes(joined(SETTLED["scan.pdf"], producer="a third"))
    station("submit", again)
    new = CARRIED_ON + sheets((9, "9-1"), (500, "10-1"), (1, "1-2"), (12, "2-1"), (5, "6-1"))
    standing = FILED + new - sheets((2, "2-1"), (6, "6-1"))
    work()

    assert (printed(station.out), processed(station.out)) == (FILED + new, standing)
    results = station.results()
    assert [(results[name]["awb"], results[name]["duplicate_pages"]) for name in ("resaved.pdf", again.name)] == [
        (awb(12), [1]),
        (awb(3), [1]),
    ]
    assert results["stack.pdf"]["filings"][0]["batches"] == ["PRINT_STACK_BATCH_002"]
    assert [name for name, one in results.items() if one["status"] in ("pending", "needs_review")] == []
    assert names(station.out / "NEEDS_REVIEW") == ["locked.pdf"]
    assert sorted(name[:12] for name in names(station.out / "CORRECTIONS")) == sorted(map(awb, (2, 6)))
    assert not station("dead-letters", "list", "--json")
    station.assert_whole()


def test_an_embedded_folder_and_its_backup(tmp_path):
    station = Station(tmp_path, "embedded")
    station.make()
    carry_on(station, lambda: awbflow("run", "--awbs", tmp_path / "awbs.csv", "--out", station.out))
    assert (station.out / ".awbflow").stat().st_mode & 0o077 == 0

    (backup,) = (tmp_path / "backups").iterdir()
    station.place = ["--out", tmp_path / "restored"]
    station("restore", backup, "--no-later-erasures")
    station("verify")
    station.assert_results_as(station.made["backed_up"])


def test_a_cluster_and_its_backup(tmp_path, servers, cluster_environment, cluster_settings, monkeypatch):
    station, tools, dump = Station(tmp_path, "cluster"), install().bin, tmp_path / "backups" / "awbflow.dump"
    station.make(dump=[f"{tools}/pg_dump", "--format=custom", f"--file={dump}", os.environ["AWBFLOW_DATABASE_URL"]])
    station("setup")

    def work():
        with closing(Cluster(tmp_path, cluster_environment, [one for one in STAGED if one != "console"])) as cluster:
            for name in cluster.ports:
                cluster.start(name)
            eventually(lambda: all(map(cluster.is_ready, cluster.ports)))
            eventually(
                lambda: station.results()["unlisted.pdf"]["awb"] and station.results()["resaved.pdf"]["awb"] == awb(12)
            )
            cluster.wait_until_delivered()
            key = {"Authorization": f"Bearer {station.made['key']}"}
            batch_id = lines(station("batch", "list", "--json"))[-2]["id"]
            pdf = httpx.get(cluster.url("ingress", f"/v1/batches/{batch_id}/pdf"), headers=key)
            assert pdf.content == (station.out / "PENDING_PRINT" / "PRINT_STACK_BATCH_002.pdf").read_bytes()
            for process in cluster.processes.values():
                process.terminate()
            assert {process.wait() for process in cluster.processes.values()} == {0}

    carry_on(station, work)

    restored = servers.postgres.create_database(f"{cluster_settings.kafka_prefix}_restored")
    subprocess.run(
        [tools / "pg_restore", "--single-transaction", "--no-owner", f"--dbname={restored}", dump], check=True
    )
    monkeypatch.setenv("AWBFLOW_DATABASE_URL", restored)
    station("recover", "--after-restore")
    station("verify")
    station.assert_results_as(station.made["backed_up"])
