"""Stored lists and watched files."""

from io import BytesIO

from prometheus_client import REGISTRY
from reportlab.pdfgen.canvas import Canvas

from awbflow.db import tables
from awbflow.domain.limits import Limits
from awbflow.domain.shipment_list import Layout
from awbflow.lists import list_watches
from awbflow_ingress.list_watcher import ListWatcher
from devstack.samples import awb
from tests.support.basics import rows

A, B, C, D, E = map(awb, range(1, 6))


def do(ports, function, *arguments, **options):
    with ports.database.transaction() as db:
        return function(db, "yyz", *arguments, **options)


def live(ports):
    return {row.awb for row in rows(ports, tables.list_entries) if row.removed_in is None}


def invoice_of(shipper, number, awb="to follow"):
    canvas = Canvas(pdf := BytesIO(), invariant=True)
    canvas.setFont("Helvetica-Bold", 18)
    canvas.drawString(50, 780, "COMMERCIAL INVOICE")
    canvas.setFont("Helvetica", 10)
    heading = f"Invoice No: {number}", f"Air Waybill No: {awb}", ""
    parties = "Shipper", shipper, "Am Hafen 12", "Bremen", "", "Consignee", "Harbour Supply Inc", "220 Front Street"
    for down, line in enumerate([*heading, *parties]):
        canvas.drawString(50, 740 - 13 * down, line)
    canvas.save()
    return pdf.getvalue()


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"awbflow_list_{name}", {"site": "yyz", **labels}) or 0


class Watched:
    def __init__(self, ports, path):
        self.ports, self.path, self.watcher = ports, path, ListWatcher(Limits(), 0)
        do(ports, list_watches.start, str(path), Layout())

    def write(self, *numbers):
        self.path.write_text("\n".join(["AWB", *numbers]))

    def look(self, times=1):
        for _ in range(times):
            self.watcher.tick(self.ports)
            self.watcher.polls.wait(90)
        return live(self.ports)
