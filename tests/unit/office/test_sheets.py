"""No cell of a sheet is lost, cut off or parted from its row."""

import pytest

from devstack.samples import awb
from tests.support.office_files import Converted, workbook

NUMBER = awb(1)


@pytest.mark.parametrize("columns", [12, 25, 70])
def test_a_row_of_a_wide_sheet_stays_on_one_page_and_legible(columns):
    def fill(sheet, _):
        sheet.set_column(0, columns, 25)
        sheet.write_row(0, 0, [f"H{x}" for x in range(columns)])
        for y in range(1, 13):
            sheet.write_row(y, 0, [f"R{y}C{x}" for x in range(columns)])

    pages = Converted(workbook(fill)).pages
    words = [set(page.get_text().split()) for page in pages]
    for y in range(1, 13):
        assert any(one >= {name for x in range(columns) for name in (f"R{y}C{x}", f"H{x}")} for one in words)
    lines = (line for page in pages for block in page.get_text("dict")["blocks"] for line in block["lines"])
    assert min(span["size"] for line in lines for span in line["spans"]) >= 6
    assert {max(page.rect.width, page.rect.height) for page in pages} == {792}


def test_narrow_columns_and_low_rows_cut_nothing_off():
    remark = " ".join(f"word{number}" for number in range(60))

    def fill(sheet, book):
        sheet.set_column("A:D", 2)
        sheet.write_row("A1", [int(NUMBER), "Stainless steel ball valve", 1234567.25, "x"])
        sheet.write("A2", int(NUMBER), book.add_format({"num_format": "0.00E+00"}))
        sheet.write("A3", remark)
        sheet.merge_range("A4:B5", remark, book.add_format({"text_wrap": True}))
        sheet.set_row(5, 10)
        sheet.write_row("A6", [remark, "."], book.add_format({"text_wrap": True}))
        sheet.write("XFD900000", "far")

    made = Converted(workbook(fill))
    assert made.text.replace(" .", "") == (
        f"{NUMBER} Stainless steel ball valve 1234567.25 x {NUMBER} {remark} {remark} {remark} far"
    )


def test_a_hidden_neighbour_and_a_row_higher_than_the_page_cut_nothing_off():
    lines = [f"line{number}" for number in range(90)]

    def fill(sheet, book):
        sheet.write_row("A1", ["Federal Republic of Germany", "hidden", None, None, "."])
        sheet.set_column("B:B", options={"hidden": True})
        sheet.write("A2", "\n".join(lines), book.add_format({"text_wrap": True}))

    assert Converted(workbook(fill)).text.split() == ["Federal", "Republic", "of", "Germany", ".", *lines]


def test_a_sheet_keeps_its_header_breaks_and_text_boxes_but_gains_no_date_of_ours():
    def fill(sheet, _):
        sheet.set_header("&LAcme&R&D &F")
        sheet.write_column("A1", ["first", "second"])
        sheet.set_h_pagebreaks([1])
        sheet.insert_textbox("B4", "boxed")

    pages = Converted(workbook(fill)).pages
    assert [page.get_text(sort=True).split() for page in pages] == [["Acme", "first"], ["Acme", "second", "boxed"]]
