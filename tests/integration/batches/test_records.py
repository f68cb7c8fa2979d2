"""PROCESSED, the day's workbook and the day's list."""

from datetime import UTC, datetime, timedelta
from io import BytesIO

from openpyxl import load_workbook

from awbflow.batches import store as batches
from awbflow.db import tables
from awbflow.domain.decisions import Source
from awbflow.domain.ids import now
from awbflow.infra.spreadsheets import write_workbook
from awbflow.sites import store as sites
from awbflow_outbox.delivery.plan import plan
from awbflow_outbox.targets import sequence
from tests.support.basics import emitted, rows
from tests.support.print_room import ONE, THREE, TWO, Room, name
from tests.support.stages import call, flush
from tests.support.stepwise import AWB, joined, page

ZERO = "077179081230"


def written(ports, path):
    with ports.database.reading() as db:
        site = sites.get(db, "yyz")
    sequence.write(ports.database, site, path, output := BytesIO(), lambda: None)
    return output


def test_processed_gets_each_new_page_once_and_a_released_one_in_a_file_of_its_own(small_station, printer):
    ports, room = small_station.ports, Room(small_station.ports, printer)
    small_station.take(page(1))
    small_station.take(page(1))
    partly = small_station.take(joined(page(2), page(1), page(3)))
    small_station.release(partly)
    files = {row.name: room.texts(row.object) for row in rows(ports, tables.actions) if row.folder == "PROCESSED"}
    ports.objects.put("all", BytesIO(joined(page(1), page(2), page(3))))
    one, two, three = room.texts("all")
    assert files == {f"{AWB}.pdf": [one], f"{AWB}_2.pdf": [two, three], f"{AWB}_3.pdf": [one]}
    room.print_all()
    assert room.paper()[1:] == [one, two, one, three]
    documents = room.contents()[0].shipments[0].documents
    assert [each.files for each in documents] == [[f"{AWB}.pdf"], [f"{AWB}_2.pdf", f"{AWB}_3.pdf"]]


def test_a_days_records_follow_the_sites_zone_and_seq_counts_on(room, monkeypatch):
    def print_at(hour):
        monkeypatch.setattr(batches, "now", lambda: datetime(2026, 7, 2, hour, 30, tzinfo=UTC))
        room.print_all()

    monkeypatch.setattr(sequence, "_BATCHES_A_READ", 1)
    room.change(zone="America/Toronto")
    room.add(ONE)
    print_at(3)  # still the day before, there
    room.add(ZERO, pages=2)
    room.add(ZERO, method=Source.OCR)
    withdrawn = room.add(THREE)
    monkeypatch.setattr(batches, "now", lambda: datetime(2026, 7, 2, 4, 30, tzinfo=UTC))
    flush(room.ports)
    room.file(withdrawn, {})
    print_at(4)
    with room.ports.database.transaction() as db:
        batches.reprint(db, batches.find(db, "yyz", name("002")))
    room.add(TWO)
    room.add(ZERO)
    print_at(5)

    sheet = load_workbook(written(room.ports, "2026-07-02/awb_sequence.xlsx")).active
    early, late = (datetime.fromisoformat(f"2026-07-02 {time}") for time in ("00:30", "01:30"))
    assert list(sheet.values) == [
        ("Seq", "AWB", "PDF Files", "Timestamp", "DocCount", "InvoicePages", "TotalPages", "Batch", "Tier"),
        (2, ZERO, f"{ZERO}.pdf, {ZERO}_2.pdf", early, 2, 3, 4, name("002"), "TM"),
        (3, THREE, None, early, 0, 0, 1, name("002"), "TH"),
        (4, TWO, f"{TWO}.pdf", late, 1, 1, 2, name("003"), "TH"),
        (5, ZERO, f"{ZERO}_3.pdf", late, 1, 1, 2, name("003"), "TH"),
    ]
    assert (sheet["B2"].data_type, sheet["B2"].number_format) == ("s", "@")
    lists = [written(room.ports, f"2026-07-0{day}/awb_list.csv").getvalue().decode().split() for day in (1, 2)]
    assert lists == [["AWB", ONE], ["AWB", ZERO, TWO]]
    ordered = {row.name for row in rows(room.ports, tables.actions) if row.folder == "SEQUENCE"}
    assert ordered == {f"2026-07-0{day}/{file}" for day in (1, 2) for file in ("awb_sequence.xlsx", "awb_list.csv")}


def test_text_never_becomes_a_formula():
    texts = {"=1+1\x00": "=1+1\ufffd", "#N/A": "#N/A", "<b>&\uffff\udc80": "<b>&\ufffd\ufffd", "007": "007"}
    write_workbook({"Sheet": ({"Name": 10}, [[text] for text in texts])}, output := BytesIO())
    sheet = load_workbook(output).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(shown, "s") for shown in texts.values()]
    assert sheet.auto_filter.ref == "A1:A5"


def test_the_workbook_waits_a_limited_time_for_more_batches_and_not_at_all_after_the_last(room, monkeypatch):
    def hours_to_wait():
        orders = (row for row in rows(room.ports, tables.actions) if row.folder == "SEQUENCE")
        return [round((row.due_at - now()) / timedelta(hours=1)) for row in orders]

    monkeypatch.setattr(sequence, "_WAIT_FOR_EACH_BATCH", timedelta(hours=1))
    monkeypatch.setattr(sequence, "LONGEST_WAIT", timedelta(hours=2))
    for number in ONE, TWO, THREE:
        room.add(number)
        flush(room.ports)
    for batch in room.batches():
        room.build(batch)
    waits = []
    for _, batched in emitted(room.ports, "batched"):
        call(room.ports, plan, batched)
        waits.append(hours_to_wait())
    assert waits == [[2, 2], [2, 2], [0, 0]]
