"""A morning's paperwork at a small station, and its list."""

import shutil
from pathlib import Path

from openpyxl import Workbook

from devstack.samples import awb, invoice, scanned, waybill

LISTED = range(1, 201)
NOT_LISTED = 950


def draw(folder: Path) -> None:
    """Write `documents/` and `awbs.xlsx` afresh."""
    roses = invoice(awb(17), pages=2, seed=1)
    files = {
        "invoice.pdf": roses,
        "resent invoice.pdf": roses,
        "scan.pdf": scanned(invoice(awb(58), seed=2)),
        "scan sideways.pdf": scanned(waybill(awb(133), seed=3), turn=90),
        "unlisted shipment.pdf": invoice(awb(NOT_LISTED), seed=4),
    }
    documents = folder / "documents"
    shutil.rmtree(documents, ignore_errors=True)
    documents.mkdir(parents=True)
    for name, content in files.items():
        (documents / name).write_bytes(content)
    _write_list(folder / "awbs.xlsx")


def _write_list(path: Path) -> None:
    workbook = Workbook()
    sheet = workbook.worksheets[0]
    sheet.title = "Inbound"
    sheet.append(["Live shipments"])
    sheet.append([])
    sheet.append(["Origin", "AWB", "Pieces"])
    for serial in LISTED:
        sheet.append([("BOG", "OSL", "NBO", "SCL")[serial % 4], awb(serial), 1 + serial * 7 % 40])
    sheet.column_dimensions["B"].width = 16
    workbook.save(path)
