"""status, doctor, tail, pause and resume."""

import json
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import update

from awbflow.db import tables
from awbflow.decisions import deferred_reads
from awbflow.domain.errors import Refused
from awbflow.domain.ids import new_id, now
from awbflow.domain.overload import Shedding
from awbflow.domain.topology import PAUSABLE
from awbflow.infra.bus.port import Record
from awbflow.infra.encryption.master_keys import new_key
from awbflow.infra.messages.events import DeadLetter, OcrDeep
from awbflow.infra.settings import Settings
from awbflow.queue import dead_letters, load_shedding, outbox
from awbflow.queue.attempts import Job
from awbflow_admin import tail
from awbflow_admin.doctor import dependencies
from awbflow_console.app import create_app
from devstack.ports import free_port
from tests.support.basics import eventually, receive, rows
from tests.support.commands import command
from tests.support.console import YYZ, trail, visitor, why_of, words
from tests.support.deliveries import carry, order
from tests.support.lag import lag_is_known, matched
from tests.support.product import lines


def defer(ports, submission_id):
    with ports.database.transaction() as db:
        deferred_reads.add(db, "yyz", OcrDeep(submission_id, "", "", (), (), (1,)))


def test_pausing_and_resuming_are_recorded_once_each(embedded):
    assert "Paused render, ocr. To go on: awbflow resume render ocr --out" in command(
        embedded, "pause ocr render --by Ana --why 'bad \x1b[2J\nrelease'"
    )
    assert "ocr was paused already, by command (Ana)" in command(embedded, "pause --all")
    assert {row.stage for row in rows(embedded, tables.pauses)} == set(PAUSABLE)
    assert "Resumed ocr. Still paused: batch, " in command(embedded, "resume ocr")
    assert "No stage is paused." in command(embedded, "resume --all")
    assert "Nothing was resumed." in command(embedded, "resume ocr")
    entries = trail(embedded, "stage")
    assert sorted((one.facts["stage"], one.action) for one in entries) == sorted(
        (stage, action) for stage in PAUSABLE for action in ("stage.paused", "stage.resumed")
    )
    assert why_of(embedded, entries[0]) == "bad [2J release"
    for line, said in {"pause": "Give --all", "pause ocr --all": "Give --all", "resume relay": "not a stage"}.items():
        with pytest.raises(Refused, match=said):
            command(embedded, line)


def test_status_tells_what_waits_and_what_needs_attention(ports, tmp_path):
    is_cluster = ports.database.engine.name != "sqlite"
    eventually(lambda: lag_is_known(ports))
    assert command(ports, "status").endswith("All is well.\n")

    first, _ = receive(ports), receive(ports)
    defer(ports, first)
    ports.bus.publish(outbox.claim_due(ports.database, "live", 10, None).records)
    ports.bus.publish([matched(1), replace(matched(2), topic="matched.bulk")])
    command(ports, "pause render --by Ana --why mending")
    order(ports)
    (tmp_path / "out" / "yyz").rmdir()
    carry(ports)
    with ports.database.transaction() as db:
        load_shedding.replace(db, {"yyz": Shedding.DEEP_READS})
        dead_letters.add(db, "yyz", Job("live", "ocr", "e"), "k", DeadLetter(first, "ocr", "rendered", "r", "", b""))
        db.execute(update(tables.outbox).values(queued_at=now() - timedelta(hours=3)))
    with closing(ports.bus.subscribe("live", "batch", ["deduped"])) as worker:
        eventually(lambda: worker.poll(0.2) or not is_cluster or ports.bus.members("live", ["batch"])["batch"])
        found = json.loads(command(ports, "status --json", 3))
    stages, yyz = {one["name"]: one for one in found["stages"]}, found["sites"][-1]
    assert [stages[name]["waiting"] for name in ("inbox", "render", "ocr", "dedup")] == [None, 2, 0, 2]
    assert stages["dedup"]["waiting_by_priority"] == {"urgent": 0, "normal": 1, "bulk": 1}
    assert [stages[name]["workers"] for name in ("dedup", "batch")] == ([0, 1] if is_cluster else [None, None])
    assert (stages["render"]["paused"]["why"], stages["ocr"]["dead_letters"]) == ("mending", 1)
    assert [yyz[key] for key in ("waiting", "shedding", "deferred_reads", "review", "deliveries")] == [
        2,
        "deep_reads",
        1,
        1,
        2,
    ]
    said = command(ports, "status", 3)
    for part in (
        "! render was paused by command (Ana) at ",
        "! ocr has open dead letters",
        "! dedup has work waiting, and no worker." if is_cluster else "! Work is waiting, but no awbflow run or serve",
        "! Events have waited 3h to be published",
        "! Site yyz is behind, so replays are stopped and its deep reads are put off.",
        "! Site yyz cannot deliver to folder",
    ):
        assert part in said


