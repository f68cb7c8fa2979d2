"""What the tests of the queue and the case screen share."""

from io import BytesIO

import pymupdf
from playwright.sync_api import expect

from awbflow.decisions import cases
from awbflow.domain.decisions import Recommendation
from awbflow.domain.dispositions import pages_of
from devstack.samples import awb, invoice, waybill
from tests.support.basics import receive, result
from tests.support.console import AS_SCRIPT, YYZ
from tests.support.dashboard import change, decide
from tests.support.stepwise import AWB, joined

CALM_MS = 500
"""A little over what the screen asks for."""
OTHER, UNLISTED = awb(2), awb(900)


def stack():
    """AWB has page 1 and OTHER 5-6, and 2 is blank. Two invoices are open: 3-4 with no number, and 7 with UNLISTED."""
    blank = pymupdf.open()
    blank.new_page()
    invoices = invoice(None, pages=2, seed=5), invoice(OTHER, pages=2, seed=2), invoice(UNLISTED, seed=7)
    return joined(waybill(AWB), blank.tobytes(), *invoices)


def cut(ports, *documents):
    """A file of empty pages, decided as these documents say."""
    pdf, case, made = pymupdf.open(), receive(ports, repr(documents).encode()), Recommendation.of(documents)
    for _ in pages_of(documents):
        pdf.new_page()
    ports.objects.put(clean := f"clean {case}", BytesIO(pdf.tobytes()))
    change(ports, case, pages=pdf.page_count, clean=clean)
    decide(ports, case, made.status, made.reason, filings=made.filings, proposals=made.proposals, documents=documents)
    return case


def at(case, path=""):
    return f"{YYZ}/cases/{case}{path}"


def post(client, case, verb, **fields):
    return client.post(at(case, f"/{verb}"), data=fields, headers=AS_SCRIPT)


def filed(ports, case):
    return [(one.awb, one.pages) for one in result(ports, case).filings]


def holder(ports, case):
    """Unlike the case's own `holder`, it is not None for a lease that merely ran out."""
    with ports.database.reading() as db:
        return cases.find(db, case).claimed_by


def look(page, case):
    """Until the case is in view, is ours, and has been for a moment."""
    expect(page.locator(f'#case[data-id="{case}"][data-ready]')).to_be_visible()
    page.wait_for_timeout(CALM_MS)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def answer(page, words):
    """In the dialog that is opening."""
    expect(page.locator("dialog[open] input:focus")).to_be_visible()
    page.keyboard.type(words)
    page.keyboard.press("Enter")
