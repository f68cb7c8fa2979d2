"""The audit page and its workbook."""

from io import BytesIO

import openpyxl
import pytest
from playwright.sync_api import expect

from awbflow.domain.errors import Refused
from awbflow_console.audit import workbook
from devstack.samples import awb, invoice
from tests.support.browser import assert_accessible
from tests.support.commands import command
from tests.support.console import trail
from tests.support.controls import AUDIT
from tests.support.station import Station

FORMULA, MARKUP = "=HYPERLINK(A1).pdf", "<img src=x onerror=alert(1)>.pdf"


def test_the_workbook_and_the_page_show_a_day(embedded, windows, tmp_path, monkeypatch):
    station = Station(embedded, tmp_path / "out" / "yyz")
    with station.live(delivering=True):
        station.take(FORMULA, invoice(awb(1), pages=2))
        station.take("again.pdf", invoice(awb(1), pages=2))
        station.take(MARKUP, invoice(awb(99)))
        station.by_hand(MARKUP, awb(99))

    page = windows.open("supervisor")
    page.goto(AUDIT)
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