def test_status_and_doctor_tell_the_rest_when_dependencies_are_down(cluster, on_cluster):
    receive(cluster)
    nowhere = f"127.0.0.1:{free_port()}"
    found = json.loads(on_cluster("status --json", 1, KAFKA_BOOTSTRAP=nowhere, S3_ENDPOINT=f"http://{nowhere}"))
    waiting = {one["name"]: one["waiting"] for one in found["stages"]}
    assert (list(found["outages"]), waiting["render"], waiting["dedup"]) == (["bus", "objects"], 1, 0)

    eventually(lambda: lag_is_known(cluster))
    cluster.bus.publish([matched(1)])
    no_database = {"DATABASE_URL": f"postgresql://ann:hunter2@{nowhere}/db"}
    assert "! dedup has work waiting" in on_cluster("status", 1, **no_database)
    assert "submission_id=s1" in on_cluster("tail matched --site yyz", **no_database)
    said = on_cluster("doctor --service match --json", 1, **no_database, S3_SECRET_KEY="hunter2")
    levels = {one["area"]: one["level"] for one in lines(said)}
    assert (levels["database"], levels["objects"], levels["kafka"]) == ("failed", "failed", "ok")
    assert "hunter2" not in said


def test_doctor_says_what_to_mend_and_leaves_nothing_behind(on_cluster, tmp_path, monkeypatch):
    def wrong(line="", code=0, **settings):
        found = lines(on_cluster(f"doctor --json {line}", code, **settings))
        assert all(one["mend"] for one in found if one["level"] != "ok")
        assert "hunter2" not in str(found)
        return [f"{one['level']} {one['area']}: {one['text']} {one['mend']}" for one in found if one["level"] != "ok"]

    assert [one.partition(":")[0] for one in wrong("--service ingress", 1)] == [
        f"failed {area}" for area in ("tables", "objects", "topics")
    ]
    invalid, retired, misspelt = wrong(code=1, MAX_PAGES="hunter2", QUEUE_DEPTH="8", S3_SECRT_KEY="hunter2")
    assert retired == "warning settings: AWBFLOW_QUEUE_DEPTH is no longer used. Remove it."
    assert "AWBFLOW_MAX_PAGES" in invalid
    assert "Is AWBFLOW_S3_SECRET_KEY meant?" in misspelt

    monkeypatch.setenv("AWBFLOW_MASTER_KEY", "env:AWBFLOW_OUR_KEY")
    monkeypatch.setenv("AWBFLOW_OUR_KEY", new_key())
    on_cluster("setup")
    (share := tmp_path / "share").mkdir()
    on_cluster(f"sites create yyz --folder {share}")
    on_cluster("targets webhook hook http://127.0.0.1:1/ --secret env:AWBFLOW_HOOK --site yyz")  # nothing calls it
    assert wrong(HOOK="hunter2", MONITOR_STUCK_SECONDS="5") == []
    assert list(share.iterdir()) == []
    share.rmdir()
    folder, secret = wrong("--service action-outbox", 1)
    assert folder.startswith(f"failed sites: yyz, target folder: {share}: No such file")
    assert secret.startswith("failed sites: yyz, secret of target hook: The variable AWBFLOW_HOOK is not set.")

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(dependencies, "now", lambda: now() + timedelta(minutes=5))
    clock, scratch, tesseract = wrong("--service ocr", 1, MAX_FILE_MB=str(10**9))
    assert clock.startswith("failed clock")
    assert "seconds ahead of" in clock
    assert scratch.startswith("warning scratch")
    assert tesseract.startswith("failed tesseract: It is not on PATH.")


