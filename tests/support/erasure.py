from datetime import timedelta
from io import BytesIO

import pymupdf
from reportlab.pdfgen.canvas import Canvas
from sqlalchemy import update

from awbflow.db import tables
from awbflow.domain.retention import Extent, Subject
from awbflow.infra.objects import keys
from awbflow.infra.ports import LANES
from awbflow.infra.settings import Settings
from awbflow.retention import erase_objects, erase_rows, previews
from awbflow_outbox.retention.stage import RetentionRunner
from tests.support.basics import eventually, rows

MARKER = "QUOKKA-ZEBRA"


def marked(number, marker=MARKER):
    """Not compressed, so that the marker shows in its bytes."""
    canvas = Canvas(pdf := BytesIO(), pageCompression=0, invariant=True)
    for at, line in enumerate(("COMMERCIAL INVOICE", f"Air Waybill No: {number}", f"Consignee: {marker}")):
        canvas.drawString(72, 750 - 30 * at, line)
    canvas.save()
    return pdf.getvalue()


def text_of(pdf):
    with pymupdf.open(stream=pdf) as document:
        return "".join(page.get_text() for page in document)


def stored(ports, prefix=keys.SITES):
    return {one.key for one in ports.objects.under(prefix)}


def in_the_clear(ports):
    """Every object, row and message, as someone without the key sees it."""
    seen = {key: ports.objects.store.read(key) for key in stored(ports, "")}
    seen |= {table.name: repr(rows(ports, table)).encode() for table in tables.metadata.sorted_tables}
    seen |= {path.name: path.read_bytes() for path in ports.home.glob(".awbflow/awbflow.sqlite*")}
    for topic in LANES["live"]:
        with ports.bus.browse("live", topic) as browser:
            seen[f"topic {topic}"] = repr([browser.read(span) for span in browser.extent()]).encode()
    return seen


def with_the_key(ports):
    opened = {key: ports.objects.read(key) for key in stored(ports)}
    return {
        key: content + text_of(content).encode() if key.endswith(".pdf") else content for key, content in opened.items()
    }


def showing(word, places):
    return {place for place, content in places.items() if word.lower().encode() in content.lower()}


def preview(ports, name, extent="submission", site="yyz"):
    with ports.database.reading() as db:
        return previews.of(db, Subject(site, Extent(extent), name))


def order(ports, name, extent="submission", site="yyz", **options):
    seen = preview(ports, name, extent, site)
    with ports.database.transaction() as db:
        return erase_rows.order(db, seen.subject, "ann", "request 7", seen.digest, **options)


def erase(ports, *arguments, **options):
    return erase_objects.carry_out(ports, order(ports, *arguments, **options).id, None)


def run_keeper(ports):
    keeper = RetentionRunner(Settings())
    while keeper.step(ports):
        pass


def age(ports, table, column, days, *which):
    with ports.database.transaction() as db:
        for row in db.execute(table.select().where(*which, table.c[column].is_not(None))).all():
            same = {one.name: getattr(row, one.name) for one in table.primary_key}
            db.execute(update(table).filter_by(**same).values({column: getattr(row, column) - timedelta(days=days)}))


def spoil(ports, key, at=-20):
    content = bytearray(ports.objects.store.read(key))
    content[at] ^= 1
    ports.objects.store.put(key, BytesIO(content))


def wait_for_the_print_queue(ports, documents):
    """So that they go into one batch."""
    eventually(lambda: len(rows(ports, tables.batch_parts)) == documents)
