"""By command and from the page."""

import hashlib
import json
import re
from datetime import UTC, datetime
from io import BytesIO

import openpyxl
import pytest
from playwright.sync_api import expect

from awbflow.audit import entries, store as audit
from awbflow.domain.errors import Refused
from awbflow_console.audit import routes, workbook
from devstack.samples import awb, invoice
from tests.support.basics import receive
from tests.support.browser import assert_accessible
from tests.support.commands import command, execute, write
from tests.support.console import AS_SCRIPT, YYZ, trail, visitor, words
from tests.support.product import lines
from tests.support.station import Station

FORMULA, MARKUP = "=HYPERLINK(A1).pdf", "<img src=x onerror=alert(1)>.pdf"
PAGE = f"{YYZ}/audit"


def at(monkeypatch, ports, *times):
    with monkeypatch.context() as patch:
        for time in times:
            patch.setattr(audit, "now", lambda time=time: datetime.fromisoformat(time).replace(tzinfo=UTC))
            write(ports, subject=time)


def test_lines_cover_the_sites_own_days_and_each_can_be_checked_alone(ports, app, monkeypatch):
    monkeypatch.setattr(entries, "AT_A_TIME", 2)
    command(ports, "sites set yyz --zone America/Toronto")
    inside = "2026-03-01 05:00", "2026-03-02 12:00", "2026-03-02 12:00", "2026-03-03 04:59:59"
    at(monkeypatch, ports, "2026-03-03 05:00", *reversed(inside), "2026-03-01 04:59:59")
    write(ports, subject=(file := receive(ports, name="Zoë.pdf")), why="Ms Roy rang", share=0.25)
    write(ports, site="lej", subject=file)

    days = command(ports, "audit export --site yyz --from 2026-03-01 --to 2026-03-02 --by Ana")
    assert tuple(one["subject"] for one in lines(days)) == inside
    form = {"format": "jsonl", "since": "2026-03-01", "until": "2026-03-02"}
    assert visitor(app, "supervisor", "bo").post(f"{PAGE}/export", data=form).text == days
    assert [one.actor for one in trail(ports, "audit.exported")] == ["command (Ana)", "user bo"]

    every, previous = lines(command(ports, "audit export --site yyz")), "0" * 64
    assert {"file": "Zoë.pdf", "why": "Ms Roy rang"} in [one.pop("joined") for one in every]
    assert len(every) == len([one for one in trail(ports) if one.site == "yyz"]) - 1  # all but its own entry
    for line in sorted(every, key=lambda one: one["position"]):  # as the manual says
        assert line["previous"] == previous
        previous = line.pop("hash")
        assert hashlib.sha256(json.dumps(line, sort_keys=True, separators=(",", ":")).encode()).hexdigest() == previous
    assert [one["joined"] for one in lines(command(ports, "audit export --site lej"))] == [{}], "the file is yyz's"


def test_the_workbook_and_the_page_show_a_day(embedded, windows, tmp_path, monkeypatch):
    station = Station(embedded, tmp_path / "out" / "yyz")
    with station.live(delivering=True):
        station.take(FORMULA, invoice(awb(1), pages=2))
        station.take("again.pdf", invoice(awb(1), pages=2))
        station.take(MARKUP, invoice(awb(99)))
        station.by_hand(MARKUP, awb(99))

    page = windows.open("supervisor")
    page.goto(PAGE)
    expect(page.get_by_role("row").filter(has_text="I rang the shipper")).to_contain_text(MARKUP)
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Workbook").click()
    assert download.value.suggested_filename == "pipeline_audit.xlsx"
    page.reload()
    page.get_by_label("What").select_option("Audit exported")
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_role("row")).to_have_count(2)

    command(embedded, f"audit export {(file := tmp_path / 'AUDIT.XLSX')} --site yyz")
    book = openpyxl.load_workbook(file)
    assert book.sheetnames == ["Identification", "Duplicate checks", "Batches and TIFFs", "Dashboard"]
    decided, screened, built, totals = (list(sheet.values)[1:] for sheet in book)
    assert list(openpyxl.load_workbook(BytesIO(download.value.path().read_bytes())).active.values)[1:] == decided
    assert [row[1:5] for row in decided] == [
        (FORMULA, awb(1), "Filed", "Text"),
        ("again.pdf", awb(1), "Filed", "Text"),
        (MARKUP, None, "Needs review", None),
        (MARKUP, awb(99), "Filed", "Person"),
    ]
    assert decided[-1][7:10] == ("ann", None, "I rang the shipper")
    assert {(cell.data_type, cell.number_format) for cell in book.active["B2:C2"][0]} == {("s", "@")}
    assert ("again.pdf", awb(1), "Rejected", 2, 0, 2) in [row[1:7] for row in screened]
    assert (built[0][6], sum(row[4] for row in built)) == ("PRINT_STACK_BATCH_001.tiff", 5)
    figures = {row[:2]: row[2] for row in totals}
    expected = {("Events", "Files received"): 3, ("Decisions", "All"): 4, ("Decisions", "By a person"): 1}
    assert figures.items() >= (expected | {("Duplicate checks", "Pages held"): 2, ("Batches", "Pages"): 5}).items()

    monkeypatch.setattr(workbook, "MOST_ROWS", 3)
    before = file.read_bytes()
    with pytest.raises(Refused, match="over 3 decisions, more than a sheet in Excel can hold"):
        command(embedded, f"audit export {file} --site yyz")
    assert (file.read_bytes(), list(tmp_path.glob("*.part")), len(trail(embedded, "audit.exported"))) == (before, [], 2)