def test_doctor_works_without_the_libraries_that_only_some_images_have(embedded):
    absent = "cv2", "numpy", "onnxruntime", "pytesseract", "PIL", "pymupdf", "httpx", "fastapi", "filelock", "faust"
    script = f"import sys; sys.modules.update(dict.fromkeys({absent})); from awbflow_cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "doctor", "--out", embedded.home], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "This image has no OCR libraries." in done.stdout
    assert "A child started, and could open no file." in done.stdout
    assert done.stdout.endswith("Warnings: 2. Failed: 0.\n")  # Tesseract and LibreOffice
    assert rows(embedded, tables.pauses) == []


def test_tail_decodes_filters_and_follows_without_moving_a_group(ports, monkeypatch):
    def subjects(options):
        return [one["event"]["submission_id"] for one in lines(command(ports, f"tail matched --json {options}"))]

    monkeypatch.setattr(tail, "_CHUNK", 4)
    eventually(lambda: lag_is_known(ports))
    assert command(ports, "tail matched") == ""
    times = []
    for number in range(14):
        time.sleep(0.002)  # Kafka's times are in milliseconds
        times.append(now())
        topic = {2: "matched.bulk", 6: "matched.urgent", 11: "matched.bulk", 12: "matched.urgent"}.get(
            number, "matched"
        )
        ports.bus.publish([replace(matched(number, "lej" if number in (1, 2, 3) else "yyz"), topic=topic)])
    assert subjects("") == [f"s{number}" for number in range(4, 14)]
    assert subjects("--site lej -n 2") == ["s2", "s3"]
    assert subjects(f"--from {times[11].isoformat()}") == ["s11", "s12", "s13"]
    urgent = command(ports, "tail matched.urgent").splitlines()
    assert [line.split()[-1] for line in urgent] == ["priority=urgent"] * 2
    assert command(ports, "tail rendered --lane replay") == ""

    with ports.bus.browse("live", "matched") as normal, ports.bus.browse("live", "matched.bulk") as bulk:
        reader = tail.Tail({"matched": normal, "matched.bulk": bulk}, ports.objects, None, None)
        following = reader.messages(None, 1, follow=True)
        assert next(following).entry.key == "key 13"
        ports.bus.publish([matched(14, awb="\x1b[2J\n\x9b\u202e")])
        odd = next(following)
        ports.bus.publish([Record("live", "matched.bulk", "\x07", b"\x1bjunk")])
        junk = next(following)
    assert r'awb="\u001b[2J\n\u009b\u202e"' in odd.as_line()
    assert r'undecodable="it fits no known schema" key="\u0007" bytes=5 start=1b6a756e6b' in junk.as_line()
    assert all(line.isprintable() for one in (odd, junk) for line in (one.as_line(), one.as_json()))
    assert ports.bus.lags("live", {"dedup": ["matched"]})["matched"].events == 11
    with pytest.raises(Refused, match="The replay lane has no topic 'matched'"):
        command(ports, "tail matched --lane replay")


def test_tail_finds_a_submission_by_its_id_and_refuses_a_mistyped_filter(embedded):
    wanted = new_id()
    embedded.bus.publish([matched(1, submission_id=one) for one in (new_id(), wanted)])
    (found,) = lines(command(embedded, f"tail matched --json --submission {wanted.upper()}"))
    assert found["event"]["submission_id"] == wanted
    for option in "--site yzz", "--submission scan.pdf":
        with pytest.raises(Refused, match=option.split()[1]):
            command(embedded, f"tail matched {option}")


def test_a_deferred_read_is_explained_to_people(embedded):
    defer(embedded, case := receive(embedded))
    app = create_app(embedded, Settings())
    with closing(app.state.context.sandboxes), closing(app.state.context.comparers):
        page = words(visitor(app, "reviewer").get(f"{YYZ}/cases/{case}"))
    for said in page, command(embedded, f"explain {case} --site yyz"):
        assert "a deeper reading was put off. It is finished later" in said
        assert "Another try" not in said
        assert "The reason given" not in said
