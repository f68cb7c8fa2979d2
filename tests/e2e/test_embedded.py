import signal
import socket
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import httpx
import pytest

from devstack.ports import free_port
from devstack.receiver import Fault, Receiver, Reply
from devstack.samples import awb, invoice, scanned
from tests.support.basics import eventually
from tests.support.paperwork import SHARED, Paperwork, draw
from tests.support.product import awbflow, covers, decisions, lines, names, printed, processed, sequence, start


def run_arguments(day, out):
    return "run", day.folder, "--awbs", day.awbs, "--out", out


def results(out):
    return lines((out / "results.jsonl").read_text())


def assert_finished(day, out):
    assert decisions(results(out)) == day.expected
    assert printed(out) == processed(out) == day.pages
    assert sequence(out) == covers(out)
    assert names(out / "NEEDS_REVIEW") == day.named("needs_review", "quarantined")
    assert names(out / "REJECTED") == ["a repeat.pdf"]


@pytest.fixture
def one_file(tmp_path):
    day = Paperwork(tmp_path / "documents", tmp_path / "awbs.csv")
    day.filed("a.pdf", SHARED, seed=1)
    return day


def test_run_files_everything_and_a_second_run_is_a_retry(tmp_path):
    day, out = draw(tmp_path), tmp_path / "out"
    before = {path: path.read_bytes() for path in day.folder.iterdir()}
    summary = awbflow(*run_arguments(day, out)).stdout
    assert_finished(day, out)
    assert all(word in summary for word in ("not_listed", "unlisted.pdf", "PRINT_STACK_BATCH_001", "PENDING_PRINT"))
    assert [result["file"] for result in results(out)] == sorted(day.expected)
    long = next(result for result in results(out) if result["file"] == "long.pdf")
    assert len(long["filings"][0]["batches"]) == 2

    first_results, moved = results(out), out.rename(tmp_path / "moved")
    awbflow(*run_arguments(day, moved))
    assert results(moved) == first_results
    assert_finished(day, moved)
    assert {path: path.read_bytes() for path in day.folder.iterdir()} == before


def test_identify_decides_as_run_does_and_keeps_nothing(tmp_path):
    day = draw(tmp_path)
    before = set(tmp_path.rglob("*"))
    found = lines(awbflow("identify", day.folder, "--awbs", day.awbs, "--json").stdout)
    assert {"filings", "open_pages", "blank_pages", "documents"} <= set(found[0])
    expected = {name: outcome | {"duplicate_pages": None} for name, outcome in day.expected.items()}
    assert decisions([one | {"duplicate_pages": None} for one in found]) == expected
    assert set(tmp_path.rglob("*")) == before


def test_a_run_killed_at_each_step_ends_as_if_it_never_was(tmp_path):
    day, out = draw(tmp_path, plain=20), tmp_path / "out"

    def has_rows(query):
        with closing(sqlite3.connect(f"file:{out}/.awbflow/awbflow.sqlite?mode=ro", uri=True)) as db:
            return db.execute(f"SELECT 1 FROM {query}").fetchone()

    def reached(query):
        try:
            return has_rows(query)
        except sqlite3.OperationalError:  # it has not made its tables yet
            return False

    steps = ["submissions", "decisions", "handled WHERE stage = 'ocr'", "batch_parts", "handled WHERE stage = 'build'"]
    for step in steps:
        process = start(*run_arguments(day, out), log=tmp_path / "log")
        eventually(lambda: reached(step))  # noqa: B023
        process.kill()
        assert process.wait() == -signal.SIGKILL
    awbflow(*run_arguments(day, out))
    assert_finished(day, out)
    assert has_rows("handled WHERE deaths > 0"), "no kill met work in hand"


def test_a_longer_list_releases_a_waiting_file_and_its_copy_leaves_the_review_folder(tmp_path, one_file):
    out, late = tmp_path / "out", awb(50)
    (one_file.folder / "early.pdf").write_bytes(invoice(late, seed=2))
    awbflow(*run_arguments(one_file, out))
    assert names(out / "NEEDS_REVIEW") == ["early.pdf"]
    one_file.filed("early.pdf", late, seed=2)
    awbflow(*run_arguments(one_file, out))
    assert (decisions(results(out)), printed(out)) == (one_file.expected, one_file.pages)
    assert names(out / "NEEDS_REVIEW") == []


