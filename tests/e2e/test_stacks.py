"""A stack goes from receipt to paper in parts: what is sure, what a person settles, and what the list releases."""

from collections import Counter

from awbflow.db import tables
from devstack.samples import awb, invoice
from tests.support.basics import eventually, result, rows
from tests.support.product import awbflow, lines, names, printed, processed
from tests.support.station import LISTED, Station
from tests.support.stepwise import joined

ONE, TWO, LATE = awb(1), awb(2), awb(70)
STACK = joined(invoice(ONE, pages=2, seed=1), invoice(TWO, seed=2), invoice(None, seed=3), invoice(LATE, seed=4))
SURE = Counter([(ONE, "1-1"), (ONE, "1-2"), (TWO, "2-1")])
EVERY_PAGE = SURE + Counter([(ONE, "3-1"), (LATE, "4-1")])


def test_run_prints_what_is_sure_and_decide_settles_the_rest(tmp_path):
    stack, listed, out = tmp_path / "stack.pdf", tmp_path / "awbs.csv", tmp_path / "out"
    stack.write_bytes(STACK)
    listed.write_text(f"awb\n{ONE}\n{TWO}\n")
    summary = awbflow("run", stack, "--awbs", listed, "--out", out).stdout
    assert "1 file in 2 shipments, 1 with pages still open" in summary
    assert "stack.pdf: page 5 of 5" in summary
    assert (printed(out), names(out / "NEEDS_REVIEW")) == (SURE, ["stack (pages 4-5).pdf"])

    awbflow("decide", "stack.pdf", "--awb", f"{ONE}:4", "--out", out)
    listed.write_text(f"awb\n{ONE}\n{TWO}\n{LATE}\n")
    awbflow("run", "--awbs", listed, "--out", out)
    (found,) = lines((out / "results.jsonl").read_text())
    assert (found["status"], found["open_pages"], found["filings"][0]["pages"]) == ("matched", [], [1, 2, 4])
    assert printed(out) == processed(out) == EVERY_PAGE
    assert names(out / "NEEDS_REVIEW") == names(out / "CORRECTIONS") == []


def test_the_services_do_the_same_on_a_cluster(cluster, tmp_path):
    station, out = Station(cluster, tmp_path / "out"), tmp_path / "out" / "yyz"
    with station.live(delivering=True):
        station.take("stack.pdf", STACK)
        case = station.ids["stack.pdf"]
        eventually(lambda: names(out / "NEEDS_REVIEW") == ["stack (pages 4-5).pdf"])
        station.by_hand("stack.pdf", ONE, page=4)
        eventually(lambda: names(out / "NEEDS_REVIEW") == ["stack (page 5).pdf"])
        station.list(LISTED | {LATE})
        eventually(lambda: result(cluster, case).status == "matched")
    assert printed(out) == processed(out) == EVERY_PAGE
    assert (names(out / "NEEDS_REVIEW"), rows(cluster, tables.cases)) == ([], [])
