"""Office files as python-docx, XlsxWriter and LibreOffice write them."""

from contextlib import closing
from functools import cache
from io import BytesIO
from zipfile import ZipFile

import docx
import pymupdf
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from awbflow.domain.limits import Limits
from awbflow_render.office.converter import Converter, left_out_of
from tests.support.containers import zipped


def workbook(fill):
    """`fill` is given the first sheet and the workbook."""
    with xlsxwriter.Workbook(file := BytesIO(), {"in_memory": True}) as book:
        fill(book.add_worksheet(), book)
    return file.getvalue()


def invoice_sheet(number, quantity=4, more=lambda sheet, book: None):
    def fill(sheet, book):
        sheet.write("A1", "COMMERCIAL INVOICE")
        sheet.write_row("A2", ["AWB", int(number), "12 pieces"])
        sheet.write_row("A3", ["Ball valve", quantity, 120.5])
        more(sheet, book)

    return workbook(fill)


def document(*paragraphs, change=lambda document: None):
    """A paragraph is text, or the XML of its runs."""
    made = docx.Document()
    for one in paragraphs:
        runs = one if one.startswith("<") else f"<w:r><w:t>{one}</w:t></w:r>"
        made.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w', 'r')}>{runs}</w:p>"))
    change(made)
    made.save(file := BytesIO())
    return file.getvalue()


def field(code, saved):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    instruction = f'<w:r><w:instrText xml:space="preserve"> {code} </w:instrText></w:r>'
    return f"{mark('begin')}{instruction}{mark('separate')}<w:r><w:t>{saved}</w:t></w:r>{mark('end')}"


def with_parts(package, changes):
    with ZipFile(BytesIO(package)) as old:
        return zipped(*({name: old.read(name) for name in old.namelist()} | changes).items())


@cache
def saved_as(content, suffix, to):
    """As LibreOffice writes it."""
    if suffix == to:
        return content
    with closing(Converter(Limits())) as converter:
        assert converter.is_ready(), "LibreOffice is missing: run make servers"
        converter._save_as(BytesIO(content), suffix, saved := BytesIO(), to)
    return saved.getvalue()


class Converted:
    def __init__(self, content, **limits):
        with closing(Converter(Limits(**limits))) as converter:
            converter.convert(BytesIO(content), pdf := BytesIO())
        self.pages = pymupdf.open(stream=pdf.getvalue())
        self.text = " ".join(word for page in self.pages for word in page.get_text(sort=True).split())
        self.notes = [one.info["content"].strip() for page in self.pages for one in page.annots()]
        self.left_out = {f"{one.why} {one.name}" for one in left_out_of(pdf)}
