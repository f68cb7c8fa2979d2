import csv
import io
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from openpyxl import Workbook
from PIL import Image

from awbflow.domain.check_digits import check_digit
from awbflow.domain.errors import Refused
from awbflow.domain.formats import FEDEX
from awbflow.domain.shipment_list import AwbList, Urgency
from awbflow.lists.parse import sheets
from awbflow.lists.parse.cells import Damage, damage_of, number_in, text_of
from devstack.samples import awb
from tests.support.list_files import read_list, write_ods, write_xls

A, B, C = "986578788855", "477179081230", "794627639561"
LEADING_ZERO = "012345678906"
WRONG_CHECK = "986578788856"
NOON = datetime.fromisoformat("2031-03-04 12:00")
PHONES = ("447700900101", "447700900102")

seeded = settings(max_examples=60)
awbs = st.integers(10**10, 10**11 - 1).map(lambda serial: f"{serial}{check_digit(str(serial))}")


@pytest.fixture
def text_file(tmp_path):
    def write(content):
        path = tmp_path / "awbs.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(hidden=(), **rows_by_sheet):
        book = Workbook()
        book.remove(book.active)
        for name, rows in rows_by_sheet.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for row in rows:
                sheet.append(row)
        path = tmp_path / "awbs.xlsx"
        book.save(path)
        return path

    return write


def refusal(path, column=None):
    with pytest.raises(Refused) as refused:
        read_list(path, column)
    message = str(refused.value)
    assert path.name in message
    assert "\n" not in message
    return message


@seeded
@given(awbs)
def test_every_full_spelling_gives_the_number(awb):
    groups = (awb[:4], awb[4:8], awb[8:])
    spellings = [awb, int(awb), float(awb), f"{awb}.0", f"{awb},00", f" {awb}\t", f"'{awb}", f'="{awb}"']
    spellings += [f"\u200e{awb}", f"{int(awb):,}", f"{int(awb):.11E}"]
    spellings += [gap.join(groups) for gap in (" ", "-", " - ", "\xa0", "\u2013")]
    assert {number_in(text_of(cell), [FEDEX]) for cell in spellings} == {awb}


@seeded
@given(awbs, st.integers(0, 10))
def test_a_rounded_number_is_never_completed(awb, decimals):
    rounded = f"{int(awb):.{decimals}E}"
    assert number_in(rounded, [FEDEX]) is None
    assert damage_of(rounded, [FEDEX]) is Damage.ROUNDED or rounded.endswith("E+12")


@pytest.mark.parametrize(
    "cell", [f"{A}1", f"{A}.5", f"-{A}", f"J{A}uv", f"{A} {B}", "2026-03-10 14:30", "9865787888.55", "²" * 12, True]
)
def test_other_figures_are_not_numbers(cell):
    assert number_in(text_of(cell), [FEDEX]) is None


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        f"AWB\r{A}\r{B}\r",
        f"\ufeff{A}\r\n\r\n{B}\r\n{A}\r\n",
        f"{A}, {B}\n",
        f"{A} roses\n{B} chilled salmon\n",
        f"Live shipments, 10 March\n\nWeight;AWB\n1,5;{A}\n;\n2,25;{B}\n",
        f"sep=;\nAWB;Replaces\n{A};{C},{C}\n{B};{C},{C}\n",
        f'Consignee,AWB\n"Acme, Inc.\nDock 4",{A}\n12" Pipes,{B}\n',
        f"AWB\n{A}\nAWB\n{B}\n",
        f"AWB,Name\n{A}\0\0,Acme\0\0\0\n{B},Bolt\n",
        f"AWB\n{A}\n" + "".join(chr(ord(digit) + 0xFEE0) for digit in B),
        f"Name,AWB\n山田商事,{A}\n丸紅,{B}\n".encode("shift_jis"),
        f"Name;AWB\nЛилия;{A}\nЛютик;{B}\n".encode("cp1251"),
        f"Station phone,13055550100\nPhone,AWB\n{PHONES[0]},{A}\n{PHONES[1]},{B}\n",
        f"Empfänger\tAWB\nMüller\t{A}\nPeña\t{B}\n".encode("utf-16"),
        f"Empfänger;AWB\nMüller;{A}\nPeña;{B[:4]}\xa0{B[4:8]}\xa0{B[8:]}\n".encode("cp1252"),
    ],
)
def test_text_as_people_keep_it(text_file, content):
    listed = read_list(text_file(content))
    assert (listed.numbers, listed.warnings) == ({A, B}, ())


