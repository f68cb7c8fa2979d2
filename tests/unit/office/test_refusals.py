"""What is refused, and that it is refused before LibreOffice is needed."""

import base64
import random
from contextlib import closing
from io import BytesIO
from types import SimpleNamespace

import pytest
import xlwt

from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow_render.office import installation
from awbflow_render.office.converter import Converter
from awbflow_render.renderer import Renderer
from tests.support.basics import ROOT
from tests.support.containers import eml, zipped
from tests.support.office_files import document, saved_as, with_parts, workbook

NOISE = random.Random(1).randbytes(6000)
WORD = document("Invoice")
SHEET = workbook(lambda sheet, _: sheet.write("A1", "Invoice"))
ROWS = b"<worksheet><sheetData>" + b"<row><c><v>1</v></c></row>" * 30_000 + b"</sheetData></worksheet>"
ENCRYPTED_ODF = ("META-INF/manifest.xml", "<manifest:encryption-data/>")


@pytest.fixture
def without_libreoffice(monkeypatch):
    monkeypatch.setattr(installation, "find", lambda: None)


def reason(content, **limits):
    with closing(Converter(Limits(**limits))) as converter, pytest.raises(BadDocument) as refused:
        converter.convert(BytesIO(content), BytesIO())
    return refused.value.reason


REFUSED = {
    "a document": (WORD, "needs_libreoffice"),
    "a note": (b"Call the broker", "needs_libreoffice"),
    "only spaces": (b" \r\n", "empty_file"),
    "a cut docx": (WORD[:3000], "damaged_file"),
    "a cut rtf": (rb"{\rtf1 {\b Invoi", "damaged_file"),
    "a locked xlsx": ((ROOT / "tests/unit/saved/locked.xlsx").read_bytes(), "password_protected"),
    "a locked odt": (
        zipped(("mimetype", "application/vnd.oasis.opendocument.text"), ENCRYPTED_ODF),
        "password_protected",
    ),
    "a bomb": (with_parts(WORD, {"word/document.xml": b" " * 21 * MEGABYTE}), "unpacks_too_large"),
    "many rows": (with_parts(SHEET, {"xl/worksheets/sheet1.xml": ROWS}), "too_many_pages"),
    "many breaks": (document('<w:r><w:br w:type="page"/></w:r>' * 201), "too_many_pages"),
    "a log": (b"09:00 all is well\n" * 6001, "too_many_pages"),
    "one endless line": (b"all is well " * 70_000, "too_many_pages"),
    "a long CSV": (b"1;2;3\n" * 6001, "too_many_pages"),
}


@pytest.mark.usefixtures("without_libreoffice")
@pytest.mark.parametrize("name", REFUSED)
def test_the_reason_is_known_without_libreoffice(name):
    assert reason(REFUSED[name][0]) == REFUSED[name][1]


NO_OFFICE_FILES = {
    "noise": NOISE,
    "noise without control codes": bytes(byte for byte in NOISE if byte >= 32),
    "base64": base64.encodebytes(NOISE),
    "hex": NOISE.hex().encode(),
    "an index": b"<scan>\n<page>1</page></scan>",
    "JSON": b'{"awb": 1}',
    "a label printer's program": b"^XA^FO50,50^FDInvoice^FS^XZ",
    "a mail": eml(),
    "a bare mail": b"From: ana@shipper.example\nSubject: a\n\nText",
    "a ZIP file of documents": zipped(("mimetype.docx", WORD)),
    "a book": zipped(("mimetype", "application/epub+zip")),
}


@pytest.mark.parametrize("name", NO_OFFICE_FILES)
def test_junk_and_containers_become_no_pages(name):
    with closing(Renderer(Limits())) as renderer:
        assert renderer.render_if_document(BytesIO(NO_OFFICE_FILES[name]), BytesIO()) is None


def test_old_files_that_are_locked_or_cut_short():
    word = saved_as(WORD, "docx", "doc")
    flags_at = word.index(b"\xec\xa5") + 11
    assert reason(word[:flags_at] + bytes([word[flags_at] | 1]) + word[flags_at + 1 :]) == "password_protected"
    assert reason(word[: len(word) // 2]) == "damaged_file"
    (book := xlwt.Workbook()).add_sheet("a")
    book.save(file := BytesIO())
    with_password = file.getvalue().replace(b"\x5c\0\x70\0None", b"\x2f\0\x70\0\1\0\1\0")  # over the author's record
    assert reason(with_password) == "password_protected"


def test_pages_are_counted_again_once_they_are_drawn():
    tall = '<w:r><w:rPr><w:sz w:val="800"/></w:rPr><w:t>A</w:t></w:r>'
    assert reason(document(*[tall] * 4), office_pages=2) == "too_many_pages"


@pytest.mark.parametrize(
    ("system", "program", "library"),
    [
        ("darwin", "Applications/LibreOffice.app/Contents/MacOS/soffice", "../Frameworks/lib{}lo.dylib"),
        ("win32", "LibreOffice/program/soffice.com", "{}lo.dll"),
    ],
)
def test_it_is_found_where_its_installer_puts_it_if_it_has_writer_and_calc(
    system, program, library, tmp_path, monkeypatch
):
    for name in "HOME", "PROGRAMFILES":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(installation, "sys", SimpleNamespace(platform=system))
    monkeypatch.setenv("PATH", "")
    for part in "sw", "sc":
        assert installation.find() is None
        (path := ((tmp_path / program).parent / library.format(part)).resolve()).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.touch()
    assert installation.find().program == tmp_path / program
