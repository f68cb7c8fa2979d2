"""What the sender saw is printed and uncovered, and what was hidden from them is not."""

import re
from io import BytesIO
from zipfile import ZipFile

import pytest
from docx.shared import Inches

from tests.support.containers import picture
from tests.support.office_files import Converted, document, with_parts, workbook

LOGO = {"image_data": BytesIO(picture(190, 60))}


def edited(package, name, pattern, replacement):
    with ZipFile(BytesIO(package)) as old:
        return with_parts(package, {name: re.sub(pattern, replacement, old.read(name))})


def test_chinese_korean_and_thai_are_drawn_with_letters_of_their_own():
    pages = Converted("\f".join("铜钢밸브วล").encode()).pages
    assert len({page.get_pixmap().samples for page in pages}) == 6


@pytest.mark.parametrize(("at", "position", "columns"), [("A1", 2, 22), ("I1", 3, 3)], ids=["narrowed", "widened"])
def test_a_logo_covers_no_cell_when_columns_change(at, position, columns):
    def fill(sheet, _):
        sheet.insert_image(at, "logo.png", LOGO | {"object_position": position})
        sheet.write_row("E2", ["Shipper" * (6 // columns + 1)] * columns)

    page = Converted(workbook(fill)).pages[0]
    logo = page.get_image_rects(page.get_images()[0])[0]
    words = page.get_text("words")
    assert (len(words), [one[4] for one in words if logo.intersects(one[:4])]) == (columns, [])


def test_a_text_box_on_hidden_rows_is_left_out_and_one_that_is_set_not_to_print_is_not():
    def fill(sheet, _):
        sheet.write_column("A1", ["row"] * 8)
        sheet.insert_textbox("B4", "unseen", {"height": 30})
        sheet.insert_textbox("F1", "seen")

    content = edited(workbook(fill), "xl/worksheets/sheet1.xml", rb'(<row r="[3-6]")', rb'\1 hidden="1"')
    made = Converted(edited(content, "xl/drawings/drawing1.xml", b"clientData/", b'clientData fPrintsWithSheet="0"/'))
    assert set(made.text.split()) == {"row", "seen"}
    assert "hidden text boxes of sheet 1" in made.left_out


def test_a_hidden_text_box_or_picture_of_a_word_file_is_left_out():
    box = (
        '<w:r><w:pict><v:rect xmlns:v="urn:schemas-microsoft-com:vml" style="width:99pt;height:30pt;visibility:{0}">'
        "<v:textbox><w:txbxContent><w:p><w:r><w:t>{0}</w:t></w:r></w:p></w:txbxContent></v:textbox></v:rect></w:pict></w:r>"
    )

    def add_picture(made):
        made.add_picture(BytesIO(picture(50, 50)))._inline.docPr.set("hidden", "1")

    made = Converted(document(box.format("hidden"), box.format("visible"), change=add_picture))
    assert (made.text, made.pages[0].get_images(), made.left_out) == ("visible", [], {"hidden shape"})


def test_a_wide_table_on_an_upright_page_keeps_its_columns_though_another_page_is_turned():
    def change(made):
        table = made.add_table(1, 8)
        table.autofit = False
        for number, column in enumerate(table.columns):
            column.width = column.cells[0].width = Inches(1.15)
            column.cells[0].text = f"C{number}"
        turned = made.add_section()
        turned.page_width, turned.page_height = Inches(11), Inches(8.5)

    assert Converted(document(change=change)).text == "C0 C1 C2 C3 C4 C5 C6 C7"


def test_a_web_pages_styles_are_weighed_as_a_browser_does_even_after_a_bare_title():
    made = Converted(
        b"Invoice<br><style>.white{color:white} td{color:black} th{color:#fff} .items th{background:#036}"
        b".off td{display:none}</style><table class=items><tr><th>Goods<tr><td class=white>a<td style=font-size:1px>b"
        b"<td style='color:#fefefe'>c<tr class=off><td>d<tr><td>Valve</table>"
    )
    assert (made.text, made.left_out) == ("Invoice Goods Valve", {"hidden text"})
