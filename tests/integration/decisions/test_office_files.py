"""Office files from receipt to print, and what becomes of them without LibreOffice."""

import json

import pymupdf
import pytest

from awbflow.infra.objects import keys
from awbflow.infra.settings import Settings
from awbflow.submissions import clean_copies
from awbflow_admin.doctor import machine
from awbflow_admin.wiring import Service
from awbflow_render import stage as render
from awbflow_render.office import installation
from devstack.samples import awb
from tests.support import retention
from tests.support.basics import eventually, result
from tests.support.containers import eml
from tests.support.erasure import erase, stored
from tests.support.office_files import document, invoice_sheet, saved_as
from tests.support.product import awbflow
from tests.support.station import Station

ONE, TWO, THREE, FOUR, FIVE = map(awb, range(1, 6))


@pytest.fixture
def station(ports, tmp_path):
    return Station(ports, tmp_path / "out" / "yyz")


def hiding(sheet, book):
    sheet.write("A5", f"AWB {TWO}", book.add_format({"font_color": "white"}))
    (second := book.add_worksheet()).write("A1", f"AWB {THREE}")
    second.hide()


def commenting(*comments):
    return lambda sheet, _: [sheet.write_comment(row + 1, 0, text) for row, text in enumerate(comments)]


def printed_text(station):
    batches = (station.out / "PENDING_PRINT").glob("*.pdf")
    return " ".join(word for one in batches for page in pymupdf.open(one) for word in page.get_text().split())


def test_they_are_filed_screened_and_printed_and_outlast_libreoffice(station, monkeypatch):
    sheet, remarks = invoice_sheet(ONE, more=hiding), [f"Remark{number}" for number in range(25)]
    files = {
        "first.xlsx": (sheet, ONE),
        "again.xlsx": (sheet, ONE),
        "saved again.xls": (saved_as(sheet, "xlsx", "xls"), ONE),
        "amended.xlsx": (invoice_sheet(ONE, quantity=5, more=hiding), ONE),
        "letter.doc": (saved_as(document("COMMERCIAL INVOICE", f"AWB: {TWO}"), "docx", "doc"), TWO),
        "export.csv": (f"AWB;Goods\n{THREE};Valves\n".encode(), THREE),
        "remarks.xlsx": (invoice_sheet(FOUR, more=commenting(*remarks)), FOUR),
        "corrected.xlsx": (invoice_sheet(FIVE, more=commenting(f"Correct AWB is {TWO}")), "corrected_number"),
        "a.eml": (eml(("b.docx", document("PACKING LIST", "Gaskets")), subject=f"AWB {FIVE}"), None),
    }
    with station.live(delivering=True):
        for name, (content, _) in files.items():
            station.take(name, content)
    assert {name: station.standing(name)[1] for name in files} == {name: end for name, (_, end) in files.items()}
    results = {name: result(station.ports, station.ids[name]) for name in files}
    assert [name for name, one in results.items() if one.duplicate_pages] == ["again.xlsx", "saved again.xls"]
    assert [(one.name, one.why) for one in results["again.xlsx"].skipped] == [("sheet 2", "hidden")]
    assert {"Gaskets", "Valves", *remarks} <= set(printed_text(station).split())

    monkeypatch.setattr(installation, "find", lambda: None)
    mine = keys.derivative("yyz", results["letter.doc"].sha256)
    (clean,) = filter(keys.source_of_clean_copy, stored(station.ports, mine))
    retention.let_pass(station.ports, 40)
    retention.apply(station.ports)
    assert not station.ports.objects.exists(clean)
    with clean_copies.opened(station.ports, clean) as copy:
        assert TWO in pymupdf.open(stream=copy.read())[0].get_text()
    with station.live():
        station.take("letter again.doc", files["letter.doc"][0])
    assert station.standing("letter again.doc")[1] == TWO
    for name in "letter.doc", "letter again.doc":
        erase(station.ports, station.ids[name])
    assert not stored(station.ports, mine)


def test_without_libreoffice_a_case_waits_and_a_running_service_goes_on_once_it_is_there(station, monkeypatch):
    monkeypatch.setattr(render, "_LOOK_FOR_LIBREOFFICE_SECONDS", 0.05)
    with station.live():
        with monkeypatch.context() as absent:
            absent.setattr(installation, "find", lambda: None)
            station.take("a.xlsx", invoice_sheet(ONE))
            assert station.standing("a.xlsx") == (1, "needs_libreoffice")
        eventually(lambda: station.standing("a.xlsx") == (2, ONE))


def test_so_does_the_next_run(tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.xlsx").write_bytes(invoice_sheet(ONE))
    (awbs := tmp_path / "awbs.csv").write_text(ONE)

    def run(**variables):
        said = awbflow(
            "run", folder, "--awbs", awbs, "--out", tmp_path / "out", env={"AWBFLOW_WORKERS": "1"} | variables
        )
        (one,) = map(json.loads, (tmp_path / "out/results.jsonl").read_text().splitlines())
        return one["awb"] or one["reason"], "LibreOffice" in said.stdout

    assert run(PATH=str(folder)) == ("needs_libreoffice", True)
    assert run() == (ONE, False)


def test_doctor_tries_it_and_says_what_to_install(monkeypatch):
    def finding(service):
        return next(one for one in machine.examine(Settings(), service) if one.area == "libreoffice")

    assert "drew a page" in finding(Service.RENDER).text
    monkeypatch.setattr(installation, "find", lambda: None)
    assert (finding(Service.RENDER).level, finding(None).level) == ("failed", "warning")
    assert "libreoffice-calc" in finding(None).mend