@seeded
@given(
    rows=st.lists(st.tuples(awbs, st.text("ab é漢,;|\t\"'\n", max_size=12)), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    awb_first=st.booleans(),
)
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, rows, delimiter, encoding, awb_first):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(row if awb_first else row[::-1] for row in [("AWB", "Note"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode(encoding))
    assert read_list(path).numbers == {awb for awb, _ in rows}


def test_a_workbook_with_the_list_anywhere_and_stored_any_way(workbook):
    rows = [[], [None, "Live shipments"], [], [None, "Origin", "Number"]]
    rows += [[None, "BOG", cell] for cell in (int(A), float(B), None, "7946 2763 9561", LEADING_ZERO)]
    listed = read_list(workbook(Notes=[["Updated daily"]], Blank=[], Inbound=rows))
    assert (listed.numbers, listed.warnings) == ({A, B, C, LEADING_ZERO}, ())


def test_content_decides_the_format_and_not_the_name(tmp_path, text_file, workbook):
    assert read_list(text_file(f"AWB\n{A}\n").rename(tmp_path / "export.xls")).numbers == {A}
    assert read_list(workbook(Live=[[B]]).rename(tmp_path / "upload")).numbers == {B}


def test_the_check_digit_picks_a_column_without_a_header(text_file):
    assert read_list(text_file(f"{PHONES[0]},{A}\n{PHONES[1]},{B}\n")).numbers == {A, B}


def test_the_header_picks_a_column_and_the_other_is_mentioned(text_file):
    listed = read_list(text_file(f"Master AWB,AWB No.\n{C},{A}\n{C},{B}\n"))
    assert listed.numbers == {A, B}
    assert listed.warnings == (
        'read column B "AWB No." only, though AWBs are also in A "Master AWB"; --column chooses',
    )


def test_two_likely_columns_are_named_and_either_can_be_chosen(text_file):
    path = text_file(f"Out,Back\n{A},{B}\n")
    assert 'A "Out", B "Back"); choose with --column' in refusal(path)
    assert read_list(path, " back").numbers == {B}
    assert read_list(path, "A").numbers == {A}
    assert 'no column "Return" for --column to choose; it has A "Out", B "Back"' in refusal(path, "Return")


def test_a_column_without_numbers_is_refused_with_the_others_names(text_file):
    assert 'it also has B "AWB", which --column can choose' in refusal(text_file(f"Name,AWB\nAna,{A}\n"), "Name")


@pytest.mark.parametrize("kind", ["PDF", "PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP"])
def test_paperwork_is_no_list(tmp_path, kind):
    Image.new("RGB", (8, 8)).save(path := tmp_path / "scan", kind)
    assert "a PDF or an image, and no list" in refusal(path)


def test_a_header_and_a_check_digit_that_disagree_are_not_settled_by_guessing(text_file):
    assert "several columns" in refusal(text_file(f"AWB,Previous\n7.94628E+11,{A}\n"))


def test_sheets_are_chosen_singly_or_together(workbook):
    path = workbook(Monday=[["AWB"], [A]], Tuesday=[["AWB"], [B]], Old=[["AWB"], [C]], hidden=["Old"])
    assert '(Monday!A "AWB", Tuesday!A "AWB")' in refusal(path)
    assert read_list(path, "Tuesday!A").numbers == {B}
    assert read_list(path, "Old!AWB").numbers == {C}
    assert read_list(path, "AWB").numbers == {A, B}


def test_ruined_values_are_left_out_and_reported_by_the_row_that_the_owner_sees(workbook):
    rows = [[], ["Title"], ["AWB"], [int(LEADING_ZERO)], [A], [], ["7.94628E+11"], [794628000000]]
    listed = read_list(workbook(Live=rows))
    assert listed.numbers == {A}
    short, rounded = listed.warnings
    assert "leading zero" in short
    assert short.endswith("Live row 4 (12345678906)")
    assert rounded.startswith("2 entries left out, rounded")
    assert rounded.endswith("Live row 7 (7.94628E+11), Live row 8 (794628000000)")


@pytest.mark.parametrize("first", ["7.94628E+11", "12345678906", f"X{A[1:]}"])
def test_a_bad_first_entry_is_not_taken_for_a_header(text_file, first):
    (warning,) = read_list(text_file(f"{first}\n{A}\n")).warnings
    assert ": row 1" in warning


def test_a_wholly_ruined_column_is_refused_and_not_replaced_by_another(text_file):
    message = refusal(text_file(f"Phone;AWB\n{PHONES[0]};7,94628E+11\n{PHONES[1]};9,86579E+11\n"))
    assert "rounded by a spreadsheet" in message
    assert "row 2 (7,94628E+11)" in message


def test_a_wrong_check_digit_is_kept_with_a_warning(text_file):
    listed = read_list(text_file(f"AWB\n{A}\n{WRONG_CHECK}\n"))
    assert listed.numbers == {A, WRONG_CHECK}
    assert listed.warnings == (f"1 entry kept, but the check digit is wrong: row 3 ({WRONG_CHECK})",)


def test_warnings_are_summarised_and_quote_no_free_text(text_file):
    listed = read_list(text_file(f"AWB\n{A}\n" + "ask Ms Okafor\n" * 3000))
    assert listed.warnings == (
        "3,000 entries left out, not a 12-digit number: row 3, row 4, row 5, row 6, row 7 and 2,995 more",
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("\ufeff \r\n,,\r\n", "it is empty"),
        (f'{{"numbers": ["{A}", "{B}"]}}', "JSON"),
        ("AWB,Origin\n", "no 12-digit numbers"),
        (f'AWB,Note\n{A},ok\n{B},"fragile\n{C},ok\n', "row 3 has a stray quotation mark"),
        (f"AWB\n{A}\n\0\0\0\0", "NUL bytes"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "not a spreadsheet"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(text_file, content, cause):
    assert cause in refusal(text_file(content))


def test_a_missing_list_or_a_folder_is_refused(tmp_path):
    assert "no such file" in refusal(tmp_path / "absent.xlsx")
    assert "it is a folder" in refusal(tmp_path)


def test_a_half_saved_workbook_is_refused(workbook):
    path = workbook(Live=[[A]])
    path.write_bytes(path.read_bytes()[:-200])
    assert "half saved" in refusal(path)


def test_an_archive_that_is_no_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "awbs.zip", "w") as archive:
        archive.writestr("awbs.csv", A)
    assert "not a spreadsheet" in refusal(tmp_path / "awbs.zip")


@pytest.mark.parametrize(("first", "last"), [("CY299999", "CZ300000"), ("A1", "XFD1048576")])
def test_a_sheet_that_spans_too_many_cells_is_refused_before_it_fills_memory(tmp_path, first, last):
    book = Workbook()
    book.active[first] = A
    book.active[last] = "x"
    book.save(tmp_path / "awbs.xlsx")
    assert "cells, empty ones included" in refusal(tmp_path / "awbs.xlsx")


def test_limits(text_file):
    assert "limit of 2,000,000 rows" in refusal(text_file(f"{A}\n" + "\n" * 2_000_000))
    assert "limit of 16,384 columns" in refusal(text_file(f"AWB\n{A}" + "," * 20_000))
    with (path := text_file("")).open("wb") as file:
        file.truncate(101 * 2**20)
    assert "limit of 100 MB" in refusal(path)


def test_a_workbook_that_is_packed_too_well_is_refused_unopened(workbook, monkeypatch):
    path = workbook(Live=[[A]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b"<row/>" * 4_000_000)
    assert "100 times its size" in refusal(path)
    monkeypatch.setattr(sheets, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(Refused, match="limit of 1 MB"):
        sheets.read_sheets(path.read_bytes())


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_older_and_open_workbooks(tmp_path, kind):
    rows = [["Live shipments"], [], ["Priority", "AWB", "Cut-off"], ["x", int(A), NOON], ["", LEADING_ZERO]]
    listed = read_list({"xls": write_xls, "ods": write_ods}[kind](tmp_path / f"awbs.{kind}", rows), zone="UTC")
    assert listed == AwbList({A, LEADING_ZERO}, {A: Urgency(True, NOON.replace(tzinfo=UTC))})


def test_an_open_workbook_that_repeats_a_cell_without_end_is_refused(tmp_path):
    assert "too large to open" in refusal(write_ods(tmp_path / "awbs.ods", [[A]], repeats=(1_000_000, 16_000)))


def test_a_list_holds_the_formats_that_its_site_enables(text_file):
    path = text_file(f"AWB\n{A}\n176-1234 5675\n33 1881 0025\n1z 5R8 939 03 5756 7127\n")
    assert read_list(path).numbers == {A}
    listed = read_list(path, formats=("fedex", "iata", "dhl", "ups"))
    assert (listed.numbers, listed.warnings) == ({A, "17612345675", "3318810025", "1Z5R89390357567127"}, ())


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_lists_that_libreoffice_saved(kind):
    """On a second sheet under a merged title, with formulas, comments, a link, a filter and a coloured column."""
    listed = read_list(Path(__file__).with_name("saved") / f"libreoffice.{kind}", zone="UTC")
    assert (listed.numbers, listed.warnings) == ({awb(serial) for serial in range(1, 10)}, ())
    assert {number for number, one in listed.urgencies.items() if one.is_priority} == set(map(awb, (1, 3, 5, 9)))
    assert listed.urgencies[awb(4)].cut_off.isoformat() == "2031-03-01T08:30:00+00:00"