@pytest.mark.long
def test_without_tesseract_a_run_says_so_once_and_its_decisions_show_it(tmp_path, one_file):
    out = tmp_path / "out"
    for seed in (2, 3):
        (one_file.folder / f"{seed}.pdf").write_bytes(scanned(invoice(None, seed=seed)))
    assert awbflow(*run_arguments(one_file, out), env={"PATH": str(tmp_path)}).stderr.count("Tesseract") == 1
    assert (
        lines(awbflow("explain", "2.pdf", "--json", "--out", out).stdout)[0]["pins"]["readers"]["tesseract"] == "absent"
    )
    assert SHARED in awbflow("explain", results(out)[2]["id"], "--out", out).stdout


def test_a_run_does_not_read_its_own_output_or_list(tmp_path, one_file):
    for _ in range(2):
        awbflow("run", tmp_path, "--awbs", one_file.awbs, "--out", tmp_path / "documents")
    assert len(results(tmp_path / "documents")) == 1


@pytest.mark.parametrize("content", [None, "", "AWB\n"])
def test_a_missing_or_empty_list_is_one_line(tmp_path, one_file, content):
    one_file.awbs.unlink()
    if content is not None:
        one_file.awbs.write_text(content)
    for command in (run_arguments(one_file, tmp_path / "out"), ("identify", one_file.folder, "--awbs", one_file.awbs)):
        (error,) = awbflow(*command, code=2).stderr.splitlines()
        assert "awbs.csv" in error
    assert not (tmp_path / "out").exists()


