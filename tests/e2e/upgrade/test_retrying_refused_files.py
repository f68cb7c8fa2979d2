"""Files that release 0.1.0 refused are read after one `awbflow retry`, wherever it left them."""

import io
import subprocess
from contextlib import contextmanager

import openpyxl
import pymupdf
from PIL import Image

from devstack import releases
from devstack.ports import free_port
from devstack.samples import awb, invoice
from tests.support.basics import eventually
from tests.support.containers import eml
from tests.support.pictures import in_format, phone_exif
from tests.support.product import AWBFLOW, awbflow, lines, names


def picture(serial, kind, **options):
    page = pymupdf.open(stream=invoice(awb(serial), seed=serial))[0].get_pixmap(dpi=130)
    return in_format(Image.frombytes("RGB", (page.width, page.height), page.samples), kind, **options)


def workbook(serial):
    book = openpyxl.Workbook()
    for row in ["Commercial invoice"], ["Air waybill", awb(serial)], ["Tomato seed", 12]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@contextmanager
def serving(program, out):
    words = "serve", "--out", out, "--awbs", out.with_name("awbs.csv"), "--port", str(free_port())
    with out.with_name("log").open("ab") as log:
        server = subprocess.Popen([program, *words], stdout=log, stderr=log)
    try:
        yield
    finally:
        server.terminate()
        server.wait()


def test_one_command_retries_them_all(tmp_path):
    out, old = tmp_path / "out", releases.install("0.1.0").with_name("awbflow")
    unquoted = eml(("attached.pdf", invoice(awb(4), seed=4))).replace(b'"=====', b"=====").replace(b'=="', b"==")
    note = (
        f"From: ana@shipper.example\r\nSubject: Hold\r\nMIME-Version: 1.0\r\n\r\nAWB: {awb(5)}\r\nDeclare USD 30,230."
    )
    files = {
        "phone.jpg": picture(1, "JPEG", exif=phone_exif()),
        "phone.heic": picture(2, "HEIF"),
        "invoice.xlsx": workbook(3),
        "unquoted.eml": unquoted,
        "note.eml": note.encode(),
    }
    (tmp_path / "awbs.csv").write_text("\n".join(["AWB", *map(awb, range(1, 6))]))
    (out / "INBOX").mkdir(parents=True)
    for name, content in files.items():
        (out / "INBOX" / name).write_bytes(content)
    with serving(old, out):
        eventually(lambda: len(names(out / "NEEDS_REVIEW")) == 4 and len(names(out / "INBOX" / "SET_ASIDE")) == 2)

    def filed():
        return {one["awb"] for one in lines(awbflow("results", "--out", out).stdout)} - {None}

    assert awbflow("retry", "--out", out).stdout.startswith("Retrying 5 cases.\n1 file will be fetched from SET_ASIDE")
    with serving(AWBFLOW, out):
        eventually(
            lambda: not names(out / "NEEDS_REVIEW") and not names(out / "INBOX" / "SET_ASIDE") and len(filed()) == 5
        )
    assert filed() == set(map(awb, range(1, 6)))
    awbflow("verify", "--out", out)
    assert awbflow("retry", "--out", out).stdout == "No case can be retried.\n"
