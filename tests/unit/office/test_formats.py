"""What each kind of file becomes. Names play no part: only bytes are given."""

import datetime
import struct
from io import BytesIO
from zipfile import ZipFile

import openpyxl
import pytest
import xlwt
from docx.shared import Inches

from awbflow_render.office import formulas
from devstack.samples import awb
from tests.support.containers import zipped
from tests.support.office_files import Converted, document, field, invoice_sheet, saved_as, with_parts, workbook

NUMBER, OTHER = awb(1), awb(2)
DELETED = '<w:del w:id="1" w:author="a"><w:r><w:delText>{}</w:delText></w:r></w:del>'
HIDDEN = "<w:r><w:rPr><w:vanish/></w:rPr><w:t>{}</w:t></w:r>"


def with_comment(made):
    made.add_comment(made.paragraphs[0].runs, "Value is wrong", author="Ana")


LETTER = document(f"AWB {NUMBER}", HIDDEN.format(OTHER), DELETED.format(OTHER), "End", change=with_comment)


def hide(sheet, book):
    sheet.write_comment("B2", "Value is wrong")
    sheet.write_column("A4", [OTHER, OTHER])
    sheet.set_row(3, options={"hidden": True})
    sheet.set_row(4, 0.5)
    sheet.write("E1", OTHER)
    sheet.set_column("E:E", options={"hidden": True})
    sheet.write("A6", int(OTHER), book.add_format({"num_format": ";;;"}))
    sheet.write("F9", "End")
    sheet.print_area("A1:A1")
    (second := book.add_worksheet()).write("A1", OTHER)
    second.very_hidden()


WORKBOOK = invoice_sheet(NUMBER, more=hide)


@pytest.mark.parametrize("suffix", ["docx", "doc", "odt", "rtf"])
def test_a_text_document_shows_its_text_and_comments_and_lists_what_it_hides(suffix):
    made = Converted(saved_as(LETTER, "docx", suffix))
    assert (made.text, made.notes) == (f"AWB {NUMBER} End", ["Value is wrong"])
    assert made.left_out == {"hidden text", "deleted text"}


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_workbook_shows_all_its_visible_cells_and_lists_what_it_hides(suffix):
    made = Converted(saved_as(WORKBOOK, "xlsx", suffix))
    assert made.text == f"COMMERCIAL INVOICE AWB {NUMBER} 12 pieces Ball valve 4 120.5 End"
    assert made.notes == ["Value is wrong"]
    assert made.left_out == {"hidden sheet 2", *(f"hidden {one} of sheet 1" for one in ("rows", "columns", "cells"))}


@pytest.mark.parametrize(
    ("text", "encoding", "shown"),
    [
        (f'AWB;Größe;Ref\r\n{NUMBER};"12,5";000123\r\n', "cp1252", f"AWB Größe Ref {NUMBER} 12,5 000123"),
        (f"AWB,Sum\n{NUMBER},=1+1\n", "utf-8-sig", f"AWB Sum {NUMBER} =1+1"),
        (f"AWB\tDate\n{NUMBER}\t1/2\n", "utf-16", f"AWB Date {NUMBER} 1/2"),
        (f"sep=^\nAWB^{NUMBER}", "utf-16-le", f"AWB {NUMBER}"),
        ('a,"b\nc,d\ne,f\n', "ascii", 'a,"b c,d e,f'),
        ("Dear Ana,\n12,50 kg <b> & 1,200 boxes\fEnd\x1a", "ascii", "Dear Ana, 12,50 kg <b> & 1,200 boxes End"),
        ("Накладная на груз, который отправлен сегодня", "cp1251", "Накладная на груз, который отправлен сегодня"),
        ("สินค้า,จำนวน\nวาล์วสแตนเลส,4\nอะไหล่,3", "cp874", "สินค้า จำนวน วาล์วสแตนเลส 4 อะไหล่ 3"),
        ('<html><meta charset="iso-8859-1"><p>12 €', "cp1252", "12 €"),
    ],
    ids=["semicolons", "formula", "tabs", "named separator", "stray quote", "letter", "Cyrillic", "Thai", "misnamed"],
)
def test_text_is_printed_as_it_was_written(text, encoding, shown):
    assert Converted(text.encode(encoding)).text == shown


def test_cells_may_be_divided_by_a_comma_and_a_space():
    assert Converted(b"Goods, Qty, Sum\nBall valve, 4, 1,200\n").text == "Goods Qty Sum Ball valve 4 1,200"


def test_a_cell_of_several_pages_loses_nothing():
    assert Converted(b"a;b\nc;" + b"word " * 4000).text.count("word") == 4000