def test_serve_ends_when_its_port_is_taken(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = awbflow("serve", "--out", tmp_path, "--port", taken.getsockname()[1], code=2)
    assert "Cannot listen" in refused.stderr


def test_a_limit_that_fails_every_file_pauses_the_run_and_quarantines_none(tmp_path, one_file):
    out, tight = tmp_path / "out", {"AWBFLOW_SANDBOX_SECONDS": "0.000001", "AWBFLOW_PAUSE_SECONDS": "1"}
    for serial in range(2, 6):
        one_file.filed(f"{serial}.pdf", awb(serial), seed=serial)
    failed = awbflow(*run_arguments(one_file, out), env=tight | {"AWBFLOW_PAUSE_AFTER_FAILURES": "3"}, code=1)
    assert "render paused" in failed.stderr
    # On a busy machine one file's answer may be there before the worker looks at its clock.
    assert {result["status"] for result in results(out)} - {"matched"} == {"pending"}
    awbflow(*run_arguments(one_file, out))
    assert decisions(results(out)) == one_file.expected


def test_a_run_that_cannot_deliver_says_where_and_the_next_one_delivers(tmp_path, one_file):
    out = tmp_path / "out"
    out.mkdir()
    (out / "PENDING_PRINT").touch()
    assert f"not delivered: {out / 'PENDING_PRINT'}" in awbflow(*run_arguments(one_file, out), code=1).stderr
    (out / "PENDING_PRINT").unlink()
    awbflow(*run_arguments(one_file, out))
    assert printed(out) == one_file.pages


def test_a_workbook_that_cannot_be_replaced_stops_nothing_and_is_written_later(tmp_path, one_file):
    out = tmp_path / "out"
    today = datetime.now().astimezone().date()
    books = [out / "SEQUENCE" / str(today + timedelta(days)) / "awb_sequence.xlsx" for days in (0, 1)]
    for book in books:
        book.mkdir(parents=True)  # a rename onto it fails, as onto a file that Excel holds on a share
    one_file.filed("b.pdf", awb(2), seed=2)
    assert "awb_sequence.xlsx" in awbflow(*run_arguments(one_file, out)).stderr
    assert printed(out) == one_file.pages
    assert SHARED in next(out.glob("SEQUENCE/*/awb_list.csv")).read_text()
    for book in books:
        book.rmdir()
    awbflow(*run_arguments(one_file, out))
    assert sequence(out) == covers(out) == [(1, SHARED), (2, awb(2))]


@pytest.mark.long
def test_a_run_ends_though_a_webhook_is_silent_and_says_what_is_unknown(tmp_path, one_file):
    out = tmp_path / "out"
    with Receiver().serving() as receiver:
        receiver.replies = [Reply(fault=Fault.SILENCE, commits=True)]
        env = {"SECRET": receiver.secret, "AWBFLOW_DELIVERY_TIMEOUT_SECONDS": "2"}
        awbflow("targets", "webhook", "tms", receiver.url, "--secret", "env:SECRET", "--out", out)
        assert "no answer in 2 seconds" in awbflow(*run_arguments(one_file, out), env=env, code=1).stderr
        assert printed(out) == one_file.pages
        awbflow("actions", "settle", receiver.ledger[0].key, "--delivered", "--out", out)
        awbflow(*run_arguments(one_file, out), env=env)
    assert [message.type for message in receiver.received] == ["decision.made", "batch.built"]


def test_serve_takes_the_inbox_and_the_api_and_stops_cleanly(tmp_path, one_file):
    out, port = tmp_path / "out", free_port()
    content = one_file.filed("b.pdf", awb(2), seed=2)
    key = awbflow("keys", "create", "--out", out).stdout.strip()
    server = start("serve", "--out", out, "--awbs", one_file.awbs, "--port", port, log=tmp_path / "log")
    try:
        eventually(lambda: "Watching" in (tmp_path / "log").read_text())
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers={"Authorization": f"Bearer {key}"}) as api:
            location = api.post("/v1/submissions", files={"file": ("b.pdf", content)}).headers["location"]
            (one_file.folder / "a.pdf").rename(out / "INBOX" / "a.pdf")
            assert eventually(lambda: api.get(location).json()["awb"]) == awb(2)
            assert api.get("/readyz").status_code == 200
        assert "Another awbflow" in awbflow(*run_arguments(one_file, out), code=2).stderr
        eventually(
            lambda: (
                awbflow("batch", "flush", "--out", out)
                and awbflow("results", "--out", out).stdout.count("PRINT_STACK_BATCH") == 2
            )
        )
        eventually(lambda: sum(name.endswith("pdf") for name in names(out / "PENDING_PRINT")))
    finally:
        server.terminate()
    assert server.wait() == 0
    awbflow("run", one_file.folder / "b.pdf", "--awbs", one_file.awbs, "--out", out)
    *served, again = results(out)
    assert (decisions(served), printed(out)) == (one_file.expected, one_file.pages)
    assert again["duplicate_pages"] == [1]


@pytest.mark.long
def test_sites_are_created_changed_and_disabled(tmp_path, one_file):
    out, target = ("--out", tmp_path / "out"), tmp_path / "toronto"
    awbflow(
        "sites", "create", "yyz", "--folder", target, "--zone", "America/Toronto", "--secret", "imap=env:MAIL", *out
    )
    for wrong in (("--zone", "Mars/Base"), ("--secret", "imap=hunter2"), ("--secret", "hunter2")):
        assert "hunter2" not in awbflow("sites", "set", "yyz", *wrong, *out, code=2).stderr
    awbflow("sites", "create", "../x", "--folder", target, *out, code=2)
    awbflow("sites", "set", "yyz", "--zone", "Asia/Tokyo", *out)
    awbflow("run", one_file.folder, "--awbs", one_file.awbs, "--site", "yyz", *out)
    assert printed(target) == one_file.pages
    awbflow("sites", "disable", "yyz", *out)
    assert awbflow("sites", "list", *out).stdout.splitlines()[2].split()[:3] == ["yyz", "disabled", "Asia/Tokyo"]
    assert "disabled" in awbflow("submit", one_file.awbs, "--site", "yyz", *out, code=2).stderr
