"""Which of a list's cells are kept as references, and with which others."""

import csv
from datetime import date, datetime, timedelta
from io import BytesIO

import pytest
from hypothesis import given, strategies as st
from openpyxl import Workbook

from awbflow.domain.errors import Failed
from awbflow.domain.formats import DEFAULT_FORMATS
from awbflow.domain.ids import now
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.reference_entries import hashes_from, reference_hash, rows_by_hash, short_hash
from awbflow.domain.references import reference_key
from awbflow.domain.shipment_list import Layout
from awbflow.infra.sandbox import Sandbox
from awbflow.lists.parse import ListReader
from awbflow.lists.parse.reference_cells import name_in, references_in
from awbflow.lists.parse.references import MOST_SHIPMENTS, References
from devstack.samples import awb
from tests.support.list_files import read_list

A, B, C = map(awb, range(1, 4))
KESTREL, ORCHID = "Kestrel Pumps GmbH", "Orchid Textiles Ltd"


def hashes(texts):
    return set(map(reference_hash, texts)) - {None}


def read(tmp_path, rows, kind="csv"):
    path = tmp_path / f"awbs.{kind}"
    if kind == "csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        book = Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    return read_list(path)


def rows_with(listed, text):
    return [(one.awb, one.other_cells) for one in rows_by_hash(listed.references).get(reference_hash(text), ())]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((text, [text]) for text in ["KP-20417", "2031/230191", "INV/2031/00123", "X7KQ2P", "4500 012 345"]),
        *((text, [text]) for text in ["RE 2031-0042", "31-00417", "MAR-20417", "2031.00417", "20417-G", "20417K"]),
        *((cell, ["0020417"]) for cell in [20417, 20417.0, "20417.0", '="0020417"', "'0020417", "2.0417E+04"]),
        *((f"KP-20417{mark}KP-20418", ["KP-20417", "KP-20418"]) for mark in [",", "; ", " / ", "\n", " & "]),
        *((cell, ["4500012345"]) for cell in ["4,500,012,345", "4.500.012.345"]),
        ("20417,20418", ["20417", "20418"]),
        ("20417/20418", ["20417/20418", "20417", "20418"]),
        ("KP20417 KP20418", ["KP20417 KP20418", "KP20417", "KP20418"]),
        ("PO# 4500012345", ["PO4500012345", "4500012345"]),
        ("Invoice no. 20417", ["Invoice no. 20417", "20417"]),
        *((cell, []) for cell in ["1234", "URGENT", "21 Air LLC", "1234567 Ontario Inc", "ann12345@example.com"]),
        *((cell, []) for cell in ["replaces KP-20417", "cancelled, KP-20417", "Am Hafen 12, 28195 Bremen"]),
        *((cell, []) for cell in ["12,500.00", "12500,50", "12.500", "USD12500", "€ 12500", "12500 kg", 1250.55]),
        *((cell, []) for cell in ["12 500,00", "12.3456789", "120x80x60", "1.23457E+11", 1.2345678901234568e17]),
        *((cell, []) for cell in ["2031-01-31", "31/01/2031 16:00", "31JAN31", "Jan 31, 2031", date(2031, 1, 31)]),
    ],
)
def test_a_cells_references(cell, expected):
    assert hashes(references_in(cell)) == hashes(expected)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (" Orchid  Co., Ltd. ", "Orchid Co., Ltd."),
        (f"{KESTREL}\nAm Hafen 12", KESTREL),
        (f"{KESTREL}, Am Hafen 12, Bremen", KESTREL),
        ("3M", "3M"),
        *((cell, "") for cell in ["n/a", "12 kg", "ann@example.com", 12.5, "word " * 30]),
    ],
)
def test_a_cells_name(cell, expected):
    assert name_in(cell) == expected


@given(st.text(max_size=30) | st.from_regex(r"[0-9A-Z ,./\-\t\0E+]{1,20}", fullmatch=True) | st.floats())
def test_any_cell_gives_text_that_a_database_takes(cell):
    assert not set("".join([*references_in(cell), name_in(cell)])) & set("\0\t\n")


@given(st.text(st.characters(max_codepoint=127)))
def test_a_key_is_the_same_with_a_dash_that_is_not_ascii(text):
    assert reference_key(text) == reference_key(f"{text}\N{EN DASH}")


def test_hashes_are_those_that_earlier_releases_stored():
    assert (reference_hash("kp-20417"), reference_hash("0020417")) == (5559160289482265, 14884451004394155)