@pytest.mark.parametrize("more", ["", "<table><tr><td><table><tr><td></table></table>"], ids=["export", "laid out"])
def test_a_web_page_keeps_its_numbers_and_hides_what_a_browser_would(more):
    made = Converted(
        f"<html><style>.no{{display: none}}</style><h1>Invoice</h1><table><tr><td>000123<td x:num={NUMBER}>7.9E+11"
        f"<tr class=no><td>{OTHER}<tr><td><font color=white>{OTHER}</font></table><img src=logo.png>{more}".encode()
    )
    assert (made.text, made.left_out) == (f"Invoice 000123 {NUMBER}", {"hidden text", "linked_file picture"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_excels_xml_of_2003(encoding):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    cell = '<Cell ss:Formula="=TODAY()"><Data ss:Type="Number">{}</Data></Cell>'.format
    made = Converted(
        f'<?xml version="1.0" encoding="{encoding}"?>'
        f'<Workbook xmlns="{space}" xmlns:ss="{space}"><Worksheet ss:Name="a"><Table>'
        f'<Row>{cell(NUMBER)}</Row><Row ss:Hidden="1">{cell(OTHER)}</Row></Table></Worksheet><Worksheet ss:Name="b">'
        f"<Table><Row>{cell(OTHER)}</Row></Table><WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions>"
        "</Worksheet></Workbook>".encode(encoding)
    )
    assert (NUMBER in made.text, OTHER in made.text) == (True, False)
    assert made.left_out == {"hidden sheet 2", "hidden rows of sheet 1"}


def test_a_binary_workbook_keeps_a_formulas_saved_value():
    def record(kind, content=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(content)]) + content

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def link(kind, target):
        return (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r" '
            f'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
            "</Relationships>"
        )

    today = b"\x19\x01\0\0\x41\xdd\0"
    cell = record(9, struct.pack("<IIdHI", 0, 0, 43831, 0, len(today)) + today + bytes(4))
    types = (
        '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="bin" '
        'ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>'
    )
    sheets = record(143) + record(156, struct.pack("<II", 0, 1) + text("r") + text("a")) + record(144)
    rows = record(145) + record(0, bytes(17)) + cell + record(146)
    book = zipped(
        ("[Content_Types].xml", types),
        ("_rels/.rels", link("officeDocument", "xl/workbook.bin")),
        ("xl/workbook.bin", record(131) + sheets + record(132)),
        ("xl/_rels/workbook.bin.rels", link("worksheet", "worksheets/sheet1.bin")),
        ("xl/worksheets/sheet1.bin", record(129) + rows + record(130)),
    )
    assert Converted(book).text == "43831"


def test_a_workbook_keeps_the_values_that_were_saved_and_works_out_those_that_were_not():
    def fill(sheet, book):
        sheet.write_formula("A1", "=TODAY()", book.add_format({"num_format": "yyyy-mm-dd"}), 43831)
        sheet.write_formula("A2", '=TEXT(NOW(),"yyyy")&"!"', None, "2020!")
        sheet.write_formula("A3", "=6*7")

    assert Converted(workbook(fill)).text == "2020-01-01 2020! 42"
    (book := openpyxl.Workbook()).active.append([6, "=A1*7"])
    book.save(file := BytesIO())
    assert Converted(file.getvalue()).text == "6 42"


def test_so_does_an_old_workbook():
    sheet = (book := xlwt.Workbook()).add_sheet("a")
    sheet.header_str = sheet.footer_str = b""
    sheet.write(0, 0, xlwt.Formula("TODAY()*0+42"))
    book.save(file := BytesIO())
    assert Converted(unsaved := file.getvalue()).text == "42"
    assert Converted(unsaved.replace(b"\3\0\0\0\0\0\xff\xff", struct.pack("<d", 43831))).text == "43831"


def test_an_old_workbooks_saved_text_takes_the_place_of_its_formula_and_moves_nothing():
    formula = struct.pack("<HH6s8s", 6, 22, b"\1\0\2\0\3\0", b"\0" * 6 + b"\xff\xff") + bytes(8)
    stream = formula + struct.pack("<HHHB4s", 0x207, 7, 4, 0, b"2020") + struct.pack("<HH", 10, 0)
    frozen = formulas.freeze_xls(stream)
    assert [(kind, end) for kind, _, end in formulas.xls_records(frozen)] == [(0x204, 37), (10, 41)]
    assert frozen[4:17] == b"\1\0\2\0\3\0\4\0\0002020"


@pytest.mark.parametrize("suffix", ["docx", "doc", "odt", "rtf"])
def test_a_date_field_keeps_the_senders_day(suffix):
    content = document(field('DATE \\@ "yyyy"', "2020"), field("PAGE", "9"))
    if suffix != "docx":  # LibreOffice saves this year
        year, content = str(datetime.datetime.now(datetime.UTC).year), saved_as(content, "docx", suffix)
        content = with_text_replaced(content, suffix, year, "2020")
    assert Converted(content).text == "2020 1"


def with_text_replaced(content, suffix, old, new):
    if suffix == "odt":
        text = ZipFile(BytesIO(content)).read("content.xml").replace(f">{old}<".encode(), f">{new}<".encode())
        return with_parts(content, {"content.xml": text})
    encoding = "utf-16-le" if suffix == "doc" else "ascii"
    return content.replace(old.encode(encoding), new.encode(encoding))


def test_a_table_that_runs_off_the_paper_is_narrowed():
    def add_table(made):
        (table := made.add_table(1, 8)).autofit = False
        for number, column in enumerate(table.columns):
            column.width = column.cells[0].width = Inches(1.6)
            column.cells[0].text = f"c{number}"

    assert Converted(document(change=add_table)).text == "c0 c1 c2 c3 c4 c5 c6 c7"
