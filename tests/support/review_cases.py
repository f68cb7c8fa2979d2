"""Stuck deliveries and amended pages, for a reviewer to settle."""

from concurrent.futures import ThreadPoolExecutor

import pymupdf

from awbflow.actions import outages
from devstack.receiver import Reply
from devstack.samples import awb
from tests.support.console import YYZ
from tests.support.deliveries import add_webhook, carry, post
from tests.support.stepwise import page

DELIVERIES = f"{YYZ}/deliveries"
HOSTILE = f"<img src=x onerror=alert(1)>=1+1 {'Rechnung_' * 20}.pdf"


def stuck(ports, receiver):
    """One that arrived unanswered, one that did not, one that is refused, and one behind the first."""
    add_webhook(ports, receiver)
    receiver.replies = [Reply(504, commits=True), Reply(504), Reply(422, b"<b>No such shipment</b>")]
    sent = [post(ports, awb(serial)) for serial in (1, 2, 3, 1)]
    with ThreadPoolExecutor(1) as thread:  # Playwright has this one's event loop
        for _ in range(3):
            thread.submit(carry, ports, retry_seconds=300).result()
            with ports.database.transaction() as db:
                outages.end(db)
    return sent


def with_line(seed, text):
    document = pymupdf.open(stream=page(seed))
    document[0].insert_text((300, 560), text, fontsize=10)
    return document.tobytes(no_new_id=True)


FIRST, AMENDED = with_line(1, "Freight and handling: 1,250.00"), with_line(1, "Freight and handling: 1,280.00")