@given(st.from_regex(r"[A-Z0-9]{5,12}", fullmatch=True))
def test_a_hash_lies_in_the_range_of_its_short_one(text):
    low, high = hashes_from(short_hash(whole := reference_hash(text)))
    assert low <= whole <= high
    assert short_hash(low) == short_hash(high) == short_hash(high + 1) - 1


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_reference_is_kept_with_what_can_confirm_it_whatever_the_headers(tmp_path, kind):
    day, flight = now().date(), datetime.fromisoformat("2031-01-31 16:00")
    listed = read(
        tmp_path,
        [
            ["AWB", "a", "b", "c", "d", "e", "f", "Master", "Priority", "Cut-off"],
            [A, KESTREL, 20417, "PO-77881", 12500, flight, f"{day:%Y%m%d}", C, "high", flight],
            [B, ORCHID, "KP-9, OT-31007", "", 13250.75, flight, f"{day + timedelta(1):%Y%m%d}", C],
            [C, ORCHID, C, "", 980.25],
        ],
        kind,
    )
    assert rows_with(listed, "0020417") == [(A, (KESTREL, "PO-77881"))]
    assert rows_with(listed, "po 77881") == [(A, (KESTREL, "20417"))]
    assert rows_with(listed, "OT-31007") == [(B, (ORCHID,))]
    assert sorted(one.header for one in listed.references) == ["b", "b", "c"]


def test_a_list_of_numbers_and_names_keeps_no_name(tmp_path):
    assert read(tmp_path, [["AWB", "Shipper"], [A, KESTREL]]).references == ()


def test_a_column_with_no_header_is_named_by_its_letter(tmp_path):
    assert [one.header for one in read(tmp_path, [[A, KESTREL, "KP-20417"]]).references] == ["column C"]


@pytest.mark.parametrize("count", [2, 3, MOST_SHIPMENTS, MOST_SHIPMENTS + 1, 300])
def test_a_reference_on_several_rows_is_never_one_shipments(tmp_path, count):
    listed = read(tmp_path, [*([awb(n), KESTREL, "KP-20417"] for n in range(10, 10 + count)), [A, ORCHID, "OT-31007"]])
    assert len(rows_with(listed, "KP-20417")) == (count if count <= MOST_SHIPMENTS else 0)
    assert len(listed.references) <= MOST_SHIPMENTS + 1
    assert rows_with(listed, "OT-31007") == [(A, (ORCHID,))]


def test_another_column_or_a_row_without_its_number_shares_a_reference_too(tmp_path):
    rows = [[A, "KP-20417", ""], [B, "KP-20500", "KP-20417"], ["to follow", "KP-20500", ""]]
    listed = read(tmp_path, [["AWB", "Invoice", "Order"], *rows])
    assert (len(rows_with(listed, "KP-20417")), rows_with(listed, "KP-20500")) == (2, [])


def test_a_shipments_rows_are_one_entry_in_any_order(tmp_path):
    rows = [[A, KESTREL, "KP-20417"], [A, ORCHID, "KP-20417"], [A, ORCHID, "KP-20417"]]
    first, second = read(tmp_path, rows), read(tmp_path, rows[::-1])
    assert rows_with(first, "KP-20417") == rows_with(second, "KP-20417") == [(A, (KESTREL, ORCHID))]


def test_what_every_row_has_confirms_nothing_unless_it_is_the_only_name():
    def other_cells(**columns):
        references = References(now().date())
        references.add([awb(n) for n in range(30)], {"Invoice": [f"KP-204{n:02}" for n in range(30)], **columns})
        return {one.other_cells for one in references.entries() if one.awb}

    broker = ["Gateway Customs Brokers"] * 30
    assert other_cells(Broker=broker, Account=["AC-55012"] * 30, Shipper=[KESTREL, ORCHID] * 15) == {KESTREL, ORCHID}
    assert other_cells(Shipper=[KESTREL] * 30) == {KESTREL}


def test_a_rounded_reference_is_left_out_with_a_warning(tmp_path):
    listed = read(tmp_path, [["AWB", "Order"], [A, "4.50001E+13"], [B, "KP-20417"]])
    assert (listed.numbers, len(listed.references)) == ({A, B}, 1)
    assert listed.warnings == (
        '1 entry kept without its "Order", which a spreadsheet has rounded (format the column as text): row 2',
    )


def test_a_list_whose_other_columns_are_too_much_keeps_its_numbers(monkeypatch):
    def run(sandbox, job, returns, arguments, run=Sandbox.run, **more):
        if arguments["with_references"]:
            raise Failed(Reason.MEMORY_LIMIT)
        return run(sandbox, job, returns, arguments, **more)

    monkeypatch.setattr(Sandbox, "run", run)
    reader = ListReader(Limits())
    found = reader.read(BytesIO(f"{A},KP-20417".encode()), "awbs.csv", Layout(), DEFAULT_FORMATS)
    reader.close()
    assert (found.numbers, found.references) == ([A], [])
    assert found.warnings[0].startswith("no reference was kept")