def test_a_wrong_export_is_refused(embedded, tmp_path):
    for options, said in {
        f"{tmp_path}/a.csv --site yyz": "ends in .jsonl or .xlsx",
        f"{tmp_path}/no/a.jsonl --site yyz": "Cannot write",
        f"{tmp_path}/a.xlsx --site *": "as JSON Lines",
        "--site yyz --from 2026-03-02 --to 2026-03-01": "ends before it begins",
        "--site yyz --to soon": "is not a time",
        "--site nowhere": "There is no site",
    }.items():
        with pytest.raises(Refused, match=said):
            command(embedded, f"audit export {options}")
    assert not trail(embedded, "audit")


def test_the_page_filters_and_turns(ports, app, monkeypatch):
    monkeypatch.setattr(routes, "_PAGE_SIZE", 2)
    supervisor = visitor(app, "supervisor")

    def shown(address=PAGE, **query):
        answer = supervisor.get(address, params=query or None)
        older = re.search(r'href="([^"]*)">Older', answer.text)
        found = re.findall(r"mark-(\w)", words(answer))
        return "".join(found) + (shown(older[1].replace("&amp;", "&")) if older else "")

    assert "Nothing has been recorded" in words(supervisor.get(PAGE))
    write(ports, actor="system", action="list.changed", tag="mark-a")
    write(ports, actor="key 12ab", action="submission.received", tag="mark-b")
    write(ports, subject="other", tag="mark-c", why="to be erased")
    write(ports, 2, tag="mark-d")
    write(ports, site="lej", action="only.theirs", tag="mark-x")
    write(ports, site="*", action="sign_in.began", tag="mark-y")
    assert shown() == shown(since="", until="", action="", actor="", subject="") == "ddcba"
    assert (shown(view="people"), shown(actor=" Ana "), shown(actor="12ab"), shown(actor="system")) == (
        "ddc",
        "ddc",
        "b",
        "a",
    )
    assert (shown(action="list.changed"), shown(subject="other"), shown(until="2020-01-01")) == ("a", "c", "")
    assert shown(subject="\0' OR 1=1") == ""
    said = words(supervisor.get(PAGE))
    assert "Anything Case parked List changed Submission received Who" in said
    assert "Sealed 0 entries Waiting 5 entries Checked Never" in said
    head = command(ports, "audit verify --site yyz").split()[-1]
    execute(ports, "DELETE FROM audit_reasons")
    said = words(supervisor.get(PAGE, params={"subject": "other"}))
    assert all(one in said for one in (head, "Intact", "Its reason has been erased"))
    for query in {"since": "0001-01-01"}, {"before": 10**30}, {"since": "2026-03-02", "until": "2026-03-01"}:
        assert supervisor.get(PAGE, params=query).status_code == 422


def test_sign_ins_are_for_administrators_of_every_site(embedded, small_app):
    write(embedded, site="*", action="sign_in.began", subject="somebody")
    asked = {"view": "deployment", "format": "jsonl"}
    for role, site, status in ("administrator", "yyz", 403), ("supervisor", "*", 403), ("administrator", "*", 200):
        person = visitor(small_app, role, site=site)
        for answer in person.get(PAGE, params=asked), person.post(f"{PAGE}/export", data=asked, headers=AS_SCRIPT):
            assert (answer.status_code, "somebody" in answer.text) == (status, status == 200)
    assert [one.site for one in trail(embedded, "audit")] == ["*"]
    reviewer = visitor(small_app, "reviewer")
    assert {reviewer.get(PAGE).status_code, reviewer.post(f"{PAGE}/export", data=asked).status_code} == {403}
