"""Lists that a system exports as HTML or as Excel's 2003 XML, under the name .xls."""

import quopri
from datetime import UTC, datetime, time

import pytest

from awbflow.domain.errors import Refused
from awbflow.domain.shipment_list import Urgency
from awbflow.lists.parse.sheets import read_sheets
from tests.support.list_files import read_list

A, B, LEADING_ZERO = "986578788855", "477179081230", "012345678906"
TABLE = f"<table><tr><th>AWB<th>Priority<tr><td>{A}<td>Y<tr><td>&nbsp;<b>{B}</b><td><tr><td>{LEADING_ZERO}</table>"


def excel_xml(*sheets):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    head = f'\n<?xml version="1.0" encoding="windows-1252"?><Workbook xmlns="{space}" xmlns:ss="{space}">'
    return (
        head + "".join(f'<Worksheet ss:Name="S{at}">{one}</Worksheet>' for at, one in enumerate(sheets)) + "</Workbook>"
    )


def cell(value, kind="String", more=""):
    return f'<Cell {more}><Data ss:Type="{kind}">{value}</Data></Cell>'


def table(*rows):
    return "<Table>" + "".join(f"<Row>{row}</Row>" for row in rows) + "</Table>"


def web_archive(*pages):
    head = 'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="--=_Next"\n\n'
    part = "----=_Next\nContent-Transfer-Encoding: quoted-printable\nContent-Type: text/html\n\n"
    return head + "".join(f"{part}{quopri.encodestring(page.encode()).decode()}\n" for page in pages) + "----=_Next--\n"


def rows_of(text):
    return [list(row) for sheet in read_sheets(text.encode()) for row in sheet.rows]


XML = excel_xml(
    table(cell("AWB") + cell("Priority"), cell(A, "Number") + cell(1, "Boolean"), cell(B), cell(LEADING_ZERO))
)


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode(),
        f"<meta charset=latin1><style>td {{}}</style><h1>Zürich</h1>{TABLE}".encode("latin-1"),
        f"\r\n<!DOCTYPE html><HTML><table><tr><td>Live shipments</table>{TABLE.upper().replace('&NBSP;', '')}".encode(
            "utf-16"
        ),
        f"<table><tr><td>{TABLE}</td></tr></table>".encode("utf-8-sig"),
        f'<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml">{TABLE}</html>'.encode(),
        web_archive("<script>'<table>'</script><frameset></frameset>", TABLE).encode(),
        XML.encode(),
        XML.encode("utf-16"),
    ],
    ids=["bare", "Latin-1", "titled", "nested", "XHTML", "web archive", "XML", "XML in UTF-16"],
)
def test_an_export_gives_what_a_workbook_would(tmp_path, content):
    (path := tmp_path / "awbs.xls").write_bytes(content)
    listed = read_list(path)
    assert (listed.numbers, listed.warnings) == ({A, B, LEADING_ZERO}, ())
    assert listed.urgencies == {A: Urgency(is_priority=True)}


def test_merged_cells_of_a_web_page_keep_the_columns_in_place():
    page = "<table><tr><td rowspan=2>a<td colspan=2>b<br>c<td>d<tr><td>e<script>1</script><td>f<tr><td>g</table>"
    assert rows_of(page) == [["a", "b c", "", "d"], ["", "e", "f"], ["g"]]


def test_a_number_that_excel_shows_rounded_is_taken_from_its_exact_value():
    page = f'<table><tr><td x:num="{A}">9.86579E+11<td x:num="47911">4 Mar 2031<td>9.86579E+11</table>'
    assert rows_of(page) == [[A, "4 Mar 2031", "9.86579E+11"]]


def test_excel_xml_keeps_positions_types_and_hidden_sheets():
    commented = "<Cell><Comment><Data>no</Data></Comment></Cell>"
    merged = cell("a", more='ss:Index="2" ss:MergeAcross="1"')
    times = cell("2031-03-04T12:00:00.000", "DateTime") + cell("1899-12-31T17:30:00.000", "DateTime")
    first = f'<Table><Row ss:Index="2">{merged}{commented}{times}</Row></Table>'
    hidden = (
        table(cell(1.5, "Number")) + '<WorksheetOptions xmlns="x"><Visible>SheetHidden</Visible></WorksheetOptions>'
    )
    noon = datetime(2031, 3, 4, 12, tzinfo=UTC).replace(tzinfo=None)
    assert rows_of(excel_xml(first, hidden)) == [[], ["", "a", "", "", noon, time(17, 30)], [1.5]]
    assert [(one.name, one.hidden) for one in read_sheets(excel_xml(first, hidden).encode())] == [
        ("S0", False),
        ("S1", True),
    ]


def test_a_web_page_that_breaks_off_is_marked_as_a_text_file_is():
    assert [read_sheets(page.encode())[0].has_line_end for page in (TABLE, TABLE[:-30])] == [None, False]


def test_an_entity_reads_no_file(tmp_path):
    (secret := tmp_path / "secret").write_text(A)
    doctype = f'<!DOCTYPE Workbook [<!ENTITY e SYSTEM "{secret.as_uri()}">]><Workbook'
    assert A not in str(rows_of(excel_xml(table(cell("&e;"))).replace("<Workbook", doctype)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (XML[:-60], "half saved"),
        ("<html><p>Please sign in</p></html>", "no table"),
        ('<?xml version="1.0"?><shipments/>', "no table"),
        ("<table><tr><td colspan=99999999999>a</table>", "columns"),
        (excel_xml(table(cell("a", more='ss:Index="999999999"'))), "columns"),
        (excel_xml('<Table><Row ss:Index="999999999"/></Table>'), "rows"),
        (excel_xml('<Table><Row ss:Span="999999999"/></Table>'), "rows"),
    ],
    ids=range(7),
)
def test_an_unusable_export_is_refused_with_its_cause(text, cause):
    with pytest.raises(Refused, match=cause):
        read_sheets(text.encode())


@pytest.mark.parametrize("start", ["<form>", "<center>", "<span>Report</span>", "<link href=a.css>", "Today<br>\n"])
def test_a_table_is_found_whatever_comes_before_it(start):
    assert rows_of(start + TABLE) == rows_of(TABLE)


def test_a_table_in_a_cell_of_a_csv_file_stays_text():
    assert rows_of(f"AWB,Goods\n{A},{TABLE}\n") == [["AWB", "Goods"], [A, TABLE]]
